// The GPU pass on a fake device.
#include <nlohmann/json.hpp>

#include "commands/check.hpp"
#include "formats/media/decode/jpeg_encoding.hpp"
#include "support/annotated.hpp"
#include "support/archives.hpp"
#include "support/darknet.hpp"
#include "support/fake_gpu.hpp"
#include "support/gpu_proof.hpp"
#include "support/outcome.hpp"
#include "support/samples.hpp"

namespace dsverify::test {
namespace {

using nlohmann::json;
using Kind = gpu::Status::Kind;

class GpuPass : public testing::Test {
 protected:
  json run(const MemoryOptions& memory = {}) {
    const CheckOptions options = with(&CheckOptions::gpu, true, &CheckOptions::no_manifest, true,
                                      &CheckOptions::memory, memory, &Options::threads, 1U);
    const Report report = commands::check_with(
        dir.path(), options, [&](int) { return gpu::Opened{std::make_unique<FakeDevice>(script)}; });
    text = to_text(report);
    return json::parse(to_json(report));
  }
  static Strings codes(const json& report) {
    Strings found;
    for (const json& finding : report["findings"])
      found.push_back(finding["severity"].get<std::string>() + " " + finding["code"].get<std::string>() +
                      " " + finding.value("path", ""));
    return found;
  }

