// Images and values as datasets hold them.
#pragma once

#include "dsverify/profile.hpp"
#include "support/databases.hpp"

namespace dsverify::test {

// Noise: gray, RGB or CMYK by its channels.
std::string jpeg(size_t seed, const Shape& shape = {3, 64, 96}, bool progressive = false,
                 unsigned restart_interval = 0);
// From testdata/samples.
std::string fixture(const std::string& name);
std::string first_half(Bytes content);
std::string deflated(Bytes content, bool gzip);

// Fields of protocol buffers, to be joined with +.
std::string integer_field(unsigned number, uint64_t value);
std::string bytes_field(unsigned number, Bytes bytes);
std::string floats(const std::vector<float>& values);

std::string raw_datum(const Shape& shape, Bytes data, int64_t label = 0);
std::string encoded_datum(Bytes image, int64_t label = 0);

// A text recognition set: num-samples, and images and labels numbered from `first`.
Records recognition_records(size_t count, size_t first = 1);

// Returns `root`.
fs::path write_files(const fs::path& root, const Records& files);
// Each regular file below `root`, by its path.
Records files_below(const fs::path& root);
// cat/1.jpg, dog/2.jpg and so on.
fs::path image_folder(const fs::path& root, size_t count = 6);

}  // namespace dsverify::test
