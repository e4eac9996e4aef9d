#include "meaning/copies/near_copies.hpp"

#include <algorithm>

#include "core/base/parallel.hpp"

namespace dsverify::copies {
namespace {

using Places = std::vector<PictureStore::Place>;  // by the numbers of the originals

// `glances` is filled in.
std::vector<Pair> propose(Originals& originals, Among among, Places& glances) {
  std::map<Standings, uint32_t> numbers_of_splits;
  std::vector<Sketched> list;
  list.reserve(originals.count_of_sketches());
  originals.for_each([&](uint32_t number, Original& original) {
    glances.push_back(original.picture.glance);
    Standings splits;
    for (Original::Copy& copy : original.copies) splits.merge(copy.standings);
    if (splits.empty() && among == Among::kSplits) return;
    const uint32_t its_splits = numbers_of_splits.try_emplace(splits, numbers_of_splits.size()).first->second;
    for (const Sketch& sketch : original.sketches) list.push_back({sketch, number, its_splits});
  });
  if (among == Among::kSplits && numbers_of_splits.size() < 2) return {};
  return propose_pairs(list, among);
}

// Moves the pairs whose pictures are there and `match` from `proposed` to `confirmed`.
void confirm(std::vector<Pair>& proposed, const PictureStore& store, const Places& places,
             bool (*match)(const Picture&, const Picture&), std::vector<Pair>& confirmed) {
  constexpr size_t kPairsInTask = 16;
  std::vector<uint8_t> matches(proposed.size());
  parallel::for_each_index(divide_up(proposed.size(), kPairsInTask), [&](size_t task) {
    for (size_t i = task * kPairsInTask; i < std::min((task + 1) * kPairsInTask, proposed.size()); ++i) {
      const auto [one, other] = std::pair(places[proposed[i].first], places[proposed[i].second]);
      if (one != PictureStore::kNowhere && other != PictureStore::kNowhere &&
          match(store.at(one), store.at(other)))
        matches[i] = 1;
    }
  });
  std::vector<Pair> left;
  for (size_t i = 0; i < proposed.size(); ++i) (matches[i] != 0 ? confirmed : left).push_back(proposed[i]);
  proposed = std::move(left);
}

// Loads each of the originals that are in pairs once more.
class CloseLooks {
 public:
  CloseLooks(Originals& originals, size_t count, const std::vector<Pair>& pairs, const std::string& tmp_dir)
      : store(tmp_dir), places(count, PictureStore::kNowhere) {
    std::vector<bool> is_wanted(count);
    for (const auto& [one, other] : pairs) is_wanted[one] = is_wanted[other] = true;
    originals.for_each(
        [&](uint32_t number, Original& original) {
          by_fingerprint_.emplace_back(original.picture.fingerprint, number);
          locations_.push_back(std::move(original.copies[0].location));
          numbers_.push_back(number);
        },
        [&](uint32_t number) { return is_wanted[number]; });
    std::ranges::sort(by_fingerprint_);
  }

  // Returns the paths at which a picture was no longer to be found.
  std::set<std::string> load(const LoadAgain& load_again) {
    load_again(locations_, {.fingerprint = true, .luma = Picture::plan_close_look},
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
  Places glances;
  std::vector<Pair> proposed = propose(originals, among, glances);
  confirm(proposed, originals.glances(), glances, are_clearly_same_picture, found.pairs);
  if (proposed.empty()) return found;

  CloseLooks looks(originals, glances.size(), proposed, tmp_dir);
  found.changed = looks.load(load_again);
  confirm(proposed, looks.store, looks.places, are_same_picture, found.pairs);
  return found;
}

}  // namespace dsverify::copies
