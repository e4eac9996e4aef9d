// The index says where each sample lies. They are walked in the order of the file, so that it is read once.
#include "formats/container/mp4/mp4.hpp"

#include <algorithm>
#include <deque>
#include <map>

#include "core/io/path.hpp"
#include "formats/container/mp4/track.hpp"
#include "formats/container/video/tally.hpp"

namespace dsverify::mp4 {
namespace {

using container::kNotStored;
using container::require;
using video::Window;

constexpr auto kEndings = std::to_array<Bytes>({".mp4", ".m4v", ".mov", ".3gp"});
// A day of video at 60 frames a second, with sound, has an index of about 100 MB.
constexpr uint64_t kLargestIndex = 192 * kMiB;
constexpr size_t kMostTracks = 256;
constexpr size_t kMostTopBoxes = 1 << 21;

// Each of the `types` has four letters, and a space lies between each two.
bool is_one_of(Bytes type, Bytes types) {
  const size_t at = types.find(type);
  return at != Bytes::npos && at % 5 == 0;
}

struct Range {
  uint64_t begin = 0;
  uint64_t end = 0;
};

// The boxes at the top of a file.
struct Outline {
  explicit Outline(const io::Source& file) {
    Window window(file, 4 * kKiB);
    while (end < file.size() && !has_too_many()) {
      const std::optional<BoxHeader> box =
          BoxHeader::read(window.at(end, BoxHeader::kLongest), file.size() - end);
      if (!box) break;
      const Range range{end, end + std::min(box->size, UINT64_MAX - end)};
      // Phones and cameras add trailers of their own, which are no boxes.
      if (range.end > file.size() && !is_one_of(box->type, "ftyp moov mdat moof mfra sidx")) break;
      if (box->type == "mdat") data.push_back({range.begin + box->length, range.end});
      if (box->type == "moof" && range.end <= file.size()) fragments.push_back(range);
      if (box->type == "moov" && range.end <= file.size() && !index) index = range;
      if (box->type == "sidx" && range.end <= file.size() && box->size <= kMiB)
        promise_segments(window.at(end + box->length, box->size - box->length), range.end);
      has_last_box = has_last_box || box->type == "mfra";
      end = range.end;
    }
    promised = std::max(promised, end);
  }

  void promise_segments(Bytes body, uint64_t offset) try {
    Fields fields(body);
    fields.skip(8);
    fields.take_wide();
    offset += fields.take_wide();
    fields.skip(2);
    for (uint64_t count = fields.take(2); count != 0; --count, fields.skip(8))
      offset += fields.take(4) & INT32_MAX;
    promised = std::max(promised, offset);
  } catch (const container::Malformed&) {
    // Readers do without it.
  }

  bool has_too_many() const { return data.size() + fragments.size() >= kMostTopBoxes; }

  bool holds(uint64_t offset, uint64_t size) const {
    const auto box = std::ranges::lower_bound(data, offset, {}, &Range::end);
    return size == 0 || (box != data.end() && offset >= box->begin && size <= box->end - offset);
  }

  std::optional<Range> index;
  std::vector<Range> data;
  std::vector<Range> fragments;
  bool has_last_box = false;
  uint64_t end = 0;       // of the boxes, which may be before or after that of the file
  uint64_t promised = 0;  // the file's length, at the least
};

class MovieWalk {
 public:
  MovieWalk(const io::Source& file, video::Tally& tally)
      : file_(file), tally_(tally), window_(file), outline_(file), allowance_(4 * file.size()) {}

  void run() {
    if (outline_.has_too_many())
      return tally_.add_fault(Cause::kPartlyChecked, kNotStored,
                              "it is past the limit of a million fragments");
    if (outline_.promised > file_.size()) tally_.add_cut(file_.size(), outline_.promised);
    if (!outline_.index)
      return tally_.add_fault(Cause::kContainerCut, kNotStored,
                              "it has no index (moov), as when its writer was stopped or its end is lost");
    if (outline_.index->end - outline_.index->begin > kLargestIndex)
      return tally_.add_fault(Cause::kPartlyChecked, kNotStored, "its index is past the limit of 192 MiB");
    const io::Chunk index = file_.read(outline_.index->begin, outline_.index->end - outline_.index->begin);
    const Boxes movie(Boxes(index.bytes()).get("moov"));
    if (movie.find("cmov"))
      return tally_.add_fault(Cause::kPartlyChecked, kNotStored, "its index is compressed");
    read_tracks(movie);
    walk_tables();
    if (const std::optional<Bytes> extension = movie.find("mvex")) walk_fragments(movie, Boxes(*extension));
    if (video_ != nullptr) tally_.clip.seconds = video_->seconds();
  }

