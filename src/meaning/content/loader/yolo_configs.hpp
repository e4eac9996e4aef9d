// Applies YOLO's data.yaml: its splits have to be there, and its classes bound their boxes.
#pragma once

#include "meaning/annotation/yolo_config.hpp"
#include "meaning/content/loader/box_files.hpp"
#include "meaning/content/loader/references.hpp"

namespace dsverify::content {

class YoloConfigs {
 public:
  explicit YoloConfigs(LoaderContext& context) : context_(context) {}

  // Keeps it if it is one.
  void read(const File& file);
  bool empty() const { return configs_.empty(); }
  // Before the boxes are judged, and after the lists have been resolved.
  void apply(const References& references, BoxFiles& boxes);
  void conclude(bool has_boxes);

 private:
  struct Config {
    const File* file;
    annotation::YoloConfig content;
    std::vector<Finding> findings{};
    bool applies = false;
  };

  std::optional<std::string> locate(const Config& config, const annotation::YoloConfig::Source& source) const;
  std::vector<const File*> images_in(const std::string& place) const;
  bool lies_outside(const Config& config, const annotation::YoloConfig::Source& source) const;
  void apply_sources(Config& config, const References& references, BoxFiles& boxes);
  static void report_own_faults(Config& config);
  void govern(Config& config, Bytes split, const std::string& place, const std::vector<const File*>& images,
              BoxFiles& boxes);

  LoaderContext& context_;
  std::vector<Config> configs_;
  size_t deepest_ = 0;  // the most names in the path of any folder of the dataset
};

}  // namespace dsverify::content
