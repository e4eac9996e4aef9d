// The survey of a dataset's files: which are there, which should be, and what kind each is.
#pragma once

#include <set>

#include "formats/container/stores.hpp"
#include "integrity/dataset/manifests.hpp"
#include "integrity/verify/covered.hpp"
#include "integrity/verify/earlier.hpp"

namespace dsverify::verify {

// A file to be checked.
struct Item {
  const File* file = nullptr;
  const manifest::Entry* expected = nullptr;  // null if nothing lists it
  const Manifest* manifest = nullptr;
  // Set for a plain file that this format is to load, or that is a piece of one of its stores.
  const container::Format* loader = nullptr;

  bool ignores(Cause cause) const { return manifest != nullptr && manifest->ignores(cause); }
  // A checksum list may give none, and then the inventory cannot see a cut.
  bool lacks_listed_size() const { return expected != nullptr && expected->size == manifest::kUnknownSize; }
};

// For a file that is held to its bytes. A checksum list may give no sizes.
bool has_wrong_size(const Item& item);
// For one that has. It looks at the file's start, in case a web page or the like has taken its place.
Finding size_fault(Run& run, const Item& item);

struct Inventory {
  struct Container {
    Item item;
    const container::Format* format;
  };

  Covered covered() const { return {.phases = {Phase::kSurvey}, .files = files}; }

  std::vector<Container> containers{};  // databases too
  std::vector<Item> plain_files{};      // of the right size, as far as that is known
  uint64_t files = 0;
  std::set<std::string> missing{};        // listed, and reported as absent
  std::vector<const File*> ungoverned{};  // no manifest, readable or not, speaks for them
  container::Stores stores{};             // under --decode
};

struct Selection {
  std::vector<std::string> only{};
  // Whether files may be read to tell a move from a loss.
  bool trace_moves = false;
  // Whether a file that a manifest lists without records is opened, if any that it has could name its damage.
  bool names_damage = false;
  bool decodes = false;
  // The files that it keeps are not opened.
  const Earlier* earlier = nullptr;
  bool is_for_clean = false;  // which is then allowed to be unfinished
  bool compares_all = false;  // every listed byte is going to be held to its manifest
  bool skips_version_control = false;
  bool skips_files = false;  // some of the selected files will not be read
  // Whether a new file is a trainer's, and so no finding.
  bool (*is_cache)(const io::Listing& listing, Bytes path) = nullptr;
};

// Reports what is missing, extra, moved, of the wrong size or not a file. The dataset has been listed.
// It opens the ledger.
Inventory take_inventory(Run& run, const Manifests& manifests, const Selection& selection);

// A sync, a clean or an undo that was stopped. To report one twice does no harm.
void report_unfinished_work(Run& run);

// Those with nothing in them: the others show through their files.
std::vector<std::string> empty_folders(const Manifest& manifest);
std::vector<std::string> empty_folders(const io::Listing& listing);

}  // namespace dsverify::verify