 private:
  void read_tracks(const Boxes& movie) {
    const std::vector<Bytes> boxes = movie.all("trak");
    require(boxes.size() <= kMostTracks, "it is past the limit of 256 tracks");
    for (const Bytes box : boxes) {
      Track& track = tracks_.emplace_back(Boxes(box));
      if (!track.is_video || video_ != nullptr) continue;
      video_ = &track;
      tally_.has_video = true;
      tally_.clip.codec = track.codec.name();
      tally_.frame = {3, track.height, track.width};
    }
  }

  void walk_tables() {
    std::multimap<uint64_t, std::pair<Track*, Samples>> due;
    const auto advance = [&](Track& track) {
      if (const std::optional<Samples> next = track.tables.next())
        due.insert({next->offset, {&track, *next}});
    };
    std::ranges::for_each(tracks_, advance);
    while (!due.empty()) {
      const auto [track, samples] = due.extract(due.begin()).mapped();
      judge(*track, samples);
      advance(*track);
    }
  }

  void walk_fragments(const Boxes& movie, const Boxes& extension) {
    for (const Bytes body : extension.all("trex")) {
      Fields fields(body);
      Track& track = track_with(fields.take(4));
      fields.skip(4);
      track.usual_duration = fields.take(4);
      track.usual_size = fields.take(4);
    }
    for (const auto& [begin, end] : outline_.fragments) {
      require(end - begin <= kLargestIndex, "the index of a fragment is past the limit of 192 MiB");
      const io::Chunk fragment = file_.read(begin, end - begin);
      uint64_t offset = begin;
      for (const Bytes part : Boxes(Boxes(fragment.bytes()).get("moof")).all("traf"))
        offset = walk_part_of_fragment(Boxes(part), begin, offset);
    }
    judge_end_of_fragments(promised_seconds(movie, extension));
  }

  // `offset` is where the data of the part before it has ended. Returns the same for this one.
  uint64_t walk_part_of_fragment(const Boxes& part, uint64_t fragment, uint64_t offset) {
    enum : uint64_t {
      kBase = 1,
      kDescription = 2,
      kUsualDuration = 8,
      kUsualSize = 16,
      kBaseIsFragment = 0x20000
    };
    enum : uint64_t {
      kOffset = 1,
      kFirstFlags = 4,
      kDuration = 0x100,
      kSize = 0x200,
      kFlags = 0x400,
      kDelay = 0x800
    };
    Fields header(part.get("tfhd"));
    Track& track = track_with(header.take(4));
    const uint64_t base = offset = header.take_if(kBase, 8, header.has(kBaseIsFragment) ? fragment : offset);
    header.take_if(kDescription, 4);
    const uint64_t usual_duration = header.take_if(kUsualDuration, 4, track.usual_duration);
    const uint64_t usual_size = header.take_if(kUsualSize, 4, track.usual_size);
    if (const std::optional<Bytes> start = part.find("tfdt"))
      track.skipped = std::max(Fields(*start).take_wide(), track.elapsed) - track.elapsed;
    for (const Bytes body : part.all("trun")) {
      Fields run(body);
      uint64_t left = run.take(4);
      if (run.has(kOffset)) offset = base + static_cast<uint64_t>(int64_t{static_cast<int32_t>(run.take(4))});
      run.take_if(kFirstFlags, 4);
      while (left != 0) {
        const uint64_t duration = run.take_if(kDuration, 4, usual_duration);
        const Samples samples{offset, run.take_if(kSize, 4, usual_size), duration,
                              run.has(kDuration | kSize | kFlags | kDelay) ? 1 : left};
        run.take_if(kFlags, 4);
        run.take_if(kDelay, 4);
        judge(track, samples);
        offset += samples.size * samples.count;
        left -= samples.count;
      }
    }
    return offset;
  }

  // Zero if the writer did not know.
  static double promised_seconds(const Boxes& movie, const Boxes& extension) {
    const std::optional<Bytes> length = extension.find("mehd");
    if (!length) return 0;
    Fields header(movie.get("mvhd"));
    header.take_wide();
    header.take_wide();
    const uint64_t ticks = Fields(*length).take_wide();
    return ticks == UINT32_MAX || ticks == UINT64_MAX
               ? 0
               : static_cast<double>(ticks) / static_cast<double>(std::max<uint64_t>(header.take(4), 1));
  }

