// Finds the members of one archive, and holds it to the format's rules. It stops at the first fault, as
// loaders do.
//
// libarchive cannot stand in for it. It is made to get files out of an archive, and so accepts a cut between
// two members, a tail of zeros, and a gzip stream with a wrong checksum.
#pragma once

#include "core/findings/remark.hpp"
#include "core/io/source.hpp"
#include "formats/container/stream.hpp"
#include "formats/container/tar/header.hpp"

namespace dsverify::tar {

constexpr uint64_t kLongestExtendedHeader = 16 * kMiB;
constexpr uint64_t kLongestName = 64 * kKiB;

// A regular file, whose data comes next in the stream.
struct Member {
  std::string key;
  uint64_t size = 0;
  bool sparse = false;
  // Its place in the stream, with its headers and its padding.
  uint64_t begin = 0;
  uint64_t end = 0;
};

class Reader {
 public:
  // `prefix` starts each key. `file` is where the stream's bytes lie.
  Reader(container::Stream& stream, std::string prefix, const io::Source& file);

  container::Stream& stream() const { return stream_; }
  const std::string& prefix() const { return prefix_; }
  // Passes over what is left of the previous member. Not to be called again once it has returned null.
  std::optional<Member> next();

  // Once it has ended: whether it came to a proper end, and what is to be said. A failure to read is not
  // said.
  bool whole() const { return whole_; }
  const std::optional<Finding>& finding() const { return finding_; }

  // Also for then: where the end marker starts, and whether a member was a hard link.
  uint64_t end() const { return next_header_; }
  bool has_hard_links() const { return has_hard_links_; }

 private:
  bool reach_next_header();
  std::optional<Header> read_header();
  bool read_overrides(const Header& header, Overrides& overrides);
  bool skip_sparse_map();
  void read_end(uint64_t start);
  void judge_padding(uint64_t start, uint64_t zeros);
  bool last_member_ends_in_zeros() const;

  // Each returns false.
  bool fail(Cause cause, Reason reason);
  bool ran_out(Reason where);

  container::Stream& stream_;
  std::string prefix_;
  const io::Source& file_;
  uint64_t next_header_ = 0;    // as a position in the stream
  uint64_t header_offset_ = 0;  // of the last one that was read, in the file
  std::string last_name_;       // for messages
  uint64_t last_data_begin_ = 0;
  uint64_t last_data_end_ = 0;
  bool whole_ = false;
  bool has_hard_links_ = false;
  std::optional<Finding> finding_;
};

}  // namespace dsverify::tar
