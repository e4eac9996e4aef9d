// All that has to go with some bad samples, so that no label, partner or row is left without its image.
#pragma once

#include "annotation/editing.hpp"
#include "content/loader/box_files.hpp"
#include "content/loader/references.hpp"
#include "content/loader/voc_files.hpp"

namespace dsverify::content {

struct Removal {
  struct Edit {
    annotation::Form form{};
    annotation::Rows rows{};
  };

  std::set<Location> samples{};              // files and records, some of which may be absent already
  std::map<std::string, Edit> edits{};       // by the path of the annotations
  std::set<std::string> named_containers{};  // annotations refer to their records by key
  // Text files that may follow an edited list line by line, each with that list.
  std::map<std::string, std::string> may_be_parallel{};
  // Files that have a row of numbers for each image of such a list, or of a folder that loses some.
  std::map<std::string, std::string> labels_by_position{};
  // Text files that are not understood, each with the name of an image that it mentions and that goes.
  std::map<std::string, std::string> still_naming{};
};

// What the checks of a whole dataset have found out, once they have concluded.
struct Relations {
  LoaderContext& context;
  const References& references;
  const BoxFiles& boxes;
  const VocFiles& voc;
  const std::vector<Pairing>& pairings;
};

// Each of the `bad` is a sample, the file of its labels, or a file of annotations that has bad rows.
Removal trace_removal(const Relations& relations, const std::set<Location>& bad);

// Its last step, for the text files that no check reads. `stems` are the paths of the images that go, without
// their extensions.
void trace_loose_lists(const Relations& relations, const std::set<std::string>& stems, Removal& removal);

}  // namespace dsverify::content
