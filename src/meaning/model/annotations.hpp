// What every convention of annotations comes to: references to samples, labels, and flaws of its own.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "core/base/splice.hpp"
#include "core/findings/remark.hpp"
#include "meaning/model/items.hpp"

namespace dsverify::model {

struct Reference {
  Bytes name;     // with forward slashes
  Bytes split{};  // if the annotations say
  std::optional<Size> stated{};
  Size reach{};             // if none is stated: the least that its boxes fit in
  uint32_t partner_of = 0;  // in a later set: its image's place in the first
  uint32_t row = 0;         // in the first set: as Annotations::without counts them, from 0
  uint32_t label = 0;       // in the first set: a checksum of its text, or zero if it has none
};

// References that start from one folder.
struct ReferenceSet {
  enum class Role { kImages, kClassMasks, kOtherMasks, kFiles };
  // How sure its format is that they are a loader's images.
  enum class Names {
    kNumbers,  // any table may number its rows
    kIds,      // only a header says that they are images
    kFiles,
    kStated,
  };

  Role role = Role::kImages;
  Names names = Names::kStated;
  std::optional<std::string> folder{};  // in the dataset, if the convention fixes it
  bool names_each_once = false;
  bool names_every_image = false;  // below the folder of the annotations
  bool may_be_absent = false;      // no usual loader follows them
  std::deque<Reference> references{};

  bool has_masks() const { return role == Role::kClassMasks || role == Role::kOtherMasks; }
};

struct Flaw {
  Cause cause{};
  Remark remark;
  std::string subject{};
  std::optional<size_t> image{};  // its place in the first set, or among the positions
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
  // `adapt` is given each that is kept.
  void add(const Flaws& more, const std::function<void(Flaw&)>& adapt = {});
  const std::map<Cause, Group>& by_cause() const { return groups_; }
  // Each Flaw::image that a flaw has spoilt.
  const std::vector<size_t>& unusable_images() const { return unusable_images_; }
  // How many of those are for a class that the document does not list.
  uint64_t unlisted_classes() const { return unlisted_classes_; }

 private:
  std::map<Cause, Group> groups_;
  std::vector<size_t> unusable_images_;
  uint64_t unlisted_classes_ = 0;
};

// What the labels of single samples are held to.
struct Bounds {
  // A line is then a class and a box, and the numbers of each keypoint.
  void set_pose(uint64_t keypoints, uint64_t numbers_in_each) {
    numbers_in_line = 5 + keypoints * numbers_in_each;
    numbers_in_keypoint = numbers_in_each;
  }

  std::optional<uint64_t> classes{};  // by --classes, or the description
  // The rest is from a configuration that chooses the sample, if one does.
  std::string configuration{};
  uint64_t its_classes = 0;
  uint64_t numbers_in_line = 0;
  uint64_t numbers_in_keypoint = 0;
};

// A folder or a list of images that a configuration chooses.
struct Selection {
  Bytes split;
  std::string written;
  std::optional<std::string> place{};  // in the dataset
};

// What the usual loader asks of the images that a configuration chooses.
struct Loader {
  bool reads(Bytes image) const;
  // The path of an image's labels, or where they should be.
  std::string find_labels(Items& items, const Item& image) const;

  Bytes name;
  Bytes extensions{};  // each between spaces; empty if it reads any
  uint32_t shortest_side = 0;
  // Where it looks for the labels of an image, and where its forks do.
  std::string (*labels_of)(Bytes image) = nullptr;
  std::string (*labels_in_forks)(Bytes image) = nullptr;
  bool takes_cfg = false;  // its network comes from a Darknet cfg
};

using Rows = std::set<uint32_t>;

// Those of one document.
struct Annotations {
  // A copy that lasts, in the form that Reference::name has.
  Bytes keep_name(Bytes name);
  bool has_positions_for(uint64_t samples) const {
    return positions && samples >= *positions && samples - *positions <= blank_positions;
  }

  Bytes title{};  // if its convention's will not do
  std::vector<ReferenceSet> sets{};
  std::optional<uint64_t> positions{};  // in place of those: how many samples it has an entry for, in order
  uint64_t blank_positions = 0;         // after those, which may be entries or not
  std::vector<Selection> selections{};  // or these, with the bounds on their labels
  Bounds bounds{};
  const Loader* loader = nullptr;  // of the selections
  uint64_t predicted_classes = 0;  // or only this, if it is a detector's network
  Flaws flaws{};
  Flaws if_taken_literally{};  // of a list, as the loader of a configuration takes it
  std::map<std::string, uint64_t> labels{};
  std::map<std::string, std::string> ids_of_classes{};  // by their names, if it gives both
  std::vector<std::string> class_names{};               // by their numbers, if it gives them
  bool labels_objects = false;   // and not whole images, so that folders are no classes
  bool chooses_samples = false;  // so those that it leaves out need none of their parts
  Arena names{};
  uint64_t values_of_masks = 0;  // how many it declares, from zero

  // The edits that take rows out of the file, and leave every other byte. Empty if it cannot be edited.
  std::function<Splices(const io::Source& file, const Rows& rows)> without{};
  Reason why_not_editable = Reason::kNotEditable;
  // The rows that name no image, and so may carry on the one before.
  Rows nameless_rows{};
  // The name of a field or a column that may refer to the images by their positions.
  std::optional<std::string> by_position{};
  // The lengths of its lists that were not read, each of which may have a label for every sample.
  std::set<uint64_t> unread_lengths{};
};

// A reader looks at this much before it decides to go on.
constexpr uint64_t kStartOfText = 64 * kKiB;
// It is read in pieces of this size.
constexpr uint64_t kPieceOfText = kMiB;
// Enough for ten million images.
constexpr uint64_t kLargestList = kGiB;

Bytes without_byte_order_mark(Bytes start);

// Why a file that starts like this holds no text that a loader can read.
std::optional<Reason> why_unreadable(Bytes start);

// Annotations that have nothing but this flaw.
Annotations only_flaw(Cause cause, Remark why);

std::string text_of(const Box& box);
// `image` is its size, if that is known.
std::optional<Flaw> flaw_of_box(const Box& box, std::optional<Size> image);

}  // namespace dsverify::model
