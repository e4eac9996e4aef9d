// Pascal VOC's XML files, each of which describes one image, and its sets of images.
#pragma once

#include "core/io/listing.hpp"
#include "meaning/annotation/annotations.hpp"

namespace dsverify::annotation {

constexpr Bytes kVoc = "Pascal VOC";
constexpr uint64_t kLargestVocFile = 16 * kMiB;

struct VocFile {
  bool is_voc = false;  // as far as it could be read
  std::optional<Size> stated{};
  Flaws flaws{};
  std::vector<std::string> labels{};
};

VocFile read_voc_file(Bytes content);

// The paths that its image may have, without their extensions.
std::vector<std::string> images_of_voc_file(Bytes path);

// For a file such as ImageSets/Main/train.txt. Null for any other. Its XML files are the set of kFiles.
std::optional<Annotations> read_image_set(const Input& input, const io::Listing& listing);

}  // namespace dsverify::annotation
