// A chunk is four letters, a size and a body. A list's body is four more letters and further chunks.
#include "formats/container/avi/avi.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "formats/container/video/codec.hpp"
#include "formats/container/video/tally.hpp"

namespace dsverify::avi {
namespace {

using container::require;
using video::Window;

constexpr auto kEndings = std::to_array<Bytes>({".avi"});
constexpr uint64_t kChunkHeader = 8;
constexpr uint64_t kListHeader = 12;
constexpr uint64_t kIndexEntry = 16;
constexpr uint64_t kLargestHeader = 16 * kMiB;
// The old index is not checked against more chunks than this, which take 12 bytes of memory each.
constexpr size_t kMostIndexed = 1 << 22;

struct Chunk {
  // Null unless `bytes`, which lie at `offset`, start with a header.
  static std::optional<Chunk> read(Bytes bytes, uint64_t offset) {
    const auto is_printable = [](char c) { return c >= ' ' && c <= '~'; };
    if (bytes.size() < kChunkHeader || !std::ranges::all_of(bytes.substr(0, 4), is_printable))
      return std::nullopt;
    const bool is_list = bytes.starts_with("RIFF") || bytes.starts_with("LIST");
    const auto size = load<uint32_t>(bytes, 4);
    // A writer that cannot seek, or was stopped, has not filled in the sizes of its lists.
    const bool is_open = is_list && (size == 0 || size == UINT32_MAX);
    if (is_list && (bytes.size() < kListHeader || (!is_open && size < 4))) return std::nullopt;
    return Chunk{.id = std::string(bytes.substr(is_list ? kChunkHeader : 0, 4)),
                 .is_list = is_list,
                 .is_open = is_open,
                 .body = offset + (is_list ? kListHeader : kChunkHeader),
                 .end = is_open ? UINT64_MAX : offset + kChunkHeader + size};
  }

  uint64_t size() const { return end - body; }
  uint64_t next() const { return body + round_up(size(), 2); }

  std::string id;
  bool is_list;
  bool is_open;
  uint64_t body;
  uint64_t end;
};

void for_each_chunk(Bytes list, const std::function<void(Bytes id, Bytes body)>& visit) {
  while (list.size() >= kChunkHeader && !all_zero(list)) {
    const std::optional<Chunk> chunk = Chunk::read(list, 0);
    require(chunk && chunk->end <= list.size(), "its header is damaged");
    visit(chunk->id, list.substr(chunk->body, chunk->size()));
    list.remove_prefix(std::min(chunk->next(), list.size()));
  }
}

// Some writers count the header of the outermost list in its size.
bool is_longer_than(const Chunk& part, uint64_t size) {
  return !part.is_open && part.end > size + kChunkHeader;
}

class FileWalk {
 public:
  FileWalk(const io::Source& file, video::Tally& tally) : file_(file), tally_(tally) {}

  void run() {
    uint64_t offset = 0;
    // What follows the last part is no concern of a reader's.
    while (file_.at(offset, 4) == "RIFF") {
      const std::optional<Chunk> part = Chunk::read(file_.at(offset, kListHeader), offset);
      if (!part) break;
      if (is_longer_than(*part, file_.size())) note_cut(part->end);
      offset = walk_list(*part, 0);
      is_first_part_ = false;
    }
    if (indexed_end_ > file_.size()) {
      note_cut(indexed_end_);
    } else if (indexed_end_ > offset) {
      pass_damage(offset, offset);
    }
    if (is_cut_) tally_.add_gap(seconds());
    tally_.clip.seconds = seconds();
  }

