// What annotations say of one image, whether in a file of its own or in a document.
#pragma once

#include "dsverify/gallery.hpp"
#include "meaning/model/annotations.hpp"

namespace dsverify::model {

// From x, y, x, y and so on.
std::vector<Point> points_in(std::span<const double> numbers);
// There has to be one.
Box box_around(const std::vector<Point>& points);

struct Labels {
  // How well its file fits the convention.
  enum class Fit { kForeign, kBlank, kShaped, kSound };

  // For a text that is not `what` it should be.
  static Labels of_other_text(Bytes text, const std::string& what);

  // Each of these counts one object, once `stated` is set. Its class may be empty.
  void add_object(Bytes its_class, std::optional<Box> box);
  // For a convention in which it may not.
  void add_named_object(Bytes its_class, std::optional<Box> box);
  // `shape` is such as "polygon" or "line".
  void add_outline(Bytes its_class, Bytes shape, const std::vector<Point>& points);
  void reject_object(Remark why);

  Fit fit = Fit::kForeign;
  Flaws flaws{};
  std::vector<std::string> classes{};  // of each object that has one
  std::optional<Size> stated{};
  Size reach{};                // as in Reference
  std::string image{};         // if it names its own
  bool opens_image = false;    // its loader goes by that name, and not by the file's own
  bool holds_image = false;    // as a copy, so that it needs no other
  std::vector<Bytes> files{};  // the others that it names, each kind in its own place, or empty
  Bytes form{};                // such as "boxes", if all files should have one
  uint32_t objects = 0;
  std::vector<Label> shown{};  // for a page; each object that is added is the last
};

}  // namespace dsverify::model
