// The survey of a dataset's files: which are there, which should be, and what kind each is.
#pragma once

#include <set>

#include "dataset/manifests.hpp"
#include "verify/covered.hpp"

namespace dsverify::verify {

// A file to be checked.
struct Item {
  const File* file = nullptr;
  const manifest::Entry* expected = nullptr;  // null if nothing lists it
  const Manifest* manifest = nullptr;

  bool ignores(Cause cause) const { return manifest != nullptr && manifest->ignores(cause); }
};

// What is wrong with the size of a file that is held to its bytes, if its manifest gives one. It has no path.
std::optional<Finding> size_fault(const Item& item);

struct Inventory {
  struct Container {
    Item item;
    const container::Format* format;
  };

  Covered covered() const { return {.phases = {Phase::kSurvey}, .files = files}; }

  std::vector<Container> containers;  // databases too
  std::vector<Item> plain_files;      // of the right size, as far as that is known
  uint64_t files = 0;
  std::set<std::string> missing;        // listed, and reported as absent
  std::vector<const File*> ungoverned;  // no manifest, readable or not, speaks for them
};

struct Selection {
  std::vector<std::string> only{};
  // Whether files may be read to tell a move from a loss.
  bool trace_moves = false;
  // Whether images that nothing lists will be decoded, and named then if they are none.
  bool decodes_unlisted = false;
  // Which of the files that a manifest lists without records are opened, in case they have some.
  enum class Opening { kNone, kIfItCouldNameDamage, kAll } opening = Opening::kNone;
};

// Reports what is missing, extra, moved, of the wrong size or not a file. The dataset has been listed.
Inventory take_inventory(Run& run, const Manifests& manifests, const Selection& selection);

// Those with nothing in them: the others show through their files.
std::vector<std::string> empty_folders(const manifest::Contents& contents);

}  // namespace dsverify::verify
