// One message at a time, through OpenSSL and xxHash.
#pragma once

#include <array>
#include <memory>
#include <string>

#include "core/base/bytes.hpp"

struct MD5state_st;
struct SHA256state_st;
struct SHAstate_st;

namespace dsverify::hash {

using Sha256 = std::array<char, 32>;
using Md5 = std::array<char, 16>;
using Xxh128 = std::array<char, 16>;

// The AVX code of xxHash and ISA-L returns with the upper halves of the registers in use. Until they are
// cleared, the SHA extensions run at a third of their speed.
void clear_upper_registers();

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

// Of all of a file's bytes, as a manifest or a list of checksums has it. A shorter digest is followed by
// zeros.
class WholeDigest {
 public:
  // Git hashes "blob", the size and a NUL before the bytes.
  enum class Kind : uint8_t { kSha256, kMd5, kGitSha1, kGitSha256 };

  WholeDigest(Kind kind, uint64_t size);
  WholeDigest(const WholeDigest&) = delete;
  WholeDigest& operator=(const WholeDigest&) = delete;
  ~WholeDigest();

  void update(Bytes bytes);
  Sha256 finish();

 private:
  Sha256Stream sha256_;
  std::unique_ptr<MD5state_st> md5_;
  std::unique_ptr<SHAstate_st> sha1_;
};

}  // namespace dsverify::hash
