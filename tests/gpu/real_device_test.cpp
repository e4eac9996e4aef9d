// These need a GPU, and skip without one unless DSVERIFY_REQUIRE_GPU is set.
#include <cstdlib>

#include "gpu/pass.hpp"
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
    EXPECT_EQ(receipts[i].checksum, gpu::host_checksum(items[i])) << i;
}

TEST_F(RealGpu, OutOfMemoryAndRefusalsAreNotSticky) {
  gpu::Device& device = *opened.device;
  EXPECT_EQ(device.try_allocating(2 * device.describe().total_bytes).kind, Kind::kOutOfMemory);
  const gpu::Item junk{{3, 64, true, false}, "no JPEG", 8};
  gpu::Receipt receipt;
  EXPECT_EQ(device.process({&junk, 1}, {&receipt, 1}).kind, Kind::kFailed);
  EXPECT_EQ(device.try_allocating(kMiB).kind, Kind::kOk);
}

TEST_F(RealGpu, EverySampleArrivesByItsRoute) {
  write_files(image_folder(dir.path(), 300), {{"cat/cmyk.jpg", jpeg(1, {4, 32, 32})},
                                              {"cat/cut.jpg", first_half(jpeg(2))},
                                              {"cat/gray.jpg", jpeg(3, {1, 33, 17})},
                                              {"cat/progressive.jpg", jpeg(4, {3, 375, 500}, true)}});
  write_database(dir / "db", {{"raw", raw_datum({3, 2, 2}, "twelve bytes")}});
  const Outcome outcome = check_bare(
      dir.path(), with(&CheckOptions::gpu, true, &CheckOptions::memory, MemoryOptions{.batch = 8}));
  EXPECT_EQ(outcome.findings, (Strings{"error decode-failed", "warning odd-sample"})) << outcome.text;
  const GpuSummary summary = outcome.report.gpu.value_or(GpuSummary{});
  EXPECT_EQ(summary.uploaded, 304U);
  EXPECT_EQ(summary.nvjpeg_decoded, 302U);
  EXPECT_EQ(outcome.report.memory.value_or(MemoryPlan{}).allocated, true);
}

TEST_F(RealGpu, AnAbsentDeviceIsNamed) {
  EXPECT_EQ(gpu::open_cuda_device(99).failure.cause, Cause::kNoGpuDevice);
}

}  // namespace
}  // namespace dsverify::test
