// The output of sha256sum or md5sum, in their own form or BSD's, standing in for a manifest.
#pragma once

#include "formats/manifest/manifest.hpp"

namespace dsverify::manifest {

constexpr uint64_t kUnknownSize = UINT64_MAX;

// What a download's own records show to be wrong with it.
struct DownloadFlaw {
  Cause cause{};
  std::string path;    // in the repository; empty if that is not known
  std::string name{};  // for the user, if the path does not say it
};

struct ChecksumList {
  bool md5 = false;
  // Files have a path and a digest, as hash::WholeDigest gives it. Few lists know their sizes.
  Contents contents{};
  // The rest is for a download from Hugging Face.
  bool from_hub = false;
  std::vector<hash::WholeDigest::Kind> kinds{};  // of each file's digest
  std::vector<DownloadFlaw> flaws{};
};

// Throws Damaged, naming the line.
ChecksumList parse_checksum_list(Bytes text);

// Such as SHA256SUMS or train.md5.
bool is_name_of_checksum_list(Bytes name);

}  // namespace dsverify::manifest
