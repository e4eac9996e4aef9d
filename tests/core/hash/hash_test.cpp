#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "core/hash/extent.hpp"
#include "support/files.hpp"

namespace dsverify::test {

hash::Kernel emulated_avx512();

namespace {

using hash::Kernel;

std::vector<Kernel> all_kernels() {
  std::vector<Kernel> kernels = hash::available_kernels();
  kernels.push_back(emulated_avx512());
  return kernels;
}

class EveryKernel : public testing::TestWithParam<Kernel> {
 protected:
  // Each message has its own allocation, so that a sanitizer sees a read past its end.
  static void expect_same_as_openssl(const std::vector<size_t>& sizes) {
    std::vector<std::vector<char>> messages;
    std::vector<hash::Sha256> digests(sizes.size());
    std::vector<hash::Job> jobs;
    for (size_t i = 0; i < sizes.size(); ++i) {
      const std::string bytes = noise(std::to_string(i), sizes[i]);
      jobs.push_back({{messages.emplace_back(bytes.begin(), bytes.end()).data(), sizes[i]}, &digests[i]});
    }
    GetParam().run(jobs);
    for (size_t i = 0; i < sizes.size(); ++i) {
      ASSERT_EQ(digests[i], hash::sha256({messages[i].data(), sizes[i]}))
          << sizes[i] << " bytes, of " << sizes.size();
    }
  }
};

TEST_P(EveryKernel, HashesEveryLengthAroundBlockBoundaries) {
  std::vector<size_t> sizes(260);
  std::iota(sizes.begin(), sizes.end(), 0);
  expect_same_as_openssl(sizes);
}

TEST_P(EveryKernel, HashesAnyNumberOfMessages) {
  for (size_t count = 0; count <= 35; ++count) expect_same_as_openssl(std::vector<size_t>(count, 200));
}

TEST_P(EveryKernel, HashesMixedLengths) {
  std::mt19937 random(1);
  for (int round = 0; round < 5; ++round) {
    std::vector<size_t> sizes(60);
    for (size_t& size : sizes) size = random() % (size_t{2} << random() % 14);
    expect_same_as_openssl(sizes);
  }
}

INSTANTIATE_TEST_SUITE_P(Sha256, EveryKernel, testing::ValuesIn(all_kernels()),
                         [](const auto& kernel) { return std::string(kernel.param.name); });

TEST(Kernels, AreChosenByName) {
  EXPECT_EQ(hash::choose_kernel("openssl").name, "openssl");
  EXPECT_EQ(hash::choose_kernel("auto").name, hash::available_kernels().front().name);
  EXPECT_THROW(hash::choose_kernel("sse9"), std::invalid_argument);
}

TEST(Digests, AreThePublishedOnes) {
  EXPECT_EQ(to_hex(view(hash::sha256("abc"))),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(to_hex(view(hash::xxh128("abc"))), "06b05ab6733a618578af5f94892f3950");
}

// As `fsverity digest` prints them, for files in which byte i is i % 251.
TEST(PageDigest, IsThatOfFsVerity) {
  const std::vector<std::pair<size_t, std::string>> cases = {
      {0, "3d248ca542a24fc62d1c43b916eae5016878e2533c88238480b26128a1f1af95"},
      {1, "b803429503d95915829b29fdbc8bbad142f3abfd11b1cadf5526582e685c0551"},
      {4096, "13e9b8848ae484a36acb3f3cac0ceb2f7601e96633d15c92f9bd3dd44e492157"},
      {4097, "b0d074abef4d544404facfab6ba242f6a8ccbde90f1325cd286f3c8aa8d0f8aa"},
      {524288, "d82861203d50ae9b60948504a704f35f5118bd229aeb1a22d6dae47b1767c4c4"},
      {524289, "4dc6905041c9c4ee73e13b53f63f5d289c46da359b664a965ead7f8cc4d799d4"},
      {67108865, "acba6554fbff4e8b2fc0361086b9e8ed6afbbd3196ade159c0f3e2bf9ecb2ed1"},
  };
  std::string all;
  for (int i = 0; i < 251; ++i) all += static_cast<char>(i);
  while (all.size() < cases.back().first) all += all;
  for (const auto& [size, digest] : cases) {
    std::vector<hash::ExtentDigest> extents(hash::extent_count(size));
    hash::hash_extents(hash::choose_kernel("auto"), hash::Algorithms::kBoth, 0, Bytes(all).substr(0, size),
                       extents);
    EXPECT_EQ(to_hex(view(hash::page_digest(extents, size))), digest) << size;
  }
}

}  // namespace
}  // namespace dsverify::test
