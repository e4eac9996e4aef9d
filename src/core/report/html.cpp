#include <fmt/format.h>
#include <openssl/evp.h>

#include <algorithm>

#include "core/base/bytes.hpp"
#include "core/report/gpu_text.hpp"
#include "core/report/html_assets.hpp"
#include "core/report/phrases.hpp"
#include "core/report/profile_text.hpp"
#include "core/report/text.hpp"
#include "dsverify/render.hpp"

namespace dsverify {
namespace report {
namespace {

using fmt::format;

constexpr size_t kMostBars = 20;

// For text that printable() has been through.
std::string escaped(std::string_view text) {
  std::string html;
  for (const char c : text)
    html += Bytes("<>&\"'").find(c) == Bytes::npos ? std::string(1, c) : format("&#{};", int{c});
  return html;
}

std::string base64(Bytes bytes) {
  std::string text(4 * divide_up(bytes.size(), 3), '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                  reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size()));
  return text;
}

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

// Neighbours share a bar if there are too many.
std::string chart(std::string_view title, std::string_view note, const Histogram& rows) {
  if (rows.empty()) return "";
  Histogram bars;
  const size_t group = divide_up(rows.size(), kMostBars);
  uint64_t most = 1;
  for (size_t first = 0; first < rows.size(); first += group) {
    const size_t last = std::min(first + group, rows.size()) - 1;
    auto& [name, count] =
        bars.emplace_back(rows[first].first + (last == first ? "" : " to " + rows[last].first), 0);
    for (size_t i = first; i <= last; ++i) count += rows[i].second;
    most = std::max(most, count);
  }
  std::string html = format("<section><h2>{} <small>{}</small></h2><table>", title, note);
  for (const auto& [name, count] : bars)
    html += format("<tr><td>{}<td>{}<td><div style='width:{}%'></div>", escaped(name), number(count),
                   100 * count / most);
  return html + "</table></section>";
}

std::string charts_of(const Report& report, const Gallery& gallery) {
  const Profile& profile = report.profile ? *report.profile : gallery.profile;
  const std::string note =
      report.profile ? "" : "of " + counted(profile.samples, "sample") + " from all over";
  std::vector<std::pair<Shape, uint64_t>> shapes(profile.shapes.begin(), profile.shapes.end());
  std::stable_sort(shapes.begin(), shapes.end(),
                   [](const auto& a, const auto& b) { return a.first.elements() < b.first.elements(); });
  // Many sizes are grouped by powers of two, so that the rare large ones stand apart.
  Histogram sizes;
  for (const auto& [shape, count] : shapes) {
    const std::string name =
        shapes.size() <= kMostBars ? shape.text() : "up to " + size(std::bit_ceil(shape.elements()));
    if (sizes.empty() || sizes.back().first != name) sizes.emplace_back(name, 0);
    sizes.back().second += count;
  }
  const std::string label_note = profile.layouts.contains("class folders") ? "" : note;
  return "<div class=charts>" + chart("Labels", label_note, label_histogram(profile)) +
         chart("Decoded sizes", note, sizes) + "</div>";
}

std::string attributes_of(const Box& box) {
  return format("x='{:g}' y='{:g}' width='{:g}' height='{:g}'", box.x, box.y, box.width, box.height);
}

std::string svg_image(const Box& place, Bytes jpeg, Bytes kind) {
  return format("<image class={} {} preserveAspectRatio=none href='data:image/jpeg;base64,{}'/>", kind,
                attributes_of(place), base64(jpeg));
}

// The view takes in a box that lies outside the image, up to the image's own size again.
std::string picture_with_marks(Bytes jpeg, const Thumbnail::Marks& marks) {
  const Box& image = marks.image;
  const Box box = marks.box.value_or(Box{});
  const auto [left, right] = std::minmax({box.x, box.x + box.width});
  const auto [top, bottom] = std::minmax({box.y, box.y + box.height});
  const double margin = std::max(image.width, image.height) / 40;
  const double view_left = std::clamp(left, -image.width, 0.0) - margin;
  const double view_top = std::clamp(top, -image.height, 0.0) - margin;
  const double view_right =
      std::clamp(std::max(right, marks.mask.width), image.width, 2 * image.width) + margin;
  const double view_bottom =
      std::clamp(std::max(bottom, marks.mask.height), image.height, 2 * image.height) + margin;
  std::string svg =
      format("<svg role=img aria-label='The image, with what is wrong' viewBox='{:g} {:g} {:g} {:g}'>",
             view_left, view_top, view_right - view_left, view_bottom - view_top);
  svg += svg_image(image, jpeg, "picture");
  if (!marks.mask_jpeg.empty())
    svg += svg_image(marks.mask, marks.mask_jpeg, "mask") + format("<rect {}/>", attributes_of(marks.mask));
  // SVG draws no rectangle that is empty.
  if (marks.box)
    svg += format("<rect {}/>", attributes_of({left, top, std::max(right - left, margin / 8),
                                               std::max(bottom - top, margin / 8)}));
  return svg + "</svg>";
}

std::string picture_of(const Thumbnail& thumbnail) {
  if (thumbnail.jpeg.empty()) return "<div class=absent></div>";
  if (thumbnail.marks) return picture_with_marks(thumbnail.jpeg, *thumbnail.marks);
  return format("<img alt='' src='data:image/jpeg;base64,{}'>", base64(thumbnail.jpeg));
}

std::string thumbnails_of(const Gallery& gallery) {
  if (gallery.thumbnails.empty()) return "";
  std::string html = "<h2>Samples</h2><div class=gallery>";
  for (const Thumbnail& thumbnail : gallery.thumbnails) {
    const std::string& problem = thumbnail.problem;
    html += format("<figure{}>{}<figcaption>{}{}<br><span class=dim>{}</span></figcaption></figure>\n",
                   problem.empty() ? "" : format(" class={}", name_of(thumbnail.severity)),
                   picture_of(thumbnail), problem.empty() ? "" : format("<b>{}</b><br>", escaped(problem)),
                   escaped(text_of(thumbnail.location)), escaped(printable(thumbnail.caption)));
  }
  return html + "</div>";
}

}  // namespace
}  // namespace report

std::string to_html(const Report& report, const Gallery& gallery) {
  using namespace report;
  const std::string tables = tables_of(report);
  return format(
      "<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=viewport content='width=device-width'>\n"
      "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; img-src data:; style-src "
      "'unsafe-inline'; "
      "script-src 'unsafe-inline'\">\n<title>{0}: {1}</title><style>{2}</style>\n<h1 class={0}><b>{0}</b> "
      "{1}</h1><p class=dim>{3}</p>\n{4}{5}{6}{7}</html>\n",
      name_of(report.verdict), escaped(printable(report.dataset)), kStyle, escaped(summary_of(report)),
      findings_of(report, gallery), charts_of(report, gallery), thumbnails_of(gallery),
      tables.empty() ? "" : "<h2>Details</h2><pre>" + escaped(tables) + "</pre>");
}

}  // namespace dsverify
