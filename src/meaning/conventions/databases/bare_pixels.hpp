// Values that are nothing but an image's pixels, whose shapes a database keeps elsewhere.
#pragma once

#include "formats/container/format.hpp"
#include "meaning/conventions/databases/meta_info.hpp"

namespace dsverify::conventions {

class BarePixels {
 public:
  // Null unless the database has shapes. Only then are its keys walked.
  static std::optional<BarePixels> of(const io::Source& file, const container::Container& database,
                                      const hash::Kernel& kernel, const MetaInfo& meta_info);
  // The same for one whose keys have been walked.
  static std::optional<BarePixels> of(const io::Source& file, const container::Walk& walk,
                                      const MetaInfo& meta_info);

  // Whether the key's value is the shape of another.
  bool has_shape_under(Bytes key) const { return !shapes_.empty() && key.ends_with(kEndOfShapeKey); }
  // Each is null if the key has no shape.
  std::optional<Shape> shape_of(Bytes key) const;
  std::optional<sample::NpyHeader> form_of(Bytes key) const;

  // Nothing states the type of the numbers, so it is that which fits the most values.
  uint64_t bytes_in_number = 1;
  bool do_most_fit = false;

 private:
  explicit BarePixels(const MetaInfo& meta_info) : meta_info_(&meta_info) {}

  void vote_on_type(const container::Walk& walk);

  const MetaInfo* meta_info_;
  std::map<std::string, Shape, std::less<>> shapes_;  // from the keys that have them
};

// Whether some of the first keys have the shapes of others.
bool has_shape_keys(const io::Source& file, const container::Walk& walk);

}  // namespace dsverify::conventions
