#include "formats/media/sample/builder.hpp"

#include <fmt/format.h>

#include <cmath>

#include "formats/media/sample/impostor.hpp"

namespace dsverify::sample {

using State = Sample::State;

namespace {

// A vector of features, or a table of a few numbers, is no picture.
decode::Luma luma_of_array(const Tensor& array, Bytes data, decode::LumaPlanner plan) {
  using enum decode::Pixels::Layout;
  constexpr uint64_t kShortestSide = 16;
  if (array.form == Tensor::Form::kPlanarFloats ||
      std::min(array.shape.width, array.shape.height) < kShortestSide)
    return {};
  return decode::Luma::of(
      {data, array.shape, array.form == Tensor::Form::kPlanarBytes ? kPlanar : kInterleaved},
      plan(array.shape));
}

}  // namespace

decode::Image Builder::load_image(decode::Format format, Bytes content) const {
  return decode::load_image(format, content,
                            {.pixels = keeps_data() && !keeps_as_jpeg(format),
                             .values = keep_.values,
                             .indices = keep_.labels && keeps_data(),
                             .luma = keep_.luma});
}

bool Builder::add_image(Bytes content) {
  const std::optional<decode::Format> format = decode::format_of(content);
  if (!format) return false;
  decode::Image image = load_image(*format, content);
  if (image.state != decode::Image::State::kLoaded && decode::has_weak_signature(*format, content))
    return false;
  add_loaded(*format, content, std::move(image));
  return true;
}

void Builder::require_image(Bytes content, std::optional<decode::Format> named) {
  std::optional<decode::Format> format = decode::format_of(content);
  if (!format && !impostor_of_image(content)) format = named;
  if (!format) return fail(Remark{impostor(content).value_or(Reason::kNoKnownImage)});
  add_loaded(*format, content, load_image(*format, content));
}

void Builder::add_loaded(decode::Format format, Bytes content, decode::Image image) {
  const Bytes name = decode::name_of(format);
  const bool as_jpeg = keeps_as_jpeg(format);
  if (sample.format.empty()) sample.format = name;

  using enum decode::Image::State;
  if (image.state == kUnsupported || image.state == kNoDecoder) {
    // One part that cannot be judged leaves the whole unjudged.
    if (sample.state == State::kFailed) return;
    sample.state = image.state == kNoDecoder ? State::kNoDecoder : State::kUnsupported;
    sample.remark = {.detail = image.remark};
    return;
  }
  if (image.state == kFailed) fail(fmt::format("bad {}: {}", name, image.remark));
  if (!sample.remark) sample.remark.detail = image.remark;
  decode::read_traits(format, content, image.traits);
  add({.shape = image.shape,
       .form = as_jpeg ? Tensor::Form::kJpeg : Tensor::Form::kInterleavedBytes,
       .data = as_jpeg ? std::string(content) : std::move(image.pixels),
       .traits = std::move(image.traits),
       .is_image = true,
       .luma = std::move(image.luma)},
      content, name);
}

void Builder::add_array(const Shape& shape, Tensor::Form form, Bytes data) {
  const bool floats = form == Tensor::Form::kPlanarFloats;
  const uint64_t held = data.size() / (floats ? sizeof(float) : 1);
  // No side can exceed what is held, and then the product cannot wrap around to it.
  const bool plausible = shape.channels <= held && shape.height <= held && shape.width <= held &&
                         shape.channels * shape.height <= held;
  if (!plausible || held == 0 || shape.elements() != held) {
    return fail(fmt::format("it holds {} {} for a shape of {}x{}x{}", held, floats ? "floats" : "bytes",
                            static_cast<int64_t>(shape.channels), static_cast<int64_t>(shape.height),
                            static_cast<int64_t>(shape.width)));
  }
  if (floats) require_finite(data);
  add({shape, form, std::string(keeps_data() ? data : Bytes())}, data, floats ? "floats" : "raw bytes");
}

void Builder::require_finite(Bytes floats) {
  for (size_t at = 0; at + sizeof(float) <= floats.size(); at += sizeof(float)) {
    const auto value = std::bit_cast<float>(load<uint32_t>(floats, at));
    if (!std::isfinite(value))
      return fail(fmt::format("float {} is {}", at / sizeof(float), std::isnan(value) ? "NaN" : "infinite"));
  }
}

void Builder::fail(Remark why) {
  if (std::exchange(sample.state, State::kFailed) != State::kFailed) sample.remark = std::move(why);
}

void Builder::wrap_in(Bytes format) {
  sample.format += sample.format.empty() ? "" : " in ";
  sample.format += format;
  sample.state = std::max(sample.state, State::kContainer);
}

void Builder::absorb(Sample part) {
  if (part.state == State::kFailed) fail(part.remark);
  if (sample.state <= State::kContainer) sample.state = part.state;
  if (!sample.remark) sample.remark = part.remark;
  sample.join(std::move(part));
}

void Builder::add(Tensor tensor, Bytes stored, Bytes format) {
  if (sample.state <= State::kContainer) sample.state = State::kLoaded;
  if (sample.format.empty()) sample.format = format;
  if (keep_.fingerprint) tensor.fingerprint = hash::xxh128(stored);
  if (keep_.luma != nullptr && !tensor.is_image) tensor.luma = luma_of_array(tensor, stored, keep_.luma);
  sample.tensors.push_back(std::move(tensor));
}

}  // namespace dsverify::sample
