#include "meaning/conventions/databases/promised_keys.hpp"

#include "meaning/conventions/databases/census.hpp"

namespace dsverify::conventions {
namespace {

// Clips of under ten frames are all of one length, so each is due the frames that most have.
void for_each_frame(const MetaInfo& meta_info, const std::set<std::string>& frames, const OnKey& on_key) {
  constexpr size_t kEndingOfOneDigit = 2;
  std::map<Bytes, size_t> clips_by_ending;
  std::set<Bytes> clips_seen;
  for (const Bytes frame : frames) {
    const Bytes clip = *clips_seen.insert(meta_info.clip_of(frame)).first;
    ++clips_by_ending[frame.substr(clip.size())];
    on_key(frame);
  }
  std::erase_if(clips_by_ending, [&](const auto& each) {
    return each.first.size() != kEndingOfOneDigit || 2 * each.second <= clips_seen.size();
  });
  for (const auto& [clip, shape] : meta_info.keys) {
    if (clips_by_ending.empty() && !clips_seen.contains(clip)) on_key(clip);
    for (const auto& [ending, clips] : clips_by_ending) {
      if (const std::string frame = clip + std::string(ending); !frames.contains(frame)) on_key(frame);
    }
  }
}

}  // namespace

void for_each_listed_key(const MetaInfo& meta_info, const container::Walk& walk, const OnKey& on_key) {
  std::set<std::string> frames;
  size_t listed = 0;
  if (meta_info.is_pickled()) {
    for_each_key(walk, [&](Bytes key, const container::RecordCursor&) {
      listed += meta_info.keys.count(key);
      if (!meta_info.clip_of(key).empty()) frames.emplace(key);
    });
  }
  if (listed == 0 && !frames.empty()) return for_each_frame(meta_info, frames, on_key);
  for (const auto& [key, shape] : meta_info.keys) on_key(key);
  for (const std::string& key : meta_info.repeated) on_key(key);
}

std::string twin_of_key(Bytes key) {
  return key.ends_with(kEndOfShapeKey) ? std::string(key.substr(0, key.size() - kEndOfShapeKey.size()))
                                       : std::string(key).append(kEndOfShapeKey);
}

}  // namespace dsverify::conventions
