// All that has to go with some bad samples, so that no label, partner or row is left without its image.
#pragma once

#include "meaning/annotation/editing.hpp"
#include "meaning/content/loader/box_files.hpp"
#include "meaning/content/loader/references.hpp"
#include "meaning/content/loader/voc_files.hpp"

namespace dsverify::content {

struct Removal {
  struct Edit {
    annotation::Form form{};
    annotation::Rows rows{};
  };

  std::set<Location> samples{};              // files and records, some of which may be absent already
  std::map<std::string, Edit> edits{};       // by the path of the annotations
  std::set<std::string> named_containers{};  // annotations refer to their records by key
  // The annotations that are known to name their images, each with its number of rows. No label of theirs
  // goes by position.
  std::map<std::string, uint64_t> understood{};
  std::set<std::string> read_as_lists{};  // those, and the ones whose images are not here
  // The samples that go and that something names: a row, a file of labels, or a partner.
  std::set<Location> named{};
  // It rests on these guesses, which not all of the data bears out.
  std::vector<Finding> guesses{};
};

// What the checks of a whole dataset have found out, once they have concluded.
struct Relations {
  LoaderContext& context;
  const References& references;
  const BoxFiles& boxes;
  const VocFiles& voc;
  const std::vector<Pairing>& pairings;
};

// Each is a sample, the file of its labels, or a file of annotations that has bad rows.
using BadItems = std::map<Location, Cause>;

Removal trace_removal(const Relations& relations, const BadItems& bad);

}  // namespace dsverify::content
