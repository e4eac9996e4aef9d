// Judges the files that have the labels of one sample each, as they are read.
#pragma once

#include "meaning/content/reporter.hpp"

namespace dsverify::content {

class LabelFiles {
 public:
  explicit LabelFiles(const Checking& checking);

  bool wants(const model::Item& item) const;
  // Thread-safe.
  void judge(model::Item& item, Bytes content);
  // ImageNet has class folders too, and its labels are then counted by those.
  void conclude(bool has_class_folders);
  // One more than the highest class that they give by number.
  uint64_t numbered_classes() const;

 private:
  struct Orphan {
    const model::Item* item;
    std::string image;  // if it names one, and a loader would ask for it
  };

  // What a file says of its image's size.
  struct Sizes {
    const model::Item* item;
    std::optional<model::Size> stated;
    model::Size reach;
  };

  void report_orphans();
  void report_rare_forms();
  void count_classes(const model::Convention& convention, const std::map<std::string, uint64_t>& counts,
                     bool has_class_folders) const;

  const Checking& checking_;
  std::set<const model::Split*> with_chosen_samples_;
  std::mutex mutex_;
  std::vector<Orphan> orphans_;
  std::vector<Sizes> sizes_;
  std::map<Bytes, std::vector<const model::Item*>> by_form_;
  std::map<const model::Convention*, std::map<std::string, uint64_t>> classes_;
};

}  // namespace dsverify::content
