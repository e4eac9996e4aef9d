// The way in which sync, repair and undo commit to a change, and finish one that was stopped. The caller is
// the dataset's writer. Each function reports what stands in its way, and throws io::Error.
//
// Bytes that replace nothing skip the staging when the version stays or the folder is empty, so a first copy
// and the tail of a cut file are written once.
#pragma once

#include "operations/jobs/dataset_lock.hpp"
#include "operations/recover/journal/keeper.hpp"

namespace dsverify::recover {

// Says whether no job uses any of these files.
bool require_unused(Run& run, const std::set<std::string>& paths, const jobs::HolderFilter& counts = {});
// Those whose change a job could notice, which leaves out a manifest or a side file that is only added.
std::set<std::string> paths_of(const std::vector<Step>& steps);

// Finishes an earlier sync, repair or undo if its steps still stand, and otherwise abandons them. Says
// whether the command may go on.
bool finish_earlier_work(Run& run);

// Keeps what the steps ask for, and carries them out. Says whether that was done. A journal that is only a
// start is left for the caller to end. `going` is as for complete_levels().
bool commit(Run& run, Journal journal, const Keeping& keeping, std::optional<uint64_t> going = std::nullopt);

// The dataset is whole again: nothing shows as unfinished any more, and nothing stays staged.
void end_all_work(const Dataset& dataset);

// Those that a writer left when it was killed. The dataset is listed.
void remove_abandoned_files(const Dataset& dataset);

// The note that names what was kept, or would be.
void note_kept(Run& run, const std::vector<std::string>& paths, Cause cause);

}  // namespace dsverify::recover