  // No table says how many fragments there are, so whatever follows them may have been one.
  void judge_end_of_fragments(double promised) {
    // The promise may count the delay of frames that are stored out of order.
    const double slack = std::max(
        0.2, video_ != nullptr && frames_ != 0 ? 3 * video_->seconds() / static_cast<double>(frames_) : 0);
    double longest = 0;
    for (const Track& track : tracks_)
      longest = std::max(longest, track.seconds() + static_cast<double>(track.skipped) /
                                                        static_cast<double>(track.timescale));
    const uint64_t rest = file_.size() - std::min(outline_.end, file_.size());
    if (outline_.has_last_box && outline_.promised <= file_.size()) return;
    if (rest >= BoxHeader::kLongest) {
      tally_.add_fault(Cause::kContainerBroken, outline_.end, "what follows its fragments is no box");
    } else if (!all_zero(window_.at(outline_.end, rest))) {
      tally_.add_fault(Cause::kContainerCut, kNotStored, "it ends inside the header of a box");
    } else if (longest + slack < promised) {
      tally_.add_fault(Cause::kContainerCut, kNotStored,
                       "its fragments are shorter than its header promises");
    } else if (outline_.promised <= file_.size()) {
      // The stream that DASH starts with has no frames of its own.
      if (outline_.fragments.empty() && io::name_of(file_.name()).find("init") != Bytes::npos)
        tally_.add_fault(Cause::kPartlyChecked, kNotStored,
                         "it is the start of a stream, whose frames lie elsewhere");
      return;
    }
    if (video_ == nullptr) return;
    tally_.add_gap(video_->seconds());
    tally_.is_promise_exact = false;
    if (promised > video_->seconds() && video_->elapsed != 0)
      tally_.promised_frames = video::frames_in(promised, video_->seconds() / static_cast<double>(frames_));
  }

  Track& track_with(uint64_t id) {
    const auto track = std::ranges::find(tracks_, id, &Track::id);
    require(track != tracks_.end(), "a fragment is of a track that it does not have");
    return *track;
  }

  void judge(Track& track, Samples samples) {
    if (track.lies_elsewhere) return count(track, samples, true);
    if (track.has_nominal_sizes) samples.size = 0;
    while (samples.count != 0) {
      const uint64_t room = file_.size() - std::min(samples.offset, file_.size());
      const uint64_t in_file =
          samples.size == 0 ? samples.count : std::min(samples.count, room / samples.size);
      if (in_file == 0) {
        tally_.add_cut(file_.size(), samples.offset + samples.size);
        return count(track, samples, false);
      }
      Samples some = samples;
      some.count = track.codec.has_rules() && samples.size != 0 ? 1 : in_file;
      count(track, some, are_sound(track, some));
      samples.offset += some.size * some.count;
      samples.count -= some.count;
    }
  }

  bool are_sound(Track& track, const Samples& samples) {
    const uint64_t size = samples.size * samples.count;
    require(size <= allowance_, "its samples overlap");
    allowance_ -= size;
    const char* fault = !outline_.holds(samples.offset, size) ? "its index places a sample outside its data"
                        : !track.codec.is_sound(window_, samples.offset, samples.size) ? video::kDamagedFrame
                                                                                       : nullptr;
    if (fault != nullptr) tally_.add_fault(Cause::kContainerBroken, samples.offset, fault);
    return fault == nullptr;
  }

  void count(Track& track, const Samples& samples, bool are_sound) {
    if (&track != video_) {
      tally_.has_other_samples = true;
    } else {
      are_sound ? tally_.add_sound_frames(samples.count)
                : tally_.add_lost_frames(samples.count, track.seconds());
      frames_ += samples.count;
    }
    track.elapsed += samples.duration * samples.count;
  }

  const io::Source& file_;
  video::Tally& tally_;
  Window window_;
  const Outline outline_;
  uint64_t allowance_;  // of bytes, so that an index cannot have the same ones read without end
  std::deque<Track> tracks_;
  const Track* video_ = nullptr;
  uint64_t frames_ = 0;
};

constexpr video::Walker kWalker{
    .starts_as =
        [](Bytes start) {
          return start.size() >= 8 &&
                 is_one_of(start.substr(4, 4), "ftyp moov mdat free skip wide pnot uuid junk");
        },
    .is_plainly_damaged =
        [](const io::Source& file) {
          const Outline outline(file);
          return !outline.index || outline.promised > file.size();
        },
    .walk = [](const io::Source& file, video::Tally& tally) { MovieWalk(file, tally).run(); }};

// Photographs, raw images and sound use the same boxes, under other brands.
bool has_brand_of_video(Bytes start, const io::Source& /*file*/) {
  return start.size() >= 12 && start.substr(4, 4) == "ftyp" &&
         is_one_of(start.substr(8, 4),
                   "isom iso2 iso4 iso5 iso6 mp41 mp42 avc1 M4V  qt   3gp4 3gp5 3gp6 XAVC MSNV");
}

}  // namespace

constexpr container::Format kFormat = video::format_of_clips<kWalker>("mp4", kEndings, has_brand_of_video);

}  // namespace dsverify::mp4
