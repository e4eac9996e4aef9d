// The streams that our own inflater reads.
#include <isa-l/igzip_lib.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <bit>

#include "core/base/parallel.hpp"
#include "core/flate/leap.hpp"
#include "core/hash/crc.hpp"
#include "formats/container/decompress.hpp"
#include "formats/container/decompressor.hpp"

namespace dsverify::container {
namespace {

// A thread's piece of a leap is meant to inflate to about this.
constexpr uint64_t kOutputOfPiece = 3 * kMiB / 2;
// A smaller piece would seldom have the start of a block.
constexpr uint64_t kSmallestPiece = 64 * kKiB;
constexpr uint64_t kPiecesPerThread = 3;
constexpr uint64_t kMostPieces = 128;
constexpr uint64_t kInputBeforeLeaping = kMiB;
// Inflating with placeholders and filling them in is about three times the work.
constexpr uint64_t kLeastThreadsForText = 4;
constexpr uint64_t kLeapsSkippedInText = 32;

// Gives out what an Inflater makes, in the portions that there is room for.
class DeflateStream {
 public:
  using Status = flate::Status;

  // Shortens both to what is left of them. Returns what it has written.
  Bytes advance(Bytes& input, std::span<char>& output) {
    if (held_.output.empty() && !is_done() && !is_invalid()) held_ = inflater_.inflate_block(input);
    const Bytes written(output.data(), held_.output.copy(output.data(), output.size()));
    held_.output.remove_prefix(written.size());
    output = output.subspan(written.size());
    return written;
  }

  bool is_done() const { return held_.output.empty() && held_.status == Status::kDone; }
  bool is_invalid() const { return held_.output.empty() && held_.status == Status::kInvalid; }
  flate::Inflater* inflater_at_seam() {
    return held_.output.empty() && inflater_.seam() ? &inflater_ : nullptr;
  }
  const char* complaint() const { return is_invalid() ? "invalid deflate data" : nullptr; }

 private:
  flate::Inflater inflater_;
  flate::Inflater::Result held_{Status::kNeedsInput, {}};
};

class Gunzip final : public Decompressor {
 public:
  explicit Gunzip(Stream& source) : Decompressor(source) { begin_member(); }

 private:
  struct Member {
    DeflateStream stream;
    uint32_t crc = 0;
    uint64_t size = 0;
    uint64_t packed_size = 0;
    uint64_t next_leap_at = kInputBeforeLeaping;  // of the packed size
    std::string trailer{};
  };

  void begin_member() {
    isal_inflate_init(&header_reader_);
    header_ = {};
    member_.reset();
  }

  Step step(Bytes& input, std::span<char>& output, bool between_frames) override {
    if (between_frames) {
      if (is_all_padding(input)) return {.frame_ended = true};
      if (!input.starts_with('\x1F')) return {.complaint = "other data follows it"};
      begin_member();
    }
    if (!member_) return read_header(input);
    if (member_->stream.is_done()) return read_trailer(input, *member_);
    const size_t given = input.size();
    const Bytes written = member_->stream.advance(input, output);
    member_->packed_size += given - input.size();
    member_->crc = hash::crc32(member_->crc, written);
    member_->size += written.size();
    return {.complaint = member_->stream.complaint()};
  }

  std::deque<Piece> leap() override {
    flate::Inflater* inflater = member_ ? member_->stream.inflater_at_seam() : nullptr;
    if (inflater == nullptr || member_->packed_size < member_->next_leap_at) return {};
    const uint64_t threads = parallel::threads_at_hand();
    const uint64_t growth = std::max<uint64_t>(1, member_->size / member_->packed_size);
    const uint64_t piece_size = std::bit_floor(kOutputOfPiece / growth);
    if (threads == 1 || piece_size < kSmallestPiece || inflater->window().size() < flate::kLargestWindow)
      return {};
    // The member may end anywhere, so a leap is no longer than the way that it has come.
    const uint64_t count =
        std::min({kPiecesPerThread * threads, kMostPieces, member_->packed_size / piece_size});
    // The last piece only tells where the one before it ends.
    const std::vector<Bytes> pieces = look_ahead(count + 1, piece_size);
    if (pieces.size() < 2) return {};
    flate::Leap leap = flate::leap(*inflater, pieces, growth * piece_size);
    uint64_t offered = 0;
    for (const Bytes piece : pieces) offered += piece.size();
    // After one that falls short, what is left of its pieces is inflated in order.
    if (leap.input_used < offered / 2) member_->next_leap_at = member_->packed_size + offered;
    if (leap.was_mostly_uncertain && threads < kLeastThreadsForText)
      member_->next_leap_at = member_->packed_size + kLeapsSkippedInText * offered;
    member_->packed_size += leap.input_used;
    drop_input(leap.input_used);
    std::deque<Piece> outputs;
    for (auto& [bytes, crc] : leap.outputs) {
      member_->crc = static_cast<uint32_t>(crc32_combine(member_->crc, crc, std::ssize(bytes)));
      member_->size += bytes.size();
      if (!bytes.empty()) outputs.push_back(piece_of(std::move(bytes)));
    }
    return outputs;
  }

  Step read_header(Bytes& input) {
    constexpr uint32_t kReservedFlags = 0xE0;
    header_reader_.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(input.data()));
    header_reader_.avail_in = static_cast<uint32_t>(input.size());
    const int status = isal_read_gzip_header(&header_reader_, &header_);
    input.remove_prefix(input.size() - std::min<size_t>(input.size(), header_reader_.avail_in));
    if (status == ISAL_END_INPUT) return {};
    if (status != ISAL_DECOMP_OK || (header_.flags & kReservedFlags) != 0)
      return {.complaint = "incorrect header"};
    member_ = std::make_unique<Member>();
    return {};
  }

  static Step read_trailer(Bytes& input, Member& member) {
    constexpr size_t kSize = 8;
    const Bytes more = input.substr(0, kSize - member.trailer.size());
    input.remove_prefix(more.size());
    if (member.trailer.append(more).size() < kSize) return {};
    if (load<uint32_t>(member.trailer, 0) != member.crc ||
        load<uint32_t>(member.trailer, 4) != static_cast<uint32_t>(member.size))
      return {.complaint = "incorrect checksum or length"};
    return {.frame_ended = true};
  }

  inflate_state header_reader_{};
  isal_gzip_header header_{};
  std::unique_ptr<Member> member_;  // once its header has been read
};

// Whatever follows the stream is ignored, as zip's readers do.
class Inflate final : public Decompressor {
 public:
  using Decompressor::Decompressor;

 private:
  Step step(Bytes& input, std::span<char>& output, bool between_frames) override {
    if (between_frames) input = {};
    stream_.advance(input, output);
    return {stream_.is_done(), stream_.complaint()};
  }

  DeflateStream stream_;
};

}  // namespace

std::unique_ptr<Stream> gunzipped(Stream& source) { return std::make_unique<Gunzip>(source); }

std::unique_ptr<Stream> inflated(Stream& source) { return std::make_unique<Inflate>(source); }

}  // namespace dsverify::container
