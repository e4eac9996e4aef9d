#include "support/gpu_proof.hpp"

#include <fmt/format.h>

#include "formats/gpu/known_jpeg.hpp"
#include "support/samples.hpp"

namespace dsverify::test {

Strings faults_in_colours(gpu::Device& device) {
  std::vector<std::pair<Shape, std::string>> images;
  for (unsigned number = 0; number < 64; ++number) {
    const Shape shape{3, 64 + 3 * number, 200 - number};
    images.emplace_back(shape, gpu::gradient_jpeg(shape, number));
  }
  for (const Shape& shape : {Shape{1, 65, 97}, Shape{3, 96, 128}})
    images.emplace_back(shape, jpeg(1, shape, shape.channels == 3));
  std::vector<gpu::Item> items;
  items.reserve(images.size());
  for (const auto& [shape, image] : images)
    items.push_back({{3, shape.height * shape.width, true, false}, image, shape.width});

  // nvJPEG has other code for over 50 images than for a few, and a single one is kept from the hardware.
  Strings faults;
  for (const size_t count : {items.size(), size_t{8}, size_t{1}}) {
    std::vector<gpu::Receipt> receipts(count);
    const gpu::Status status = device.process(std::span(items).first(count), receipts);
    if (status.kind != gpu::Status::Kind::kOk)
      faults.push_back(fmt::format("a batch of {}: {}", count, status.message));
    for (size_t i = 0; i < count && status.kind == gpu::Status::Kind::kOk; ++i) {
      if (!gpu::has_colours_of_libjpeg(items[i], receipts[i]))
        faults.push_back(fmt::format("the colours of image {} of {}", i, count));
    }
  }
  return faults;
}

Strings faults_in_pass(const profile::DeviceOpener& open, bool has_hardware) {
  const TempDir dir;
  write_files(image_folder(dir.path(), 300), {{"cat/cmyk.jpg", jpeg(1, {4, 32, 32})},
                                              {"cat/cut.jpg", first_half(jpeg(2))},
                                              {"cat/gray.jpg", jpeg(3, {1, 33, 17})},
                                              {"cat/progressive.jpg", jpeg(4, {3, 375, 500}, true)}});
  write_database(dir / "db", {{"raw", raw_datum({3, 2, 2}, "twelve bytes")}});
  CheckOptions options = with(&CheckOptions::gpu, true, &CheckOptions::no_manifest, true,
                              &CheckOptions::memory, MemoryOptions{.batch = 8});
  const Outcome outcome = capture(options, [&] { return commands::check_with(dir.path(), options, open); });
  const GpuSummary summary = outcome.report.gpu.value_or(GpuSummary{});

  Strings faults;
  const auto require = [&](bool holds, const char* what) {
    if (!holds) faults.push_back(fmt::format("{}, in:\n{}", what, outcome.text));
  };
  require(outcome.findings == Strings{"error decode-failed", "warning odd-sample", "warning odd-sample"},
          "the findings");
  require(summary.uploaded == 304 && summary.nvjpeg_decoded == 302, "the routes");
  require(summary.batches_retried == 0, "a batch was retried");
  require(!has_hardware || summary.hardware_decoded >= 300, "the hardware decoder was not used");
  require(outcome.report.memory.value_or(MemoryPlan{}).allocated == true, "the batch was not allocated");
  return faults;
}

}  // namespace dsverify::test
