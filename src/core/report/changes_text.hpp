#pragma once

#include "dsverify/report.hpp"

namespace dsverify::report {

std::string_view name_of(Change::Kind kind);

// "3 added, 1 moved", or "no changes".
std::string summary_of(const ChangeCounts& counts);

// A row for each folder or container. Where there are many, those with one parent share a row.
std::string changes_table(const Changes& changes);

// What clean did, or would do.
std::string cleaning_text(const CleanSummary& clean);

// What an undo did, or would do: file by file, and in one line.
std::string undo_text(const UndoSummary& undo);
std::string summary_of(const UndoSummary& undo);

// What a sync did, or would do. Empty if that is nothing.
std::string sync_text(const SyncSummary& sync);

}  // namespace dsverify::report
