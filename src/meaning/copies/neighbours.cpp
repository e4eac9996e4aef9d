// The list is halved again and again, each time by which of two random members the others lean to, until the
// parts are small enough to compare all their pairs. A crowd of similar pictures is thus divided by what
// differs among them. Any one cut may part two copies, so it is all done several times.
#include "meaning/copies/neighbours.hpp"

#include <algorithm>
#include <random>

#include "core/base/slices.hpp"
#include "meaning/copies/groups.hpp"

namespace dsverify::copies {
namespace {

constexpr uint32_t kRounds = 16;
constexpr size_t kLargestPart = 48;
// A shorter list is not worth a task of its own.
constexpr size_t kFewestToShare = 2048;
constexpr size_t kLookAhead = 8;

// The sketches that are most like one, the best first.
class Nearest {
 public:
  struct Neighbour {
    float likeness = 0;
    uint32_t place = 0;
  };

  void offer(Neighbour neighbour) {
    const auto is_known = [&](const Neighbour& known) { return known.place == neighbour.place; };
    if (std::ranges::any_of(found(), is_known)) return;
    for (Neighbour& known : best_) {
      if (neighbour.likeness > known.likeness) std::swap(neighbour, known);
    }
  }
  std::span<const Neighbour> found() const {
    return {best_.begin(), std::ranges::find(best_, 0.0F, &Neighbour::likeness)};
  }

 private:
  std::array<Neighbour, 3> best_{};
};

class NeighbourSearch {
 public:
  NeighbourSearch(std::span<const Sketched> list, Among among)
      : list_(list), among_(among), nearest_(list.size()), order_(list.size()), crowds_(list.size()) {}

  std::vector<Pair> run() {
    for (uint32_t round = 0; round < (list_.size() <= kLargestPart ? 1 : kRounds); ++round) {
      for (uint32_t place = 0; place < order_.size(); ++place) order_[place] = {0, place};
      divide(order_, round);
      if (among_ == Among::kAll) link_crowds();
    }
    for (uint32_t place = 0; place < list_.size(); ++place) {
      for (const Nearest* nearest : {&nearest_[place].in_own_splits, &nearest_[place].in_others}) {
        for (const Nearest::Neighbour& neighbour : nearest->found()) propose(place, neighbour.place);
      }
    }
    std::ranges::sort(pairs_);
    pairs_.erase(std::unique(pairs_.begin(), pairs_.end()), pairs_.end());
    return std::move(pairs_);
  }

 private:
  // Its leaning at the latest cut, and its place in the list.
  using Member = std::pair<float, uint32_t>;
  struct Neighbours {
    Nearest in_own_splits;
    Nearest in_others;
  };

  void divide(std::span<Member> part, uint64_t seed) {
    if (part.size() <= kLargestPart) return compare_all(part);
    std::linear_congruential_engine<uint64_t, 6364136223846793005, 1442695040888963407, 0> random(seed);
    const auto pick = [&]() -> const Sketch& {
      return list_[part[(random() >> 32) % part.size()].second].sketch;
    };
    const Sketch& one = pick();
    const Sketch& other = pick();
    const auto lean = [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) {
        // The sketches lie all over memory.
        list_[part[std::min(i + kLookAhead, end - 1)].second].sketch.prefetch();
        part[i].first = list_[part[i].second].sketch.leaning_between(one, other);
      }
    };
    const bool is_shared = part.size() >= kFewestToShare;
    is_shared ? parallel::for_each_slice(part.size(), lean) : lean(0, part.size());
    const std::array halves = {part.first(part.size() / 2), part.subspan(part.size() / 2)};
    std::nth_element(part.begin(), part.begin() + std::ssize(halves[0]), part.end());
    const std::array seeds = {random() >> 16, random() >> 16};
    const auto go_on = [&](size_t half) { divide(halves[half], seeds[half]); };
    if (is_shared) return parallel::for_each_index(2, go_on);
    go_on(0);
    go_on(1);
  }

  void compare_all(std::span<const Member> part) {
    for (size_t i = 0; i < part.size(); ++i) {
      for (size_t k = 0; k < i; ++k) compare(part[i].second, part[k].second);
    }
    pass_on_neighbours(part);
  }

  // One picture may have more copies in another split than it ever shares a part with. So those that have met
  // it tell the others.
  void pass_on_neighbours(std::span<const Member> part) {
    constexpr size_t kMostPassedOn = 4;
    std::vector<uint32_t> guests;
    for (const auto& [leaning, place] : part) {
      const std::span<const Nearest::Neighbour> known = nearest_[place].in_others.found();
      if (!known.empty() && guests.size() < kMostPassedOn && std::ranges::count(guests, known[0].place) == 0)
        guests.push_back(known[0].place);
    }
    for (const uint32_t guest : guests) {
      for (const auto& [leaning, place] : part) {
        const float likeness = list_[place].sketch.likeness_to(list_[guest].sketch);
        if (list_[place].splits != list_[guest].splits && likeness >= Sketch::kLeastLikeness)
          nearest_[place].in_others.offer({likeness, guest});
      }
    }
  }

  void compare(uint32_t one, uint32_t other) {
    const bool share_splits = list_[one].splits == list_[other].splits;
    if ((share_splits && among_ == Among::kSplits) || list_[one].picture == list_[other].picture) return;
    const float likeness = list_[one].sketch.likeness_to(list_[other].sketch);
    if (likeness < Sketch::kLeastLikeness) return;
    const auto nearest = share_splits ? &Neighbours::in_own_splits : &Neighbours::in_others;
    (nearest_[one].*nearest).offer({likeness, other});
    (nearest_[other].*nearest).offer({likeness, one});
  }

  // The nearest few alone would leave a thousand copies of one picture in many small groups.
  void link_crowds() {
    for (size_t i = 1; i < order_.size(); ++i) {
      const uint32_t one = order_[i - 1].second;
      const uint32_t other = order_[i].second;
      if (nearest_[one].in_own_splits.found().empty() || crowds_.are_joined(one, other) ||
          list_[one].sketch.likeness_to(list_[other].sketch) < Sketch::kLeastLikeness)
        continue;
      crowds_.join(one, other);
      propose(one, other);
    }
  }

  void propose(uint32_t one, uint32_t other) {
    const Pair pair = std::minmax(list_[one].picture, list_[other].picture);
    if (pair.first != pair.second) pairs_.push_back(pair);
  }

  std::span<const Sketched> list_;
  Among among_;
  std::vector<Neighbours> nearest_;
  std::vector<Member> order_;
  Groups crowds_;
  std::vector<Pair> pairs_;
};

}  // namespace

std::vector<Pair> propose_pairs(std::span<const Sketched> list, Among among) {
  return NeighbourSearch(list, among).run();
}

}  // namespace dsverify::copies
