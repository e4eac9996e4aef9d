// What a convention of annotations has to provide. Finding its files, holding them to the samples and
// cleaning are shared.
#pragma once

#include <array>

#include "core/io/path.hpp"
#include "meaning/model/labels.hpp"

namespace dsverify::model {

// Takes the labels of a document, for a page. A sample is known by its place in the first set of references,
// or among the positions.
struct LabelSink {
  std::function<void(size_t sample, Label label)> add;
  // Otherwise the label is only counted, and needs no outline.
  std::function<bool(size_t sample)> wants_details;
  // For each class that the document lists by name, whether it is used or not.
  std::function<void(const std::string& name)> declare_class = [](const std::string&) {};
};

// A file that may speak of many samples.
struct Input {
  void show(size_t sample, Label label) const {
    if (sink != nullptr) sink->add(sample, std::move(label));
  }

  Bytes path;
  const io::Source& file;
  Bytes start;  // its first kStartOfText bytes
  Items& items;
  ItemReader& reader;
  std::optional<uint64_t> classes{};  // what bounds its labels
  // A description says that it is of this convention, so it has to be read as well as it can be.
  bool is_declared = false;
  Bytes column{};
  bool has_header = false;
  const LabelSink* sink = nullptr;
};

// A convention has documents, or a file of labels for each sample, or both.
struct Convention {
  Bytes name;      // after `is` in a description
  Bytes title;     // on the verdict line
  Bytes layout{};  // in a profile, unless it is no more than a form of text

  // Only files with these extensions are tried, unless a description names them.
  std::array<Bytes, 5> document_extensions{};
  // Null if the file is something else. Thread-safe.
  std::optional<Annotations> (*read_document)(const Input& input) = nullptr;

  Bytes labels_extension{};
  // Thread-safe.
  Labels (*read_labels)(Bytes content, const Bounds& bounds) = nullptr;
  bool numbers_classes = false;      // its labels say which classes there are, and so no folders do
  bool labels_every_sample = false;  // a background has a file too
};

using Conventions = std::span<const Convention* const>;

// Larger files are not taken for one sample's labels.
constexpr uint64_t kLargestLabels = 16 * kMiB;

}  // namespace dsverify::model
