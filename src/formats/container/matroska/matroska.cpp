// No table lists the frames, so the number that are lost is estimated from the duration.
#include "formats/container/matroska/matroska.hpp"

#include "core/hash/crc.hpp"
#include "formats/container/matroska/elements.hpp"
#include "formats/container/video/codec.hpp"
#include "formats/container/video/tally.hpp"

namespace dsverify::matroska {
namespace {

using container::require;
using video::big_endian;
using video::Window;

constexpr auto kEndings = std::to_array<Bytes>({".mkv", ".webm"});
constexpr Bytes kSignature = "\x1A\x45\xDF\xA3";
constexpr Bytes kStartOfCluster = "\x1F\x43\xB6\x75";
constexpr uint64_t kLargestHeader = 16 * kMiB;
constexpr double kNanosecond = 1e-9;

std::optional<Element> element_at(Window& file, uint64_t offset) {
  return Element::read(file.at(offset, Element::kLongestHeader), offset);
}

std::optional<Element> find_segment(Window& file) {
  std::optional<Element> element = element_at(file, 0);
  while (element && (element->id == Id::kHeader || element->id == Id::kVoid))
    element = element_at(file, element->end);
  return element && element->id == Id::kSegment ? element : std::nullopt;
}

Bytes child(const std::multimap<Id, Bytes>& children, Id id) {
  const auto found = children.find(id);
  return found != children.end() ? found->second : Bytes();
}

uint64_t number(const std::multimap<Id, Bytes>& children, Id id) {
  return big_endian(child(children, id), 0, 8);
}

class SegmentWalk {
 public:
  SegmentWalk(const io::Source& file, video::Tally& tally) : file_(file), tally_(tally) {}

  void run() {
    const std::optional<Element> segment = find_segment(file_);
    if (!segment)
      return tally_.add_fault(file_.size() < 64 ? Cause::kContainerCut : Cause::kContainerBroken, 0,
                              "no segment follows its header");
    promised_end_ = segment->end;
    if (segment->end != Element::kUnknownEnd && segment->end > file_.size())
      tally_.add_cut(file_.size(), segment->end);
    const uint64_t end = std::min(segment->end, file_.size());
    read_headers(segment->body, end);
    for (uint64_t offset = segment->body; offset < end;) offset = walk_element(offset, end);
    if (segment->end != Element::kUnknownEnd && segment->end > end) tally_.add_gap(time_of_next_frame());

    tally_.clip.seconds = time_of_next_frame();
    tally_.is_promise_exact = false;
    tally_.promised_frames = video::frames_in(duration_ * tick_, frame_duration());
  }

 private:
  // An editor moves them behind the clusters if they have grown.
  void read_headers(uint64_t offset, uint64_t end) {
    bool has_information = false;
    while (!has_information || codecs_.empty()) {
      const std::optional<Element> element = element_at(file_, offset);
      if (!element || element->end > end) return;
      if (element->id == Id::kInfo) read_information(read_header(*element));
      if (element->id == Id::kTracks && codecs_.empty()) read_tracks(read_header(*element));
      has_information = has_information || element->id == Id::kInfo;
      offset = element->end;
    }
  }

  // Each of these returns where to go on.
  uint64_t walk_element(uint64_t offset, uint64_t end) {
    const std::optional<Element> element = element_at(file_, offset);
    if (element && element->id == Id::kCluster) return walk_cluster(*element, offset, end);
    // Streams may be joined, and readers play the first.
    if (element && element->id == Id::kHeader && promised_end_ == Element::kUnknownEnd) return end;
    const bool is_known =
        element && (element->lies_in_segment() || element->id == Id::kVoid || element->id == Id::kChecksum);
    if (!is_known || element->end > end) return pass_damage(offset, is_known ? element : std::nullopt, end);
    return element->end;
  }

