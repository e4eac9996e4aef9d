#include "meaning/content/database_judge.hpp"

#include "core/io/path.hpp"
#include "formats/media/sample/impostor.hpp"
#include "integrity/verify/file_reading.hpp"
#include "meaning/conventions/databases/layout.hpp"
#include "meaning/conventions/databases/layouts.hpp"
#include "meaning/profile/profiler.hpp"

namespace dsverify::content {

conventions::MetaInfo read_meta_info_beside(Run& run, Bytes database, bool judged) {
  const std::string path = io::join(io::folder_of(database), conventions::kMetaInfoName);
  const File* listed = run.dataset.listing.find(path);
  conventions::MetaInfo info;
  if (listed == nullptr || io::name_of(database) != container::kDataFileName) return info;
  verify::with_file(run, *listed, [&](const io::Source& file) {
    const io::Chunk text = file.read(0, verify::kLargestWholeFile);
    if (!text.whole()) return;
    size_t bad_line = 0;
    info = conventions::read_meta_info(text.bytes(), bad_line);
    if (!info.empty()) run.ledger.mark(*listed, mark::kUnderstood);
    if (bad_line != 0) {
      run.findings.add({.cause = Cause::kUnreadLines, .path = path, .actual = bad_line});
    } else if (info.empty() && judged) {
      run.findings.add(
          finding_with(Cause::kSkipped, path, {sample::impostor(text.bytes()).value_or(Reason::kEmpty)}));
    }
  });
  return info;
}

DatabaseJudge::DatabaseJudge(Run& run, Decoding& decoding, const verify::Subject& subject,
                             verify::Loaded& loaded, bool is_partial)
    : decoding_(decoding),
      is_partial_(is_partial),
      meta_info_(
          read_meta_info_beside(run, subject.path, decoding.asked || subject.item.expected == nullptr)) {
  if (decoding.asked) decoder_.emplace(run.runtime, decoding, subject, meta_info_, loaded);
}

container::Visitor DatabaseJudge::visitor() {
  if (!decoder_) return {};
  return [&decoder = *decoder_](std::span<const container::Value> values) { decoder.visit(values); };
}

void DatabaseJudge::conclude_decoding(const io::Source& file, const container::Walk& walk,
                                      FileFindings& findings) {
  if (decoder_) decoder_->conclude(file, walk, findings);
}

void DatabaseJudge::conclude_layout(const io::Source& file, const container::Walk& walk,
                                    FileFindings& findings) {
  if (is_partial_) findings.excuse(Cause::kPromisedKey);
  const Bytes layout = conventions::check_layout(file, walk, meta_info_, findings);
  if (decoding_.profiler != nullptr && !layout.empty()) decoding_.profiler->add_layout(layout);
}

}  // namespace dsverify::content
