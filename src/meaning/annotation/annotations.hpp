// What every convention of annotations comes to: references to samples, labels, and flaws of its own.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "core/base/arena.hpp"
#include "core/findings/remark.hpp"
#include "core/io/source.hpp"
#include "dsverify/finding.hpp"

namespace dsverify::annotation {

struct Size {
  uint32_t width = 0;
  uint32_t height = 0;

  // Null unless both are numbers that a side can have.
  static std::optional<Size> of(std::optional<double> width, std::optional<double> height);
  std::string text() const { return std::to_string(width) + "x" + std::to_string(height); }
  bool operator==(const Size&) const = default;
};

struct Reference {
  Bytes name;     // with forward slashes
  Bytes split{};  // if the annotations say
  std::optional<Size> stated{};
  uint32_t partner_of = 0;  // in a later set: its image's place in the first
  // In the first set, from 0: among the lines or rows that are not blank, or among COCO's images.
  uint32_t row = 0;
  uint32_t label = 0;  // in the first set, a checksum of its text; zero if it has none
};

// How sure it is that a loader follows the references.
enum class Trust {
  kGuessed,       // they count if most are met, and the rest are a warning
  kIfMostAreMet,  // the same, but the rest are errors
  kCertain,
};

// References that start from one folder.
struct ReferenceSet {
  enum class Role { kImages, kClassMasks, kOtherMasks, kFiles };

  Role role = Role::kImages;
  Trust trust = Trust::kCertain;
  std::string column{};
  std::optional<std::string> folder{};  // in the dataset, if the convention fixes it
  bool names_each_once = false;
  bool names_every_image = false;  // below the folder of the annotations
  std::deque<Reference> references{};

  bool has_masks() const { return role == Role::kClassMasks || role == Role::kOtherMasks; }
};

struct Flaw {
  Cause cause{};
  Remark remark;
  std::string subject{};
  std::optional<size_t> image{};  // its place in the first set
  std::optional<Box> box{};
};

// Counts the flaws of each cause, and keeps the first few.
class Flaws {
 public:
  struct Group {
    uint64_t count = 0;
    std::vector<Flaw> first;
  };

  void add(Flaw flaw);
  void add(const Flaws& more);
  const std::map<Cause, Group>& by_cause() const { return groups_; }

  // All the places in the first set that a flaw has spoilt.
  const std::vector<size_t>& unusable_images() const { return unusable_images_; }

 private:
  std::map<Cause, Group> groups_;
  std::vector<size_t> unusable_images_;
};

// The conventions that are no more than a form of text.
constexpr Bytes kList = "lists";
constexpr Bytes kTable = "tables";

// How a file is divided into rows.
struct Form {
  enum class Kind { kLines, kCsv, kCoco };

  Kind kind = Kind::kLines;
  char delimiter = ',';
  bool has_title = false;  // its first row names no image
};

// Those of one file.
struct Annotations {
  // A copy that lasts, in the form that Reference::name has.
  Bytes keep_name(Bytes name);

  Bytes convention;  // for people to read
  std::vector<ReferenceSet> sets{};
  Flaws flaws{};
  std::map<std::string, uint64_t> labels{};
  bool labels_objects = false;  // and not whole images, so that folders are no classes
  Arena names{};
  Form form{};
  // The rows that name no image, and so may carry on the one before.
  std::set<uint32_t> nameless_rows{};
  // The name of a field or a column that may refer to the images by their positions.
  std::optional<std::string> by_position{};
};

// A file that may hold annotations.
struct Input {
  Bytes path;
  const io::Source& file;
  std::optional<uint64_t> classes{};  // what bounds its labels
};

// A reader looks at this much before it decides to go on.
constexpr uint64_t kStartOfText = 64 * kKiB;
// It is read in pieces of this size.
constexpr uint64_t kPieceOfText = kMiB;

Bytes without_byte_order_mark(Bytes start);
// Why a file that starts like this holds no text that a loader can read.
std::optional<Reason> why_unreadable(Bytes start);
// Annotations that have nothing but this flaw.
Annotations unusable(Bytes convention, Remark why);

// For a box that has been read as four finite numbers. `image` is its size, if that is known.
std::optional<Flaw> flaw_of_box(const Box& box, std::optional<Size> image);

}  // namespace dsverify::annotation
