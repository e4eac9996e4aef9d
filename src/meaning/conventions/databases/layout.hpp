// The layout phase: holds a database to its own index.
#pragma once

#include "core/findings/file_findings.hpp"
#include "core/findings/findings.hpp"
#include "core/io/source.hpp"
#include "formats/container/walk.hpp"
#include "meaning/conventions/databases/meta_info.hpp"

namespace dsverify::conventions {

// The walk has found every key. Returns the layout's name; where the evidence for any is weak, it is
// empty and nothing is reported.
Bytes check_layout(const io::Source& file, const container::Walk& walk, const MetaInfo& meta_info,
                   FileFindings& findings);

}  // namespace dsverify::conventions
