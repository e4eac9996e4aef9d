// From a dataset's items to its description.
//
// It depends only on the items and on samples of their contents, so every shard of a check infers the same.
#pragma once

#include "meaning/infer/documents.hpp"

namespace dsverify::infer {

// The result depends on nothing but the items and their contents. Items that are set aside have no part in
// it, and the documents that it names are left resolved.
model::Description infer(model::Items& items, model::ItemReader& reader, Documents& documents);

}  // namespace dsverify::infer
