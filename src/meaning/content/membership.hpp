// Which splits a sample is in: by the lists that name it, or else by where it lies.
#pragma once

#include "meaning/content/structure.hpp"

namespace dsverify::content {

class Membership {
 public:
  // A list, or a configuration such as data.yaml, that puts a sample into a split.
  struct Entry {
    const model::Item& sample;
    Bytes split;
    const infer::Document* list = nullptr;  // null if a whole folder is chosen
    uint32_t row = 0;
  };

  explicit Membership(Structure& structure);

  // These two are thread-safe. The names are such as "train", and in order.
  std::vector<Bytes> splits_of(const Location& location) const;
  std::vector<Bytes> splits_of(const model::Item& item) const;
  // Folds, years and tasks each divide the samples in their own way. Only the first that has a sample counts.
  void for_each_entry_that_counts(const std::function<void(const Entry&)>& visit) const;

 private:
  struct Listed {
    Bytes division{};
    std::bitset<32> splits{};  // by their places among the names
  };

  void for_each_entry(const std::function<void(Bytes division, const Entry&)>& visit) const;

  Structure& structure_;
  std::vector<Bytes> names_;
  std::vector<Listed> listed_;  // for each item, unless nothing lists any
};

}  // namespace dsverify::content
