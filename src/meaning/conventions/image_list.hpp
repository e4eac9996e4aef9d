// What most documents come to, however they spell it: a list of images, each with its objects.
#pragma once

#include "meaning/model/convention.hpp"

namespace dsverify::conventions {

class ImageList {
 public:
  // `name_field` is what the convention calls an image's name.
  ImageList(const model::Input& input, Bytes name_field) : input_(input), name_field_(name_field) {}

  // Each is the next row.
  void add(const model::Labels& labels, Bytes split = "");
  bool names_any() const { return names_any_; }
  size_t size() const { return images_.references.size(); }
  model::Annotations finish();

  model::Annotations annotations{.labels_objects = true};

 private:
  const model::Input& input_;
  Bytes name_field_;
  model::ReferenceSet images_{.names_each_once = true};
  std::map<size_t, model::ReferenceSet> files_;  // by their kind
  bool names_any_ = false;
};

}  // namespace dsverify::conventions