 private:
  // Each of these returns where to go on.
  uint64_t walk_list(const Chunk& list, int depth) {
    constexpr int kDeepest = 2;
    const uint64_t end = std::min(list.end, file_.size());
    if (list.id == "movi" && is_first_part_) start_of_data_ = list.body - 4;
    const bool has_data = list.id == "movi" || list.id == "rec ";
    uint64_t offset = list.body;
    while (offset < end) {
      const std::optional<Chunk> chunk = Chunk::read(file_.at(offset, kListHeader), offset);
      if (list.is_open && chunk && chunk->id == "AVIX") break;
      if (!chunk && file_.size() - offset < kListHeader && list.end > file_.size())
        return note_cut(offset + kListHeader);
      if (!chunk && end - offset < kChunkHeader) return end;
      if (!chunk || (!chunk->is_open && chunk->end > list.end) || (has_data && !is_data(*chunk))) {
        offset = pass_damage(offset, end);
      } else if (chunk->is_list && (chunk->id == "movi" || chunk->id == "rec ") && depth < kDeepest) {
        if (!chunk->is_open && chunk->end > file_.size()) note_cut(chunk->end);
        offset = walk_list(*chunk, depth + 1);
      } else if (chunk->end > file_.size()) {
        return note_cut(chunk->is_open ? file_.size() + 1 : chunk->end);
      } else {
        read(*chunk, has_data);
        offset = chunk->next();
      }
    }
    return offset;
  }

  uint64_t note_cut(uint64_t promised) {
    tally_.add_cut(file_.size(), promised);
    is_cut_ = true;
    return file_.size();
  }

  // It goes on at the next header of a stream's chunk that another follows.
  uint64_t pass_damage(uint64_t offset, uint64_t end) {
    tally_.add_fault(Cause::kContainerBroken, offset, "the header of a chunk is damaged");
    tally_.add_gap(seconds());
    const auto data_at = [&](uint64_t at) {
      const std::optional<Chunk> chunk = Chunk::read(file_.at(at, kListHeader), at);
      return chunk && stream_of(*chunk) && chunk->end <= end ? chunk : std::nullopt;
    };
    for (offset += 2; offset < end; offset += 2) {
      const std::optional<Chunk> chunk = is_digit(file_.at(offset, 1)[0]) ? data_at(offset) : std::nullopt;
      if (chunk && (chunk->next() >= end || data_at(chunk->next()))) return offset;
    }
    return end;
  }

  std::optional<size_t> stream_of(const Chunk& chunk) const {
    const std::optional<size_t> stream = parse_number<size_t>(Bytes(chunk.id).substr(0, 2));
    return !chunk.is_list && stream && *stream < codecs_.size() ? stream : std::nullopt;
  }

  bool is_data(const Chunk& chunk) const {
    return stream_of(chunk) || chunk.id == "rec " || chunk.id == "JUNK" || chunk.id == "idx1" ||
           chunk.id.starts_with("ix") || chunk.id.starts_with("7F");
  }

  void read(const Chunk& chunk, bool is_among_data) {
    if (chunk.id == "hdrl" && codecs_.empty()) {
      require(chunk.size() <= kLargestHeader, "its header is past the limit of 16 MiB");
      for_each_chunk(file_.at(chunk.body, chunk.size()), [&](Bytes id, Bytes body) {
        if (id == "strl") read_stream(body);
      });
    } else if (chunk.id == "idx1" && !tally_.has_fault() && places_.size() < kMostIndexed) {
      judge_index(chunk);
    } else if (const std::optional<size_t> stream = is_among_data ? stream_of(chunk) : std::nullopt) {
      judge_data(chunk, *stream);
    }
  }

  void read_stream(Bytes list) {
    Bytes header;
    Bytes form;
    for_each_chunk(list, [&](Bytes id, Bytes body) {
      if (id == "strh") header = body;
      if (id == "strf") form = body;
      if (id == "indx") read_index_of_indexes(body);
    });
    const bool is_video = header.starts_with("vids") || header.starts_with("iavs");
    require(header.size() >= 36 && (!is_video || form.size() >= 20), "its header is damaged");
    const Bytes tag = !is_video ? "" : header.starts_with("iavs") ? "dv" : form.substr(16, 4);
    codecs_.emplace_back(is_video && all_zero(tag) ? "rawvideo" : tag, "");
    if (!is_video || std::exchange(tally_.has_video, true)) return;
    const auto side = [&](size_t at) {
      return static_cast<uint64_t>(std::abs(int64_t{static_cast<int32_t>(load<uint32_t>(form, at))}));
    };
    video_ = codecs_.size() - 1;
    frame_duration_ = load<uint32_t>(header, 20) / std::max<double>(load<uint32_t>(header, 24), 1);
    // FFmpeg writes this length where it cannot go back to put the true one.
    if (const auto length = load<uint32_t>(header, 32); length < 1U << 30) tally_.promised_frames = length;
    tally_.clip.codec = codecs_.back().name();
    tally_.frame = {3, side(8), side(4)};
  }

