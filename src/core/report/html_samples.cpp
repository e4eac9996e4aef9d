// Draws samples with their labels. Each picture is an SVG whose units are the image's pixels.
#include <fmt/format.h>
#include <openssl/evp.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "core/report/html_markup.hpp"
#include "core/report/phrases.hpp"
#include "core/report/profile_text.hpp"

namespace dsverify::report {
namespace {

using fmt::format;

// More would hide the picture, or make the page slow.
constexpr size_t kMostNamesDrawn = 12;
constexpr size_t kMostLabelsDrawn = 500;
constexpr size_t kMostPointsDrawn = 400;
constexpr size_t kMostLabelsInCaption = 8;

std::string address_of(Bytes jpeg) {
  std::string text(4 * divide_up(jpeg.size(), 3), '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                  reinterpret_cast<const unsigned char*>(jpeg.data()), static_cast<int>(jpeg.size()));
  return "data:image/jpeg;base64," + text;
}

class Drawing {
 public:
  Drawing(const Thumbnail& thumbnail, const ClassColours& colours)
      : thumbnail_(thumbnail),
        colours_(colours),
        unit_(std::max(thumbnail.frame.width, thumbnail.frame.height) / 100) {}

  std::string svg() const {
    const Box view = field_of_view();
    std::string svg = format(
        "<svg role=img aria-label='The image, with its labels' viewBox='{:g} {:g} {:g} {:g}' font-size={:g}>"
        "<image class=picture {} preserveAspectRatio=none href='{}'/><g class=labels>",
        view.x, view.y, view.width, view.height, 5.5 * unit_, attributes_of(thumbnail_.frame),
        address_of(thumbnail_.jpeg));
    const std::span labels =
        std::span(thumbnail_.labels).first(std::min(thumbnail_.labels.size(), kMostLabelsDrawn));
    for (const Label& label : labels) svg += shapes_of(label);
    if (static_cast<size_t>(std::ranges::count(labels, Label::Kind::kObject, &Label::kind)) <=
        kMostNamesDrawn) {
      for (const Label& label : labels) svg += name_of(label);
    }
    for (const std::optional<Box>& bad : {thumbnail_.bad_box, thumbnail_.bad_mask}) {
      if (bad) svg += format("<rect class=bad {}/>", attributes_of(*bad));
    }
    return svg + "</g></svg>";
  }

 private:
  // SVG draws no rectangle that is empty or inside out.
  std::string attributes_of(const Box& box) const {
    return format("x='{:g}' y='{:g}' width='{:g}' height='{:g}'", std::min(box.x, box.x + box.width),
                  std::min(box.y, box.y + box.height), std::max(std::abs(box.width), unit_ / 3),
                  std::max(std::abs(box.height), unit_ / 3));
  }

  // It takes in what is wrong and lies outside the image, up to the image's own size again.
  Box field_of_view() const {
    const Box& image = thumbnail_.frame;
    if (!thumbnail_.bad_box && !thumbnail_.bad_mask) return image;
    const Box bad = thumbnail_.bad_box.value_or(thumbnail_.bad_mask.value_or(image));
    const auto span_of = [&](double start, double length, double side) {
      return std::pair(std::clamp(std::fmin(start, start + length), -side, 0.0) - 2 * unit_,
                       std::clamp(std::fmax(start, start + length), side, 2 * side) + 2 * unit_);
    };
    const auto [left, right] = span_of(bad.x, bad.width, image.width);
    const auto [top, bottom] = span_of(bad.y, bad.height, image.height);
    return {left, top, right - left, bottom - top};
  }

  static std::string path_through(const std::vector<Point>& points, Bytes before_each, Bytes after_each) {
    std::string path;
    for (size_t i = 0; i < points.size(); i += divide_up(points.size(), kMostPointsDrawn))
      path +=
          format("{}{:.5g} {:.5g}{}", path.empty() ? "M" : before_each, points[i].x, points[i].y, after_each);
    return path;
  }

  std::string shapes_of(const Label& label) const {
    std::string patches;
    for (const Box& each : label.patches)
      patches += format("M{:.5g} {:.5g}H{:.5g}V{:.5g}H{:.5g}z", each.x, each.y, each.x + each.width,
                        each.y + each.height, each.x);
    std::string outlines;
    for (const std::vector<Point>& outline : label.outlines)
      outlines += path_through(outline, " ", "") + (label.is_closed && !outline.empty() ? "z" : "");
    std::string shapes = label.box ? format("<rect {}/>", attributes_of(*label.box)) : "";
    for (const auto& [kind, path] : {std::pair("mask", patches),
                                     {label.is_closed ? "polygon" : "line", outlines},
                                     {"points", path_through(label.points, "M", "h0")}}) {
      if (!path.empty()) shapes += format("<path class={} d='{}'/>", kind, path);
    }
    if (shapes.empty()) return "";
    return format("<g color='{}'><title>{}</title>{}</g>", colours_.of(label), as_html_text(label.name),
                  shapes);
  }

  // At the box's corner, or else at the highest point.
  std::string name_of(const Label& label) const {
    std::optional<Point> place = label.box ? std::optional(Point{label.box->x, label.box->y}) : std::nullopt;
    const std::vector<Point>& points = label.outlines.empty() ? label.points : label.outlines[0];
    if (!place && !points.empty()) place = std::ranges::min(points, {}, &Point::y);
    if (!place || label.name.empty()) return "";
    const Box& image = thumbnail_.frame;
    const bool is_on_the_right = place->x > 0.75 * image.width;
    return format("<text x='{:g}' y='{:g}' fill='{}'{}>{}</text>",
                  is_on_the_right ? image.width - unit_ : std::fmax(place->x, unit_),
                  std::fmax(place->y - unit_, 5.5 * unit_), colours_.of(label),
                  is_on_the_right ? " text-anchor=end" : "", as_html_text(label.name));
  }

  const Thumbnail& thumbnail_;
  const ClassColours& colours_;
  double unit_;  // a hundredth of the longer side
};

// The texts, and each class with its number of objects.
std::string words_of(const std::vector<Label>& labels, const ClassColours& colours) {
  if (labels.empty()) return colours.has_classes() ? "<span class=dim>no label</span>" : "";
  std::string html;
  size_t texts = 0;
  std::map<Bytes, size_t> classes;
  for (const Label& label : labels) {
    if (label.kind != Label::Kind::kText && !label.name.empty()) ++classes[label.name];
    if (label.kind == Label::Kind::kText && texts++ < 2)
      html += format("<q dir=auto>{}</q>", as_html_text(label.name));
  }
  size_t shown = 0;
  for (const auto& [name, count] : classes) {
    if (shown++ == kMostLabelsInCaption)
      return html + format("<span class=dim>and {} more</span>", classes.size() - shown + 1);
    html += format("<span class=chip><i style='background:{}'></i><bdi>{}</bdi>{}</span> ", colours.of(name),
                   as_html_text(name), count > 1 ? format(" ×{}", count) : "");
  }
  return html;
}

std::string figure_of(const Thumbnail& thumbnail, const ClassColours& colours) {
  const bool has_problem = !thumbnail.problem.empty();
  std::string html = has_problem ? format("<figure class={}>", name_of(thumbnail.severity)) : "<figure>";
  html += thumbnail.jpeg.empty() ? "<div class=absent></div>" : Drawing(thumbnail, colours).svg();
  std::string partners;
  for (const std::string& jpeg : thumbnail.partners)
    partners +=
        jpeg.empty() ? "" : format("<img alt='Another image of this sample' src='{}'>", address_of(jpeg));
  return html +
         format("{}<figcaption>{}<div>{}</div>{}<br><span class=dim>{}{}</span></figcaption></figure>\n",
                partners.empty() ? "" : "<div class=partners>" + partners + "</div>",
                has_problem ? format("<b>{}</b>", escaped(thumbnail.problem)) : "",
                words_of(thumbnail.labels, colours), escaped(text_of(thumbnail.location)),
                thumbnail.split.empty() ? "" : as_html_text(thumbnail.split) + ", ",
                as_html_text(thumbnail.caption));
}

std::string pairs_of(Bytes title, const std::vector<Gallery::Copies>& pairs, const ClassColours& colours) {
  if (pairs.empty()) return "";
  std::string html = format("<h2>{}</h2><div class=pairs>", title);
  for (const auto& [original, copy, is_exact] : pairs) {
    const std::string splits =
        original.split == copy.split
            ? ""
            : format(" in {} and {}", as_html_text(original.split), as_html_text(copy.split));
    html += format("<section class=pair><h3>{}{}</h3>{}{}</section>",
                   original.location == copy.location ? "One sample"
                   : is_exact                         ? "Exact copies"
                                                      : "Near copies",
                   splits, figure_of(original, colours), figure_of(copy, colours));
  }
  return html + "</div>";
}

}  // namespace

std::string pictures_of_copies(const Gallery& gallery) {
  const ClassColours colours(gallery.classes);
  return pairs_of("Leaks between splits", gallery.leaks, colours) +
         pairs_of("Copies within a split", gallery.duplicates, colours);
}

std::string pictures_of_samples(const Gallery& gallery) {
  if (gallery.thumbnails.empty()) return "";
  const ClassColours colours(gallery.classes);
  std::string html =
      "<h2>Samples</h2><input type=checkbox id=labels checked> <label for=labels>Draw the labels</label><div "
      "class=gallery>";
  for (const Thumbnail& thumbnail : gallery.thumbnails) html += figure_of(thumbnail, colours);
  return html + "</div>";
}

}  // namespace dsverify::report
