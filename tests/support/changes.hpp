// Ways to damage a file, for the named faults of specimens.
#pragma once

#include <functional>

#include "support/files.hpp"

namespace dsverify::test {

using Change = std::function<void(const fs::path&)>;

Change rewrite(const std::function<std::string(std::string)>& change);
Change cut_at(uint64_t size);
Change drop_last(uint64_t size);
Change put(uint64_t offset, const std::string& bytes);
Change zero_from(uint64_t offset);

// Makes a change at a place that depends on the file: `distance` bytes after the `count`th `mark`, from 0.
Change near(const std::string& mark, size_t count, int64_t distance,
            const std::function<Change(uint64_t)>& change);
Change flip_at(uint64_t offset);

}  // namespace dsverify::test
