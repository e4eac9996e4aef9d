#include "meaning/copies/near_copies.hpp"

#include <algorithm>
#include <unordered_map>

#include "core/base/parallel.hpp"
#include "meaning/copies/picture_store.hpp"

namespace dsverify::copies {
namespace {

using Places = std::unordered_map<uint32_t, PictureStore::Place>;  // by the numbers of the originals

std::vector<Pair> propose(Originals& originals, Among among) {
  std::map<Standings, uint32_t> numbers_of_splits;
  std::vector<Sketched> list;
  list.reserve(originals.count_of_sketches());
  originals.for_each([&](uint32_t number, Original& original) {
    Standings splits;
    for (Original::Copy& copy : original.copies) splits.merge(copy.standings);
    if (splits.empty() && among == Among::kSplits) return;
    const uint32_t its_splits = numbers_of_splits.try_emplace(splits, numbers_of_splits.size()).first->second;
    for (const Sketch& sketch : original.sketches) list.push_back({sketch, number, its_splits});
  });
  if (among == Among::kSplits && numbers_of_splits.size() < 2) return {};
  return propose_pairs(list, among);
}

// Adds the pairs that are the same picture to `found`, and returns those that need the next look.
std::vector<Pair> compare(std::span<const Pair> pairs, const PictureStore& store, const Places& places,
                          Look look, NearCopies& found) {
  const size_t pairs_in_task = look == Look::kFine ? 1 : 16;
  std::vector<Likeness> likenesses(pairs.size(), Likeness::kOpen);
  parallel::for_each_index(divide_up(pairs.size(), pairs_in_task), [&](size_t task) {
    for (size_t i = task * pairs_in_task; i < std::min((task + 1) * pairs_in_task, pairs.size()); ++i) {
      const auto [one, other] = std::pair(places.at(pairs[i].first), places.at(pairs[i].second));
      if (one != PictureStore::kNowhere && other != PictureStore::kNowhere)
        likenesses[i] = likeness_of(store.at(one), store.at(other), look);
    }
  });
  std::vector<Pair> open;
  for (size_t i = 0; i < pairs.size(); ++i) {
    if (likenesses[i] == Likeness::kSame) found.pairs.push_back(pairs[i]);
    if (likenesses[i] == Likeness::kOpen) open.push_back(pairs[i]);
  }
  return open;
}

// Loads each of the originals that are in pairs once more.
class ReloadedPictures {
 public:
  ReloadedPictures(Originals& originals, std::span<const Pair> pairs, const std::string& tmp_dir)
      : store(tmp_dir) {
    for (const auto& [one, other] : pairs) places[one] = places[other] = PictureStore::kNowhere;
    originals.for_each(
        [&](uint32_t number, Original& original) {
          by_fingerprint_.emplace_back(original.first_picture, number);
          locations_.push_back(std::move(original.copies[0].location));
          numbers_.push_back(number);
        },
        [&](uint32_t number) { return places.contains(number); });
    std::ranges::sort(by_fingerprint_);
  }

  // Returns the paths at which a picture was no longer to be found.
  std::set<std::string> load(const LoadAgain& load_again, decode::LumaPlanner plan) {
    load_again(locations_, {.fingerprint = true, .luma = plan},
               [&](const Location& /*location*/, const sample::Sample& sample) {
                 for (const sample::Tensor& tensor : sample.tensors) add(tensor);
               });
    std::set<std::string> changed;
    for (size_t i = 0; i < numbers_.size(); ++i) {
      if (places[numbers_[i]] == PictureStore::kNowhere) changed.insert(locations_[i].path);
    }
    return changed;
  }

  PictureStore store;
  Places places;

 private:
  // A container may have a key twice, so a picture is known by its bytes.
  void add(const sample::Tensor& image) {
    auto each = std::ranges::lower_bound(by_fingerprint_, std::pair(image.fingerprint, 0U));
    if (!image.luma || each == by_fingerprint_.end() || each->first != image.fingerprint) return;
    const PictureStore::Place place = store.add(image);
    const std::lock_guard lock(mutex_);
    for (; each != by_fingerprint_.end() && each->first == image.fingerprint; ++each)
      places[each->second] = place;
  }

  std::mutex mutex_;
  std::vector<Location> locations_;
  std::vector<uint32_t> numbers_;  // of those
  std::vector<std::pair<hash::Xxh128, uint32_t>> by_fingerprint_;
};

}  // namespace

NearCopies NearCopies::find(Originals& originals, Among among, const LoadAgain& load_again,
                            const std::string& tmp_dir) {
  NearCopies found;
  const auto look_again = [&](std::span<const Pair> open, Look look, decode::LumaPlanner plan) {
    if (open.empty()) return std::vector<Pair>();
    ReloadedPictures pictures(originals, open, tmp_dir);
    found.changed.merge(pictures.load(load_again, plan));
    return compare(open, pictures.store, pictures.places, look, found);
  };
  const std::vector<Pair> open =
      look_again(propose(originals, among), Look::kClose, Picture::plan_close_look);
  // The pictures of so many pairs take at most a gigabyte of temporary space.
  constexpr size_t kFinePairsAtOnce = 500;
  for (size_t first = 0; first < open.size(); first += kFinePairsAtOnce)
    look_again(std::span(open).subspan(first, std::min(kFinePairsAtOnce, open.size() - first)), Look::kFine,
               Picture::plan_fine_look);
  return found;
}

}  // namespace dsverify::copies
