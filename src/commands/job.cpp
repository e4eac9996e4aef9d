#include "commands/job.hpp"

#include <filesystem>

namespace dsverify::commands {

Report check_for_job(const std::string& dataset, const CheckOptions& options, jobs::DatasetLock& lock) {
  // The check reports a dataset that is absent, and nothing writes to one on another machine.
  if (io::Stamp::of(dataset)) {
    std::error_code ignored;
    const bool is_folder = std::filesystem::is_directory(dataset, ignored);
    lock = jobs::DatasetLock(is_folder ? Dataset::of_folder(dataset) : Dataset::of_file(dataset));
    lock.become(jobs::DatasetLock::Role::kChecker, options.monitor);
  }
  return check(dataset, options);
}

}  // namespace dsverify::commands
