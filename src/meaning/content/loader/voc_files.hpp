// Judges Pascal VOC's XML files as they are read.
#pragma once

#include "meaning/content/loader/context.hpp"

namespace dsverify::content {

class VocFiles {
 public:
  explicit VocFiles(LoaderContext& context) : context_(context) {}

  static bool wants(const File& file);
  // Those that an image set lists. A fault in any other stops no loader.
  void set_needed(std::set<const File*> needed) { needed_ = std::move(needed); }
  // Thread-safe.
  void judge(const File& file, Bytes content);
  // ImageNet has class folders too, and its labels are then counted by those.
  void conclude(bool has_class_folders);

  // Null if an XML file of this path has none.
  Catalogue::Entry* image_of(Bytes path) const;

 private:
  struct StatedSize {
    const File* file;
    Catalogue::Entry* image;
    Size size;
  };

  LoaderContext& context_;
  std::set<const File*> needed_;
  std::mutex mutex_;
  std::vector<StatedSize> sizes_;
  std::map<std::string, uint64_t> labels_;
  uint64_t files_ = 0;
  std::set<std::string> without_image_;
};

}  // namespace dsverify::content
