#include "content/profiler.hpp"

#include <algorithm>

#include "findings/findings.hpp"
#include "io/path.hpp"
#include "sample/folders.hpp"

namespace dsverify::content {
namespace {

using State = sample::Sample::State;

}  // namespace

void Profiler::add(const Location& location, const sample::Sample& sample) {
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
               location.key.value_or(""));
  fingerprints_.add_if_full(batch_);
}

void Profiler::add_layout(Bytes name) {
  const std::lock_guard lock(mutex_);
  profile_.layouts.emplace(name);
}

void Profiler::add_label(const std::string& label, uint64_t count) {
  const std::lock_guard lock(mutex_);
  profile_.labels[label] += count;
}

void Profiler::add_class_folder(Bytes folder, uint64_t images) {
  add_layout("class folders");
  add_label(std::string(io::name_of(folder)), images);
  const std::lock_guard lock(mutex_);
  class_folders_.emplace(folder);
}

void Profiler::add_split(Bytes split, const std::vector<const File*>& images) {
  const std::lock_guard lock(mutex_);
  for (const File* image : images) listed_splits_.emplace(image->path.text(), split);
}

std::set<std::string> Profiler::splits_of(const Location& location) const {
  std::set<std::string> splits;
  for (auto [listed, end] = listed_splits_.equal_range(location.path); listed != end; ++listed)
    splits.emplace(listed->second);
  const Bytes named = location.key ? sample::split_of(io::join(io::join(location.path, location.database),
                                                               io::folder_of(*location.key)))
                                   : sample::split_of(io::folder_of(location.path), class_folders_);
  if (splits.empty() && !named.empty()) splits.emplace(named);
  return splits;
}

void Profiler::find_duplicates() {
  std::map<std::pair<std::string, std::string>, Profile::Overlap> overlaps;
  std::vector<Profile::Copies>& most = profile_.most_copied;
  for (auto cursor = fingerprints_.cursor(); !cursor.done();) {
    Profile::Copies copies;
    std::map<std::string, Location> in_splits;
    for (const std::string first(std::get<0>(cursor.entry())); !cursor.done(); cursor.next()) {
      const auto& [fingerprint, path, is_record, tree, key] = cursor.entry();
      if (fingerprint != first) break;
      const Location location{path, tree, is_record != 0 ? std::optional<std::string>(key) : std::nullopt};
      if (copies.count++ < kMaxExamples) copies.locations.push_back(location);
      for (const std::string& split : splits_of(location)) in_splits.emplace(split, location);
    }
    for (auto a = in_splits.begin(); a != in_splits.end(); ++a) {
      for (auto b = std::next(a); b != in_splits.end(); ++b) {
        const Profile::Overlap first{a->first, b->first, 0, {a->second, b->second}};
        ++overlaps.try_emplace({a->first, b->first}, first).first->second.count;
      }
    }
    if (copies.count == 1) continue;
    profile_.duplicates += copies.count - 1;
    const auto fewer = [&](const Profile::Copies& other) { return other.count < copies.count; };
    most.insert(std::find_if(most.begin(), most.end(), fewer), copies);
    most.resize(std::min(most.size(), kMaxExamples));
  }
  for (auto& [splits, overlap] : overlaps) profile_.overlaps.push_back(std::move(overlap));
}

Profile Profiler::finish() {
  fingerprints_.add(std::exchange(batch_, {}));
  find_duplicates();
  return std::move(profile_);
}

}  // namespace dsverify::content
