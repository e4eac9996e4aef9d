// These need a GPU, and skip without one unless DSVERIFY_REQUIRE_GPU is set.
#include <fmt/format.h>

#include <cstdlib>

#include "core/base/machine.hpp"
#include "core/base/parallel.hpp"
#include "formats/gpu/known_jpeg.hpp"
#include "formats/gpu/pass.hpp"
#include "formats/media/decode/image.hpp"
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

TEST_F(RealGpu, ItsRateIsPrintedBesideTheCpus) {
  constexpr size_t kImages = 4096;
  const std::string image = gpu::gradient_jpeg({3, 375, 500}, 0);
  for (size_t i = 0; i < kImages; ++i) write_file(dir / (key(i) + ".jpg"), image);
  const Report report = check_bare(dir.path(), with(&CheckOptions::gpu, true)).report;
  EXPECT_EQ(report.gpu.value_or(GpuSummary{}).nvjpeg_decoded, kImages);

  const gpu::Item item{{3, uint64_t{375} * 500, true, false}, image, 500};
  const std::vector<gpu::Item> batch(256, item);
  std::vector<gpu::Receipt> receipts(batch.size());
  const auto rate_of = [](const std::function<void()>& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return static_cast<double>(kImages) /
           std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  const double on_gpu = rate_of([&] {
    for (size_t done = 0; done < kImages; done += batch.size())
      EXPECT_EQ(opened.device->process(batch, receipts).kind, Kind::kOk);
  });
  const parallel::Threads threads = threads_to_use(0);
  const double on_cpu = rate_of([&] {
    parallel::with_threads(threads, [&] {
      parallel::for_each_index(
          kImages, [&](size_t) { decode::load_image(decode::Format::kJpeg, image, {.pixels = true}); });
    });
  });
  fmt::print("{}500x375 JPEGs a second, to pixels: {:.0f} on the GPU, {:.0f} by libjpeg on {} CPUs\n",
             to_text(report), on_gpu, on_cpu, threads.usual);
}

TEST_F(RealGpu, AnAbsentDeviceIsNamed) {
  EXPECT_EQ(gpu::open_cuda_device(99).failure.cause, Cause::kNoGpuDevice);
}

}  // namespace
}  // namespace dsverify::test
