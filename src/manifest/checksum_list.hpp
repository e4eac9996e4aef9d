// The output of sha256sum or md5sum, in their own form or BSD's, standing in for a manifest.
#pragma once

#include "manifest/manifest.hpp"

namespace dsverify::manifest {

struct ChecksumList {
  bool md5 = false;
  // Files have only a path and a digest. An MD5 fills the digest's first half.
  Contents contents;
};

// Throws Damaged, naming the line.
ChecksumList parse_checksum_list(Bytes text);

// Such as SHA256SUMS or train.md5.
bool is_name_of_checksum_list(Bytes name);

}  // namespace dsverify::manifest
