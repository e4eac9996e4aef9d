// Compares two versions of a dataset by their manifests.
#pragma once

#include "dsverify/changes.hpp"
#include "integrity/dataset/manifests.hpp"

namespace dsverify::versions {

// Every manifest has a reader. `on_change` may be empty, and is otherwise called in order of path and key.
// Throws manifest::Damaged, manifest::Unreadable and Cancelled.
Changes compare(const Runtime& runtime, const Manifests& old_version, const Manifests& new_version,
                const std::function<void(const Change&)>& on_change);

}  // namespace dsverify::versions
