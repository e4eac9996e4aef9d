// Counts the classes of each split, and gives them their names.
#pragma once

#include "meaning/gallery/labelling.hpp"
#include "meaning/gallery/picks.hpp"
#include "meaning/gallery/sightings.hpp"

namespace dsverify::gallery {

class Census {
 public:
  // `seen` has the spread of `picks`. `decoded` is of every sample, or null.
  Census(const Labelling& labelling, const Picks& picks, const Sightings& seen, const Profile* decoded);

  // Gives a class its name in place of its number.
  void name(Label& label) const;
  // By those names.
  std::map<std::string, SplitCounts> splits() const;
  // Numbers by their value, and then other names.
  std::vector<std::string> classes() const;

 private:
  std::string name_of(const std::string& label) const;
  void learn_names(const sample::Sample& sample);
  void tell_texts_from_classes();

  std::map<int64_t, std::string> class_names_;
  std::map<std::string, SplitCounts> splits_;
  bool may_be_texts_;
  bool has_masks_ = false;
  bool are_classes_texts_ = false;
};

}  // namespace dsverify::gallery
