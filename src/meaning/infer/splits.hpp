// Puts the samples into splits, each with the patterns that match them and their parts.
#pragma once

#include "meaning/infer/links.hpp"

namespace dsverify::infer {

// Adds them to the description.
void add_splits(model::Items& items, const LinkFinder& links, model::Conventions conventions,
                const std::vector<Document*>& documents, const std::vector<model::Split>& settled,
                model::Description& description);

}  // namespace dsverify::infer
