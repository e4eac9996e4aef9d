// The table of the classes in each split.
#include <fmt/format.h>

#include <algorithm>

#include "core/report/html_markup.hpp"
#include "core/report/phrases.hpp"

namespace dsverify::report {
namespace {

constexpr size_t kMostClassesInTable = 2'000;

using NamedSplit = std::pair<const std::string, SplitCounts>;

std::vector<const NamedSplit*> in_usual_order(const Gallery& gallery) {
  std::vector<const NamedSplit*> splits;
  for (const NamedSplit& each : gallery.splits) splits.push_back(&each);
  std::ranges::stable_sort(splits, {}, [](const NamedSplit* each) {
    return std::tuple(each->first != "train", each->first != "val", each->first.empty());
  });
  return splits;
}

std::string heading_of(const NamedSplit& split, bool is_alone) {
  const auto& [name, counts] = split;
  const bool is_partial =
      !counts.are_samples_counted || (!counts.classes.empty() && counts.counted < counts.samples);
  const std::string samples = counts.are_samples_counted ? counted(counts.samples, "sample") : "more samples";
  return fmt::format(
      "<th colspan=2>{}<br><small>{}</small>",
      !name.empty() ? as_html_text(name)
      : is_alone    ? "all"
                    : "in no split",
      is_partial ? fmt::format("counted in {} of {}", number(counts.counted), samples) : samples);
}

// A split with no labels at all has none to lack.
std::string cells_of(uint64_t count, const SplitCounts& counts, uint64_t most, Bytes colour) {
  if (counts.classes.empty()) return "<td class=dim>–<td>";
  return fmt::format("<td{}>{}<td><div style='width:{}%;background:{}'></div>",
                     count == 0 ? " class=dim" : "", number(count), divide_up(100 * count, most), colour);
}

}  // namespace

std::string table_of_classes(const Gallery& gallery) {
  if (gallery.splits.empty()) return "";
  const std::vector<const NamedSplit*> splits = in_usual_order(gallery);
  std::string html = "<h2>Classes</h2><div class=classes><table><thead><tr><th>";
  std::vector<uint64_t> largest;
  for (const NamedSplit* split : splits) {
    html += heading_of(*split, splits.size() == 1);
    uint64_t& most = largest.emplace_back(std::max<uint64_t>(split->second.backgrounds, 1));
    for (const auto& [name, count] : split->second.classes) most = std::max(most, count);
  }
  html += "<tbody>";
  const auto add_row = [&](const std::string& title, const std::string& colour, const auto& count_in) {
    html += fmt::format("\n<tr><td><i style='background:{}'></i>{}", colour, title);
    for (size_t i = 0; i < splits.size(); ++i)
      html += cells_of(count_in(splits[i]->second), splits[i]->second, largest[i], colour);
  };
  if (!gallery.classes.empty())
    add_row("<span class=dim>background (no label)</span>", "var(--line)",
            [](const SplitCounts& counts) { return counts.backgrounds; });
  const ClassColours colours(gallery.classes);
  for (size_t i = 0; i < std::min(gallery.classes.size(), kMostClassesInTable); ++i) {
    const std::string& name = gallery.classes[i];
    add_row(name.empty() ? "<span class=dim>unnamed</span>" : as_html_text(name), colours.of(name),
            [&](const SplitCounts& counts) {
              return counts.classes.contains(name) ? counts.classes.at(name) : 0;
            });
  }
  const std::string note = gallery.classes.empty() ? "No classes were found."
                           : gallery.classes.size() > kMostClassesInTable
                               ? fmt::format("These are the first {} of {} classes.",
                                             number(kMostClassesInTable), number(gallery.classes.size()))
                               : "Each object counts, and a mask counts once for each class that it has.";
  return html + "</table></div><p><small>" + note + "</small>";
}

}  // namespace dsverify::report
