// How sync, repair, clean and undo change many files as if at once. A command first stages every new byte
// under a name that is no part of the dataset, and then writes a journal of its steps. From there on it needs
// no source, and a later run can finish the work.
#pragma once

#include <functional>

#include "operations/recover/journal/step.hpp"

namespace dsverify::recover {

// Its methods throw io::Error.
struct Journal {
  // Null if no such work is unfinished. One of another form has no steps, and is only a start.
  static std::optional<Journal> find(const Dataset& dataset, Work work);

  StepPlaces places_of(const Dataset& dataset, const Step& step) const;

  // Changes nothing that a loader sees. Returns the path of a file that has changed since its step was
  // planned, and then it has not begun.
  std::optional<std::string> begin(const Dataset& dataset);
  // A step, finished or not, whose file is no longer as the step expects. Null if all still stand.
  const Step* first_disturbed(const Dataset& dataset) const;
  // Does what is still to be done, and calls `before_step` for each. It stops at a step that is disturbed,
  // and returns it.
  const Step* carry_out(const Dataset& dataset,
                        const std::function<void(const Step&)>& before_step = {}) const;
  // Drops the steps. The dataset still shows as unfinished.
  void abandon(const Dataset& dataset) const;
  void end(const Dataset& dataset) const;

  Work work = Work::kSync;
  std::vector<Step> steps{};
  bool is_only_a_start = false;     // the work is not finished when these steps are
  bool heeds_jobs = true;           // no step may be taken while a job uses its file
  bool is_of_another_form = false;  // it is damaged, or of release 0.2
  std::string note{};               // the command's own
};

}  // namespace dsverify::recover
