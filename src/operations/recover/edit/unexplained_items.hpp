// Finds what lies in a dataset, is no part of its samples by the description, and may still hold labels.
#pragma once

#include "operations/recover/edit/doubts.hpp"
#include "operations/recover/edit/unexplained.hpp"

namespace dsverify::recover {

// `rewritten` are the files that the plan writes again.
std::optional<Finding> find_unexplained_items(const PlanUnderReview& plan, const Surroundings& surroundings,
                                              const infer::Paths& rewritten);

}  // namespace dsverify::recover
