// What the command learns from the job around it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "core/io/descriptor.hpp"
#include "dsverify/options.hpp"

namespace dsverify::cli {

// "I/N"; "auto", from the launcher's variables; or "auto/N". Null for anything else. Throws UsageError
// if there is no launcher.
std::optional<Shard> parse_shard(std::string_view text);

// The same open file under a high number, which a script that uses 3 to 9 for its own ends does not close.
// It raises the limit on open files by one, as far as it may, so that the job has as many as it had.
io::Descriptor kept_for_job(io::Descriptor file);

// A warning if /dev/shm, which has this space, is too small for a data loader. Otherwise empty.
std::string shared_memory_warning(const std::filesystem::space_info& space);

}  // namespace dsverify::cli