  // It shows a cut between two parts.
  void read_index_of_indexes(Bytes index) {
    constexpr size_t kFirstEntry = 24;
    if (index.size() < kFirstEntry || index[3] != 0) return;
    for (size_t at = kFirstEntry, left = load<uint32_t>(index, 4);
         left != 0 && at + kIndexEntry <= index.size(); --left, at += kIndexEntry)
      indexed_end_ = std::max(indexed_end_, load<uint64_t>(index, at) + kChunkHeader);
  }

  // An empty chunk of video repeats the frame before it.
  void judge_data(const Chunk& chunk, size_t stream) {
    if (is_first_part_ && places_.size() < kMostIndexed)
      places_.push_back({static_cast<uint32_t>(chunk.body - kChunkHeader),
                         static_cast<uint32_t>(chunk.size()), load<uint32_t>(chunk.id, 0)});
    if (stream != video_) tally_.has_other_samples = true;
    if (stream != video_ || chunk.id.ends_with("pc") || chunk.id.ends_with("ix")) return;
    if (codecs_[stream].is_sound(file_, chunk.body, chunk.size())) {
      tally_.add_sound_frames(1);
    } else {
      tally_.add_fault(Cause::kContainerBroken, chunk.body, video::kDamagedFrame);
      tally_.add_lost_frames(1, seconds());
    }
    ++frames_;
  }

  // Readers go by this index. Its offsets count from the list of data, or from the start of the file.
  void judge_index(const Chunk& index) {
    const auto has_chunk = [&](uint64_t offset, Bytes entry) {
      const auto place = std::ranges::lower_bound(places_, offset, {}, &Place::offset);
      return place != places_.end() && place->offset == offset && place->size == load<uint32_t>(entry, 12) &&
             view(encode(place->id)).starts_with(entry.substr(0, 2));
    };
    std::optional<uint64_t> base;
    for (uint64_t at = index.body; at + kIndexEntry <= index.end; at += kIndexEntry) {
      const Bytes entry = file_.at(at, kIndexEntry);
      const bool is_of_stream = is_digit(entry[0]) && is_digit(entry[1]);
      if (is_of_stream ? load<uint32_t>(entry, 12) == 0 : entry[0] != '\0') continue;
      const uint64_t offset = load<uint32_t>(entry, 8);
      if (!base) base = has_chunk(start_of_data_ + offset, entry) ? start_of_data_ : 0;
      if (!has_chunk(*base + offset, entry))
        return tally_.add_fault(Cause::kContainerBroken, at, "its index does not agree with its chunks");
    }
  }

  double seconds() const { return static_cast<double>(frames_) * frame_duration_; }

  struct Place {
    uint32_t offset;
    uint32_t size;
    uint32_t id;
  };

  Window file_;
  video::Tally& tally_;
  std::vector<video::Codec> codecs_;  // one for each stream
  std::optional<size_t> video_;
  double frame_duration_ = 0;
  uint64_t indexed_end_ = 0;

  bool is_first_part_ = true;
  uint64_t start_of_data_ = 0;
  std::vector<Place> places_;
  uint64_t frames_ = 0;
  bool is_cut_ = false;
};

bool starts_as_avi(Bytes start) {
  return start.size() >= kListHeader && start.starts_with("RIFF") && start.substr(8, 4) == "AVI ";
}

bool has_cut_part(const io::Source& file) {
  Window window(file, 4 * kKiB);
  for (uint64_t offset = 0; window.at(offset, 4) == "RIFF";) {
    const std::optional<Chunk> part = Chunk::read(window.at(offset, kListHeader), offset);
    if (!part || part->is_open) break;
    if (part->end > file.size()) return true;
    offset = part->next();
  }
  return false;
}

constexpr video::Walker kWalker{
    .starts_as = starts_as_avi,
    .is_plainly_damaged = has_cut_part,
    .walk = [](const io::Source& file, video::Tally& tally) { FileWalk(file, tally).run(); }};

}  // namespace

constexpr container::Format kFormat = video::format_of_clips<kWalker>(
    "avi", kEndings, [](Bytes start, const io::Source& /*file*/) { return starts_as_avi(start); });

}  // namespace dsverify::avi
