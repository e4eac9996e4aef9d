// The layout phase: holds a database to its own index.
#pragma once

#include "container/walk.hpp"
#include "findings/file_findings.hpp"
#include "findings/findings.hpp"
#include "io/source.hpp"
#include "sample/index.hpp"

namespace dsverify::content {

// The walk has found every key. Returns the layout's name; where the evidence for any is weak, it is
// empty and nothing is reported.
Bytes check_layout(const io::Source& file, const container::Walk& walk, const sample::MetaInfo& meta_info,
                   FileFindings& findings);

}  // namespace dsverify::content