  TempDir dir;
  Script script;
  std::string text;
};

TEST(Checksum, IsOfAFloatTensorInChannelOrder) {
  const uint64_t planar = gpu::host_checksum({{2, 2, false, false}, Bytes("\0\xFF\xFF\xFF", 4)});
  EXPECT_EQ(gpu::host_checksum({{2, 2, false, true}, floats({0, 1, 1, 1})}), planar);
  EXPECT_NE(gpu::host_checksum({{2, 2, false, true}, floats({1, 0, 1, 1})}), planar);
  EXPECT_EQ(gpu::host_checksum({{2, 3, true, false}, "adbecf"}),
            gpu::host_checksum({{2, 3, false, false}, "abcdef"}));
}

TEST_F(GpuPass, OnlyWhatTheCpuAcceptedGoesInBatches) {
  write_files(image_folder(dir.path(), 300),
              {{"cat/x.png", fixture("still.png")}, {"cat/cut.jpg", first_half(jpeg(1))}});
  const json report = run();
  EXPECT_EQ(codes(report), (Strings{"error decode-failed cat/cut.jpg", "warning odd-sample "}));
  EXPECT_EQ(report["gpu"]["uploaded"], 301);
  EXPECT_EQ(report["gpu"]["nvjpeg_decoded"], 300);
  EXPECT_EQ(script.batches.size(), 2U);
  EXPECT_EQ(report["gpu"]["rates"]["upload"], 150.5);
  EXPECT_EQ(report["gpu"]["slowest"], "upload");
}

TEST_F(GpuPass, AProgressiveJpegWithRestartsIsKeptFromNvjpeg) {
  const dsverify::Shape shape{3, 64, 96};
  write_files(dir.path(), {{"both.jpg", jpeg(1, shape, true, 1)},
                           {"progressive.jpg", jpeg(2, shape, true)},
                           {"restarts.jpg", jpeg(3, shape, false, 1)}});
  const json report = run();
  EXPECT_EQ(codes(report), Strings{"warning nvjpeg-refused both.jpg"});
  EXPECT_EQ(report["gpu"]["uploaded"], 3);
  EXPECT_EQ(report["gpu"]["nvjpeg_decoded"], 2);
}

TEST_F(GpuPass, AJpegThatNvjpegRefusesOrSkipsTakesTheCpuRoute) {
  image_folder(dir.path());
  for (const Script& each : {Script{.trigger = jpeg(3), .outcome = Kind::kFailed},
                             Script{.trigger = jpeg(3), .wrong_receipt = true},
                             Script{.trigger = jpeg(3), .black_receipt = true}}) {
    script = each;
    const json report = run();
    EXPECT_EQ(codes(report), Strings{"warning nvjpeg-refused cat/3.jpg"});
    EXPECT_EQ(report["gpu"]["uploaded"], 6);
    EXPECT_EQ(report["gpu"]["nvjpeg_decoded"], 5);
  }
}

TEST_F(GpuPass, WhatOnlyABatchLeavesBlankIsTriedAgainAndNotBlamed) {
  image_folder(dir.path());
  for (const Script& each : {Script{.black_from_batches_of = 2}, Script{.unwritten_from_batches_of = 2}}) {
    script = each;
    const json report = run();
    EXPECT_EQ(codes(report), kNone);
    EXPECT_EQ(report["gpu"]["nvjpeg_decoded"], 6);
    EXPECT_EQ(script.batches, (std::vector<size_t>{6, 1, 1, 1, 1, 1, 1}));
    EXPECT_THAT(text, HasSubstr("1 batch failed, and went again singly: nvJPEG left images blank"));
  }
}

TEST_F(GpuPass, APictureThatIsBlackIsDecodedOnce) {
  write_file(image_folder(dir.path()) / "cat/night.jpg",
             decode::encode_jpeg(std::string(size_t{3} * 96 * 64, '\0'), 96, 64));
  EXPECT_EQ(run()["gpu"]["nvjpeg_decoded"], 7);
  EXPECT_EQ(script.batches, std::vector<size_t>{7});
}

TEST_F(GpuPass, TheImagesOfAnArchiveGoToo) {
  write_file(dir / "a.tgz", tar_of(labelled_images(5), "pax", "gzip"));
  script = {.trigger = jpeg(3), .outcome = Kind::kFailed};
  const json report = run();
  EXPECT_EQ(codes(report), Strings{"warning nvjpeg-refused a.tgz"});
  EXPECT_THAT(text, HasSubstr("000003.jpg"));
  EXPECT_EQ(report["gpu"]["uploaded"], 5);
}

TEST_F(GpuPass, AWrongChecksumIsTheDevicesFault) {
  write_database(dir.path(), {{"a", raw_datum({1, 1, 3}, "abc")}, {"b", raw_datum({1, 1, 3}, "def")}});
  script = {.trigger = "def", .wrong_receipt = true};
  EXPECT_EQ(codes(run()), Strings{"unverified gpu-error data.mdb"});
  EXPECT_THAT(text, HasSubstr("b: its checksum in GPU memory is not the host's"));
}

TEST_F(GpuPass, AfterAStickyErrorTheRestIsUnverified) {
  Records records;
  for (size_t i = 0; i < 600; ++i) records[key(i)] = encoded_datum(jpeg(i, {1, 8, 8}));
  write_database(dir.path(), records, 600);
  script = {.trigger = jpeg(300, {1, 8, 8}), .outcome = Kind::kLost};
  const json report = run();
  EXPECT_EQ(codes(report), Strings{"unverified gpu-error "});
  EXPECT_EQ(report["gpu"]["uploaded"], 256);
  EXPECT_EQ(script.batches, (std::vector<size_t>{256, 256}));
  EXPECT_THAT(text, HasSubstr("a batch of 256 samples:\n       data.mdb:00000256, "));
  EXPECT_THAT(text, HasSubstr("344 samples did not reach it"));
}

TEST_F(GpuPass, MemoryStaysWithinTheBudgetAndWhatCannotIsNamed) {
  write_file(image_folder(dir.path(), 40) / "cat/huge.jpg", jpeg(1, {3, 400, 400}));
  script.free_bytes = kMiB;
  const json report = run();
  EXPECT_EQ(codes(report), Strings{"unverified gpu-memory cat/huge.jpg"});
  EXPECT_EQ(report["gpu"]["uploaded"], 40);
  EXPECT_LE(script.most_bytes, kMiB * 4 / 5);

  script = {.allocatable = 3 * kMiB};
  EXPECT_EQ(run()["gpu"]["uploaded"], 41);
}

TEST_F(GpuPass, TheFitIsProvedByAllocating) {
  image_folder(dir.path());
  script.allocatable = 100 * 3 * 64 * 96 * 4;
  EXPECT_EQ(run({.batch = 100})["profile"]["memory"]["allocated"], true);
  const json report = run({.batch = 101});
  EXPECT_EQ(codes(report), Strings{"unverified gpu-memory "});
  EXPECT_EQ(report["profile"]["memory"]["fits"], false);
}

TEST_F(GpuPass, AModelHasToFitBesideTheDriverAndToBeKnown) {
  image_folder(dir.path());
  const TempDir elsewhere;
  const std::string model = elsewhere / "net.cfg";
  write_file(model, small_darknet_cfg());
  script.free_bytes = 2 * kGiB;
  EXPECT_EQ(codes(run({.model = model})), kNone);
  script.free_bytes = kGiB;
  EXPECT_EQ(codes(run({.model = model})), Strings{"unverified gpu-memory "});
  script.free_bytes = 80 * kGiB;
  write_file(model, small_darknet_cfg() + "[lstm]\n");
  EXPECT_EQ(codes(run({.model = model})), Strings{"unverified gpu-memory "});
  EXPECT_THAT(text, HasSubstr("does not know the memory of [lstm]"));
}

TEST_F(GpuPass, AGrantBeyondTheCardIsNoFit) {
  image_folder(dir.path());
  EXPECT_EQ(codes(run({.batch = 20'000})), Strings{"unverified gpu-memory "});
  EXPECT_EQ(codes(run({.batch = 20'000, .gpu_memory = 80 * kGiB})), Strings{"unverified gpu-memory "});
}

TEST_F(GpuPass, AnNvjpegThatIsOrGoesWrongIsNotBlamedOnTheFiles) {
  image_folder(dir.path());
  for (const Script& each :
       {Script{.black_from_batches_of = 1}, Script{.calls_that_work = 0}, Script{.calls_that_work = 2}}) {
    script = each;
    EXPECT_EQ(codes(run()), Strings{"unverified gpu-error "});
    EXPECT_THAT(text, HasSubstr("6 samples did not reach the GPU"));
  }
}

TEST_F(GpuPass, MemoryThatAnotherTookIsNotBlamedOnASample) {
  image_folder(dir.path());
  script = {.outcome = Kind::kOutOfMemory, .calls_that_work = 2};
  EXPECT_EQ(codes(run()), Strings{"unverified gpu-memory "});
  EXPECT_THAT(text, HasSubstr("Another process"));
}

TEST_F(GpuPass, RetriesAndTheHardwareAreCounted) {
  image_folder(dir.path());
  EXPECT_EQ(run()["gpu"]["hardware_decoded"], 6);
  script = {.trigger = jpeg(3), .outcome = Kind::kFailed};
  EXPECT_EQ(run()["gpu"]["batches_retried"], 1);
  script = {.trigger = jpeg(3), .refuses_header = true};
  const json report = run();
  EXPECT_EQ(codes(report), Strings{"warning nvjpeg-refused cat/3.jpg"});
  EXPECT_EQ(report["gpu"]["batches_retried"], 0);
}

TEST_F(GpuPass, NvjpegIsShownNoExif) {
  write_file(dir / "a.jpg", with_orientation(jpeg(1), 6));
  script = {.trigger = with_orientation(jpeg(1), 6), .outcome = Kind::kLost};
  EXPECT_EQ(run()["gpu"]["nvjpeg_decoded"], 1);
}

TEST(GpuBatches, OfLargeJpegsHaveEnoughForHuffmanDecodingOnTheGpu) {
  Script script{.free_bytes = 16 * kGiB};
  FakeDevice device(script);
  gpu::Pass pass(device);
  for (int i = 0; i < 64; ++i)
    pass.submit({"a.jpg"}, {{3, 1080, 1920}, sample::Tensor::Form::kJpeg, jpeg(1)});
  pass.finish();
  EXPECT_EQ(script.batches, std::vector<size_t>{64});
}

TEST(GpuBatches, HoldNoZerosInPlaceOfPixels) {
  Script script;
  FakeDevice device(script);
  gpu::Pass pass(device);
  pass.submit({"cmyk.jpg"}, {{4, 8, 8}, sample::Tensor::Form::kJpeg, "no JPEG"});
  pass.submit({"sound.jpg"}, {{3, 64, 96}, sample::Tensor::Form::kJpeg, jpeg(1)});
  const gpu::Pass::Totals totals = pass.finish();
  EXPECT_EQ(totals.uploaded, 1U);
  EXPECT_EQ(totals.findings.at(0).reason, Reason::kNoPixelsToUpload);
}

// The self-test on real hardware makes these same calls.
TEST(GpuProof, PassesOnlyADeviceThatWorks) {
  const auto faults_of = [](Script script) {
    FakeDevice device(script);
    const Strings in_colours = faults_in_colours(device);
    const Strings in_pass =
        faults_in_pass([&](int) { return gpu::Opened{std::make_unique<FakeDevice>(script)}; }, true);
    return std::pair(!in_colours.empty(), !in_pass.empty());
  };
  EXPECT_EQ(faults_of({}), std::pair(false, false));
  EXPECT_EQ(faults_of({.black_from_batches_of = 1}), std::pair(true, true));
  EXPECT_EQ(faults_of({.largest_batch = 2}), std::pair(true, true));
  EXPECT_EQ(faults_of({.has_hardware = false}), std::pair(false, true));
}

TEST(GpuProof, NamesTheCause) {
  const auto faults_of = [](Script script) {
    return faults_in_pass([&](int) { return gpu::Opened{std::make_unique<FakeDevice>(script)}; }, true);
  };
  EXPECT_EQ(faults_of({.has_hardware = false}),
            Strings{"0 of 302 JPEGs were decoded in hardware: it is scripted away"});
  EXPECT_THAT(faults_of({.largest_batch = 2}),
              testing::ElementsAre(testing::EndsWith("one image at a time: scripted")));
}

TEST_F(GpuPass, EachReasonForNoGpuHasItsMessage) {
  make_manifest(image_folder(dir.path()));
  const std::vector<std::pair<Finding, std::string>> cases = {
      {{Cause::kNoGpuDriver}, "no NVIDIA driver"},
      {{.cause = Cause::kOldGpuDriver, .expected = 13000, .actual = 12040},
       "it has CUDA 12.4, and dsverify was built with CUDA 13.0"},
      {{.cause = Cause::kNoGpuDevice, .expected = 2, .actual = 1}, "no device 2; the driver shows 1 GPU"}};
  for (const auto& each : cases) {
    const Report report = commands::check_with(dir.path(), with(&CheckOptions::gpu, true), [&](int) {
      return gpu::Opened{nullptr, each.first};
    });
    EXPECT_EQ(report.verdict, Verdict::kUnverified);
    EXPECT_EQ(report.coverage.decoded, 6U);
    EXPECT_THAT(to_text(report), HasSubstr(each.second));
  }
  const CommandResult result =
      shell(R"(DSVERIFY_MODULE_DIR=/none "$dsverify" check --gpu "$1")", {dir.path()});
  EXPECT_EQ(result.exit_code, 3);
  EXPECT_THAT(result.out, HasSubstr("dsverify-cuda.so is not installed"));
}

}  // namespace
}  // namespace dsverify::test
