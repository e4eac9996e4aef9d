#include <fmt/format.h>

#include "core/report/changes_text.hpp"
#include "core/report/phrases.hpp"
#include "dsverify/render.hpp"

namespace dsverify::report {
namespace {

// A dry run is how to see all that is kept, so it leaves nothing out.
std::string lines_of_paths(const std::vector<std::string>& paths, std::string_view verb, bool dry_run) {
  constexpr size_t kMostShown = 20;
  const size_t shown = dry_run ? paths.size() : std::min(paths.size(), kMostShown);
  std::string text;
  for (size_t i = 0; i < shown; ++i) text += fmt::format("{} {}\n", verb, printable(paths[i]));
  if (shown < paths.size()) text += fmt::format("{} {}\n", verb, counted(paths.size() - shown, "more file"));
  return text;
}

}  // namespace

std::string undo_text(const UndoSummary& undo) {
  return lines_of_paths(undo.restored, undo.dry_run ? "would put back" : "put back", undo.dry_run) +
         lines_of_paths(undo.removed, undo.dry_run ? "would remove" : "removed", undo.dry_run);
}

std::string summary_of(const UndoSummary& undo) {
  const std::string_view to_be = undo.dry_run ? "to be " : "";
  const std::string done =
      undo.bytes_discarded != 0
          ? fmt::format("{} {}discarded", size(undo.bytes_discarded), to_be)
          : fmt::format("{} {}put back, {} removed", counted(undo.restored.size(), "file"), to_be,
                        number(undo.removed.size()));
  if (undo.levels_left == 0) return done + "; nothing is kept";
  return fmt::format("{}; {} can be undone", done, counted(undo.levels_left, "command"));
}

}  // namespace dsverify::report
