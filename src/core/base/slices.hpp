// Loops over many items that each take little time. Few are done by the caller alone.
#pragma once

#include <algorithm>
#include <vector>

#include "core/base/bytes.hpp"
#include "core/base/parallel.hpp"

namespace dsverify::parallel {

constexpr size_t kItemsInSlice = 1024;

inline void for_each_slice(size_t count, const std::function<void(size_t begin, size_t end)>& body) {
  for_each_index(divide_up(count, kItemsInSlice), [&](size_t slice) {
    body(slice * kItemsInSlice, std::min(count, (slice + 1) * kItemsInSlice));
  });
}

inline void slices_in_order(size_t count, const std::function<Task(size_t begin, size_t end)>& work) {
  in_order(divide_up(count, kItemsInSlice), [&](size_t slice) {
    return work(slice * kItemsInSlice, std::min(count, (slice + 1) * kItemsInSlice));
  });
}

// Returns those that it has taken out. Both lists keep their order.
template <class T, class Test>
std::vector<T> take_out_if(std::vector<T>& items, Test test) {
  std::vector<char> chosen(items.size());
  for_each_slice(items.size(), [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) chosen[i] = test(items[i]) ? 1 : 0;
  });
  std::vector<T> taken;
  std::erase_if(items, [&](const T& item) {
    const bool is_chosen = chosen[static_cast<size_t>(&item - items.data())] != 0;
    if (is_chosen) taken.push_back(item);
    return is_chosen;
  });
  return taken;
}

}  // namespace dsverify::parallel
