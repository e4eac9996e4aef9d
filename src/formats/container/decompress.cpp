#include "formats/container/decompress.hpp"

#define ZLIB_CONST
#include <bzlib.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "formats/container/decompressor.hpp"

namespace dsverify::container {
namespace {

constexpr size_t kMagicSize = 4;
// `xz -9` needs 65 MiB.
constexpr uint64_t kMostMemoryForXz = 2 * kGiB;
// As `zstd --long=31` writes.
constexpr int kLargestWindowLog = 31;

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

class Unxz final : public Decompressor {
 public:
  explicit Unxz(Stream& source) : Decompressor(source) { begin_stream(); }
  ~Unxz() override { lzma_end(&state_); }

 private:
  void begin_stream() {
    if (lzma_stream_decoder(&state_, kMostMemoryForXz, 0) != LZMA_OK) throw std::bad_alloc();
  }

  Step step(Bytes& input, std::span<char>& output, bool between_frames) override {
    if (between_frames && is_all_padding(input)) return {.frame_ended = true};
    if (between_frames) begin_stream();
    state_.next_in = reinterpret_cast<const uint8_t*>(input.data());
    state_.avail_in = input.size();
    state_.next_out = reinterpret_cast<uint8_t*>(output.data());
    state_.avail_out = output.size();
    const lzma_ret status = lzma_code(&state_, LZMA_RUN);
    input.remove_prefix(input.size() - state_.avail_in);
    output = output.last(state_.avail_out);
    if (status == LZMA_MEM_ERROR) throw std::bad_alloc();
    if (status == LZMA_OK || status == LZMA_BUF_ERROR || status == LZMA_STREAM_END)
      return {status == LZMA_STREAM_END};
    return {.complaint =
                status == LZMA_MEMLIMIT_ERROR ? "its window is past the limit of 2 GiB" : "bad xz data"};
  }

  lzma_stream state_{};
};

class Unbzip2 final : public Decompressor {
 public:
  explicit Unbzip2(Stream& source) : Decompressor(source) { begin_stream(); }
  ~Unbzip2() override { BZ2_bzDecompressEnd(&state_); }

 private:
  void begin_stream() {
    BZ2_bzDecompressEnd(&state_);
    if (BZ2_bzDecompressInit(&state_, 0, 0) != BZ_OK) throw std::bad_alloc();
  }

  Step step(Bytes& input, std::span<char>& output, bool between_frames) override {
    if (between_frames && is_all_padding(input)) return {.frame_ended = true};
    if (between_frames) begin_stream();
    state_.next_in = const_cast<char*>(input.data());
    state_.avail_in = static_cast<unsigned>(input.size());
    state_.next_out = output.data();
    state_.avail_out = static_cast<unsigned>(output.size());
    const int status = BZ2_bzDecompress(&state_);
    input.remove_prefix(input.size() - state_.avail_in);
    output = output.last(state_.avail_out);
    if (status == BZ_MEM_ERROR) throw std::bad_alloc();
    return {status == BZ_STREAM_END, status < BZ_OK ? "bad bzip2 data" : nullptr};
  }

  bz_stream state_{};
};

}  // namespace

bool starts_as_xz(Bytes start) { return start.starts_with(Bytes("\xFD\x37zXZ\0", 6)); }

// A block or the end follows the level, and each starts with digits of pi.
bool starts_as_bzip2(Bytes start) {
  return start.size() >= kLongestMagic && start.starts_with("BZh") && start[3] >= '1' && start[3] <= '9' &&
         (start.substr(4).starts_with("1AY&SY") || start.substr(4).starts_with("\x17rE8P\x90"));
}

bool starts_as_gzip(Bytes start) { return start.starts_with("\x1F\x8B\x08"); }

bool starts_as_zstd(Bytes start) {
  if (start.size() < kMagicSize) return false;
  const auto magic = load<uint32_t>(start, 0);
  return magic == ZSTD_MAGICNUMBER || (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

bool starts_as_compressed(Bytes start) {
  return starts_as_gzip(start) || starts_as_zstd(start) || starts_as_xz(start) || starts_as_bzip2(start);
}

std::unique_ptr<Stream> decompressed(Stream& source) {
  const Bytes start = source.peek(kLongestMagic);
  if (starts_as_gzip(start)) return gunzipped(source);
  if (starts_as_zstd(start)) return std::make_unique<Unzstd>(source);
  if (starts_as_xz(start)) return std::make_unique<Unxz>(source);
  if (starts_as_bzip2(start)) return std::make_unique<Unbzip2>(source);
  return nullptr;
}

std::unique_ptr<Stream> unzlibbed(Stream& source) { return std::make_unique<Unzlib>(source); }

std::string decompressed_start(Bytes start, size_t size) {
  HeldStream source({start});
  const std::unique_ptr<Stream> plain = decompressed(source);
  return plain ? std::string(plain->take(size).bytes) : "";
}

}  // namespace dsverify::container
