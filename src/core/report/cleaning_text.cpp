#include <fmt/format.h>

#include "core/io/path.hpp"
#include "core/report/changes_text.hpp"
#include "core/report/phrases.hpp"
#include "dsverify/render.hpp"

namespace dsverify::report {
namespace {

constexpr size_t kMostStepsShown = 20;

std::string line_of_step(const CleanSummary::Step& step, Bytes verb) {
  std::string line = fmt::format("{} {}", verb, printable(step.path));
  if (step.entries != 0)
    line += fmt::format(" without {} {}", number(step.entries), step.entries == 1 ? "entry" : "entries");
  if (step.renumbered) line += ", with its numbered keys closed up";
  return line + (step.code.empty() ? "" : " (" + printable(step.code) + ")") + "\n";
}

std::string lines_of_steps(const CleanSummary& clean, bool rewritten, Bytes verb) {
  std::string text;
  size_t count = 0;
  for (const CleanSummary::Step& step : clean.steps) {
    if (step.rewritten == rewritten && count++ < kMostStepsShown) text += line_of_step(step, verb);
  }
  if (count > kMostStepsShown)
    text += fmt::format("{} {}, which --json lists\n", verb, counted(count - kMostStepsShown, "more file"));
  return text;
}

}  // namespace

std::string cleaning_text(const CleanSummary& clean) {
  if (clean.steps.empty()) return "";
  if (clean.dry_run)
    return lines_of_steps(clean, false, "would take out") + lines_of_steps(clean, true, "would rewrite");
  return lines_of_steps(clean, false, "took out") + lines_of_steps(clean, true, "rewrote") +
         fmt::format("The originals are in {}. To undo this, run: cp -a {} {}\n", printable(clean.quarantine),
                     shell_word(io::join(clean.quarantine, ".")), shell_word(clean.folder));
}

}  // namespace dsverify::report
