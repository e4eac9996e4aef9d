#include "meaning/copies/originals.hpp"

#include <algorithm>

#include "meaning/copies/picture.hpp"

namespace dsverify::copies {
namespace {

auto bytes_of_sketch(const Plane& luma) {
  return std::bit_cast<std::array<char, sizeof(Sketch)>>(Sketch::of(luma));
}

}  // namespace

// A deeper image may be of floats, which are seen only from 0 to 1.
bool is_blank(const sample::Tensor& image) {
  constexpr uint8_t kMostContrast = 5;
  return image.luma && image.luma.contrast <= kMostContrast && !image.traits.deep;
}

void Originals::ask_for_samples(sample::Keep& keep) {
  keep.fingerprint = true;
  keep.luma = Picture::plan_glance;
}

void Originals::add(const Location& location, const sample::Sample& sample, const Standings& standings) {
  std::string fingerprints;
  constexpr hash::Xxh128 kNoFingerprint{};
  const sample::Tensor* picture = nullptr;
  for (const sample::Tensor& tensor : sample.tensors) {
    if (tensor.is_partner || tensor.fingerprint == kNoFingerprint) continue;
    fingerprints += view(tensor.fingerprint);
    if (picture == nullptr && tensor.luma) picture = &tensor;
  }
  if (fingerprints.empty()) return;
  std::string sketches;
  if (picture != nullptr && !is_blank(*picture)) {
    const Plane& luma = picture->luma.plane;
    sketches.append(view(picture->fingerprint)).append(view(bytes_of_sketch(luma)));
    if (picture->traits.orientation != 1) sketches += view(bytes_of_sketch(luma.upright(picture->traits)));
  }
  std::string names;
  for (const auto& [division, split] : standings)
    names.append(division).append(1, '\0').append(split).push_back('\0');
  const std::lock_guard lock(mutex_);
  sketches_ += sketches.size() / sizeof(Sketch);
  batch_.add(hash::xxh128(fingerprints), location.path, location.key ? 1 : 0, location.database,
             location.key.value_or(""), names, sketches);
  sorted_.add_if_full(batch_);
}

void Originals::add_copy(const Sorted::Entry& entry, Original& original) {
  const auto& [fingerprint, path, is_record, tree, key, names, sketches] = entry;
  Original::Copy& copy = original.copies.emplace_back(
      Original::Copy{{path, tree, is_record != 0 ? std::optional(key) : std::nullopt}, {}});
  Bytes rest = names;
  const auto take_name = [&] {
    const Bytes name = rest.substr(0, rest.find('\0'));
    rest.remove_prefix(name.size() + 1);
    return std::string(name);
  };
  while (!rest.empty()) copy.standings.insert({take_name(), take_name()});
  if (original.copies.size() > 1 || sketches.empty()) return;
  original.first_picture = from_raw_bytes<hash::Xxh128>(sketches);
  for (size_t at = sizeof original.first_picture; at < sketches.size(); at += sizeof(Sketch))
    original.sketches.push_back(from_raw_bytes<Sketch>(sketches.substr(at)));
}

void Originals::for_each(const std::function<void(uint32_t number, Original& original)>& visit,
                         const std::function<bool(uint32_t number)>& wanted) {
  sorted_.add(std::exchange(batch_, {}));
  uint32_t number = 0;
  for (auto cursor = sorted_.cursor(); !cursor.done(); ++number) {
    const bool is_wanted = !wanted || wanted(number);
    Original original;
    for (const hash::Xxh128 first = std::get<0>(cursor.entry());
         !cursor.done() && std::get<0>(cursor.entry()) == first; cursor.next()) {
      if (is_wanted) add_copy(cursor.entry(), original);
    }
    if (is_wanted) visit(number, original);
  }
}

}  // namespace dsverify::copies
