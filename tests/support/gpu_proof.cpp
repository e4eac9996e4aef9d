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
        faults.push_back(fmt::format("image {} of a batch of {}, decoded {}, {}", i, count,
                                     receipts[i].in_hardware ? "in hardware" : "by kernels",
                                     receipts[i].refused ? "was refused for its header"
                                     : gpu::was_left_blank(items[i], receipts[i])
                                         ? "was left blank"
                                         : "has other colours than libjpeg's"));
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
  // Whatever else is wrong follows from that.
  if (outcome.findings != Strings{"error decode-failed", "warning odd-sample", "warning odd-sample"})
    return {"only cut.jpg should fail, beside two warnings of odd samples, and the report is:\n" +
            outcome.text};
  if (summary.uploaded != 304 || summary.nvjpeg_decoded != 302)
    faults.push_back(fmt::format("{} of 304 samples were uploaded, and {} of 302 JPEGs went through nvJPEG",
                                 summary.uploaded, summary.nvjpeg_decoded));
  if (summary.batches_retried != 0)
    faults.push_back(fmt::format("{} batches had to go again, one image at a time: {}",
                                 summary.batches_retried, summary.why_retried));
  if (has_hardware && summary.hardware_decoded < 300)
    faults.push_back(fmt::format(
        "{} of 302 JPEGs were decoded in hardware: {}", summary.hardware_decoded,
        summary.why_no_hardware.empty() ? "nvJPEG would not give it the others" : summary.why_no_hardware));
  if (outcome.report.memory.value_or(MemoryPlan{}).allocated != true)
    faults.emplace_back("a batch of 8 could not be allocated");
  return faults;
}

}  // namespace dsverify::test
