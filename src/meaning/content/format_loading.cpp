#include "meaning/content/format_loading.hpp"

#include "core/io/path.hpp"

namespace dsverify::content {
namespace {

using sample::Sample;

// No such sample is ever in memory, and an array may hold any number of a loader's samples. What cannot be
// held to a flag must not pass for having been.
bool can_be_held_to_flags(const Decoding& decoding, bool is_one_sample) {
  return decoding.keep.data != sample::Keep::Data::kForUpload &&
         (is_one_sample || (!decoding.no_leaks && !decoding.shape));
}

// What its name has after its stem.
Bytes part_of(const Location& location) {
  const Bytes name = location.key ? io::name_of(*location.key) : Bytes();
  return name.substr(std::min(name.find('.'), name.size()));
}

}  // namespace

FormatLoaded load_by_format(Decoding& decoding, const container::Format& format, const Location& location,
                            const io::Source& source, verify::Loaded& loaded) {
  const std::optional<Bytes> key = location.key;
  const Treatment treatment = decoding.take(location.path, "", key, "");
  if (treatment.is_skipped) return {};
  const bool is_one_sample = !format.sample_endings.empty();
  FormatLoaded result;
  const auto note = [&](Cause cause, const Remark& remark) {
    if (!result.notes.has(cause)) result.notes.note(cause, remark);
  };
  const auto on_sample = [&](Bytes name, Sample& sample) {
    if (!decoding.asked) {
      loaded.clips += sample.clip ? 1 : 0;
      return;
    }
    const bool has_loaded = sample.state == Sample::State::kLoaded;
    if (has_loaded && is_one_sample && !treatment.is_data)
      decoding.review(location, part_of(location), sample, note);
    if (sample.state == Sample::State::kUnsupported) note(Cause::kNotDecoded, sample.remark);
    const bool counts = has_loaded && can_be_held_to_flags(decoding, is_one_sample);
    if (!counts) ++loaded.not_decoded;
    if (has_loaded && !counts) return;
    result.is_decoded = result.is_decoded || (counts && !sample.clip);
    const std::string inner = io::join(key.value_or(""), name);
    decoding.accept(location.path, "", name.empty() ? key : inner, sample, loaded);
  };
  const Notes notes = format.load(source, {decoding.keep, decoding.helpers, on_sample});
  for (const Cause cause : notes.causes()) result.notes.replace(notes.at(cause));
  return result;
}

}  // namespace dsverify::content
