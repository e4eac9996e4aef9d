// The parts of a row, or of a record that has fields, and what loaders make of each.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "formats/media/sample/boxes.hpp"
#include "formats/media/sample/sample.hpp"

namespace dsverify::sample {

// What a container says of a column.
enum class Role : uint8_t {
  kOther,
  kLabel,
  kUnreadLabel,
  kSide,  // a number of a box
  kUnreadSide,
  kStatedSide,     // the width or the height that the image is said to have
  kListOfClasses,  // stands for a list that is due a class for each box, even if it is empty
  kText,           // for a page to show
  kBytes,          // an image, perhaps
  kImage,          // an image file
  kPixels,         // as Mosaic's "pil" encoding stores them
  kUnread,         // bytes or an image, in an encoding that dsverify does not read
};

struct Cell {
  Role role = Role::kOther;
  Bytes column{};  // empty if the cell is all of its record
  Bytes bytes{};
  int64_t label = 0;
  uint64_t classes = 0;  // how many the container declares for the label, if it does
  Side side = Side::kNone;
  double number = 0;

  static Cell of_label(int64_t label) { return {.role = Role::kLabel, .label = label}; }
  static Cell of_side(Bytes column, Side side, double number) {
    return {.role = Role::kSide, .column = column, .side = side, .number = number};
  }
  // Whether it is for load_cell().
  bool may_load() const { return role >= Role::kBytes; }
};

Sample load_cell(const Cell& cell, Keep keep);

// Hugging Face and TFDS give this label to a sample that has none, as in a test split.
constexpr int64_t kNoLabel = -1;
bool names_a_label(Bytes column);
bool names_an_image(Bytes column);
// Such as a caption or a transcription.
bool names_a_text(Bytes column);
bool names_classes_of_objects(Bytes column);
// An integer of one to eight little-endian bytes.
int64_t integer_in(Bytes bytes, bool is_signed);

// The bytes, labels and boxes of a tf.Example. Null if it is none.
std::optional<std::vector<Cell>> cells_of_example(Bytes message);

// What the `datasets` library declares under the key "huggingface". A column is named by its path through
// structs, joined with dots; lists add nothing to a path.
struct HubFeatures {
  // Declares nothing if `metadata` is not JSON.
  static HubFeatures parse(Bytes metadata);

  std::set<std::string> images;                                  // each is a struct with a field "bytes"
  std::map<std::string, std::vector<std::string>> class_labels;  // each with its names, if it has any
};

}  // namespace dsverify::sample
