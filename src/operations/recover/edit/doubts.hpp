// What keeps clean from knowing that a plan is safe. No later check could see the harm.
#pragma once

#include "integrity/verify/covered.hpp"
#include "meaning/infer/sequences.hpp"
#include "operations/recover/edit/changes.hpp"
#include "operations/recover/edit/removal.hpp"

namespace dsverify::recover {

struct PlanUnderReview {
  content::Structure& structure;
  const verify::Covered& covered;
  const Removal& removal;
  const std::vector<PlannedStep>& steps;
  const infer::Paths& related;  // the containers whose records the description relates to something else
  std::vector<std::string> own_files;  // on disk: the description and the quarantine
};

// Reports these and its own. Says whether there is one that the user has not overruled.
bool report_doubts(Run& run, const PlanUnderReview& plan, std::vector<Finding> doubts);

// Whether it has other records beside its images, as WebDataset has a .cls beside each.
bool has_own_labels(const Account& container);

// The same for the containers that hold parts of one sequence, such as 000.tar and 001.tar.
std::string family_of_container(Bytes path);

}  // namespace dsverify::recover
