#include "meaning/conventions/databases/bare_pixels.hpp"

#include <algorithm>

#include "meaning/conventions/databases/census.hpp"

namespace dsverify::conventions {
namespace {

// By the bytes of a number. Wider ones may be floats, or a sign of a wrong shape.
constexpr auto kTypesOfPixels =
    std::to_array<std::pair<uint64_t, Bytes>>({{1, "|u1"}, {2, "<u2"}, {4, "<u4"}, {8, "<u8"}});

std::optional<Shape> shape_under(const io::Source& file, const container::RecordCursor& cursor) {
  constexpr uint64_t kLongestShape = 32;
  const container::RecordState& state = cursor.state();
  if (!cursor.key().ends_with(kEndOfShapeKey) || state.size > kLongestShape ||
      state.loss != container::Loss::kNone)
    return std::nullopt;
  return read_shape(file.read(state.offset, state.size).bytes());
}

bool lists_shapes(const MetaInfo& meta_info) {
  return meta_info.is_pickled() && !meta_info.keys.empty() &&
         meta_info.shape_of(meta_info.keys.begin()->first);
}

}  // namespace

bool has_shape_keys(const io::Source& file, const container::Walk& walk) {
  constexpr int kKeysLookedAt = 64;
  container::RecordCursor cursor(*walk.records);
  for (int seen = 0; seen < kKeysLookedAt && cursor.in_tree(0); ++seen, cursor.next()) {
    if (shape_under(file, cursor)) return true;
  }
  return false;
}

std::optional<BarePixels> BarePixels::of(const io::Source& file, const container::Container& database,
                                         const hash::Kernel& kernel, const MetaInfo& meta_info) {
  const auto may_have_shape = [](Bytes key) { return key.ends_with(kEndOfShapeKey); };
  if (!lists_shapes(meta_info) && std::ranges::none_of(database.first_keys(file), may_have_shape))
    return std::nullopt;
  return of(file, database.walk(file, container::WalkPlan::for_keys(kernel)), meta_info);
}

std::optional<BarePixels> BarePixels::of(const io::Source& file, const container::Walk& walk,
                                         const MetaInfo& meta_info) {
  BarePixels pixels(meta_info);
  for_each_key(walk, [&](Bytes key, const container::RecordCursor& cursor) {
    if (const std::optional<Shape> shape = shape_under(file, cursor))
      pixels.shapes_.emplace(key.substr(0, key.size() - kEndOfShapeKey.size()), *shape);
  });
  if (!lists_shapes(meta_info) && pixels.shapes_.empty()) return std::nullopt;
  pixels.vote_on_type(walk);
  return pixels;
}

void BarePixels::vote_on_type(const container::Walk& walk) {
  std::array<uint64_t, kTypesOfPixels.size()> votes{};
  uint64_t shaped = 0;
  for_each_key(walk, [&](Bytes key, const container::RecordCursor& cursor) {
    const std::optional<Shape> shape = shape_of(key);
    if (!shape) return;
    ++shaped;
    for (size_t i = 0; i < votes.size(); ++i)
      votes.at(i) += cursor.state().size == shape->elements() * kTypesOfPixels.at(i).first ? 1U : 0U;
  });
  const auto* most = std::ranges::max_element(votes);
  do_most_fit = 2 * *most > shaped;
  if (do_most_fit) bytes_in_number = kTypesOfPixels.at(static_cast<size_t>(most - votes.begin())).first;
}

std::optional<Shape> BarePixels::shape_of(Bytes key) const {
  if (const auto own = shapes_.find(key); own != shapes_.end()) return own->second;
  return meta_info_->is_pickled() && !has_shape_under(key) ? meta_info_->shape_of(key) : std::nullopt;
}

std::optional<sample::NpyHeader> BarePixels::form_of(Bytes key) const {
  const std::optional<Shape> shape = shape_of(key);
  if (!shape) return std::nullopt;
  const Bytes type =
      std::ranges::find(kTypesOfPixels, bytes_in_number, &std::pair<uint64_t, Bytes>::first)->second;
  // An array is taken to have its channels last only if they are few.
  return sample::NpyHeader{.type = std::string(type),
                           .shape = shape->channels <= 4
                                        ? std::vector{shape->height, shape->width, shape->channels}
                                        : std::vector{shape->channels, shape->height, shape->width},
                           .data_size = shape->elements() * bytes_in_number};
}

}  // namespace dsverify::conventions
