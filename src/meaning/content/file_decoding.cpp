#include "meaning/content/file_decoding.hpp"

#include "formats/media/sample/impostor.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::content {
namespace {

bool is_array_file(const verify::Item& item) {
  return io::extension_of(item.file->path.name()) == "npy" && !item.file->path.name().starts_with("._");
}

}  // namespace

bool FileDecoder::wants(const verify::Item& item) const {
  if (item.file->path.name().starts_with("._") && !infer::is_stray(item.file->path.text())) return false;
  if (sample::has_image_extension(item.file->path.name()))
    return decoding_.asked || (scope_.unlisted_too && item.expected == nullptr);
  return decoding_.asked && is_array_file(item);
}

void FileDecoder::decode(const verify::Item& item, Bytes content, verify::Verdicts& findings) {
  using State = sample::Sample::State;
  const std::string path = item.file->path.text();
  const Treatment treatment = decoding_.take(path, "", std::nullopt, content);
  if (treatment.is_skipped) return;
  const auto add = [&](Cause cause, const Remark& remark) {
    findings.push_back({finding_with(cause, path, remark), item.ignores(cause)});
  };
  const auto load = [&] {
    if (treatment.raw != nullptr) return sample::load_raw(content, *treatment.raw, decoding_.keep);
    return is_array_file(item) ? sample::load_array_file(content, decoding_.keep)
                               : sample::load_image_file(path, content, decoding_.keep);
  };
  sample::Sample sample =
      content.size() == item.file->stamp.size ? decoding_.loading.time(load) : sample::Sample::too_large();
  if (sample.state == State::kLoaded) {
    decoding_.review({path}, "", sample, add);
    run_.ledger.mark(*item.file, mark::kDecoded);
  } else if (sample.state == State::kFailed) {
    // The survey of an array that nothing lists has said as much.
    if (!is_array_file(item) || item.expected != nullptr) add(Cause::kDecodeFailed, sample.remark);
  } else {
    ++loaded_.not_decoded;
    if (sample.state == State::kUnsupported) add(Cause::kNotDecoded, sample.why_unsupported());
  }
  decoding_.accept(path, "", std::nullopt, sample, loaded_);
}

}  // namespace dsverify::content