  uint64_t walk_cluster(const Element& cluster, uint64_t start, uint64_t end_of_segment) {
    using enum Id;
    const bool is_open = cluster.end == Element::kUnknownEnd;
    if (!is_open && cluster.end > promised_end_) return pass_damage(start, std::nullopt, end_of_segment);
    const uint64_t end = std::min(cluster.end, end_of_segment);
    fails_checksum_ = false;
    uint64_t offset = cluster.body;
    while (offset < end) {
      const std::optional<Element> element = element_at(file_, offset);
      if (is_open && element && (element->lies_in_segment() || element->id == kHeader)) return offset;
      constexpr std::array kChildren = {kTime, kSimpleBlock, kBlockGroup,   kChecksum,
                                        kVoid, kPosition,    kPreviousSize, kSilentTracks};
      const bool is_known =
          element && std::ranges::count(kChildren, element->id) != 0 && element->end <= cluster.end;
      if (!is_known || element->end > end)
        return pass_damage(offset, is_known ? element : std::nullopt, end_of_segment);
      if (element->id == kChecksum && offset == cluster.body && cluster.end == end)
        judge_checksum(*element, start, end);
      if (element->id == kTime)
        cluster_time_ = big_endian(file_.at(element->body, 8), 0, element->end - element->body);
      const std::optional<Element> block = element->id == kBlockGroup ? block_in(*element) : element;
      if (!block || ((block->id == kSimpleBlock || block->id == kBlock) && !judge_block(*block)))
        return pass_damage(offset, std::nullopt, end_of_segment);
      offset = element->end;
    }
    return is_open || cluster.end == end ? end : pass_damage(end, cluster, end_of_segment);
  }

  // `whole` is the element at `offset`, if its header is sound. It goes on at the next cluster.
  uint64_t pass_damage(uint64_t offset, const std::optional<Element>& whole, uint64_t limit) {
    tally_.add_gap(time_of_next_frame());
    const bool ends_in_header = !whole && file_.size() - offset < Element::kLongestHeader;
    const uint64_t next = find_cluster(offset + 1, limit);
    if (next == limit && promised_end_ > file_.size() &&
        (ends_in_header || (whole && whole->end != Element::kUnknownEnd))) {
      tally_.add_cut(file_.size(), whole ? whole->end : file_.size() + 1);
    } else {
      tally_.add_fault(Cause::kContainerBroken, offset, "the header of an element is damaged");
    }
    return next;
  }

  uint64_t find_cluster(uint64_t offset, uint64_t end) {
    while (offset + kStartOfCluster.size() <= end) {
      const Bytes piece = file_.some(offset, end);
      if (const size_t at = piece.find(kStartOfCluster); at != Bytes::npos) return offset + at;
      offset += piece.size() - (kStartOfCluster.size() - 1);
    }
    return end;
  }

  std::multimap<Id, Bytes> read_header(const Element& element) {
    require(element.end - element.body <= kLargestHeader, "its header is past the limit of 16 MiB");
    return children_of(file_.at(element.body, element.end - element.body));
  }

  void read_information(const std::multimap<Id, Bytes>& information) {
    if (const uint64_t scale = number(information, Id::kTimeScale))
      tick_ = static_cast<double>(scale) * kNanosecond;
    const uint64_t bits = number(information, Id::kDuration);
    duration_ = child(information, Id::kDuration).size() == sizeof(float)
                    ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                    : std::bit_cast<double>(bits);
  }

  void read_tracks(const std::multimap<Id, Bytes>& tracks) {
    constexpr uint64_t kOfVideo = 1;
    for (const auto& [id, body] : tracks) {
      if (id != Id::kTrack) continue;
      const std::multimap<Id, Bytes> track = children_of(body);
      const Bytes tag = child(track, Id::kCodec).substr(0, child(track, Id::kCodec).find('\0'));
      require(!tag.empty() && number(track, Id::kTrackType) != 0, "its header is damaged");
      const video::Codec codec(tag, child(track, Id::kCodecSetup));
      // Frames that are compressed again or encrypted follow no codec's rules.
      codecs_[number(track, Id::kTrackNumber)] = track.contains(Id::kEncodings) ? video::Codec() : codec;
      if (number(track, Id::kTrackType) != kOfVideo || std::exchange(tally_.has_video, true)) continue;
      const std::multimap<Id, Bytes> picture = children_of(child(track, Id::kVideo));
      video_ = number(track, Id::kTrackNumber);
      stated_frame_duration_ = static_cast<double>(number(track, Id::kFrameDuration)) * kNanosecond;
      tally_.clip.codec = codec.name();
      tally_.frame = {3, number(picture, Id::kHeight), number(picture, Id::kWidth)};
    }
  }

