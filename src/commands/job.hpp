// What `run` does before it starts a job. Each function leaves `lock` as a checker's if the dataset passes,
// so that nothing has changed it since.
#pragma once

#include "dsverify/dsverify.hpp"
#include "jobs/dataset_lock.hpp"

namespace dsverify::commands {

Report check_for_job(const std::string& dataset, const CheckOptions& options, jobs::DatasetLock& lock);

// As stage().
Report stage_for_job(const std::string& source, const std::string& dataset, const CheckOptions& options,
                     jobs::DatasetLock& lock);

}  // namespace dsverify::commands
