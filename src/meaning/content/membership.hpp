// Which splits a sample is in: by the lists that name it, or else by where it lies.
#pragma once

#include "meaning/content/structure.hpp"
#include "meaning/copies/standing.hpp"

namespace dsverify::content {

class Membership {
 public:
  // A list, or a configuration such as data.yaml, that puts a sample into a split.
  struct Entry {
    const model::Item& sample;
    Bytes division;
    Bytes split;                            // empty if the list does not say
    const infer::Document* list = nullptr;  // null if a whole folder is chosen
    uint32_t row = 0;

    // Some lists only say more about samples that are in a split already.
    bool is_binding() const { return list == nullptr || !list->annotations.sets[0].may_be_absent; }
  };

  explicit Membership(Structure& structure);

  // These are thread-safe.
  copies::Standings standings_of(const Location& location) const;
  copies::Standings standings_of(const model::Item& item) const;
  void for_each_entry(const std::function<void(const Entry&)>& visit) const;

  // Whether lists give the splits, and each says which. A sample that they leave out is then simply not used.
  bool is_settled_by_lists() const { return !listing_of_item_.empty() && in_unknown_split_.empty(); }

 private:
  void take_lists();
  void find_lists_of_unknown_splits();
  const copies::Standings& listed_as(const model::Item& item) const;

  Structure& structure_;
  std::vector<copies::Standings> listings_{1};  // each that occurs, with the first being empty
  std::vector<uint32_t> listing_of_item_;       // empty if nothing lists any
  std::set<const model::Item*> in_unknown_split_;
};

// The names under which a sample is shown, such as "train": those of its first division, in order.
std::vector<std::string> names_of_splits(const copies::Standings& standings);
// Empty if it is in none.
std::string name_of_first_split(const copies::Standings& standings);

}  // namespace dsverify::content
