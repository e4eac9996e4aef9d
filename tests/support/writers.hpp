// Each format's own writer and reader, which run in one Python process: see python/writers.py.
#pragma once

#include <optional>
#include <string>

#include "support/databases.hpp"

namespace dsverify::test {

// Whether tools/install-writers.sh has been run. A test that needs them is skipped otherwise.
bool has_writers();

// `options` are the fields of a JSON object, for the Python function write_FORMAT. Throws if it fails.
void write_as(const std::string& format, const fs::path& file, const Records& records,
              const std::string& options = "");

// A digest of all that the reader gets. Null if it refuses the file, or crashes.
std::optional<std::string> read_as(const std::string& format, const fs::path& file);

}  // namespace dsverify::test
