// What differs between two versions of a dataset.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace dsverify {

// Of a plain file, or of one record in a database or another container.
struct Change {
  enum class Kind : uint8_t { kAdded, kRemoved, kChanged, kMoved };

  Kind kind = Kind::kAdded;
  std::string_view path;
  std::string_view database{};  // the named tree; empty for the main one
  std::optional<std::string_view> key{};
  std::string_view from{};  // the path that it had, if it has moved
};

struct ChangeCounts {
  uint64_t added = 0;
  uint64_t removed = 0;
  uint64_t changed = 0;
  uint64_t moved = 0;

  uint64_t total() const { return added + removed + changed + moved; }
  bool operator==(const ChangeCounts&) const = default;
};

struct Changes {
  ChangeCounts counts;
  // By the folder of a file, and by the container of a record. What has moved counts where it now is.
  std::map<std::string, ChangeCounts> by_place;
  std::string old_version;  // as the caller of diff() named it
  std::optional<std::string> old_dataset_id;
};

}  // namespace dsverify
