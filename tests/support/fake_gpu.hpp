// A device that does on the CPU what a GPU would, or goes wrong as its script says.
#pragma once

#include "formats/gpu/known_jpeg.hpp"
#include "formats/gpu/pass.hpp"
#include "formats/media/decode/image.hpp"

namespace dsverify::test {

struct Script {
  uint64_t free_bytes = kGiB;
  uint64_t allocatable = UINT64_MAX;
  // What happens to a batch that holds an item with these bytes.
  std::string trigger = "none";
  gpu::Status::Kind outcome = gpu::Status::Kind::kOk;
  bool wrong_receipt = false;
  bool refuses_header = false;
  bool black_receipt = false;
  // Whatever the batch holds.
  size_t black_from_batches_of = SIZE_MAX;
  size_t unwritten_from_batches_of = SIZE_MAX;
  bool has_hardware = true;
  size_t largest_batch = SIZE_MAX;
  size_t calls_that_work = SIZE_MAX;  // later ones fail, with `outcome` if there is one

  std::vector<size_t> batches{};  // without those of the known JPEG
  uint64_t most_bytes = 0;
};

class FakeDevice : public gpu::Device {
 public:
  explicit FakeDevice(Script& script) : script_(script) {}

  Description describe() const override {
    return {"Fake", script_.free_bytes, 2 * script_.free_bytes,
            script_.has_hardware ? "" : "it is scripted away"};
  }

  gpu::Status process(std::span<const gpu::Item> items, std::span<gpu::Receipt> receipts) override {
    if (items[0].data != known_jpeg_) script_.batches.push_back(items.size());
    if (calls_++ >= script_.calls_that_work || items.size() > script_.largest_batch)
      return {script_.outcome != Kind::kOk ? script_.outcome : Kind::kFailed, "scripted"};
    uint64_t bytes = 0;
    for (size_t i = 0; i < items.size(); ++i) {
      const bool triggered = items[i].data == script_.trigger;
      if (triggered && script_.outcome != Kind::kOk) return {script_.outcome, "scripted"};
      bytes += items[i].device_bytes();
      receipts[i] = items[i].jpeg_width != 0 ? decoded(items[i]) : gpu::Receipt{gpu::host_checksum(items[i])};
      if (triggered && script_.wrong_receipt) receipts[i] = {0, items[i].elements() / 2};
      if (triggered && script_.refuses_header) receipts[i] = {.refused = true};
      if ((triggered && script_.black_receipt) || items.size() >= script_.black_from_batches_of)
        receipts[i].colour_sums = {};
      if (items.size() >= script_.unwritten_from_batches_of) receipts[i].untouched = items[i].elements();
    }
    script_.most_bytes = std::max(script_.most_bytes, bytes);
    return bytes > script_.allocatable ? gpu::Status{Kind::kOutOfMemory} : gpu::Status{Kind::kOk, "", 0, 1};
  }

  gpu::Status try_allocating(uint64_t bytes) override {
    return bytes > script_.allocatable ? gpu::Status{Kind::kOutOfMemory, "out of memory"} : gpu::Status{};
  }

 private:
  using Kind = gpu::Status::Kind;

  gpu::Receipt decoded(const gpu::Item& item) const {
    gpu::Receipt receipt{.untouched = item.elements() / 256, .in_hardware = script_.has_hardware};
    const decode::Image image = decode::load_image(decode::Format::kJpeg, item.data, {.pixels = true});
    const uint64_t copies = 3 / image.shape.channels;
    for (size_t at = 0; at < image.pixels.size() * copies; ++at)
      receipt.colour_sums.at(at % 3) += static_cast<uint8_t>(image.pixels[at / copies]);
    return receipt;
  }

  Script& script_;
  size_t calls_ = 0;
  std::string known_jpeg_ = gpu::gradient_jpeg({3, 64, 64}, 0);
};

}  // namespace dsverify::test
