// The index that BasicSR, EDVR and their kin keep in a file beside data.mdb.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "core/base/bytes.hpp"
#include "dsverify/profile.hpp"

namespace dsverify::conventions {

constexpr Bytes kMetaInfoName = "meta_info.txt";

// By the name of a file.
bool is_meta_info(Bytes name);

struct MetaInfo {
  // From lines of `key.png (h,w,c) level`. `first_bad_line` starts as zero, and stays so if every line is
  // understood.
  static MetaInfo of_text(Bytes text, size_t& first_bad_line);
  // From a list of keys, or a dict with `keys` and their `resolution`. It has no keys if it is neither.
  static MetaInfo of_pickle(Bytes name, Bytes pickle);

  bool is_pickled() const { return name != kMetaInfoName; }
  // Vimeo-90K's pickle lists clips such as 00001_0001, whose frames have keys such as 00001_0001_4. This is
  // the listed clip of such a key, or else empty.
  Bytes clip_of(Bytes key) const;
  std::optional<Shape> shape_of(Bytes key) const;

  std::string name{kMetaInfoName};  // of its file
  std::map<std::string, std::optional<Shape>, std::less<>> keys{};
  std::set<std::string> repeated{};
  std::optional<Shape> shape_of_all{};
  bool is_damaged = false;
};

// Early BasicSR keeps the shape of a value as "h, w, c", under its key with this ending.
constexpr Bytes kEndOfShapeKey = ".meta";
std::optional<Shape> read_shape(Bytes height_width_channels);

}  // namespace dsverify::conventions
