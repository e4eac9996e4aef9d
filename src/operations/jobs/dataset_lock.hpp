// Makes commands take turns at a dataset, and tells them of the jobs that use it.
//
// Every lock is a read lock on one byte of the dataset's folder, so it needs no write access and leaves no
// file. The byte's offset says who holds it, and in which role. A network file system shares the locks of
// files and not those of folders, so the manifest gets the same locks.
#pragma once

#include <functional>
#include <optional>
#include <set>

#include "core/io/descriptor.hpp"
#include "integrity/dataset/dataset.hpp"

namespace dsverify::jobs {

class DatasetLock {
 public:
  // A writer waits for checkers and for other writers, and a checker for writers. Nobody waits for a job.
  enum class Role : uint8_t { kWriter, kChecker, kJob };

  // It holds nothing at first. A dataset that is remote, absent or cannot be locked goes without.
  DatasetLock() = default;
  explicit DatasetLock(const Dataset& dataset);

  // Changes from one role to the next with no gap between them. After a failure it holds none.
  bool try_to_become(Role role);
  // Tries until it succeeds. Throws Cancelled.
  void become(Role role, const Monitor* monitor);
  // Lets a moment pass between two tries. Throws Cancelled.
  static void pause(const Monitor* monitor);

  // Tells other commands which version the job has. It comes after the last change of role.
  void show_version(Bytes dataset_id) const;

  uint64_t identity() const { return identity_; }

  // The locks last for as long as these stay open in any process.
  std::vector<io::Descriptor> release() && { return std::move(files_); }

 private:
  bool has_to_wait(Role role) const;

  std::string folder_;
  std::string name_;  // of a dataset that is one file
  uint64_t identity_ = 0;
  std::vector<io::Descriptor> files_;
};

struct Holder {
  bool has_one_of(const std::vector<std::string>& dataset_ids) const;

  std::string dataset;  // as a real path
  uint64_t process = 0;
  std::optional<uint64_t> version{};  // a hash of its dataset id, if it has shown one
};

// Says which holders stand in a command's way. Without one, all do.
using HolderFilter = std::function<bool(const Holder&)>;

// A job that uses one of these files of the dataset, under whichever folder it was given. A `run` that is
// still checking another folder counts too.
std::optional<Holder> find_holder(const Dataset& dataset, const std::set<std::string>& paths,
                                  const HolderFilter& counts);

}  // namespace dsverify::jobs
