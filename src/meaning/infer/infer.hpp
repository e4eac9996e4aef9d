// From a dataset's items to its description.
#pragma once

#include "meaning/infer/documents.hpp"

namespace dsverify::infer {

struct Inference {
  model::Description description;
  std::vector<Finding> remarks{};  // warnings about the layout itself
};

// The result depends on nothing but the items and their contents. `given` has no splits, and its other fields
// are kept. The documents that the description names are left resolved.
Inference infer(model::Items& items, model::ItemReader& reader, Documents& documents,
                model::Description given);

}  // namespace dsverify::infer
