#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>

namespace dsverify::lmdb {

// A broken hard rule of the format.
struct Fault {
  uint64_t page = 0;
  std::string_view rule;  // a literal
  std::optional<uint64_t> expected{};
  std::optional<uint64_t> actual{};

  auto operator<=>(const Fault&) const = default;
};

// Keeps the count and the earliest in the file, which do not depend on the order of arrival.
struct Faults {
  uint64_t count = 0;
  Fault first;

  explicit operator bool() const { return count != 0; }

  void add(const Faults& more) {
    if (more && (count == 0 || more.first < first)) first = more.first;
    count += more.count;
  }
  void add(const Fault& fault) { add(Faults{1, fault}); }

  // Adds a fault unless the two are equal, and says whether they are.
  bool expect(uint64_t page, std::string_view rule, uint64_t expected, uint64_t actual) {
    if (expected != actual) add({page, rule, expected, actual});
    return expected == actual;
  }
};

}  // namespace dsverify::lmdb
