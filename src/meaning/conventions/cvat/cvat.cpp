// CVAT's own XML, for images and for video.
#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/base/xml.hpp"
#include "core/io/path.hpp"
#include "formats/media/sample/boxes.hpp"
#include "meaning/conventions/conventions.hpp"
#include "meaning/conventions/image_list.hpp"
#include "meaning/conventions/unreadable.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::conventions {
namespace cvat {
namespace {

using namespace model;

// From "x,y;x,y".
std::vector<Point> points_in_text(Bytes text) {
  std::vector<Point> points;
  for (const Bytes point : fields_of(text, ";"))
    points.push_back({real_in(point.substr(0, point.find(','))),
                      real_in(point.substr(std::min(point.find(','), point.size() - 1) + 1))});
  return points;
}

class Reader {
 public:
  explicit Reader(const Input& input) : input_(input), images_(input, "name") {}

  void take(const xml::Element& element) {
    if (element.name == "meta") take_labels(element);
    if (element.name == "image") take_image(element);
    if (element.name == "track") take_track(element);
  }

  std::optional<Annotations> finish() {
    for (const auto& [name, labels] : frames_) images_.add(labels);
    return images_.names_any() ? std::optional(images_.finish()) : std::nullopt;
  }

 private:
  void take_labels(const xml::Element& element) {
    if (element.name == "label") declared_.emplace(element.text_of("name"));
    for (const xml::Element& child : element.children) take_labels(child);
  }

  // An export keeps its images under images/, and those of a project under the name of their subset.
  std::string path_of(Bytes name, Bytes subset) const {
    for (const std::string& folder : {io::join("images", subset), std::string("images")}) {
      if (!name.empty() && !name.starts_with("images/") &&
          input_.items.folder_at(io::join(io::folder_of(input_.path), folder)) != nullptr)
        return io::join(folder, name);
    }
    return std::string(name);
  }

  void add_shape(const xml::Element& shape, Bytes label, Labels& labels) const {
    const auto number = [&](Bytes name) { return real_in(shape.attribute(name)); };
    if (!declared_.empty() && !label.empty() && !declared_.contains(label))
      return labels.reject_object(Remark::of(Reason::kUnlistedLabel, {std::string(label)}));
    if (shape.name == "polygon" || shape.name == "polyline")
      return labels.add_outline(label, shape.name, points_in_text(shape.attribute("points")));
    labels.add_named_object(label, shape.name == "box"
                                       ? std::optional(sample::box_between(number("xtl"), number("ytl"),
                                                                           number("xbr"), number("ybr")))
                                       : std::nullopt);
    if (shape.name == "points" && !label.empty())
      labels.shown.back().points = points_in_text(shape.attribute("points"));
    if (shape.name == "tag" && !label.empty()) labels.shown.back().kind = Label::Kind::kClass;
  }

  void take_image(const xml::Element& image) {
    Labels labels{.stated = Size::of(real_in(image.attribute("width")), real_in(image.attribute("height"))),
                  .image = path_of(image.attribute("name"), image.attribute("subset"))};
    for (const xml::Element& shape : image.children)
      add_shape(shape, trimmed(shape.attribute("label")), labels);
    images_.add(labels, infer::split_of(image.attribute("subset")));
  }

  // A shape that is `outside` only ends its track.
  void take_track(const xml::Element& track) {
    for (const xml::Element& shape : track.children) {
      if (shape.attribute("outside") == "1" || shape.attribute("frame").empty()) continue;
      const std::string name =
          path_of(fmt::format("frame_{:0>6}", shape.attribute("frame")), track.attribute("subset"));
      add_shape(shape, trimmed(track.attribute("label")),
                frames_.try_emplace(name, Labels{.image = name}).first->second);
    }
  }

  const Input& input_;
  ImageList images_;
  std::set<std::string, std::less<>> declared_;
  std::map<std::string, Labels> frames_;
};

std::optional<Annotations> read(const Input& input) {
  const std::string root = xml::parse(input.start).root.name;
  if (root != "annotations" && input.start.find("<annotations>") == Bytes::npos)
    return root.empty() ? as_unreadable(input) : std::nullopt;
  Reader reader(input);
  xml::Parser parser(std::bind_front(&Reader::take, &reader));
  for (uint64_t offset = 0;
       offset < input.file.size() && parser.feed(input.file.read(offset, kPieceOfText).bytes());)
    offset += kPieceOfText;
  if (const std::optional<xml::Failure> failure = parser.finish().failure)
    return only_flaw(
        Cause::kBadAnnotation,
        Remark::of(Reason::kDoesNotParse, {fmt::format("line {}", failure->line), failure->why}));
  return reader.finish();
}

}  // namespace
}  // namespace cvat

const model::Convention kCvat{.name = "cvat",
                              .title = "CVAT",
                              .layout = "CVAT",
                              .document_extensions = {"xml"},
                              .read_document = cvat::read};

}  // namespace dsverify::conventions
