// What `inspect` finds in a dataset. docs/reports.md describes the fields.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace dsverify {

// Of an image or a tensor.
struct Shape {
  uint64_t channels = 0;
  uint64_t height = 0;
  uint64_t width = 0;

  uint64_t elements() const { return channels * height * width; }
  std::string text() const {
    return std::to_string(channels) + "x" + std::to_string(height) + "x" + std::to_string(width);
  }
  auto operator<=>(const Shape&) const = default;
};

// A file, or a record in one. Names are bytes.
struct Location {
  std::string path;
  std::string database{};  // the named tree; empty for the main one
  std::optional<std::string> key{};

  auto operator<=>(const Location&) const = default;
};

// A sample in one split, of which another split has a copy.
struct Leak {
  Location location;
  std::string split;
  Location original;  // the same location, if lists put one sample into both
  std::string original_split;
  bool is_exact = true;  // or else a near copy
};

// What one split holds.
struct SplitCounts {
  void add_sample(bool has_labels) {
    ++samples;
    ++counted;
    backgrounds += has_labels ? 0 : 1;
  }

  uint64_t samples = 0;
  bool are_samples_counted = true;  // or else there are more
  uint64_t counted = 0;             // the samples that the next two are of
  uint64_t backgrounds = 0;         // which have no label
  std::map<std::string, uint64_t> classes{};
};

struct Profile {
  struct Largest {
    Location location;
    Shape shape;  // of its largest image or tensor
    uint64_t elements = 0;
  };
  struct Copies {
    void add(const Location& location);

    uint64_t count = 0;
    std::vector<Location> locations;  // the first few
  };
  // Samples that two splits both have.
  struct Overlap {
    std::string first;
    std::string second;
    uint64_t count = 0;
    std::vector<Location> example;  // one of them, in each split
    uint64_t near = 0;              // how many of them are only near copies
  };

  // Of the first video track of each clip.
  struct Videos {
    uint64_t clips = 0;
    uint64_t frames = 0;
    uint64_t milliseconds = 0;  // in all, and then of the shortest and the longest
    uint64_t shortest = 0;
    uint64_t longest = 0;
    std::map<std::string, uint64_t> codecs;
    std::map<std::string, uint64_t> sizes;  // such as "1280x720"
    std::map<std::string, uint64_t> rates;  // in frames a second, on average, such as "29.97"
  };

  std::set<std::string> layouts;
  std::map<std::string, uint64_t> formats;
  uint64_t samples = 0;        // the records and files that loaded
  uint64_t elements = 0;       // in all of them, decoded
  uint64_t most_channels = 0;  // in one sample
  std::map<Shape, uint64_t> shapes;
  std::map<std::string, uint64_t> labels;
  std::optional<Largest> largest;
  uint64_t duplicates = 0;          // samples that repeat another
  std::vector<Copies> most_copied;  // the first few
  std::vector<Overlap> overlaps;
  // "grey", "alpha", "CMYK", "palette", "16-bit", "rotated" and "blank", of images other than masks.
  std::map<std::string, Copies> kinds;
  uint64_t near_duplicates = 0;          // samples that are near copies of another, beside the duplicates
  std::vector<Copies> most_near_copied;  // the first few
  std::map<std::string, SplitCounts> records;  // by their split, which may be ""
  Videos videos;
};

}  // namespace dsverify
