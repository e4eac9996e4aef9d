// Finds where the paths in a document start. That is wherever a trainer was run, often on another machine.
#pragma once

#include "meaning/infer/documents.hpp"

namespace dsverify::infer {

// `path` is the document's. The part that declares it, if any does, may give the root.
Resolution find_targets(model::Items& items, const model::ItemReader& reader, Bytes path,
                        const model::ReferenceSet& set, const model::Part* declared,
                        bool are_their_samples_there);

// The references then lead nowhere, as those of a split that was not downloaded do.
void give_up(Resolution::Group& group, Resolution& resolution);

}  // namespace dsverify::infer
