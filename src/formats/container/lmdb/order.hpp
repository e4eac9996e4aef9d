// liblmdb's built-in orders of keys and of duplicates.
#pragma once

#include <algorithm>
#include <optional>

#include "formats/container/lmdb/format.hpp"

namespace dsverify::lmdb {

class Order {
 public:
  static Order of_keys(const TreeRecord& tree, const Format& format) {
    if (tree.has(tree_flag::kReverseKey)) return {/*from_end=*/true, /*integers=*/false};
    return tree.has(tree_flag::kIntegerKey) ? of_integers(format)
                                            : Order{/*from_end=*/false, /*integers=*/false};
  }
  static Order of_duplicates(const TreeRecord& tree, const Format& format) {
    return tree.has(tree_flag::kIntegerDup) ? of_integers(format)
                                            : Order{tree.has(tree_flag::kReverseDup), /*integers=*/false};
  }
  // Holds only among keys of one size, 4 or 8 bytes.
  static Order of_integers(const Format& format) { return {format.order == std::endian::little, true}; }

  bool integers() const { return integers_; }
  bool bytewise() const { return !from_end_; }

  bool less(Bytes a, Bytes b) const {
    if (!from_end_) return a < b;
    return std::lexicographical_compare(a.rbegin(), a.rend(), b.rbegin(), b.rend(),
                                        [](unsigned char x, unsigned char y) { return x < y; });
  }

 private:
  Order(bool from_end, bool integers) : from_end_(from_end), integers_(integers) {}

  bool from_end_;
  bool integers_;
};

// The keys that the separators above a page allow in it: low <= key < high.
struct Bounds {
  std::optional<Bytes> low;
  std::optional<Bytes> high;

  bool contain(Bytes key, const Order& order) const {
    return !(low && order.less(key, *low)) && !(high && !order.less(key, *high));
  }
  void raise_low(Bytes key, const Order& order) {
    if (!low || order.less(*low, key)) low = key;
  }
  void lower_high(Bytes key, const Order& order) {
    if (!high || order.less(key, *high)) high = key;
  }
};

}  // namespace dsverify::lmdb
