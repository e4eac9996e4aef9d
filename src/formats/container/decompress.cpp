#include "formats/container/decompress.hpp"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "formats/container/decompressor.hpp"

namespace dsverify::container {
namespace {

constexpr size_t kMagicSize = 4;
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
  if (starts_as_gzip(start)) return gunzipped(source);
  if (starts_as_zstd(start)) return std::make_unique<Unzstd>(source);
  return nullptr;
}

std::unique_ptr<Stream> unzlibbed(Stream& source) { return std::make_unique<Unzlib>(source); }

std::string decompressed_start(Bytes start, size_t size) {
  HeldStream source({start});
  const std::unique_ptr<Stream> plain = decompressed(source);
  return plain ? std::string(plain->take(size).bytes) : "";
}

}  // namespace dsverify::container
