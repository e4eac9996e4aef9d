// Gathers the labels that the description leads to: in folders' names, in files of labels and in documents.
#pragma once

#include "meaning/gallery/browsing.hpp"

namespace dsverify::gallery {

// A box of four numbers is read in the way that suits nearly all that were seen.
class UnstatedBoxes {
 public:
  void note(const Label& label);
  void settle(Label& label) const;

 private:
  uint64_t boxes_ = 0;
  uint64_t unlike_corners_ = 0;
  uint64_t unlike_fractions_ = 0;
};

struct Labelling {
  // `wanted` are the samples whose labels are kept. All are counted.
  static Labelling of(const Browsing& browsing, const std::set<const model::Item*>& wanted);

  std::map<const model::Item*, std::vector<Label>> labels{};
  std::map<std::string, SplitCounts> splits{};
  std::vector<std::string> class_names{};   // by their numbers
  bool may_have_texts_for_classes = false;  // a document gives whole samples labels that are no numbers
  UnstatedBoxes unstated_boxes{};
};

}  // namespace dsverify::gallery
