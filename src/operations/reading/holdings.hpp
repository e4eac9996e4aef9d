// What a reader learns of a dataset when it opens it: which keys there should be, and where their values lie.
#pragma once

#include "integrity/dataset/manifests.hpp"
#include "operations/reading/key_index.hpp"
#include "operations/reading/store.hpp"

namespace dsverify::reading {

struct Holdings {
  KeyIndex index;  // its facts are a Facts, or the start of one
  std::function<std::unique_ptr<Store>()> open_store;
  // Equal for two openings that have the same keys, and under a manifest the same values.
  std::string version{};
  // Without a manifest, damage can hide keys.
  bool has_every_key = true;
};

// With no manifests, the keys are those that are there now. `tree` names one of a database's. Null after a
// finding that says why. Throws UsageError for what cannot be read by key, and manifest::Damaged.
std::optional<Holdings> find_holdings(Run& run, const Manifests& manifests, const std::string& tree);

}  // namespace dsverify::reading
