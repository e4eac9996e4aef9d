#include <fmt/format.h>

#include <algorithm>

#include "core/base/bytes.hpp"
#include "core/report/gpu_text.hpp"
#include "core/report/html_assets.hpp"
#include "core/report/html_markup.hpp"
#include "core/report/phrases.hpp"
#include "core/report/profile_text.hpp"
#include "core/report/text.hpp"
#include "dsverify/render.hpp"

namespace dsverify {
namespace report {
namespace {

using fmt::format;

constexpr size_t kMostBars = 20;

std::string map_of(const Finding& finding) {
  if (finding.map.empty()) return "";
  std::string cells;
  std::string legend;
  for (const char mark : finding.map) {
    for (const MapMark& known : kMapMarks)
      cells += known.mark == mark ? format("<i class={}></i>", known.name) : "";
  }
  for (const auto& [mark, name, meaning] : kMapMarks) {
    if (finding.map.find(mark) != Bytes::npos) legend += format("<i class={}></i>{}", name, meaning);
  }
  return format(
      "<div class=map role=img aria-label='Where the damage lies'>{}</div><small>The file, from start to "
      "end:{}</small>",
      cells, legend);
}

std::string bad_items_of(const Gallery& gallery) {
  if (gallery.bad_items.empty()) return "";
  const size_t shown = gallery.bad_items.size();
  std::string html =
      format("<details><summary>Each bad file and record ({})</summary><ul>",
             shown < gallery.bad_items_in_all ? format("the first {} of {}; --list-bad writes them all",
                                                       number(shown), number(gallery.bad_items_in_all))
                                              : number(shown));
  for (const auto& [location, cause] : gallery.bad_items)
    html += format("<li class=error>{} <small>{}</small>\n", escaped(text_of(location)), code(cause));
  return html + "</ul></details>";
}

std::string findings_of(const Report& report, const Gallery& gallery) {
  if (report.findings.empty()) return "";
  std::string html =
      "<h2>Findings</h2><input type=search placeholder=Filter aria-label=Filter> <select "
      "aria-label=Severity><option value=''>all"
      "<option>error<option>unverified<option>warning<option>note</select>";
  const std::vector<Explanation> explanations = explain_all(report);
  for (size_t i = 0; i < explanations.size(); ++i) {
    const Finding& finding = report.findings[i];
    const Explanation& explanation = explanations[i];
    html += format("<article class={0}><p><b>{0}</b> {1} <small>{2}</small>", name_of(finding.severity),
                   escaped(explanation.headline), code(finding.cause));
    for (const std::string& line : explanation.details) html += "<p>" + escaped(line);
    for (const std::string& line : explanation.advice) html += "<p class=dim>" + escaped(line);
    html += map_of(finding) + "</article>\n";
  }
  return html + bad_items_of(gallery) + format("<script>{}</script>", kScript);
}

// Many sizes are grouped by powers of two, so that the rare large ones stand apart.
std::string chart_of_sizes(const Report& report, const Gallery& gallery) {
  const Profile* profile = gallery.profile ? &*gallery.profile : report.whole_profile();
  if (profile == nullptr || profile->shapes.empty()) return "";
  std::vector<std::pair<Shape, uint64_t>> shapes(profile->shapes.begin(), profile->shapes.end());
  std::ranges::stable_sort(shapes, {}, [](const auto& each) { return each.first.elements(); });
  Histogram sizes;
  uint64_t most = 1;
  for (const auto& [shape, count] : shapes) {
    const std::string name =
        shapes.size() <= kMostBars ? shape.text() : "up to " + size(std::bit_ceil(shape.elements()));
    if (sizes.empty() || sizes.back().first != name) sizes.emplace_back(name, 0);
    most = std::max(most, sizes.back().second += count);
  }
  std::string html =
      format("<h2>Decoded sizes <small>{}</small></h2><table class=sizes>",
             gallery.profile ? "of " + counted(profile->samples, "sample") + " from all over" : "");
  for (const auto& [name, count] : sizes)
    html += format("<tr><td>{}<td>{}<td><div style='width:{}%'></div>", name, number(count),
                   divide_up(100 * count, most));
  return html + "</table>";
}

std::string as_preformatted(Bytes title, Bytes text) {
  return text.empty() ? "" : format("<h2>{}</h2><pre>{}</pre>\n", title, escaped(text));
}

}  // namespace
}  // namespace report

std::string to_html(const Report& report, const Gallery& gallery) {
  using namespace report;
  const std::string sections =
      findings_of(report, gallery) + pictures_of_copies(gallery) + table_of_classes(gallery) +
      pictures_of_samples(gallery) + chart_of_sizes(report, gallery) +
      as_preformatted("The description", gallery.description) + as_preformatted("Details", tables_of(report));
  return format(
      "<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=viewport content='width=device-width'>\n"
      "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; img-src data:; style-src "
      "'unsafe-inline'; "
      "script-src 'unsafe-inline'\">\n<title>{0}: {1}</title><style>{2}</style>\n<h1 class={0}><b>{0}</b> "
      "{1}</h1><p class=dim>{3}</p>\n{4}</html>\n",
      name_of(report.verdict), escaped(printable(report.dataset)), kStyle, escaped(summary_of(report)),
      sections);
}

}  // namespace dsverify
