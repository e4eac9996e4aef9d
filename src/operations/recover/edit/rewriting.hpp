// Writes the new forms of files. Each function throws io::Error.
#pragma once

#include <map>

#include "core/base/splice.hpp"
#include "core/io/atomic_file.hpp"
#include "formats/container/walk.hpp"

namespace dsverify::recover {

// A failure to read shows in the original's failure().
void write_spliced(const io::Source& original, const Splices& splices, io::AtomicFile& out);

struct DatabaseEdit {
  // Null if the record is left out.
  std::function<std::optional<std::string>(uint32_t tree, Bytes key)> new_key;
  std::map<std::string, std::string, std::less<>> new_values{};  // in the main tree
  // For a record that cannot be read, or stored.
  std::function<void(uint32_t tree, Bytes key)> on_lost{};
};

// Of the records that the walk has found in `original`. Returns how many were written.
uint64_t write_database(const io::Source& original, const container::Walk& walk, const DatabaseEdit& edit,
                        io::AtomicFile& out);

}  // namespace dsverify::recover
