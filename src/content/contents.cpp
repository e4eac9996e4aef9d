#include "content/contents.hpp"

#include "content/layout.hpp"
#include "content/profiler.hpp"
#include "io/path.hpp"
#include "sample/layouts.hpp"
#include "verify/file_reading.hpp"

namespace dsverify::verify {
namespace {

// A failure to read it is reported when it is checked as a file.
sample::MetaInfo read_meta_info_beside(Operation& operation, Bytes database) {
  const File* listed =
      operation.dataset.listing.find(io::join(io::folder_of(database), sample::kMetaInfoName));
  sample::MetaInfo info;
  if (listed == nullptr || io::name_of(database) != kDataFileName) return info;
  with_file(operation, *listed, [&](const io::Source& file) {
    const io::Chunk text = file.read(0, kLargestWholeFile);
    size_t bad_line = 0;
    if (text.whole()) info = sample::read_meta_info(text.bytes(), bad_line);
    if (bad_line != 0)
      operation.findings.add(
          {.cause = Cause::kUnreadLines, .path = std::string(listed->path), .actual = bad_line});
  });
  return info;
}

}  // namespace

Contents::Contents(Operation& operation, const std::string& path, container::WalkPlan& plan)
    : operation_(operation), meta_info_(read_meta_info_beside(operation, path)) {
  if (!operation.decoding.asked) return;
  plan.visit = [&decoder = decoder_.emplace(operation, path, meta_info_)](auto values) {
    decoder.visit(values);
  };
}

void Contents::conclude_decoding(const io::Source& file, const container::Walk& walk,
                                 FileFindings& findings) {
  if (decoder_) decoder_->conclude(file, walk, findings);
}

void Contents::conclude_layout(const io::Source& file, const container::Walk& walk,
                               FileFindings& findings) const {
  operation_.ran(Phase::kLayout);
  const Bytes layout = check_layout(file, walk, meta_info_, findings);
  if (Profiler* profiler = operation_.decoding.profiler; profiler != nullptr && !layout.empty())
    profiler->add_layout(layout);
}

}  // namespace dsverify::verify
