#include "formats/container/decompress.hpp"

#define ZLIB_CONST
#include <isa-l/igzip_lib.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <span>
#include <utility>

#include "core/flate/inflater.hpp"
#include "core/hash/crc.hpp"

namespace dsverify::container {
namespace {

constexpr size_t kMagicSize = 4;
// Pieces start small, since a survey wants only the first header.
constexpr size_t kFirstPiece = 4 * kKiB;
constexpr size_t kLargestPiece = kMiB;
// As `zstd --long=31` writes.
constexpr int kLargestWindowLog = 31;

class Decompressor : public Stream {
 public:
  explicit Decompressor(Stream& source) : Stream({.origin = source.offset()}), source_(source) {}

  Ending ending() const final { return ending_.value_or(Ending{}); }

 protected:
  struct Step {
    bool frame_ended = false;
    const char* complaint = nullptr;
  };

  // Shortens both to what is left of them. It is called with no input only to drain what is held back.
  virtual Step step(Bytes& input, std::span<char>& output, bool between_frames) = 0;

 private:
  Piece produce(uint64_t /*wanted*/) final {
    const std::shared_ptr<char[]> buffer = std::make_unique_for_overwrite<char[]>(piece_size_);
    std::span<char> room(buffer.get(), piece_size_);
    while (!ending_ && !room.empty()) advance(room);
    const Bytes bytes(buffer.get(), piece_size_ - room.size());
    piece_size_ = std::min(2 * piece_size_, kLargestPiece);
    return {bytes, buffer};
  }

  void advance(std::span<char>& room) {
    if (input_.bytes.empty()) input_ = source_.take_some(piece_size_);
    const bool source_ended = input_.bytes.empty();
    if (source_ended && between_frames_) {
      ending_ = source_.ending();
      return;
    }
    const size_t room_before = room.size();
    const Step done = step(input_.bytes, room, between_frames_);
    between_frames_ = done.frame_ended;
    if (done.complaint != nullptr) {
      ending_ = {Ending::Kind::kCorrupt, done.complaint};
    } else if (source_ended && !done.frame_ended && room.size() == room_before) {
      ending_ = source_.ending();
      if (ending_->kind == Ending::Kind::kWhole) ending_->kind = Ending::Kind::kCut;
    }
  }

  Stream& source_;
  Piece input_;
  size_t piece_size_ = kFirstPiece;
  bool between_frames_ = false;
  std::optional<Ending> ending_;
};

// Passes over the zeros that may follow a frame, as on a tape.
bool is_all_padding(Bytes& input) {
  input.remove_prefix(std::min(input.find_first_not_of('\0'), input.size()));
  return input.empty();
}

class Unzlib final : public Decompressor {
 public:
  explicit Unzlib(Stream& source) : Decompressor(source) {
    if (inflateInit(&state_) != Z_OK) throw std::bad_alloc();
  }
  ~Unzlib() override { inflateEnd(&state_); }

 private:
  Step step(Bytes& input, std::span<char>& output, bool between_frames) override {
    if (between_frames) {
      if (is_all_padding(input)) return {.frame_ended = true};
      inflateReset(&state_);
    }
    state_.next_in = reinterpret_cast<const Bytef*>(input.data());
    state_.avail_in = static_cast<uInt>(input.size());
    state_.next_out = reinterpret_cast<Bytef*>(output.data());
    state_.avail_out = static_cast<uInt>(output.size());
    const int status = inflate(&state_, Z_NO_FLUSH);
    input.remove_prefix(input.size() - state_.avail_in);
    output = output.last(state_.avail_out);
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status == Z_OK || status == Z_BUF_ERROR || status == Z_STREAM_END) return {status == Z_STREAM_END};
    return {.complaint = state_.msg != nullptr ? state_.msg : zError(status)};
  }

  z_stream state_{};
};

class Unzstd final : public Decompressor {
 public:
  explicit Unzstd(Stream& source) : Decompressor(source) {
    if (!state_) throw std::bad_alloc();
    ZSTD_DCtx_setParameter(state_.get(), ZSTD_d_windowLogMax, kLargestWindowLog);
  }

 private:
  Step step(Bytes& input, std::span<char>& output, bool /*between_frames*/) override {
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    ZSTD_outBuffer out{output.data(), output.size(), 0};
    const size_t status = ZSTD_decompressStream(state_.get(), &out, &in);
    input.remove_prefix(in.pos);
    output = output.subspan(out.pos);
    if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation) throw std::bad_alloc();
    return {status == 0, ZSTD_isError(status) != 0 ? ZSTD_getErrorName(status) : nullptr};
  }

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> state_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

// Gives out what an Inflater makes, in the portions that there is room for.
class DeflateStream {
 public:
  using Status = flate::Inflater::Status;

  // Shortens both to what is left of them. Returns what it has written.
  Bytes advance(Bytes& input, std::span<char>& output) {
    if (held_.output.empty() && !is_done() && !is_invalid()) held_ = inflater_.inflate(input);
    const Bytes written(output.data(), held_.output.copy(output.data(), output.size()));
    held_.output.remove_prefix(written.size());
    output = output.subspan(written.size());
    return written;
  }

  bool is_done() const { return held_.output.empty() && held_.status == Status::kDone; }
  bool is_invalid() const { return held_.output.empty() && held_.status == Status::kInvalid; }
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
    uint32_t size = 0;  // it wraps around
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
    const Bytes written = member_->stream.advance(input, output);
    member_->crc = hash::crc32(member_->crc, written);
    member_->size += static_cast<uint32_t>(written.size());
    return {.complaint = member_->stream.complaint()};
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
    if (load<uint32_t>(member.trailer, 0) != member.crc || load<uint32_t>(member.trailer, 4) != member.size)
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

bool starts_as_gzip(Bytes start) { return start.starts_with("\x1F\x8B\x08"); }

bool starts_as_zstd(Bytes start) {
  if (start.size() < kMagicSize) return false;
  const auto magic = load<uint32_t>(start, 0);
  return magic == ZSTD_MAGICNUMBER || (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

bool starts_as_compressed(Bytes start) { return starts_as_gzip(start) || starts_as_zstd(start); }

std::unique_ptr<Stream> decompressed(Stream& source) {
  const Bytes start = source.peek(kMagicSize);
  if (starts_as_gzip(start)) return std::make_unique<Gunzip>(source);
  if (starts_as_zstd(start)) return std::make_unique<Unzstd>(source);
  return nullptr;
}

std::unique_ptr<Stream> unzlibbed(Stream& source) { return std::make_unique<Unzlib>(source); }

std::unique_ptr<Stream> inflated(Stream& source) { return std::make_unique<Inflate>(source); }

std::string decompressed_start(Bytes start, size_t size) {
  HeldStream source({start});
  const std::unique_ptr<Stream> plain = decompressed(source);
  return plain ? std::string(plain->take(size).bytes) : "";
}

}  // namespace dsverify::container
