#include "meaning/content/file_decoding.hpp"

#include "core/io/inner_sources.hpp"
#include "formats/media/sample/impostor.hpp"
#include "meaning/content/format_loading.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::content {
namespace {

bool is_array_file(const verify::Item& item) {
  return io::extension_of(item.file->path.name()) == "npy" && !item.file->path.name().starts_with("._");
}

}  // namespace

bool FileDecoder::wants(const verify::Item& item) const {
  if (item.loader != nullptr) return true;
  if (item.file->path.name().starts_with("._") && !infer::is_stray(item.file->path.text())) return false;
  if (sample::may_be_image(item.file->path.name()))
    return decoding_.asked || (scope_.unlisted_too && item.expected == nullptr);
  return decoding_.asked && is_array_file(item);
}

void FileDecoder::decode(const verify::Item& item, Bytes content, verify::Verdicts& findings) {
  using State = sample::Sample::State;
  const std::string path = item.file->path.text();
  if (item.loader != nullptr) {
    const std::optional<std::string> on_disk =
        run_.dataset.remote ? std::nullopt : std::optional(run_.dataset.on_disk(path));
    return load(item, io::MemorySource(run_.runtime.io, path, content, on_disk), findings);
  }
  const Treatment treatment = decoding_.take(path, "", std::nullopt, content);
  // A clip or a volume that has no loader has failed its survey.
  if (treatment.is_skipped || !container::sample_ending_of(path).empty() ||
      sample::is_no_image_after_all(path, content))
    return;
  const auto add = [&](Cause cause, const Remark& remark) {
    findings.push_back({finding_with(cause, path, remark), item.ignores(cause)});
  };
  const auto load_sample = [&] {
    if (treatment.raw != nullptr) return sample::load_raw(content, *treatment.raw, decoding_.keep);
    return is_array_file(item) ? sample::load_array_file(content, decoding_.keep)
                               : sample::load_image_file(path, content, decoding_.keep);
  };
  sample::Sample sample = content.size() == item.file->stamp.size ? decoding_.loading.time(load_sample)
                                                                  : sample::Sample::too_large();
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

void FileDecoder::load(const verify::Item& item, const io::Source& file, verify::Verdicts& findings) {
  const std::string path = item.file->path.text();
  const container::Stores::Entry* entry = stores_.find(path);
  const auto [notes, is_decoded] = entry != nullptr
                                       ? FormatLoaded{entry->store->judge_piece(file), true}
                                       : load_by_format(decoding_, *item.loader, {path}, file, loaded_);
  run_.ledger.mark(*item.file, is_decoded ? mark::kDecoded : mark::kUnderstood);
  for (const Cause cause : notes.causes()) {
    findings.push_back({notes.at(cause), item.ignores(cause)});
    findings.back().finding.path = path;
  }
}

verify::Covered FileDecoder::conclude() const {
  const auto report = [&](const std::string& header, const Notes& notes) {
    for (const Cause cause : notes.causes()) {
      Finding finding = notes.at(cause);
      finding.path = io::folder_of(header);
      run_.findings.add(std::move(finding));
    }
  };
  if (scope_.is_whole() && scope_.only.empty()) stores_.conclude(report);
  return {.decoded = loaded_.decoded, .not_decoded = loaded_.not_decoded, .clips = loaded_.clips};
}

}  // namespace dsverify::content
