// Working out what a dataset's manifest would say.
#pragma once

#include <deque>

#include "verify/database.hpp"

namespace dsverify::verify {

using Databases = std::deque<Database>;

// Surveys every database before any is read further, so that a cut shows at once.
Databases survey_databases(Operation& operation, const Inventory& inventory);

// Checks the dataset on its own, and hashes it. Without a writer, only as far as the dataset id needs.
manifest::Contents describe_dataset(Operation& operation, Inventory& inventory, Databases& databases,
                                    manifest::Writer* writer);

}  // namespace dsverify::verify
