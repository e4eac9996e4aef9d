#include "meaning/infer/sequences.hpp"

#include <algorithm>
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "core/base/text.hpp"
#include "core/io/path.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::infer {
namespace {

// So many of a sequence's samples are looked for in another.
constexpr size_t kSamplesCompared = 50;

uint64_t hash_of_key(Bytes key) { return std::hash<Bytes>()(key); }
uint64_t hash_of_sequence(Bytes folder, Bytes pattern) {
  return 3 * hash_of_key(folder) ^ hash_of_key(pattern);
}

std::unordered_set<uint64_t> repeated_in(std::vector<uint64_t> values) {
  std::ranges::sort(values);
  std::unordered_set<uint64_t> repeated;
  for (size_t i = 1; i < values.size(); ++i) {
    if (values[i] == values[i - 1]) repeated.insert(values[i]);
  }
  return repeated;
}

// "img_007_b2.png" has the pattern "img_#_b#.png", and the numbers "7 2".
std::pair<std::string, std::string> pattern_and_numbers(Bytes name) {
  std::string pattern;
  std::string numbers;
  const size_t end_of_stem = model::without_ending(name).size();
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

// The ways to read a name as an id and a side, each as a pattern with * for the id. So "a7_left.png" is
// "*.png" of "a7_left", "*_left.png" of "a7", or "a7_*.png" of "left"; and "7x2.png" is "*x2.png" of "7".
Sequences::Readings sides_and_ids(Bytes name) {
  const Bytes stem = model::without_ending(name);
  Sequences::Readings readings;
  const auto read = [&](size_t begin, size_t end) {
    readings.push_back({std::string(name.substr(0, begin)).append("*").append(name.substr(end)),
                        hash_of_key(name.substr(begin, end - begin))});
  };
  read(0, stem.size());
  // A side may have several words, as in ep_7a_cam_left_wrist.
  constexpr size_t kMostFromStart = 3;
  std::set<size_t> separators;
  for (size_t at = 0;
       separators.size() < kMostFromStart && (at = stem.find_first_of("_-.", at)) != Bytes::npos; ++at)
    separators.insert(at);
  separators.insert(stem.find_last_of("_-."));
  for (const size_t separator : separators) {
    if (separator == Bytes::npos) continue;
    read(0, separator);
    read(separator + 1, stem.size());
  }
  const auto last_letter_after_digit =
      std::adjacent_find(stem.rbegin(), stem.rend(), [](char c, char before) {
        return is_digit(before) && std::isalpha(static_cast<unsigned char>(c)) != 0;
      });
  if (last_letter_after_digit != stem.rend())
    read(0, static_cast<size_t>(stem.rend() - last_letter_after_digit) - 1);
  return readings;
}

// An id that has the same side wherever it is met says nothing that the stems do not.
std::unordered_set<uint64_t> going_ids_with_two_sides(const std::vector<Sequences::Sample>& samples) {
  std::unordered_map<uint64_t, uint64_t> side_by_id;
  for (const Sequences::Sample& sample : samples) {
    if (!sample.goes) continue;
    for (const auto& [side, id] : sides_and_ids(sample.name)) side_by_id.emplace(id, hash_of_key(side));
  }
  std::unordered_set<uint64_t> ids;
  for (const Sequences::Sample& sample : samples) {
    for (const auto& [side, id] : sides_and_ids(sample.name)) {
      const auto known = side_by_id.find(id);
      if (known != side_by_id.end() && known->second != hash_of_key(side)) ids.insert(id);
    }
  }
  return ids;
}

// As t1 and t2 are, or 2019 and 2021. The folders 0 and 1, or class0 and class1, are classes.
bool are_numbered_takes(Bytes one, Bytes other) {
  const std::string name = ascii_lower(io::name_of(one));
  return name.size() > 1 && !name.starts_with("class") &&
         pattern_and_numbers(io::name_of(one)).first == pattern_and_numbers(io::name_of(other)).first;
}

std::string path_of(const Sequences::Sample& sample) { return io::join(sample.folder, sample.name); }

std::vector<Sequences::Sample> samples_at(const std::vector<std::string>& paths, const Paths& going) {
  std::vector<Sequences::Sample> samples;
  samples.reserve(paths.size());
  for (const Bytes path : paths)
    samples.push_back({io::folder_of(path), io::name_of(path), going.contains(path)});
  return samples;
}

}  // namespace

bool are_nearly_equal(uint64_t one, uint64_t other) {
  return 5 * std::min(one, other) >= 4 * std::max(one, other);
}

const Sequences::Entry* Sequences::Sequence::find(uint64_t key) const {
  const auto found = std::ranges::lower_bound(entries, key, {}, &Entry::key);
  return found != entries.end() && found->key == key ? &*found : nullptr;
}

// Of two images with one stem, the one that stays says what the folder will have.
void Sequences::Sequence::settle() {
  std::ranges::sort(entries, {}, [](const Entry& entry) {
    return std::tuple(entry.key, entry.sample->goes, entry.sample);
  });
  entries.erase(std::unique(entries.begin(), entries.end(),
                            [](const Entry& a, const Entry& b) { return a.key == b.key; }),
                entries.end());
  entries.shrink_to_fit();
}

Sequences::Sequences(const std::vector<std::string>& paths, const Paths& going)
    : Sequences(samples_at(paths, going)) {}

Sequences::Sequences(std::vector<Sample> samples) : samples_(std::move(samples)) {
  for (const Sample& sample : samples_) add(sample, {"", hash_of_key(model::without_ending(sample.name))});
  add_shared([](const Sample& sample) {
    const auto [pattern, numbers] = pattern_and_numbers(sample.name);
    return numbers.empty() ? Readings() : Readings{{pattern, hash_of_key(numbers)}};
  });
  add_sides();
}

void Sequences::add(const Sample& sample, const Reading& reading) {
  Sequence& sequence =
      sequences_.try_emplace({sample.folder, reading.pattern}, Sequence{sample.folder, reading.pattern})
          .first->second;
  sequence.entries.push_back({reading.key, &sample});
  if (sample.goes) sequence.going.push_back(sequence.entries.back());
}

void Sequences::add_shared(const std::function<Readings(const Sample&)>& readings_of) {
  std::vector<uint64_t> uses;
  for (const Sample& sample : samples_) {
    for (const Reading& reading : readings_of(sample))
      uses.push_back(hash_of_sequence(sample.folder, reading.pattern));
  }
  const std::unordered_set<uint64_t> shared = repeated_in(std::move(uses));
  for (const Sample& sample : samples_) {
    for (const Reading& reading : readings_of(sample)) {
      if (shared.contains(hash_of_sequence(sample.folder, reading.pattern))) add(sample, reading);
    }
  }
  for (auto& [name, sequence] : sequences_) sequence.settle();
}

// Only those that have an id of a sample that goes, since most readings of most names are nonsense.
void Sequences::add_sides() {
  const std::unordered_set<uint64_t> ids = going_ids_with_two_sides(samples_);
  if (ids.empty()) return;
  std::vector<uint64_t> wanted;
  for (const Sample& sample : samples_) {
    for (const auto& [side, id] : sides_and_ids(sample.name)) {
      if (ids.contains(id)) wanted.push_back(hash_of_sequence(sample.folder, side));
    }
  }
  std::ranges::sort(wanted);
  add_shared([&](const Sample& sample) {
    Readings readings = sides_and_ids(sample.name);
    // Beside a7.png, a7_gt.png is a side of that, and no id of its own.
    const auto is_stem = [&](const Reading& each) {
      return sequences_.at({sample.folder, ""}).find(each.key) != nullptr;
    };
    if (std::any_of(readings.begin() + 1, readings.end(), is_stem)) readings.erase(readings.begin());
    std::erase_if(readings, [&](const Reading& each) {
      return !std::ranges::binary_search(wanted, hash_of_sequence(sample.folder, each.pattern));
    });
    return readings;
  });
}

bool Sequences::are_sides(const Sequence& one, const Sequence& other) {
  if (&one == &other || one.pattern.empty() != other.pattern.empty() ||
      !are_nearly_equal(one.entries.size(), other.entries.size()))
    return false;
  const auto compared = std::span(one.entries).first(std::min(one.entries.size(), kSamplesCompared));
  const auto unmatched =
      std::ranges::count_if(compared, [&](const Entry& entry) { return other.find(entry.key) == nullptr; });
  return 5 * static_cast<size_t>(unmatched) <= compared.size() &&
         !are_of_two_splits(path_of(*one.entries[0].sample), path_of(*other.entries[0].sample));
}

bool Sequences::fall_out_of_step(const Sequence& one, const Sequence& other, bool lengths_may_differ) {
  const bool are_as_long = lengths_may_differ ? are_nearly_equal(one.entries.size(), other.entries.size())
                                              : one.entries.size() == other.entries.size();
  return are_as_long && one.going.size() != other.going.size() &&
         !are_of_two_splits(one.folder, other.folder);
}

// Loaders also zip the sorted files of two folders, whatever the files are called.
std::optional<Finding> Sequences::sides_by_count() const {
  std::map<Bytes, std::vector<const Sequence*>> siblings;
  for (const auto& [name, sequence] : sequences_) {
    Bytes parent = io::folder_of(sequence.folder);
    // As HR.tar/HR is, whose sibling is LR.tar/LR.
    if (io::name_of(parent).starts_with(std::string(io::name_of(sequence.folder)) + '.'))
      parent = io::folder_of(parent);
    if (sequence.pattern.empty() && sequence.entries.size() > 1) siblings[parent].push_back(&sequence);
  }
  for (const auto& [place, folders] : siblings) {
    const bool are_two_takes =
        folders.size() == 2 && are_numbered_takes(folders[0]->folder, folders[1]->folder);
    // One side of each length stands for the others, since there may be thousands.
    std::set<std::pair<size_t, bool>> tried;
    for (const Sequence* side : folders) {
      const Bytes name = io::name_of(side->folder);
      // Classes are often about as large as each other, so only a name such as "target" allows some slack.
      const bool may_differ = says(name, sense::kOtherSide);
      if ((!are_two_takes && !may_differ && !says_only(name, sense::kSide)) ||
          !tried.emplace(side->entries.size(), may_differ).second)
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
  std::unordered_multimap<uint64_t, std::pair<const Sequence*, const Sample*>> losses;
  for (const auto& [name, sequence] : sequences_) {
    if (sequence.going.size() >= sequence.entries.size() || sequence.entries.size() < 2) continue;
    for (const Entry& entry : sequence.going) losses.emplace(entry.key, std::pair(&sequence, entry.sample));
  }
  for (const auto& [name, keeper] : sequences_) {
    std::set<const Sequence*> compared;
    for (const Entry& kept : keeper.entries) {
      if (kept.sample->goes) continue;
      for (auto [loss, end] = losses.equal_range(kept.key); loss != end; ++loss) {
        const auto [loser, lost] = loss->second;
        if (compared.insert(loser).second && are_sides(*loser, keeper))
          return Finding{Cause::kLabelsMayShift, path_of(*lost), path_of(*kept.sample)};
      }
    }
  }
  return sides_by_count();
}

std::optional<Finding> Sequences::folder_emptied() const {
  std::set<Bytes> kept;
  for (const Sample& sample : samples_) {
    for (Bytes folder = sample.folder; !sample.goes && kept.insert(folder).second;)
      folder = io::folder_of(folder);
  }
  for (const Sample& sample : samples_) {
    if (sample.goes && !kept.contains(sample.folder))
      return Finding{Cause::kFolderWouldEmpty, std::string(sample.folder)};
  }
  return std::nullopt;
}

// In "clip2_frame7" it is the last number that counts.
bool Sequences::is_amid_unbroken_numbers(const Sequence& sequence, const Sample& sample) {
  const std::string numbers = pattern_and_numbers(sample.name).second;
  const std::string before = numbers.substr(0, numbers.rfind(' ') + 1);
  const std::optional<uint64_t> number = parse_number<uint64_t>(Bytes(numbers).substr(before.size()));
  const auto has = [&](uint64_t other) {
    return sequence.find(hash_of_key(before + std::to_string(other))) != nullptr;
  };
  if (!number || !has(*number + 1)) return false;
  uint64_t first = *number;
  while (first > 0 && has(first - 1) && *number - first < kSamplesCompared) --first;
  return first <= 1 || *number - first == kSamplesCompared;
}

std::optional<Finding> Sequences::gap_left(const std::map<Bytes, uint64_t>& class_folders) const {
  // The images of a class are often numbered too, but then by its name, or through all of the classes.
  std::map<Bytes, size_t> restarts;
  for (const auto& [name, sequence] : sequences_)
    restarts[sequence.pattern] +=
        sequence.find(hash_of_key("1")) != nullptr && sequence.find(hash_of_key("2")) != nullptr ? 1U : 0U;
  for (const auto& [name, sequence] : sequences_) {
    const bool is_numbered = !sequence.pattern.empty() && sequence.pattern.find('*') == Bytes::npos;
    const bool is_class = class_folders.size() > 1 && class_folders.contains(sequence.folder);
    if (!is_numbered || (is_class && restarts[sequence.pattern] < 2)) continue;
    for (const Entry& entry : sequence.going) {
      if (!entry.sample->is_named && is_amid_unbroken_numbers(sequence, *entry.sample))
        return Finding{Cause::kGapInNumbers, path_of(*entry.sample)};
    }
  }
  return std::nullopt;
}

}  // namespace dsverify::infer
