// The output of sha256sum or md5sum, in their own form or BSD's, standing in for a manifest.
#pragma once

#include "manifest/manifest.hpp"

namespace dsverify::manifest {

constexpr uint64_t kUnknownSize = UINT64_MAX;

struct ChecksumList {
  bool md5 = false;
  // Files have a path and a digest, as hash::WholeDigest gives it. Few lists know their sizes.
  Contents contents{};
  // The rest is for a download from Hugging Face.
  bool from_hub = false;
  std::vector<hash::WholeDigest::Kind> kinds{};  // of each file's digest
  std::vector<std::string> not_downloaded{};
};

// Throws Damaged, naming the line.
ChecksumList parse_checksum_list(Bytes text);

// Such as SHA256SUMS or train.md5.
bool is_name_of_checksum_list(Bytes name);

}  // namespace dsverify::manifest
