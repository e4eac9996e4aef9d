// How the writers of datasets key their records and index them. docs/samples.md has the same table.
#pragma once

#include <array>
#include <optional>

#include "meaning/conventions/databases/meta_info.hpp"

namespace dsverify::conventions {

struct Layout {
  enum class Index { kNone, kCount, kKeyList, kMetaInfo, kShapeKeys };
  // How much the name of the index proves.
  enum class Evidence {
    kWeak,      // any database may have such a key: half of what it promises has to be there
    kStrong,    // one key of those it promises is enough
    kRequired,  // and the keys alone prove that there should be an index
  };

  Bytes name;
  Index index = Index::kNone;
  Bytes index_key{};
  Evidence evidence = Evidence::kStrong;
  // The numbered families, as NumberedKey gives their patterns. Each that occurs has to be complete.
  std::array<Bytes, 4> patterns{};
  unsigned digits = 0;  // zero: any, or unpadded
  uint64_t first = 0;
};

constexpr Bytes kCaffeLayout = "Caffe or DIGITS";

// The first that fits a database is its layout.
constexpr auto kLayouts = [] {
  using enum Layout::Index;
  using enum Layout::Evidence;
  return std::to_array<Layout>({
      {"BasicSR", kMetaInfo, kMetaInfoName},
      {"BasicSR with bare pixels", kShapeKeys},
      {"folder2lmdb, tensorpack or UNITER", kKeyList, "__keys__"},
      {"MMF", kKeyList, "keys", kWeak},
      {"folder2lmdb", kCount, "__len__", kStrong, {"#"}},
      {"StyleGAN2", kCount, "length", kStrong, {"#-#"}, 5},
      {"fairchem", kCount, "length", kWeak, {"#"}},
      {"ATOM3D", kCount, "num_examples", kStrong, {"#"}},
      {"text recognition",
       kCount,
       "num-samples",
       kRequired,
       {"image-#", "label-#", "image_hr-#", "image_lr-#"},
       9,
       1},
      {kCaffeLayout, kNone, "", kWeak, {"#_*"}, 8},
      {"numbered keys", kNone, "", kWeak, {"#"}},
  });
}();

// A key of the form that some layout numbers.
struct NumberedKey {
  Bytes pattern;
  Bytes prefix;  // which tells apart the families of one pattern
  Bytes digits;
  uint64_t number = 0;

  static std::optional<NumberedKey> parse(Bytes key);
};

// Whether a key holds a layout's index, or what writers put beside one.
bool is_bookkeeping(Bytes key);

// In a database for text recognition, label-000000001 has the text of image-000000001.
bool is_key_of_text(Bytes key);
std::optional<std::string> key_of_text_for(Bytes key_of_image);

}  // namespace dsverify::conventions
