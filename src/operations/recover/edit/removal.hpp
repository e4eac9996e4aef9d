// All that has to go with some bad samples, so that no part and no row is left without its sample.
#pragma once

#include "meaning/content/structure.hpp"

namespace dsverify::recover {

// Each is a sample, a part of one, or a document that has bad rows. A sample that is Cause::kListedTwice
// stays, and loses only its rows in the training split.
using BadItems = std::map<Location, Cause>;

class Removal {
 public:
  Removal(content::Structure& structure, const BadItems& bad);

  bool takes(const model::Item& item) const { return going_[items_.place_of(item)]; }
  // Whether a loader finds the item by a row or by a partner, and not by counting.
  bool is_named(const model::Item& item) const { return named_[items_.place_of(item)]; }
  // Whether the parts go with their samples. Those in no known convention have to fit the samples exactly.
  static bool follows(const content::Pairing& pairing);

  std::set<Location> locations;  // of the files and records that go, some of which may be absent already
  std::set<const model::Item*> leaks;  // the samples that go because another split has them
  std::map<const infer::Document*, model::Rows> cuts;
  std::map<std::string, Reason> refused;  // the files whose rows cannot be kept in step
  std::vector<Finding> doubts;            // the guesses that it rests on, and that not all of the data fits

 private:
  void take(const model::Item& item);
  void take_bad_item(const Location& location);
  void take_samples_of_bad_rows(const content::Citation& citation);
  void doubt_if_a_class_would_go(const BadItems& bad);
  void take_parts();
  void doubt_unless_all_fit(const content::Pairing& pairing, const BadItems& bad);
  void cut_training_rows(content::Structure& structure, const std::set<const model::Item*>& samples);
  void cut_named_rows(const content::Citation& citation);
  void cut_rows_by_position(const content::Citation& citation);
  void refuse(const content::Citation& citation, Reason why);

  content::Tree& tree_;
  model::Items& items_;
  const content::Relations& relations_;
  std::multimap<const model::Item*, const content::Citation*> citations_;
  std::vector<bool> going_;
  std::vector<bool> named_;
  std::set<const model::Split*> with_cut_lists_;
  std::set<std::string> absent_;            // their paths in the tree
  std::set<std::string> with_bad_records_;  // the paths of containers
};

}  // namespace dsverify::recover
