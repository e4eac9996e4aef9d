#include "formats/container/compress.hpp"

#define ZLIB_CONST
#include <bzlib.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include "formats/container/decompress.hpp"

namespace dsverify::container {
namespace {

class Unpacked final : public Packer {
 public:
  explicit Unpacked(Sink sink) : sink_(std::move(sink)) {}
  void write(Bytes bytes) override { sink_(bytes); }

 private:
  Sink sink_;
};

class GzipPacker final : public Packer {
 public:
  explicit GzipPacker(Sink sink) : sink_(std::move(sink)) {
    constexpr int kWithGzipHeader = 16;
    if (deflateInit2(&state_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + kWithGzipHeader, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
      throw std::bad_alloc();
  }
  GzipPacker(const GzipPacker&) = delete;
  GzipPacker& operator=(const GzipPacker&) = delete;
  ~GzipPacker() override { deflateEnd(&state_); }

  void write(Bytes bytes) override { pack(bytes, Z_NO_FLUSH); }
  void finish() override { pack({}, Z_FINISH); }

 private:
  void pack(Bytes bytes, int flush) {
    state_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    state_.avail_in = static_cast<uInt>(bytes.size());
    do {
      state_.next_out = reinterpret_cast<Bytef*>(buffer_.data());
      state_.avail_out = static_cast<uInt>(buffer_.size());
      deflate(&state_, flush);
      sink_({buffer_.data(), buffer_.size() - state_.avail_out});
    } while (state_.avail_out == 0);
  }

  Sink sink_;
  z_stream state_{};
  std::string buffer_ = std::string(kMiB, '\0');
};

class ZstdPacker final : public Packer {
 public:
  explicit ZstdPacker(Sink sink) : sink_(std::move(sink)) {
    if (!state_) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(state_.get(), ZSTD_c_checksumFlag, 1);
  }

  void write(Bytes bytes) override { pack(bytes, ZSTD_e_continue); }
  void finish() override { pack({}, ZSTD_e_end); }

 private:
  void pack(Bytes bytes, ZSTD_EndDirective directive) {
    ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
    for (bool done = false; !done;) {
      ZSTD_outBuffer out{buffer_.data(), buffer_.size(), 0};
      const size_t held_back = ZSTD_compressStream2(state_.get(), &out, &in, directive);
      // With these parameters, nothing else can fail.
      if (ZSTD_isError(held_back) != 0) throw std::bad_alloc();
      sink_({buffer_.data(), out.pos});
      done = directive == ZSTD_e_end ? held_back == 0 : in.pos == in.size;
    }
  }

  Sink sink_;
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> state_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::string buffer_ = std::string(kMiB, '\0');
};

class XzPacker final : public Packer {
 public:
  explicit XzPacker(Sink sink) : sink_(std::move(sink)) {
    if (lzma_easy_encoder(&state_, LZMA_PRESET_DEFAULT, LZMA_CHECK_CRC64) != LZMA_OK) throw std::bad_alloc();
  }
  XzPacker(const XzPacker&) = delete;
  XzPacker& operator=(const XzPacker&) = delete;
  ~XzPacker() override { lzma_end(&state_); }

  void write(Bytes bytes) override { pack(bytes, LZMA_RUN); }
  void finish() override { pack({}, LZMA_FINISH); }

 private:
  void pack(Bytes bytes, lzma_action action) {
    state_.next_in = reinterpret_cast<const uint8_t*>(bytes.data());
    state_.avail_in = bytes.size();
    for (lzma_ret status = LZMA_OK;
         action == LZMA_FINISH ? status != LZMA_STREAM_END : state_.avail_in != 0;) {
      state_.next_out = reinterpret_cast<uint8_t*>(buffer_.data());
      state_.avail_out = buffer_.size();
      status = lzma_code(&state_, action);
      if (status != LZMA_OK && status != LZMA_STREAM_END) throw std::bad_alloc();
      sink_({buffer_.data(), buffer_.size() - state_.avail_out});
    }
  }

  Sink sink_;
  lzma_stream state_{};
  std::string buffer_ = std::string(kMiB, '\0');
};

class Bzip2Packer final : public Packer {
 public:
  explicit Bzip2Packer(Sink sink) : sink_(std::move(sink)) {
    constexpr int kLargestBlocks = 9;
    if (BZ2_bzCompressInit(&state_, kLargestBlocks, 0, 0) != BZ_OK) throw std::bad_alloc();
  }
  Bzip2Packer(const Bzip2Packer&) = delete;
  Bzip2Packer& operator=(const Bzip2Packer&) = delete;
  ~Bzip2Packer() override { BZ2_bzCompressEnd(&state_); }

  void write(Bytes bytes) override { pack(bytes, BZ_RUN); }
  void finish() override { pack({}, BZ_FINISH); }

 private:
  void pack(Bytes bytes, int action) {
    state_.next_in = const_cast<char*>(bytes.data());
    state_.avail_in = static_cast<unsigned>(bytes.size());
    for (int status = BZ_OK; action == BZ_FINISH ? status != BZ_STREAM_END : state_.avail_in != 0;) {
      state_.next_out = buffer_.data();
      state_.avail_out = static_cast<unsigned>(buffer_.size());
      status = BZ2_bzCompress(&state_, action);
      if (status < BZ_OK) throw std::bad_alloc();
      sink_({buffer_.data(), buffer_.size() - state_.avail_out});
    }
  }

  Sink sink_;
  bz_stream state_{};
  std::string buffer_ = std::string(kMiB, '\0');
};

}  // namespace

std::unique_ptr<Packer> Packer::like(Bytes start, Sink sink) {
  if (starts_as_xz(start)) return std::make_unique<XzPacker>(std::move(sink));
  if (starts_as_bzip2(start)) return std::make_unique<Bzip2Packer>(std::move(sink));
  if (starts_as_gzip(start)) return std::make_unique<GzipPacker>(std::move(sink));
  if (starts_as_zstd(start)) return std::make_unique<ZstdPacker>(std::move(sink));
  return std::make_unique<Unpacked>(std::move(sink));
}

}  // namespace dsverify::container
