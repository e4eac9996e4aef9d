// What a database's keys and values mean: the layout and decode phases around one walk.
#pragma once

#include "content/value_decoding.hpp"

namespace dsverify::verify {

class Contents {
 public:
  // Has the walk that follows `plan` decode the values, if that was asked for.
  Contents(Operation& operation, const std::string& path, container::WalkPlan& plan);

  void conclude_decoding(const io::Source& file, const container::Walk& walk, FileFindings& findings);
  // Only for a walk that found every key.
  void conclude_layout(const io::Source& file, const container::Walk& walk, FileFindings& findings) const;

 private:
  Operation& operation_;
  sample::MetaInfo meta_info_;
  std::optional<ValueDecoder> decoder_;
};

}  // namespace dsverify::verify
