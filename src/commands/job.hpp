// What `run` does before it starts a job.
#pragma once

#include "dsverify/dsverify.hpp"
#include "operations/jobs/dataset_lock.hpp"

namespace dsverify::commands {

struct Admission {
  Report report;
  // If the dataset has passed, it is in use for as long as these are open, and so is what it links to.
  std::vector<io::Descriptor> locks{};
};

// Checks the dataset, or stages it if `source` is not empty. No command can change it in the meantime.
Admission admit_for_job(const std::string& source, const std::string& dataset, CheckOptions options);

// As stage(). It leaves `lock` as a checker's if the dataset passes.
Report stage_under_lock(const std::string& source, const std::string& dataset, const CheckOptions& options,
                        jobs::DatasetLock& lock);

}  // namespace dsverify::commands
