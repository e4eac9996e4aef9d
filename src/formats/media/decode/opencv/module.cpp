// OpenCV, for the formats that have no library of their own.

#include <bit>
#include <iostream>
#include <opencv2/core.hpp>
#include <opencv2/core/utils/logger.hpp>
#include <opencv2/imgcodecs.hpp>

#include "formats/media/decode/decoders.hpp"

namespace dsverify::decode {
namespace {

thread_local bool decoding = false;

// imdecode writes its failures straight to std::cerr. This drops what is written from inside it.
class Muffler : public std::streambuf {
 public:
  Muffler() : original_(std::cerr.rdbuf(this)) {
    cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
  }
  Muffler(const Muffler&) = delete;
  Muffler& operator=(const Muffler&) = delete;
  ~Muffler() override { std::cerr.rdbuf(original_); }

 private:
  int_type overflow(int_type c) override {
    return decoding || c == traits_type::eof() ? traits_type::not_eof(c)
                                               : original_->sputc(static_cast<char>(c));
  }
  std::streamsize xsputn(const char* text, std::streamsize size) override {
    return decoding ? size : original_->sputn(text, size);
  }
  int sync() override { return decoding ? 0 : original_->pubsync(); }

  std::streambuf* original_;
};

std::string pixels_of(const cv::Mat& decoded) {
  cv::Mat bytes;
  const int depth = decoded.depth();
  // As in a PNG, it is the highest 8 bits that are in use.
  const auto highest = static_cast<unsigned>(depth == CV_16U ? cv::norm(decoded, cv::NORM_INF) : 0);
  decoded.convertTo(bytes, CV_8U,
                    depth == CV_16U   ? 256.0 / std::bit_ceil(std::max(highest + 1, 256U))
                    : depth >= CV_32F ? 255
                                      : 1);
  std::string pixels(bytes.ptr<char>(), bytes.total() * bytes.elemSize());
  for (size_t at = 0; bytes.channels() >= 3 && at < pixels.size(); at += bytes.elemSize())
    std::swap(pixels[at], pixels[at + 2]);
  return pixels;
}

void decode(const Request& request, Image& image) {
  const Bytes content = request.content;
  const cv::Mat decoded = cv::imdecode(
      cv::_InputArray(reinterpret_cast<const uchar*>(content.data()), static_cast<int>(content.size())),
      cv::IMREAD_UNCHANGED);
  if (decoded.empty()) return image.fail("it is cut short or corrupt");
  image.shape = {static_cast<uint64_t>(decoded.channels()), static_cast<uint64_t>(decoded.rows),
                 static_cast<uint64_t>(decoded.cols)};

  if (decoded.depth() >= CV_32F && !cv::checkRange(decoded)) image.fail("it has a NaN or infinite value");
  if (request.needs_pixels(image.shape)) image.pixels = pixels_of(decoded);
}

}  // namespace

extern "C" __attribute__((visibility("default"))) ModuleDecoder dsverify_opencv;

void dsverify_opencv(const Request& request, Image& image) {
  static const Muffler muffler;
  struct Scope {
    Scope() { decoding = true; }
    ~Scope() { decoding = false; }
  } const scope;
  try {
    decode(request, image);
  } catch (const cv::Exception& error) {
    if (error.code == cv::Error::StsNoMem) throw std::bad_alloc();
    const bool too_large = error.err.find("CV_IO_MAX_IMAGE") != std::string::npos;
    image.fail(too_large ? "it declares more than the limit of 2^30 pixels, or 2^20 a side" : error.err);
  }
}

}  // namespace dsverify::decode
