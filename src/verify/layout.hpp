// The layout phase: holds a database to its own index.
#pragma once

#include "container/lmdb/walk.hpp"
#include "sample/index.hpp"
#include "verify/findings.hpp"

namespace dsverify::verify {

// The walk has found every key. Returns the layout's name; where the evidence for any is weak, it is
// empty and nothing is reported.
Bytes check_layout(const io::Source& file, const lmdb::Walk& walk, const sample::MetaInfo& meta_info,
                   RecordFindings& findings);

}  // namespace dsverify::verify
