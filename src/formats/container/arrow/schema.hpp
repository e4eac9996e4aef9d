// An Arrow schema, reduced to how each field lies in a batch's buffers.
#pragma once

#include <optional>
#include <vector>

#include "arrow/ipc_generated.h"
#include "formats/container/table.hpp"

namespace dsverify::arrow {

struct Field {
  enum class Layout {
    kFixed,      // validity, and values of `size` bytes
    kBits,       // validity, and booleans
    kBytes,      // validity, offsets of `size` bytes, and data
    kViews,      // validity, views, and any number of buffers of data
    kList,       // validity, offsets of `size` bytes, and a child
    kFixedList,  // validity, and a child that has `size` values for each
    kStruct,     // validity, and children
    kOpaque,     // `size` buffers that are not read, and children
  };

  Layout layout = Layout::kOpaque;
  uint64_t size = 0;
  uint32_t column = 0;  // if it is a leaf
  std::vector<Field> children{};
};

struct Schema {
  // Throws container::Malformed.
  static Schema read(const ipc::Schema& schema, int16_t version);

  bool readable = false;  // not if it is big-endian, or has a type that this release does not know
  std::vector<Field> fields{};
  std::vector<container::Column> columns{};
  bool from_hub = false;  // written by the `datasets` library
};

}  // namespace dsverify::arrow
