#include "support/samples.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>

#include "support/encoders.hpp"

// After <cstdio>.
#define ZLIB_CONST
#include <zlib.h>

namespace dsverify::test {
namespace {

std::string varint(uint64_t value) {
  return value < 0x80 ? std::string(1, static_cast<char>(value))
                      : static_cast<char>(value | 0x80) + varint(value >> 7);
}

}  // namespace

std::string jpeg(size_t seed, const Shape& shape, bool progressive, unsigned restart_interval) {
  return written_by_libjpeg([&](jpeg_compress_struct& info) {
    info.image_width = static_cast<JDIMENSION>(shape.width);
    info.image_height = static_cast<JDIMENSION>(shape.height);
    info.input_components = static_cast<int>(shape.channels);
    info.in_color_space = shape.channels == 1 ? JCS_GRAYSCALE : shape.channels == 3 ? JCS_RGB : JCS_CMYK;
    jpeg_set_defaults(&info);
    if (progressive) jpeg_simple_progression(&info);
    info.restart_interval = restart_interval;
    jpeg_start_compress(&info, TRUE);
    std::string pixels = noise(key(seed), shape.elements());
    for (uint64_t y = 0; y < shape.height; ++y) {
      auto* row = reinterpret_cast<JSAMPROW>(&pixels[y * shape.width * shape.channels]);
      jpeg_write_scanlines(&info, &row, 1);
    }
  });
}

std::string fixture(const std::string& name) { return read_file(source_file("testdata/samples") / name); }

std::string first_half(Bytes content) { return std::string(content.substr(0, content.size() / 2)); }

std::string deflated(Bytes content, bool gzip) {
  z_stream stream{};
  deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + (gzip ? 16 : 0), 8, Z_DEFAULT_STRATEGY);
  std::string out(deflateBound(&stream, content.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(content.data());
  stream.avail_in = static_cast<uInt>(content.size());
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = static_cast<uInt>(out.size());
  deflate(&stream, Z_FINISH);
  out.resize(stream.total_out);
  deflateEnd(&stream);
  return out;
}

std::string integer_field(unsigned number, uint64_t value) { return varint(number << 3) + varint(value); }

std::string bytes_field(unsigned number, Bytes bytes) {
  return varint(number << 3 | 2) + varint(bytes.size()) + std::string(bytes);
}

std::string floats(const std::vector<float>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)};
}

std::string raw_datum(const Shape& shape, Bytes data, int64_t label) {
  return integer_field(1, shape.channels) + integer_field(2, shape.height) + integer_field(3, shape.width) +
         bytes_field(4, data) + integer_field(5, static_cast<uint64_t>(label));
}

std::string encoded_datum(Bytes image, int64_t label) {
  return bytes_field(4, image) + integer_field(5, static_cast<uint64_t>(label)) + integer_field(7, 1);
}

Records recognition_records(size_t count, size_t first) {
  Records records{{"num-samples", std::to_string(count)}};
  for (size_t i = first; i < first + count; ++i) {
    records[fmt::format("image-{:09}", i)] = jpeg(i, {1, 16, 32});
    records[fmt::format("label-{:09}", i)] = fmt::format("word{}", i);
  }
  return records;
}

fs::path write_files(const fs::path& root, const Records& files) {
  for (const auto& [name, content] : files) write_file(root / name, content);
  return root;
}

fs::path image_folder(const fs::path& root, size_t count) {
  for (size_t i = 1; i <= count; ++i)
    write_file(root / fmt::format("{}/{}.jpg", i % 2 != 0 ? "cat" : "dog", i), jpeg(i));
  return root;
}

Records files_below(const fs::path& root) {
  Records files;
  std::error_code absent;
  for (const fs::directory_entry& each : fs::recursive_directory_iterator(root, absent)) {
    if (each.is_regular_file()) files[each.path().lexically_relative(root)] = read_file(each);
  }
  return files;
}

}  // namespace dsverify::test
