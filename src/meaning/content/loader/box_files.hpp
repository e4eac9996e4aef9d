// Judges the files of boxes that Darknet and YOLO have, one for each image.
#pragma once

#include "formats/media/sample/yolo.hpp"
#include "meaning/annotation/yolo_config.hpp"
#include "meaning/content/loader/context.hpp"

namespace dsverify::content {

class BoxFiles {
 public:
  explicit BoxFiles(LoaderContext& context);

  bool wants(const File& file) const { return files_.contains(&file); }
  // Null unless it is a file of boxes.
  const File* image_of(const File& file) const { return wants(file) ? files_.at(&file).image : nullptr; }

  // A data.yaml trains on this image. Returns its file of boxes, or null.
  const File* govern(const File& image, const File& config, const annotation::YoloConfig& content);
  // Thread-safe.
  void judge(const File& file, Bytes content);
  // `listed` says that there is a list of images. Returns whether the labels are boxes.
  bool conclude(bool listed);

 private:
  struct Owner {
    const File* image = nullptr;
    const File* config = nullptr;
    uint64_t classes = 0;
    uint64_t numbers_in_pose = 0;
  };

  std::optional<Finding> finding_of(const sample::BoxFile& boxes, const std::string& path,
                                    const Owner& owner);
  void count_vote(const std::string& path, const sample::BoxFile& file);
  void poll_other_parts();

  LoaderContext& context_;
  std::map<const File*, Owner> files_;
  bool governed_ = false;

  // A text file beside an image may be a caption. They are judged once it is known what most are.
  std::mutex mutex_;
  uint64_t boxes_ = 0;
  uint64_t other_texts_ = 0;
  bool sound_boxes_ = false;
  bool under_labels_ = false;
  std::vector<Finding> held_;
  std::map<int64_t, uint64_t> classes_;
};

}  // namespace dsverify::content
