#include "meaning/profile/profiler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "dsverify/render.hpp"
#include "meaning/copies/originals.hpp"

namespace dsverify::profile {
namespace {

using State = sample::Sample::State;

void add_clip(Profile::Videos& videos, const sample::Clip& clip, const Shape& frame) {
  // A damaged header can give any length.
  constexpr double kLongest = 1e9;
  const auto milliseconds =
      static_cast<uint64_t>(std::llround(std::clamp(clip.seconds, 0.0, kLongest) * 1000));
  videos.shortest = videos.clips++ == 0 ? milliseconds : std::min(videos.shortest, milliseconds);
  videos.longest = std::max(videos.longest, milliseconds);
  videos.milliseconds += milliseconds;
  videos.frames += clip.frames;
  ++videos.codecs[printable(clip.codec)];
  ++videos.sizes[fmt::format("{}x{}", frame.width, frame.height)];
  ++videos.rates[clip.seconds > 0 ? fmt::format("{:.4g}", static_cast<double>(clip.frames) / clip.seconds)
                                  : "unknown"];
}

}  // namespace

void Profiler::add(const Location& location, const sample::Sample& sample, Bytes split) {
  const std::lock_guard lock(mutex_);
  if (sample.state == State::kFailed || sample.state == State::kJunk) return;
  ++profile_.formats[!sample.format.empty()         ? sample.format
                     : sample.state == State::kText ? "text"
                                                    : "unknown"];
  if (sample.state != State::kLoaded) return;
  if (sample.clip) return add_clip(profile_.videos, *sample.clip, sample.tensors[0].shape);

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
  if (!location.key || std::ranges::all_of(sample.tensors, &sample::Tensor::is_partner)) return;
  SplitCounts& counts = profile_.records[std::string(split)];
  counts.add_sample(!sample.labels.empty());
  for (const int64_t label : sample.labels) ++counts.classes[std::to_string(label)];
}

void Profiler::note_kinds(const Location& location, const sample::Sample& sample) {
  std::set<std::string> kinds;
  for (const sample::Tensor& tensor : sample.tensors) {
    if (!tensor.is_partner && copies::is_blank(tensor)) kinds.insert("blank");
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
  for (const std::string& kind : kinds) profile_.kinds[kind].add(location);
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

}  // namespace dsverify::profile
