// Options that are wrong, or contradict each other. Each function throws UsageError.
#pragma once

#include "dsverify/dsverify.hpp"

namespace dsverify::commands {

void validate_common(const Options& options);
// `path` is empty if the flag was not given.
void require_readable(const std::string& flag, const std::string& path);
// For a dataset that the command writes in, or has to have on this machine.
void require_local(const std::string& command, const std::string& dataset);
void validate(const MemoryOptions& options);
void validate(const CheckOptions& options);

// As the report gives ids. Empty if none was asked for.
std::string expected_id(const CheckOptions& options);
std::string expected_manifest(const CheckOptions& options);

}  // namespace dsverify::commands
