// What a database's keys and values mean: the layout and decode phases around one walk.
#pragma once

#include "integrity/verify/judge.hpp"
#include "meaning/content/value_decoding.hpp"

namespace dsverify::content {

class DatabaseJudge final : public verify::RecordJudge {
 public:
  DatabaseJudge(Run& run, Decoding& decoding, const verify::Subject& subject, verify::Loaded& loaded,
                bool is_partial);

  void join(container::WalkPlan& plan, const io::Source& file) override;
  void conclude_decoding(const io::Source& file, const container::Walk& walk,
                         FileFindings& findings) override;
  void conclude_layout(const io::Source& file, const container::Walk& walk, FileFindings& findings) override;

 private:
  void check_name_sizes(const container::Walk& walk, FileFindings& findings);

  Run& run_;
  Decoding& decoding_;
  bool is_partial_;  // it may lack records that its index promises
  conventions::MetaInfo meta_info_;
  std::optional<conventions::BarePixels> pixels_;
  std::optional<ValueDecoder> decoder_;
};

// Null if there is none.
const File* find_meta_info(const io::Listing& listing, Bytes database);
// It has no keys if there is none. A failure to read it is reported when it is checked as a file.
// One that lists nothing is a warning only if it is `judged`.
conventions::MetaInfo read_meta_info_beside(Run& run, Bytes database, bool judged = false);

}  // namespace dsverify::content
