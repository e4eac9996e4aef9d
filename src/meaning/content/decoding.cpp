#include "meaning/content/decoding.hpp"

#include "meaning/content/description_check.hpp"
#include "meaning/content/record_boxes.hpp"
#include "meaning/infer/vocabulary.hpp"
#include "meaning/profile/profiler.hpp"

namespace dsverify::content {

namespace {

// As Pillow opens it, and after its rotation.
Shape shape_for_loader(const sample::Tensor& tensor) {
  const Shape& shape = tensor.shape;
  const bool swapped = tensor.traits.swaps_sides();
  return {tensor.traits.palette ? 1 : shape.channels, swapped ? shape.width : shape.height,
          swapped ? shape.height : shape.width};
}

bool fits(const Shape& shape, const WantedShape& wanted) {
  return Shape{wanted.channels.value_or(shape.channels), wanted.height.value_or(shape.height),
               wanted.width.value_or(shape.width)} == shape;
}

Location location_at(Bytes path, Bytes tree, std::optional<Bytes> key) {
  return {std::string(path), std::string(tree), key ? std::optional<std::string>(*key) : std::nullopt};
}

}  // namespace

Treatment Decoding::take(Bytes path, Bytes tree, std::optional<Bytes> key, Bytes content) const {
  if (on_content) on_content(location_at(path, tree, key), content);
  if (described == nullptr) return {};
  return described->take(path, tree, key, is_second_look ? std::nullopt : std::optional(content));
}

void Decoding::review(const Location& location, Bytes part, sample::Sample& sample,
                      const std::function<void(Cause, const Remark&)>& add) const {
  if (sample.remark) add(Cause::kOddSample, sample.remark);
  const bool has_background = std::ranges::count(sample.labels, 0) != 0;
  if (const std::optional<model::Flaw> flaw = flaw_of_boxes(sample.boxes, has_background, sample.tensors[0]))
    add(flaw->cause, flaw->remark);
  const bool is_partner = (described != nullptr && described->note(location, sample.tensors[0])) ||
                          infer::says(part, infer::sense::kMasks);
  if (described != nullptr && !is_partner && !shape && sample.tensors.size() == 1 &&
      sample.tensors[0].is_image)
    described->note_shape(location, part, shape_for_loader(sample.tensors[0]));
  for (sample::Tensor& tensor : sample.tensors) {
    tensor.is_partner = is_partner;
    const uint64_t pixels = tensor.shape.height * tensor.shape.width;
    if (tensor.is_image && pixels > decode::kMostPixelsForPillow)
      add(Cause::kLoaderRefuses, {Reason::kTooManyPixels, std::to_string(pixels)});
    if (tensor.traits.oversized_chunk) add(Cause::kLoaderRefuses, {Reason::kOversizedChunk});
    if (shape && !is_partner && !fits(shape_for_loader(tensor), *shape))
      add(Cause::kUnwantedShape, {tensor.traits.palette ? Reason::kUnwantedPalette : Reason::kUnwantedShape,
                                  shape_for_loader(tensor).text()});
  }
}

void Decoding::accept(Bytes path, Bytes tree, std::optional<Bytes> key, sample::Sample& sample,
                      verify::Loaded& loaded) {
  using State = sample::Sample::State;
  if (sample.state == State::kNoDecoder) {
    const std::lock_guard lock(mutex_);
    missing_decoder_ = sample.remark.detail;
  }
  if (sample.state == State::kLoaded) (sample.clip ? loaded.clips : loaded.decoded) += sample.tensors.size();
  if (profiler == nullptr && originals == nullptr && !on_sample) return;
  const Location location = location_at(path, tree, key);
  const copies::Standings standings =
      described != nullptr ? described->standings_of(location) : copies::Standings();
  if (profiler != nullptr) profiler->add(location, sample, name_of_first_split(standings));
  if (originals != nullptr && sample.state == State::kLoaded) originals->add(location, sample, standings);
  if (on_sample && (sample.state == State::kLoaded || is_second_look)) on_sample(location, sample);
}

void Decoding::show_failure(Bytes path, Bytes key, sample::Sample& part) const {
  if (is_second_look && on_sample) on_sample(location_at(path, "", key), part);
}

Remark Decoding::complaint_about(const std::vector<int64_t>& labels) {
  if (!labels.empty() && !saw_labels_) saw_labels_ = true;
  for (const int64_t label : labels) {
    if (classes && static_cast<uint64_t>(label) >= *classes) return {Reason::kLabel, std::to_string(label)};
  }
  return {};
}

void Decoding::conclude(Findings& findings, const verify::Covered& covered) const {
  // A sample of a dataset may have missed its images.
  const bool met_something =
      covered.limits.contains(verify::Limit::kSample) ? covered.not_decoded != 0 : covered.files != 0;
  const bool has_samples = covered.decoded + covered.clips != 0;
  if (classes && must_find_samples && !saw_labels_ && has_samples) findings.add({Cause::kNoLabels});
  if (!missing_decoder_.empty()) {
    findings.add({Cause::kNoDecoder, "", missing_decoder_});
  } else if (asked && must_find_samples && !has_samples && met_something && !findings.damaged()) {
    findings.add({.cause = Cause::kNothingDecoded, .count = covered.not_decoded});
  }
}

}  // namespace dsverify::content
