// One message at a time, through OpenSSL and xxHash.
#pragma once

#include <array>
#include <memory>
#include <string>

#include "base/bytes.hpp"

struct MD5state_st;
struct SHA256state_st;

namespace dsverify::hash {

using Sha256 = std::array<char, 32>;
using Md5 = std::array<char, 16>;
using Xxh128 = std::array<char, 16>;

Sha256 sha256(Bytes message);
// XXH3-128 in its canonical form, as `xxh128sum` prints it.
Xxh128 xxh128(Bytes message);

// "sha256:" and 64 hex digits.
std::string labelled(const Sha256& digest);

class Sha256Stream {
 public:
  Sha256Stream();
  Sha256Stream(const Sha256Stream&) = delete;
  Sha256Stream& operator=(const Sha256Stream&) = delete;
  ~Sha256Stream();

  void update(Bytes bytes);
  // More can be added afterwards.
  Sha256 finish() const;

 private:
  std::unique_ptr<SHA256state_st> state_;
};

// For published MD5SUMS lists only.
class Md5Stream {
 public:
  Md5Stream();
  Md5Stream(const Md5Stream&) = delete;
  Md5Stream& operator=(const Md5Stream&) = delete;
  ~Md5Stream();

  void update(Bytes bytes);
  Md5 finish();

 private:
  std::unique_ptr<MD5state_st> state_;
};

// Of all of a file's bytes, as a manifest or a list of checksums has it. An MD5 fills the first half.
class WholeDigest {
 public:
  enum class Kind { kSha256, kMd5 };

  explicit WholeDigest(Kind kind) : kind_(kind) {}

  void update(Bytes bytes);
  Sha256 finish();

 private:
  Kind kind_;
  Sha256Stream sha256_;
  Md5Stream md5_;
};

}  // namespace dsverify::hash
