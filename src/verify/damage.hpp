// From what a walk saw to the causes behind it.
#pragma once

#include "container/lmdb/walk.hpp"
#include "findings/file_findings.hpp"
#include "findings/findings.hpp"

namespace dsverify::verify {

using container::Damage;

void note_faults(FileFindings& findings, Cause cause, const lmdb::Faults& faults);

// Notes the broken rules, as a zeroed tail if that explains them all.
Damage diagnose(const io::Source& file, const lmdb::Head& head, const lmdb::Walk& walk,
                FileFindings& findings);

// Without a manifest: blames the records that structure shows to be lost, and counts those whose
// keys went with their pages. Returns how many records the database should have.
uint64_t blame_losses(const lmdb::Walk& walk, const Damage& damage, FileFindings& findings);

}  // namespace dsverify::verify
