// NumPy's .npy: a header that is a Python literal, and then the elements.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/bytes.hpp"
#include "core/base/splice.hpp"

namespace dsverify::sample {

struct NpyHeader {
  static constexpr Bytes kMagic = "\x93NUMPY";
  // The magic, the version and the header's length fit in this many bytes.
  static constexpr size_t kPreamble = 12;
  static constexpr uint64_t kLongest = kMiB;

  // Where the elements start. `start` has at least kPreamble bytes.
  static uint64_t length_in(Bytes start);
  // Of exactly that many bytes. Null if they are malformed.
  static std::optional<NpyHeader> parse(Bytes header);

  std::string type{};  // such as "<f4"; empty for a structured type
  bool fortran_order = false;
  std::vector<uint64_t> shape{};
  std::optional<uint64_t> data_size{};  // null for Python objects, which are pickled
  Splice first_side{};                  // where its digits lie in the header, if it has a side
};

}  // namespace dsverify::sample
