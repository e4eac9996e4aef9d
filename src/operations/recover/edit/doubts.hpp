// What keeps clean from knowing that a plan is safe. No later check could see the harm.
#pragma once

#include "integrity/verify/covered.hpp"
#include "meaning/content/loader/removal.hpp"
#include "operations/recover/edit/changes.hpp"
#include "operations/recover/edit/items.hpp"

namespace dsverify::recover {

// The files of a listed dataset, other than its containers.
struct PlainFiles {
  PlainFiles(const Dataset& dataset, const verify::Covered& covered);
  PlainFiles(const PlainFiles&) = delete;
  PlainFiles& operator=(const PlainFiles&) = delete;

  std::vector<std::string> samples;  // images, or where there are none, numbered arrays
  std::vector<std::string> others;
  std::optional<Sidecars> sidecars;
};

struct PlanUnderReview {
  const verify::Covered& covered;
  const content::BadItems& bad;
  const PlainFiles& files;
  const content::Removal& removal;
  const std::vector<PlannedStep>& steps;
  const Quarantine& quarantine;
  const Paths& explained;  // by the plans of containers
};

// Reports these and its own. Says whether there is one that the user has not overruled.
bool report_doubts(Run& run, const PlanUnderReview& plan, std::vector<Finding> doubts);

// Whether it has other records beside its images, as WebDataset has a .cls beside each.
bool has_own_labels(const Account& container);

// The same for the containers that hold parts of one sequence, such as 000.tar and 001.tar.
std::string family_of_container(Bytes path);

}  // namespace dsverify::recover
