// One step of a change to a dataset. A step can be carried out again after a kill, and does nothing to a file
// that somebody else has touched since it was planned.
#pragma once

#include "core/hash/digest.hpp"
#include "integrity/dataset/dataset.hpp"

namespace dsverify::recover {

// Tells one state of a file from another, and survives a rename and `cp -a`. A link is marked as itself, and
// a folder as no file.
struct Mark {
  static Mark of(const std::string& path_on_disk);

  bool exists = false;
  uint64_t size = 0;
  uint64_t modified_ns = 0;

  bool operator==(const Mark&) const = default;
};

// Some extents of a large file, which are written in place.
struct Patch {
  struct Extent {
    uint64_t number = 0;  // in the file
    uint64_t slot = 0;    // in the staged file, which holds nothing but these extents
    // A checksum of each 4 KiB that it overwrites, which tells a half-written extent from an edited one.
    std::string old_blocks{};
  };

  std::vector<Extent> extents{};  // in order
  uint64_t length = 0;            // of the file that they are extents of
  bool cuts = false;              // whatever lies beyond that length goes

  // What that file's extents are going to be, with zeros for those that are not known. They spare reading
  // the rest of a file to keep it, and are no part of a journal.
  std::vector<hash::Xxh128> digests{};

  uint64_t size_of(const Extent& extent) const;
};

struct Step {
  enum class Kind : uint8_t { kRemove, kRemoveFolder, kMakeFolder, kPut, kPatch };

  Kind kind = Kind::kPut;
  std::string path;
  std::string staged{};  // the new file or the extents, under a name that is no part of the dataset
  Mark before{};         // of what has the path
  Mark after{};          // of the staged file
  Patch patch{};
  bool keeps = false;      // what has the path, or that nothing has, is kept for `undo`
  std::string moved_to{};  // where another step puts these bytes, which then need no copy to be kept

  // Whether any of the bytes that are there will be gone.
  bool displaces() const;
  // Which extents of the file that is there it writes to or takes away.
  std::vector<bool> displaced_extents() const;
};

// Where a step's file lies.
struct StepPlaces {
  std::string file;
  std::string staged;
};

enum class Progress { kPending, kDone, kDisturbed };

// These throw io::Error.

// Notes what the step needs to be checked later. Its staged file is complete.
void seal(Step& step, const StepPlaces& places);
Progress progress_of(const Step& step, const StepPlaces& places);
// For one that is pending. The caller syncs the file system.
void carry_out(const Step& step, const StepPlaces& places);

}  // namespace dsverify::recover
