#include "core/hash/digest.hpp"

// The 1.1 interface runs the same assembly as EVP, without milliseconds of loading providers.
#define OPENSSL_API_COMPAT 10100
#include <openssl/md5.h>
#include <openssl/sha.h>
#include <xxhash.h>

#ifdef DSVERIFY_XXH3_DISPATCH
#include <xxh_x86dispatch.h>
#endif

namespace dsverify::hash {

void clear_upper_registers() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx")) asm volatile("vzeroupper");
#endif
}

Sha256 sha256(Bytes message) {
  SHA256_CTX state;
  Sha256 digest;
  SHA256_Init(&state);
  SHA256_Update(&state, message.data(), message.size());
  SHA256_Final(reinterpret_cast<unsigned char*>(digest.data()), &state);
  return digest;
}

Xxh128 xxh128(Bytes message) {
  XXH128_canonical_t canonical;
  XXH128_canonicalFromHash(&canonical, XXH3_128bits(message.data(), message.size()));
  clear_upper_registers();
  return std::bit_cast<Xxh128>(canonical);
}

std::string labelled(const Sha256& digest) { return "sha256:" + to_hex(view(digest)); }

Sha256Stream::Sha256Stream() : state_(std::make_unique<SHA256_CTX>()) { SHA256_Init(state_.get()); }

Sha256Stream::~Sha256Stream() = default;

void Sha256Stream::update(Bytes bytes) { SHA256_Update(state_.get(), bytes.data(), bytes.size()); }

Sha256 Sha256Stream::finish() const {
  SHA256_CTX state = *state_;
  Sha256 digest;
  SHA256_Final(reinterpret_cast<unsigned char*>(digest.data()), &state);
  return digest;
}

WholeDigest::WholeDigest(Kind kind, uint64_t size) {
  if (kind == Kind::kMd5) MD5_Init((md5_ = std::make_unique<MD5_CTX>()).get());
  if (kind == Kind::kGitSha1) SHA1_Init((sha1_ = std::make_unique<SHA_CTX>()).get());
  if (kind == Kind::kGitSha1 || kind == Kind::kGitSha256) update("blob " + std::to_string(size) + '\0');
}

WholeDigest::~WholeDigest() = default;

void WholeDigest::update(Bytes bytes) {
  if (md5_) {
    MD5_Update(md5_.get(), bytes.data(), bytes.size());
  } else if (sha1_) {
    SHA1_Update(sha1_.get(), bytes.data(), bytes.size());
  } else {
    sha256_.update(bytes);
  }
}

Sha256 WholeDigest::finish() {
  if (!md5_ && !sha1_) return sha256_.finish();
  Sha256 widened{};
  auto* digest = reinterpret_cast<unsigned char*>(widened.data());
  if (md5_) MD5_Final(digest, md5_.get());
  if (sha1_) SHA1_Final(digest, sha1_.get());
  return widened;
}

}  // namespace dsverify::hash
