#include "operations/recover/edit/items.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/io/path.hpp"
#include "formats/media/sample/folders.hpp"

namespace dsverify::recover {
namespace {

// So many of a sequence's samples are looked for in another.
constexpr size_t kSamplesCompared = 50;

Bytes up_to_first_dot(Bytes path) {
  const Bytes name = io::name_of(path);
  return path.substr(0, path.size() - name.size() + std::min(name.find('.'), name.size()));
}

// "img_007_b2.png" has the pattern "img_#_b#.png", and the numbers "7 2".
std::pair<std::string, std::string> pattern_and_numbers(Bytes name) {
  std::string pattern;
  std::string numbers;
  const size_t end_of_stem = io::without_extension(name).size();
  for (size_t at = 0; at < name.size();) {
    const size_t end = std::min(name.find_first_not_of("0123456789", at), std::max(at, end_of_stem));
    if (end == at) {
      pattern += name[at++];
      continue;
    }
    const size_t first = std::min(name.find_first_not_of('0', at), end - 1);
    pattern += '#';
    numbers.append(numbers.empty() ? "" : " ").append(name.substr(first, end - first));
    at = end;
  }
  return {pattern, numbers};
}

// The ways to read a name as an id and a side, each as a pattern with * for the id, and the id. So
// "a7_left.png" is "*.png" of "a7_left", "*_left.png" of "a7", or "a7_*.png" of "left".
std::vector<std::pair<std::string, Bytes>> sides_and_ids(Bytes name) {
  const Bytes stem = io::without_extension(name);
  const auto reading = [&](size_t begin, size_t end) {
    return std::pair(std::string(name.substr(0, begin)) + '*' + std::string(name.substr(end)),
                     name.substr(begin, end - begin));
  };
  std::vector readings{reading(0, stem.size())};
  for (const size_t separator : std::set{stem.find_first_of("_-."), stem.find_last_of("_-.")}) {
    if (separator != Bytes::npos)
      readings.insert(readings.end(), {reading(0, separator), reading(separator + 1, stem.size())});
  }
  return readings;
}

bool is_named_as_side(Bytes folder) {
  constexpr auto kSides = std::to_array<Bytes>({"b", "y", "after", "clean", "high", "output", "thermal", "ir",
                                                "nir", "infrared", "cam", "camera", "view"});
  const std::string name = ascii_lower(folder.substr(0, folder.find_last_not_of("0123456789_-") + 1));
  return sample::side_named(folder) == sample::Side::kTargets ||
         std::find(kSides.begin(), kSides.end(), name) != kSides.end();
}

// As t1 and t2 are, or 2019 and 2021. The folders 0 and 1, or class0 and class1, are classes.
bool are_numbered_takes(Bytes one, Bytes other) {
  const std::string name = ascii_lower(io::name_of(one));
  return name.size() > 1 && !name.starts_with("class") &&
         pattern_and_numbers(io::name_of(one)).first == pattern_and_numbers(io::name_of(other)).first;
}

}  // namespace

bool is_numbered_array(Bytes path) {
  const Bytes name = io::name_of(path);
  return io::extension_of(name) == "npy" && std::any_of(name.begin(), name.end(), is_digit);
}

bool are_of_two_splits(Bytes one, Bytes other) {
  const Bytes split = sample::split_of(one);
  const Bytes its_split = sample::split_of(other);
  return !split.empty() && !its_split.empty() && split != its_split;
}

bool are_nearly_equal(uint64_t one, uint64_t other) {
  return 5 * std::min(one, other) >= 4 * std::max(one, other);
}

Sidecars::Sidecars(const std::vector<std::string>& samples, const std::vector<std::string>& others,
                   Stem stem) {
  for (const Bytes path : samples) {
    if (stems_.insert(stem == Stem::kToFirstDot ? up_to_first_dot(path) : io::without_extension(path)).second)
      ++samples_by_folder_[io::folder_of(path)];
  }
  // These are for such names as 3.jpg.json and cat.0.txt.
  for (const Bytes path : samples) stems_.insert({path, io::without_extension(path)});
  for (const Bytes other : others) {
    if (const std::optional<Bytes> its_stem = stem_in(other))
      ++counts_[{io::folder_of(other), other.substr(its_stem->size())}];
  }
}

std::optional<Bytes> Sidecars::stem_in(Bytes other) const {
  for (Bytes stem = other; io::without_extension(stem) != stem;) {
    stem = io::without_extension(stem);
    if (stems_.contains(stem)) return stem;
  }
  return std::nullopt;
}

std::optional<Bytes> Sidecars::owner_of(Bytes other) const {
  const std::optional<Bytes> stem = stem_in(other);
  const auto count = stem ? counts_.find({io::folder_of(other), other.substr(stem->size())}) : counts_.end();
  if (count == counts_.end() || count->second < 2) return std::nullopt;
  return 2 * count->second >= samples_by_folder_.at(io::folder_of(other)) ? stem : std::nullopt;
}

bool Sidecars::has_usual_ending(Bytes other) const {
  const auto count = counts_.find({io::folder_of(other), other.substr(up_to_first_dot(other).size())});
  return count != counts_.end() && count->second > 1 && !stem_in(other);
}

Sequences::Sequences(const std::vector<std::string>& samples, const Paths& going) : going_(going) {
  for (const Bytes path : samples) {
    add(path, "", std::string(io::without_extension(io::name_of(path))));
    auto [pattern, numbers] = pattern_and_numbers(io::name_of(path));
    if (!numbers.empty()) add(path, pattern, std::move(numbers));
  }
  add_sides(samples);
}

// Only those that have an id of a sample that goes, since most readings of most names are nonsense.
void Sequences::add_sides(const std::vector<std::string>& samples) {
  std::unordered_set<Bytes> ids;
  for (const Bytes path : going_) {
    for (const auto& [side, id] : sides_and_ids(io::name_of(path))) ids.insert(id);
  }
  std::set<std::pair<Bytes, std::string>> wanted;
  for (const Bytes path : samples) {
    for (auto& [side, id] : sides_and_ids(io::name_of(path))) {
      if (ids.contains(id)) wanted.emplace(io::folder_of(path), std::move(side));
    }
  }
  for (const Bytes path : samples) {
    const Bytes folder = io::folder_of(path);
    auto readings = sides_and_ids(io::name_of(path));
    // Beside a7.png, a7_gt.png is a side of that, and no id of its own.
    const auto is_stem = [&](const auto& each) {
      return sequences_.at({folder, ""}).samples.contains(std::string(each.second));
    };
    if (std::any_of(readings.begin() + 1, readings.end(), is_stem)) readings.erase(readings.begin());
    for (const auto& [side, id] : readings) {
      if (wanted.contains({folder, side})) add(path, side, std::string(id));
    }
  }
}

void Sequences::add(Bytes path, const std::string& pattern, std::string key) {
  Sequence& sequence =
      sequences_.try_emplace({io::folder_of(path), pattern}, Sequence{io::folder_of(path), pattern})
          .first->second;
  const bool goes = going_.contains(path);
  if (goes) sequence.going.push_back(key);
  // Of two images with one stem, the one that stays says what the folder will have.
  const auto [place, is_new] = sequence.samples.try_emplace(std::move(key), path);
  if (!is_new && !goes) place->second = path;
}

bool Sequences::are_sides(const Sequence& one, const Sequence& other) {
  if (&one == &other || one.pattern.empty() != other.pattern.empty() || one.samples.size() < 2 ||
      one.going.size() >= one.samples.size() || !are_nearly_equal(one.samples.size(), other.samples.size()))
    return false;
  const size_t compared = std::min(one.samples.size(), kSamplesCompared);
  size_t unmatched = 0;
  auto sample = one.samples.begin();
  for (size_t i = 0; i < compared && 5 * unmatched <= compared; ++i, ++sample)
    unmatched += other.samples.contains(sample->first) ? 0U : 1U;
  return 5 * unmatched <= compared &&
         !are_of_two_splits(one.samples.begin()->second, other.samples.begin()->second);
}

bool Sequences::fall_out_of_step(const Sequence& one, const Sequence& other, bool lengths_may_differ) {
  const bool are_as_long = lengths_may_differ ? are_nearly_equal(one.samples.size(), other.samples.size())
                                              : one.samples.size() == other.samples.size();
  return are_as_long && one.going.size() != other.going.size() &&
         !are_of_two_splits(one.folder, other.folder);
}

// Loaders also zip the sorted files of two folders, whatever the files are called.
std::optional<Finding> Sequences::sides_by_count() const {
  std::map<Bytes, std::vector<const Sequence*>> siblings;
  for (const auto& [name, sequence] : sequences_) {
    if (sequence.pattern.empty() && sequence.samples.size() > 1)
      siblings[io::folder_of(sequence.folder)].push_back(&sequence);
  }
  for (const auto& [place, folders] : siblings) {
    const bool are_two_takes =
        folders.size() == 2 && are_numbered_takes(folders[0]->folder, folders[1]->folder);
    // One side of each length stands for the others, since there may be thousands.
    std::set<std::pair<size_t, bool>> tried;
    for (const Sequence* side : folders) {
      const Bytes name = io::name_of(side->folder);
      // Classes are often about as large as each other, so only a name such as "target" allows some slack.
      const bool may_differ = sample::side_named(name) == sample::Side::kTargets;
      if ((!are_two_takes && !is_named_as_side(name)) ||
          !tried.emplace(side->samples.size(), may_differ).second)
        continue;
      const auto other = std::find_if(folders.begin(), folders.end(), [&](const Sequence* each) {
        return fall_out_of_step(*side, *each, may_differ);
      });
      if (other != folders.end())
        return Finding{Cause::kLabelsMayShift, std::string((*other)->folder), std::string(side->folder)};
    }
  }
  return std::nullopt;
}

std::optional<Finding> Sequences::pairs_split() const {
  std::unordered_map<Bytes, std::vector<const Sequence*>> losers;  // by the keys that they lose
  for (const auto& [name, sequence] : sequences_) {
    for (const std::string& key : sequence.going) losers[key].push_back(&sequence);
  }
  std::set<std::pair<const Sequence*, const Sequence*>> compared;
  for (const auto& [name, keeper] : sequences_) {
    compared.clear();
    for (const auto& [key, path] : keeper.samples) {
      const auto found = losers.find(key);
      if (found == losers.end() || going_.contains(path)) continue;
      for (const Sequence* loser : found->second) {
        if (compared.emplace(loser, &keeper).second && are_sides(*loser, keeper))
          return Finding{Cause::kLabelsMayShift, std::string(loser->samples.at(key)), std::string(path)};
      }
    }
  }
  return sides_by_count();
}

std::map<std::string, std::pair<uint64_t, bool>> Sequences::folders() const {
  std::map<std::string, std::pair<uint64_t, bool>> all;
  for (const auto& [name, sequence] : sequences_) {
    if (sequence.pattern.empty())
      all[std::string(sequence.folder)] = {sequence.samples.size(), !sequence.going.empty()};
  }
  return all;
}

std::optional<Finding> Sequences::folder_emptied() const {
  std::set<Bytes> kept;
  for (const auto& [name, sequence] : sequences_) {
    const auto stays = [&](const auto& sample) { return !going_.contains(sample.second); };
    if (std::none_of(sequence.samples.begin(), sequence.samples.end(), stays)) continue;
    for (Bytes folder = sequence.folder; kept.insert(folder).second;) folder = io::folder_of(folder);
  }
  for (const auto& [name, sequence] : sequences_) {
    if (!kept.contains(sequence.folder))
      return Finding{Cause::kFolderWouldEmpty, std::string(sequence.folder)};
  }
  return std::nullopt;
}

std::optional<Finding> Sequences::gap_left(const Paths& named,
                                           const std::map<std::string, uint64_t>& classes) const {
  // Where it starts, if its numbers are unbroken. In "clip2_frame7" it is the last number that counts.
  const auto start_of = [](const Sequence& sequence, const std::string& key) -> std::optional<uint64_t> {
    const std::string before = key.substr(0, key.rfind(' ') + 1);
    const std::optional<uint64_t> number = parse_number<uint64_t>(Bytes(key).substr(before.size()));
    const auto has = [&](uint64_t other) {
      return sequence.samples.contains(before + std::to_string(other));
    };
    if (!number || !has(*number + 1)) return std::nullopt;
    uint64_t first = *number;
    while (first > 0 && has(first - 1) && *number - first < kSamplesCompared) --first;
    return first <= 1 || *number - first == kSamplesCompared ? std::optional(first) : std::nullopt;
  };
  const auto is_numbered = [](const Sequence& sequence) {
    return !sequence.pattern.empty() && sequence.pattern.find('*') == Bytes::npos;
  };
  // The images of a class are often numbered too, but then by its name, or through all of the classes.
  std::map<Bytes, size_t> restarts;
  for (const auto& [name, sequence] : sequences_)
    restarts[sequence.pattern] += sequence.samples.contains("1") && sequence.samples.contains("2") ? 1U : 0U;
  for (const auto& [name, sequence] : sequences_) {
    const bool is_class = classes.size() > 1 && classes.contains(std::string(sequence.folder));
    if (!is_numbered(sequence) || (is_class && restarts[sequence.pattern] < 2)) continue;
    for (const std::string& key : sequence.going) {
      const Bytes path = sequence.samples.at(key);
      if (!named.contains(path) && start_of(sequence, key))
        return Finding{Cause::kGapInNumbers, std::string(path)};
    }
  }
  return std::nullopt;
}

}  // namespace dsverify::recover
