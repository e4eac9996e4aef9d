#include "core/hash/named.hpp"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <xxhash.h>

#include <algorithm>
#include <array>

namespace dsverify::hash {
namespace {

class OpensslDigest final : public NamedDigest {
 public:
  // False if this OpenSSL refuses the algorithm.
  bool start(const EVP_MD* algorithm) {
    return context_ && EVP_DigestInit_ex(context_.get(), algorithm, nullptr) == 1;
  }
  void update(Bytes bytes) override { EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()); }

  std::string finish_in_hex() override {
    std::array<char, EVP_MAX_MD_SIZE> digest{};
    unsigned size = 0;
    EVP_DigestFinal_ex(context_.get(), reinterpret_cast<unsigned char*>(digest.data()), &size);
    return to_hex(view(digest).substr(0, size));
  }

 private:
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

std::string in_hex(XXH32_hash_t digest) { return fmt::format("{:08x}", digest); }
std::string in_hex(XXH64_hash_t digest) { return fmt::format("{:016x}", digest); }
std::string in_hex(XXH128_hash_t digest) { return in_hex(digest.high64) + in_hex(digest.low64); }

// xxHash has the same five functions for each of its algorithms.
template <auto kCreate, auto kFree, auto kUpdate, auto kDigest>
class XxDigest final : public NamedDigest {
 public:
  explicit XxDigest(const auto& reset) {
    if (!state_) throw std::bad_alloc();
    reset(state_.get());
  }
  void update(Bytes bytes) override { kUpdate(state_.get(), bytes.data(), bytes.size()); }
  std::string finish_in_hex() override { return in_hex(kDigest(state_.get())); }

 private:
  std::unique_ptr<std::remove_pointer_t<decltype(kCreate())>, decltype(kFree)> state_{kCreate(), kFree};
};

}  // namespace

std::unique_ptr<NamedDigest> NamedDigest::create(Bytes name) {
  if (name == "xxh32")
    return std::make_unique<XxDigest<XXH32_createState, XXH32_freeState, XXH32_update, XXH32_digest>>(
        [](auto* state) { XXH32_reset(state, 0); });
  if (name == "xxh64")
    return std::make_unique<XxDigest<XXH64_createState, XXH64_freeState, XXH64_update, XXH64_digest>>(
        [](auto* state) { XXH64_reset(state, 0); });
  if (name == "xxh3_64")
    return std::make_unique<
        XxDigest<XXH3_createState, XXH3_freeState, XXH3_64bits_update, XXH3_64bits_digest>>(
        XXH3_64bits_reset);
  if (name == "xxh3_128" || name == "xxh128")
    return std::make_unique<
        XxDigest<XXH3_createState, XXH3_freeState, XXH3_128bits_update, XXH3_128bits_digest>>(
        XXH3_128bits_reset);

  std::string known(name == "blake2b" ? "blake2b512" : name == "blake2s" ? "blake2s256" : name);
  std::replace(known.begin(), known.end(), '_', '-');
  // SHAKE's digests have no one length.
  const EVP_MD* algorithm = known.starts_with("shake") ? nullptr : EVP_get_digestbyname(known.c_str());
  auto digest = std::make_unique<OpensslDigest>();
  return algorithm != nullptr && digest->start(algorithm) ? std::move(digest) : nullptr;
}

}  // namespace dsverify::hash
