#include "meaning/conventions/databases/meta_info.hpp"

#include "core/base/text.hpp"
#include "formats/media/sample/atoms.hpp"
#include "formats/media/sample/impostor.hpp"
#include "formats/media/sample/pickled_fields.hpp"

namespace dsverify::conventions {
namespace {

// Null unless there are three, from 1 to a million.
std::optional<std::array<uint64_t, 3>> sides_in(Bytes text, Bytes separators) {
  constexpr uint64_t kLongestSide = 1'000'000;
  const std::vector<Bytes> words = fields_of(text, separators);
  std::array<uint64_t, 3> sides{};
  for (size_t i = 0; i < sides.size(); ++i) {
    sides.at(i) = words.size() == sides.size() ? parse_number<uint64_t>(words[i]).value_or(0) : 0;
    if (sides.at(i) == 0 || sides.at(i) > kLongestSide) return std::nullopt;
  }
  return sides;
}

// Such as "3_256_448".
std::optional<Shape> read_resolution(Bytes text) {
  const auto sides = sides_in(text, "_");
  return sides ? std::optional(Shape{(*sides)[0], (*sides)[1], (*sides)[2]}) : std::nullopt;
}

// TecoGAN's keys have the frames, height and width of their clip, as in 0001_120x540x960_0007.
std::optional<Shape> shape_in_key(Bytes key) {
  const std::vector<Bytes> parts = fields_of(key, "_");
  const auto sides = parts.size() > 2 ? sides_in(parts[parts.size() - 2], "x") : std::nullopt;
  return sides ? std::optional(Shape{3, (*sides)[1], (*sides)[2]}) : std::nullopt;
}

void add_key(MetaInfo& info, Bytes key, std::optional<Shape> shape) {
  if (!info.keys.insert_or_assign(std::string(key), shape).second) info.repeated.emplace(key);
}

}  // namespace

bool is_meta_info(Bytes name) {
  return name == kMetaInfoName || name == "meta_info.pkl" || name == "_keys_cache.p" ||
         name.ends_with("_keys.pkl");
}

std::optional<Shape> read_shape(Bytes height_width_channels) {
  const auto sides = sides_in(height_width_channels, ", ");
  return sides ? std::optional(Shape{(*sides)[2], (*sides)[0], (*sides)[1]}) : std::nullopt;
}

MetaInfo MetaInfo::of_text(Bytes text, size_t& first_bad_line) {
  MetaInfo info;
  for (const Line& line : lines_of(text)) {
    const size_t open = sample::has_image_extension(trimmed(line.text)) ? Bytes::npos : line.text.rfind('(');
    const Bytes name = trimmed(line.text.substr(0, open));
    const Bytes shape = open == Bytes::npos ? "" : line.text.substr(open + 1);
    if (sample::has_image_extension(name)) {
      add_key(info, name.substr(0, name.rfind('.')), read_shape(shape.substr(0, shape.find(')'))));
    } else if (first_bad_line == 0) {
      first_bad_line = line.number;
    }
  }
  return info;
}

MetaInfo MetaInfo::of_pickle(Bytes name, Bytes pickle) {
  MetaInfo info{.name = std::string(name),
                .is_damaged = !sample::scan_pickle(pickle, [](const sample::Atom&) {}).whole};
  sample::PickledFields fields = sample::read_pickled_fields(pickle).value_or(sample::PickledFields());
  const std::vector<std::string>& keys = fields[fields.contains("keys") ? "keys" : ""];
  const std::vector<std::string>& resolutions = fields["resolution"];
  if (resolutions.size() == 1) info.shape_of_all = read_resolution(resolutions[0]);
  for (size_t i = 0; i < keys.size(); ++i)
    add_key(info, keys[i],
            resolutions.size() == keys.size()                ? read_resolution(resolutions[i])
            : resolutions.empty() && fields.contains("keys") ? shape_in_key(keys[i])
                                                             : std::nullopt);
  return info;
}

Bytes MetaInfo::clip_of(Bytes key) const {
  if (!is_pickled() || keys.contains(key)) return "";
  for (size_t end = 0; (end = key.rfind('_')) != Bytes::npos;) {
    if (keys.contains(key = key.substr(0, end))) return key;
  }
  return "";
}

std::optional<Shape> MetaInfo::shape_of(Bytes key) const {
  if (shape_of_all) return shape_of_all;
  const Bytes clip = clip_of(key);
  const auto listed = keys.find(clip.empty() ? key : clip);
  return listed != keys.end() ? listed->second : std::nullopt;
}

}  // namespace dsverify::conventions
