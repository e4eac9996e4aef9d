// Whether a database's records, in the order of their keys, are sorted by class.
#pragma once

#include <map>
#include <string>

#include "core/base/bytes.hpp"

namespace dsverify::content {

class LabelOrder {
 public:
  // In any order.
  void add(int64_t label, Bytes key);
  void add(const LabelOrder& more);
  // False too if there are so few records that it could be chance, or no harm.
  bool is_sorted() const;

 private:
  struct Range {
    std::string first;
    std::string last;
  };

  void widen(int64_t label, Bytes key);

  std::map<int64_t, Range> keys_;
  uint64_t records_ = 0;
};

}  // namespace dsverify::content
