// What the checks in this folder share.
#pragma once

#include "integrity/verify/file_reading.hpp"
#include "meaning/content/decoding.hpp"
#include "meaning/content/loader/catalogue.hpp"
#include "meaning/content/loader/reporter.hpp"
#include "meaning/content/scope.hpp"

namespace dsverify::content {

struct LoaderContext {
  Run& run;
  Decoding& decoding;
  const verify::Inventory& inventory;
  const Scope& scope;
  Catalogue catalogue{run};
  Reporter reporter{run, inventory};

  // For a file that has to be read before the samples are. A failure is reported.
  void read(const File& file, const std::function<void(const io::File&)>& use) const {
    if (const std::optional<Finding> failure = verify::with_file(run, file, use)) run.findings.add(*failure);
  }
  // If so, that is its finding, and nothing is said of what it holds.
  bool is_damaged(Bytes path) const {
    return (run.ledger.marks_of(path) & (mark::kFailed | mark::kUnverified)) != 0;
  }
};

// For a message.
inline std::string name_of(const Location& location) {
  return location.key ? location.path + ":" + *location.key : location.path;
}

// Null if the stated size is the image's, or that is not known.
inline Remark complaint_about_size(const Catalogue::Entry& image, const Size& stated, Bytes annotations) {
  if (!image.has_size() || image.upright() == stated) return {};
  return Remark::of(
      image.size == stated ? Reason::kRotatedSize : Reason::kStatedSize,
      {std::string(annotations), stated.text(), image.upright().text(), std::to_string(image.orientation)});
}

}  // namespace dsverify::content