  void judge_checksum(const Element& checksum, uint64_t cluster, uint64_t end) {
    uint32_t sum = 0;
    for (uint64_t offset = checksum.end; offset < end;) {
      const Bytes piece = file_.some(offset, end);
      sum = hash::crc32(sum, piece);
      offset += piece.size();
    }
    fails_checksum_ =
        file_.at(checksum.body, std::min<uint64_t>(checksum.end - checksum.body, 8)) != view(encode(sum));
    if (fails_checksum_) tally_.add_fault(Cause::kContainerBroken, cluster, "a cluster fails its checksum");
  }

  // Null unless the group's elements fill it.
  std::optional<Element> block_in(const Element& group) {
    std::optional<Element> block;
    for (uint64_t offset = group.body; offset < group.end;) {
      const std::optional<Element> element = element_at(file_, offset);
      if (!element || element->end > group.end) return std::nullopt;
      if (element->id == Id::kBlock) block = element;
      offset = element->end;
    }
    return block;
  }

  // A block starts with its track, its time within the cluster, and flags. False if those are damaged.
  bool judge_block(const Element& block) {
    constexpr uint64_t kLaced = 6;
    const Bytes head = file_.at(block.body, std::min<uint64_t>(block.end - block.body, 12));
    const size_t width = head.empty() ? 1 : width_of_number(head[0]);
    if (width > 8 || head.size() < width + 3) return false;
    const auto codec = codecs_.find(number_in(head, width));
    if (codec == codecs_.end()) return false;
    const double time =
        (static_cast<double>(cluster_time_) + static_cast<int16_t>(big_endian(head, width, 2))) * tick_;
    const bool is_laced = (big_endian(head, width + 2, 1) & kLaced) != 0;
    const uint64_t frames = is_laced ? 1 + big_endian(head, width + 3, 1) : 1;
    const uint64_t frame = block.body + width + 3;
    const bool is_sound = is_laced || codec->second.is_sound(file_, frame, block.end - frame);
    if (!is_sound) tally_.add_fault(Cause::kContainerBroken, frame, video::kDamagedFrame);
    if (codec->first != video_) {
      tally_.has_other_samples = true;
      return true;
    }
    first_time_ = frames_ == 0 ? time : std::min(first_time_, time);
    last_time_ = frames_ == 0 ? time : std::max(last_time_, time);
    frames_ += frames;
    is_sound && !fails_checksum_ ? tally_.add_sound_frames(frames)
                                 : tally_.add_lost_frames(frames, time - first_time_);
    return true;
  }

  double frame_duration() const {
    return stated_frame_duration_ != 0 || frames_ < 2
               ? stated_frame_duration_
               : (last_time_ - first_time_) / static_cast<double>(frames_ - 1);
  }
  double time_of_next_frame() const { return frames_ == 0 ? 0 : last_time_ - first_time_ + frame_duration(); }

  Window file_;
  video::Tally& tally_;
  uint64_t promised_end_ = 0;
  double tick_ = 1e-3;                       // in seconds
  double duration_ = 0;                      // in ticks
  std::map<uint64_t, video::Codec> codecs_;  // by the number of their track
  std::optional<uint64_t> video_;
  double stated_frame_duration_ = 0;

  uint64_t cluster_time_ = 0;
  bool fails_checksum_ = false;
  uint64_t frames_ = 0;
  double first_time_ = 0;
  double last_time_ = 0;
};

constexpr video::Walker kWalker{
    .starts_as = [](Bytes start) { return start.starts_with(kSignature); },
    .is_plainly_damaged =
        [](const io::Source& file) {
          Window window(file, 4 * kKiB);
          const std::optional<Element> segment = find_segment(window);
          return !segment || (segment->end != Element::kUnknownEnd && segment->end > file.size());
        },
    .walk = [](const io::Source& file, video::Tally& tally) { SegmentWalk(file, tally).run(); }};

bool has_document_type(Bytes start, const io::Source& /*file*/) {
  const Bytes header = start.substr(0, 64);
  return header.starts_with(kSignature) &&
         (header.find("matroska") != Bytes::npos || header.find("webm") != Bytes::npos);
}

}  // namespace

constexpr container::Format kFormat =
    video::format_of_clips<kWalker>("matroska", kEndings, has_document_type);

}  // namespace dsverify::matroska
