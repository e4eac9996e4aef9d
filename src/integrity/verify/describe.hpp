// Working out what a dataset's manifest would say.
#pragma once

#include "formats/manifest/writer.hpp"
#include "integrity/verify/covered.hpp"
#include "integrity/verify/survey.hpp"

namespace dsverify::verify {

struct Description {
  manifest::Contents contents;
  Covered covered;
  std::set<Phase> earlier_phases{};  // that the files which were not read have passed
};

// Of a database that was walked with its records hashed.
hash::Sha256 digest_records(const container::Walk& walk);

// Checks the dataset on its own, and hashes it. Without a writer, only as far as the dataset id needs.
// The files that `earlier` keeps are not read, and it needs a writer.
Description describe(Run& run, const Inventory& inventory, Surveyed& surveyed, Judge& judge,
                     manifest::Writer* writer, const Earlier* earlier = nullptr);

}  // namespace dsverify::verify
