#include "content/decoding.hpp"

#include "content/profiler.hpp"

namespace dsverify::content {

void Decoding::accept(Bytes path, Bytes tree, std::optional<Bytes> key, sample::Sample& sample,
                      verify::Loaded& loaded) {
  using State = sample::Sample::State;
  if (sample.state == State::kNoDecoder) {
    const std::lock_guard lock(mutex_);
    missing_decoder_ = sample.remark.detail;
  }
  if (sample.state == State::kLoaded) loaded.decoded += sample.tensors.size();
  if (profiler == nullptr && !on_sample) return;
  const Location location{std::string(path), std::string(tree),
                          key ? std::optional<std::string>(*key) : std::nullopt};
  if (profiler != nullptr) profiler->add(location, sample);
  if (on_sample && sample.state == State::kLoaded) on_sample(location, sample);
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
  if (classes && must_find_samples && !saw_labels_ && covered.decoded != 0) findings.add({Cause::kNoLabels});
  if (!missing_decoder_.empty()) {
    findings.add({Cause::kNoDecoder, "", missing_decoder_});
  } else if (asked && must_find_samples && covered.decoded == 0 && met_something && !findings.damaged()) {
    findings.add({.cause = Cause::kNothingDecoded, .count = covered.not_decoded});
  }
}

}  // namespace dsverify::content
