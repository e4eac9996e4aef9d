#include "meaning/profile/profiler.hpp"

#include <algorithm>

#include "core/findings/findings.hpp"

namespace dsverify::profile {
namespace {

using State = sample::Sample::State;

}  // namespace

void Profiler::add(const Location& location, const sample::Sample& sample, Bytes split) {
  const std::lock_guard lock(mutex_);
  if (sample.state == State::kFailed || sample.state == State::kJunk) return;
  ++profile_.formats[!sample.format.empty()         ? sample.format
                     : sample.state == State::kText ? "text"
                                                    : "unknown"];
  if (sample.state != State::kLoaded) return;

  Profile::Largest size{};
  uint64_t channels = 0;
  for (const sample::Tensor& tensor : sample.tensors) {
    ++profile_.shapes[tensor.shape];
    size.elements += tensor.shape.elements();
    channels += tensor.shape.channels;
    if (tensor.shape.elements() > size.shape.elements()) size.shape = tensor.shape;
  }
  ++profile_.samples;
  note_kinds(location, sample);
  profile_.elements += size.elements;
  profile_.most_channels = std::max(profile_.most_channels, channels);
  for (const int64_t label : sample.labels) ++profile_.labels[std::to_string(label)];
  std::optional<Profile::Largest>& largest = profile_.largest;
  if (!largest || std::tie(size.elements, largest->location) > std::tie(largest->elements, location)) {
    size.location = location;
    largest = size;
  }
  if (!sample.fingerprint.empty())
    batch_.add(sample.fingerprint, location.path, location.key ? 1 : 0, location.database,
               location.key.value_or(""), split);
  fingerprints_.add_if_full(batch_);
}

void Profiler::note_kinds(const Location& location, const sample::Sample& sample) {
  std::set<std::string> kinds;
  for (const sample::Tensor& tensor : sample.tensors) {
    if (!tensor.is_image || tensor.is_partner) continue;
    const uint64_t channels = tensor.shape.channels;
    if (channels <= 2) kinds.insert("grey");
    if (channels == 2 || channels == 4)
      kinds.insert(sample.format.starts_with("JPEG") && !sample.format.starts_with("JPEG 2000") ? "CMYK"
                                                                                                : "alpha");
    if (tensor.traits.palette) kinds.insert("palette");
    if (tensor.traits.deep) kinds.insert("16-bit");
    if (tensor.traits.orientation != 1) kinds.insert("rotated");
  }
  for (const std::string& kind : kinds) {
    auto& [count, first] = profile_.kinds[kind];
    ++count;
    first.insert(std::upper_bound(first.begin(), first.end(), location), location);
    first.resize(std::min(first.size(), kMaxExamples));
  }
}

void Profiler::add_layout(Bytes name) {
  const std::lock_guard lock(mutex_);
  profile_.layouts.emplace(name);
}

void Profiler::add_label(const std::string& label, uint64_t count) {
  const std::lock_guard lock(mutex_);
  profile_.labels[label] += count;
}

void Profiler::add_class_folders(const std::map<std::string, uint64_t>& classes) {
  for (const auto& [name, images] : classes) add_label(name, images);
  if (!classes.empty()) add_layout("class folders");
}

void Profiler::add_to_split(Location location, const std::string& division, Bytes split) {
  const std::lock_guard lock(mutex_);
  Listed& listed = listed_.try_emplace(std::move(location), Listed{division, {}}).first->second;
  if (division < listed.division) listed = {division, {}};
  if (listed.division == division) listed.splits.emplace(split);
}

void Profiler::for_each_original(const std::function<void(const std::vector<Copy>&)>& on_copies) {
  fingerprints_.add(std::exchange(batch_, {}));
  for (auto cursor = fingerprints_.cursor(); !cursor.done();) {
    std::vector<Copy> copies;
    for (const std::string first(std::get<0>(cursor.entry())); !cursor.done(); cursor.next()) {
      const auto& [fingerprint, path, is_record, tree, key, split] = cursor.entry();
      if (fingerprint != first) break;
      Copy& copy = copies.emplace_back(
          Copy{{path, tree, is_record != 0 ? std::optional<std::string>(key) : std::nullopt}, {}});
      if (!split.empty()) copy.splits.emplace(split);
      if (const auto listed = listed_.find(copy.location); listed != listed_.end())
        copy.splits = listed->second.splits;
    }
    on_copies(copies);
  }
}

bool Profiler::find_leaks(const std::function<void(const Leak&)>& on_leak,
                          const std::function<void(const Location&)>& on_original) {
  std::set<std::string> all_splits;
  for_each_original([&](const std::vector<Copy>& copies) {
    std::map<std::string, const Location*> in_splits;
    for (const auto& [location, splits] : copies) {
      for (const std::string& split : splits) in_splits.emplace(split, &location);
      all_splits.insert(splits.begin(), splits.end());
    }
    if (in_splits.size() < 2) return;
    const auto& [home, original] =
        in_splits.contains("train") ? *in_splits.find("train") : *in_splits.begin();
    for (auto [copy, splits] : copies) {
      const bool is_at_home = splits.erase(home) != 0;
      if (!splits.empty()) {
        on_leak({copy, *splits.begin(), is_at_home ? copy : *original, home});
      } else if (is_at_home) {
        on_original(copy);
      }
    }
  });
  return all_splits.size() > 1;
}

void Profiler::find_duplicates() {
  std::map<std::pair<std::string, std::string>, Profile::Overlap> overlaps;
  std::vector<Profile::Copies>& most = profile_.most_copied;
  for_each_original([&](const std::vector<Copy>& samples) {
    Profile::Copies copies;
    std::map<std::string, Location> in_splits;
    for (const auto& [location, splits] : samples) {
      if (copies.count++ < kMaxExamples) copies.locations.push_back(location);
      for (const std::string& split : splits) in_splits.emplace(split, location);
    }
    for (auto a = in_splits.begin(); a != in_splits.end(); ++a) {
      for (auto b = std::next(a); b != in_splits.end(); ++b) {
        const Profile::Overlap first{a->first, b->first, 0, {a->second, b->second}};
        ++overlaps.try_emplace({a->first, b->first}, first).first->second.count;
      }
    }
    if (copies.count == 1) return;
    profile_.duplicates += copies.count - 1;
    const auto fewer = [&](const Profile::Copies& other) { return other.count < copies.count; };
    most.insert(std::find_if(most.begin(), most.end(), fewer), copies);
    most.resize(std::min(most.size(), kMaxExamples));
  });
  for (auto& [splits, overlap] : overlaps) profile_.overlaps.push_back(std::move(overlap));
}

Profile Profiler::finish() {
  find_duplicates();
  return std::move(profile_);
}

}  // namespace dsverify::profile
