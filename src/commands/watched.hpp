// A dataset under `run --watch`, and the checks that hold it to what it was when the job started.
#pragma once

#include <map>
#include <set>

#include "dsverify/dsverify.hpp"
#include "integrity/dataset/dataset.hpp"

namespace dsverify::commands {

// Its checks may run side by side. Each throws Cancelled once `monitor` says so.
class Watched {
 public:
  // Calls `admit` with the options of the survey, which comes before the job. Throws UsageError if the rest
  // of the check cannot run beside a job. `is_staged` says that `admit` brings the dataset and its manifest
  // from a source.
  Watched(const std::string& dataset, CheckOptions options, bool is_staged,
          const std::function<Report(const CheckOptions&)>& admit);

  const Report& admission() const { return admission_; }
  const Dataset& place() const { return place_; }
  // Those that the survey saw, in order.
  const std::vector<std::string>& files() const { return files_; }
  // Whether a file that has been written to has to be checked again.
  bool cares_for(Bytes path) const;

  // From now on, a full check reads every byte, whatever was asked for or remembered.
  void distrust_earlier_reads();

  Report check_in_full(Monitor& monitor) const;
  // Sizes and headers only. `lost` are the files that have gone since the last survey.
  Report survey(const std::vector<std::string>& lost, Monitor& monitor) const;
  // These files in full, whatever part the full check was asked to read.
  Report recheck(const std::set<std::string>& paths, Monitor& monitor) const;

 private:
  bool was_there(Bytes path) const;
  Report checked(CheckOptions options, Monitor& monitor) const;
  Report report_of(Cause cause, const std::vector<std::string>& paths) const;

  CheckOptions options_;
  std::vector<std::string> files_;
  Report admission_;
  Dataset place_;
};

}  // namespace dsverify::commands
