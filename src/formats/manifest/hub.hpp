// The hashes that Hugging Face's client leaves with a download, standing in for a manifest.
#pragma once

#include <filesystem>
#include <optional>

#include "formats/manifest/checksum_list.hpp"

namespace dsverify::manifest {

// Null unless `folder` is a snapshot in the client's cache or the target of --local-dir, and has hashes.
std::optional<ChecksumList> read_hub_download(const std::filesystem::path& folder);

}  // namespace dsverify::manifest
