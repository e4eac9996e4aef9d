// Reads plain files once each, many at a time, in the order of their inodes.
#pragma once

#include "core/hash/extent.hpp"
#include "integrity/dataset/run.hpp"
#include "integrity/verify/stop_policy.hpp"

namespace dsverify::verify {

// A longer file is hashed in pieces, and its bytes are not handed on.
constexpr uint64_t kLargestWholeFile = kGiB;

// Requests are made for some files at a time, which saves 20 bytes a file.
constexpr size_t kFilesAtOnce = 65'536;

struct FileRequest {
  const File* file = nullptr;
  std::optional<hash::WholeDigest::Kind> digest{};
  bool xxh128 = false;  // only for a small file
  bool extents = false;
  bool bytes = false;
  bool quiet = false;  // a failure to read it is no finding

  bool sha256() const { return digest == hash::WholeDigest::Kind::kSha256; }
};

struct FileContent {
  hash::Sha256 digest{};
  hash::Xxh128 xxh128{};
  std::vector<hash::ExtentDigest> extents;
  Bytes bytes;  // if they were asked for; also of a small file whose SHA-256 was
};

struct FileVerdict {
  Finding finding;
  bool excused = false;
};
using Verdicts = std::vector<FileVerdict>;

using OnFile = std::function<void(size_t index, FileContent& content, Verdicts& findings)>;

// Which is about the order in which files lie on a drive.
void sort_by_inode(std::vector<uint32_t>& places, const std::function<const File*(uint32_t)>& file_at);

// Calls `on_file` from many threads, for each file that was read whole and did not change
// meanwhile; reports the others. If `stop` allows, it stops at the first file with an error, and
// reports nothing about later ones.
void read_files(Run& run, const std::vector<FileRequest>& requests, const OnFile& on_file,
                StopPolicy* stop = nullptr);

// Opens a plain file and runs `read` on it. Returns what went wrong, if anything did.
std::optional<Finding> with_file(Run& run, const File& listed,
                                 const std::function<void(const io::File&)>& read);

}  // namespace dsverify::verify
