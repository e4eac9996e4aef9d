// The first look at every container, before any is read further, so that a cut shows at once.
#pragma once

#include "integrity/verify/judge.hpp"
#include "integrity/verify/portion.hpp"

namespace dsverify::verify {

// The work on a dataset, in the order in which it is done. No file is left open: there can be more than
// a process has descriptors.
struct Surveyed {
  std::vector<Subject> databases;
  // Places among the inventory's plain files, of those that are ours and are read whole, many at a time.
  std::vector<uint32_t> small_files;
  std::vector<Subject> others;  // containers and large files
  bool found_errors = false;    // the verdict is sure to be "damaged"
};

Surveyed survey(Run& run, const Inventory& inventory, const Judge& judge, const Portion& portion = {});

// Whether even --quick and --sample read a plain file: a download gives no size for it, so only its hash
// shows a cut.
bool must_be_read(const Item& item);

}  // namespace dsverify::verify
