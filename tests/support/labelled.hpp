// Small datasets that keep their labels in every way that people do, and a loader for all of them.
#pragma once

#include <set>
#include <vector>

#include "support/databases.hpp"

namespace dsverify::test {

struct LabelledSample {
  size_t id = 0;  // it decides the name and the label
  std::string image;
};

// Files by their paths, one of which may start with "../"; and databases by their folders.
struct LabelledFiles {
  Records files{};
  std::map<std::string, Records> databases{};
};

size_t count_of_layouts();
// Each layout has paths of its own, so that several can lie in one folder.
LabelledFiles lay_out(size_t layout, const std::vector<LabelledSample>& samples);

// Each image with its label, as the loaders of all layouts that are there would pair them. Its databases are
// sound.
using Labelling = std::set<std::pair<std::string, std::string>>;
Labelling load_labels(const fs::path& root);

// A mix of two versions may have more images than labels that go by position, or fewer. Its loader then pairs
// them wrongly already, and there are no true labels to keep.
bool has_labels_out_of_step(const fs::path& root);

}  // namespace dsverify::test
