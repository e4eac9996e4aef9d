#include "hash/digest.hpp"

// The 1.1 interface runs the same assembly as EVP, without milliseconds of loading providers.
#define OPENSSL_API_COMPAT 10100
#include <openssl/md5.h>
#include <openssl/sha.h>
#include <xxhash.h>

#ifdef DSVERIFY_XXH3_DISPATCH
#include <xxh_x86dispatch.h>
#endif

namespace dsverify::hash {
namespace {

// xxHash's AVX code returns with the upper halves of the registers in use. Until they are cleared,
// the SHA extensions run at a third of their speed.
void clear_upper_registers() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx")) asm volatile("vzeroupper");
#endif
}

}  // namespace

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

Md5Stream::Md5Stream() : state_(std::make_unique<MD5_CTX>()) { MD5_Init(state_.get()); }

Md5Stream::~Md5Stream() = default;

void Md5Stream::update(Bytes bytes) { MD5_Update(state_.get(), bytes.data(), bytes.size()); }

Md5 Md5Stream::finish() {
  Md5 digest;
  MD5_Final(reinterpret_cast<unsigned char*>(digest.data()), state_.get());
  return digest;
}

void WholeDigest::update(Bytes bytes) {
  return kind_ == Kind::kMd5 ? md5_.update(bytes) : sha256_.update(bytes);
}

Sha256 WholeDigest::finish() {
  if (kind_ == Kind::kSha256) return sha256_.finish();
  Sha256 widened{};
  view(md5_.finish()).copy(widened.data(), sizeof(Md5));
  return widened;
}

}  // namespace dsverify::hash
