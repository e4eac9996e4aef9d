// Datasets with annotations, for the tests of what a loader needs.
#pragma once

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "support/outcome.hpp"
#include "support/samples.hpp"

namespace dsverify::test {

inline std::string replaced(std::string text, const std::string& old_text, const std::string& new_text) {
  for (size_t at = 0; (at = text.find(old_text, at)) != std::string::npos; at += new_text.size())
    text.replace(at, old_text.size(), new_text);
  return text;
}

struct PngOptions {
  bool palette = false;
  int bits = 8;
  bool interlaced = false;
  std::string text{};  // for a compressed chunk
};

// Of one channel. Its last pixel has `value`, and the others zero.
std::string mask_png(uint32_t width, uint32_t height, uint8_t value = 1, const PngOptions& options = {});
std::string with_orientation(const std::string& jpeg, uint8_t orientation);
std::string as_utf16(const std::string& ascii);

class Annotated : public testing::Test {
 protected:
  // Images of 32x24, named `before`, a number from 0, and `after`.
  void add_images(const std::string& before, size_t count = 10, const std::string& after = ".jpg");
  void add_masks(const std::string& before, size_t count = 10, const std::string& after = ".png") const;
  void add(const std::string& path, const std::string& content) const {
    write_files(root, {{path, content}});
  }
  // For the images 0.jpg to 9.jpg, each with a box.
  static nlohmann::json coco(const std::string& folder = "");

  // It also requires that three merged shards find as much.
  Outcome decode(CheckOptions options = {}) const;

  TempDir dir;
  fs::path root = dir / "data";

 private:
  size_t seed_ = 0;
};

}  // namespace dsverify::test
