// Reads plain files once each, many at a time, in the order of their inodes, which is about that on a drive.
#pragma once

#include "core/hash/extent.hpp"
#include "integrity/dataset/run.hpp"
#include "integrity/verify/stop_policy.hpp"

namespace dsverify::verify {

// A longer file is hashed in pieces, and its bytes are not handed on.
constexpr uint64_t kLargestWholeFile = kGiB;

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
  FileRequest request;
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

// There may be millions, so each is known by an index, and its request is made only when its turn comes.
// Both functions are called from many threads.
struct FilesToRead {
  std::vector<uint32_t> indexes{};
  std::function<const File&(size_t index)> file_at;
  std::function<FileRequest(size_t index)> request_at;
};

// Calls `on_file` from many threads, for each file that was read whole and did not change
// meanwhile; reports the others. If `stop` allows, it stops at the first file with an error, and
// reports nothing about later ones.
void read_files(Run& run, FilesToRead files, const OnFile& on_file, StopPolicy* stop = nullptr);
void read_files(Run& run, const std::vector<FileRequest>& requests, const OnFile& on_file);

// Opens a plain file and runs `read` on it. Returns what went wrong, if anything did.
std::optional<Finding> with_file(Run& run, const File& listed,
                                 const std::function<void(const io::File&)>& read);

}  // namespace dsverify::verify
