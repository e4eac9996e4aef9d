// These need a GPU, and skip without one unless DSVERIFY_REQUIRE_GPU is set.
#include <fmt/format.h>

#include <cstdlib>

#include "formats/gpu/pass.hpp"
#include "support/gpu_proof.hpp"
#include "support/outcome.hpp"
#include "support/samples.hpp"

namespace dsverify::test {
namespace {

using Kind = gpu::Status::Kind;

class RealGpu : public testing::Test {
 protected:
  void SetUp() override {
    if (opened.device) return;
    if (std::getenv("DSVERIFY_REQUIRE_GPU") != nullptr) FAIL() << to_headline(opened.failure);
    GTEST_SKIP() << to_headline(opened.failure);
  }

  gpu::Opened opened = gpu::open_cuda_device(0);
  TempDir dir;
};

TEST_F(RealGpu, KernelsGiveTheHostsChecksums) {
  const std::string bytes = noise("pixels", 30 * kMiB);
  const std::string numbers = floats({0, -1.5, 1e-40F, 3e38F, 7, 8});
  std::vector<gpu::Item> items{{{2, 3, false, true}, numbers}};
  for (const uint64_t pixels : {1U, 31U, 257U, 70'001U, 10'000'000U}) {
    for (const bool interleaved : {false, true}) items.push_back({{3, pixels, interleaved, false}, bytes});
  }
  std::vector<gpu::Receipt> receipts(items.size());
  const gpu::Status status = opened.device->process(items, receipts);
  ASSERT_EQ(status.kind, Kind::kOk) << status.message;
  for (size_t i = 0; i < items.size(); ++i)
    EXPECT_EQ(receipts[i].checksum, gpu::host_checksum(items[i]))
        << "a tensor of " << items[i].elements()
        << " elements differs in GPU memory: suspect the GPU or its bus";
}

TEST_F(RealGpu, OutOfMemoryAndRefusalsAreNotSticky) {
  gpu::Device& device = *opened.device;
  const auto expect = [](const gpu::Status& status, Kind kind, const char* of_what) {
    EXPECT_EQ(status.kind, kind) << of_what << ": "
                                 << (status.message.empty() ? "it succeeded" : status.message);
  };
  expect(device.try_allocating(2 * device.describe().total_bytes), Kind::kOutOfMemory,
         "allocating twice the GPU's memory");
  const gpu::Item junk{{3, 64, true, false}, "no JPEG", 8};
  gpu::Receipt receipt;
  expect(device.process({&junk, 1}, {&receipt, 1}), Kind::kFailed, "decoding what is no JPEG");
  expect(device.try_allocating(kMiB), Kind::kOk, "allocating after those failures");
}

TEST_F(RealGpu, ColoursAreLibjpegs) { EXPECT_EQ(faults_in_colours(*opened.device), kNone); }

TEST_F(RealGpu, EverySampleArrivesByItsRoute) {
  const std::string name = opened.device->describe().name;
  constexpr auto kWithJpegEngines = std::to_array<Bytes>({"A100", "A30", "H100", "H200", "B200"});
  const bool has_hardware = std::any_of(kWithJpegEngines.begin(), kWithJpegEngines.end(), [&](Bytes model) {
    return testing::Value(name, testing::ContainsRegex(fmt::format("{}([^0-9]|$)", model)));
  });
  // A slice of a GPU may have none of them.
  EXPECT_EQ(faults_in_pass(gpu::open_cuda_device, has_hardware && name.find("MIG") == Bytes::npos), kNone);
}

TEST_F(RealGpu, AnAbsentDeviceIsNamed) {
  EXPECT_EQ(gpu::open_cuda_device(99).failure.cause, Cause::kNoGpuDevice);
}

}  // namespace
}  // namespace dsverify::test
