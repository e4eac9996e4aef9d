#include "meaning/content/database_judge.hpp"

#include <algorithm>

#include "core/io/path.hpp"
#include "formats/media/sample/impostor.hpp"
#include "integrity/verify/file_reading.hpp"
#include "meaning/conventions/databases/layout.hpp"
#include "meaning/conventions/databases/layouts.hpp"
#include "meaning/conventions/databases/name_sizes.hpp"
#include "meaning/profile/profiler.hpp"

namespace dsverify::content {

// Of several, the text comes first, since the loaders that read it are the latest.
const File* find_meta_info(const io::Listing& listing, Bytes database) {
  if (io::name_of(database) != container::kDataFileName) return nullptr;
  const Bytes folder = io::folder_of(database);
  for (const Bytes name : {conventions::kMetaInfoName, Bytes("meta_info.pkl")}) {
    if (const File* file = listing.find(io::join(folder, name))) return file;
  }
  const std::span<const File> files = listing.files_in(folder);
  const auto found = std::ranges::find_if(files, [&](const File& file) {
    return conventions::is_meta_info(file.path.name()) && file.path.folder().text() == folder;
  });
  return found != files.end() ? &*found : nullptr;
}

conventions::MetaInfo read_meta_info_beside(Run& run, Bytes database, bool judged) {
  const File* listed = find_meta_info(run.dataset.listing, database);
  conventions::MetaInfo info;
  if (listed == nullptr) return info;
  const std::string path = listed->path.text();
  verify::with_file(run, *listed, [&](const io::Source& file) {
    const io::Chunk text = file.read(0, verify::kLargestWholeFile);
    if (!text.whole()) return;
    size_t bad_line = 0;
    info = listed->path.name() == conventions::kMetaInfoName
               ? conventions::MetaInfo::of_text(text.bytes(), bad_line)
               : conventions::MetaInfo::of_pickle(listed->path.name(), text.bytes());
    if (!info.keys.empty()) run.ledger.mark(*listed, mark::kUnderstood);
    if (bad_line != 0) {
      run.findings.add({.cause = Cause::kUnreadLines, .path = path, .actual = bad_line});
    } else if (info.keys.empty() && !info.is_damaged && judged) {
      run.findings.add(finding_with(Cause::kSkipped, path,
                                    info.is_pickled()
                                        ? Remark{Reason::kNotOfFormat, "a list of keys"}
                                        : Remark{sample::impostor(text.bytes()).value_or(Reason::kEmpty)}));
    }
  });
  return info;
}

DatabaseJudge::DatabaseJudge(Run& run, Decoding& decoding, const verify::Subject& subject,
                             verify::Loaded& loaded, bool is_partial)
    : run_(run),
      decoding_(decoding),
      is_partial_(is_partial),
      meta_info_(read_meta_info_beside(
          run, subject.path,
          !decoding.is_second_look && (decoding.asked || subject.item.expected == nullptr))) {
  if (!decoding.asked) return;
  // What cannot be read is reported by the walk that follows.
  if (const io::Opened opened = run.dataset.open(subject.path, run.runtime.io); opened.file)
    pixels_ =
        conventions::BarePixels::of(*opened.file, *subject.survey.container, run.runtime.kernel, meta_info_);
  decoder_.emplace(run.runtime, decoding, subject, meta_info_, pixels_ ? &*pixels_ : nullptr, loaded);
}

void DatabaseJudge::join(container::WalkPlan& plan, const io::Source& /*file*/) {
  if (decoder_)
    plan.visit = [&decoder = *decoder_](std::span<const container::Value> values) { decoder.visit(values); };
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
  if (decoding_.asked && layout == conventions::kCaffeLayout) check_name_sizes(walk, findings);
}

void DatabaseJudge::check_name_sizes(const container::Walk& walk, FileFindings& findings) {
  for (const File& list : run_.dataset.listing.files) {
    if (!list.path.name().ends_with(conventions::kEndOfNameSizes)) continue;
    verify::with_file(run_, list, [&](const io::Source& file) {
      if (conventions::check_name_sizes(list.path.text(), file.read(0, verify::kLargestWholeFile).bytes(),
                                        walk, findings))
        run_.ledger.mark(list, mark::kUnderstood);
    });
  }
}

}  // namespace dsverify::content
