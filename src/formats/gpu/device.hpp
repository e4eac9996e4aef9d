// All that the GPU pass knows of a GPU. cuda/ implements it, and the tests have a fake.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>

#include "core/base/bytes.hpp"
#include "dsverify/finding.hpp"
#include "dsverify/profile.hpp"
#include "formats/gpu/arithmetic.hpp"

namespace dsverify::gpu {

// One image or tensor of a batch.
struct Item {
  Storage storage;  // of a JPEG, once it is decoded: interleaved RGB
  Bytes data;
  uint64_t jpeg_width = 0;  // zero unless `data` is a JPEG

  uint64_t elements() const { return storage.channels * storage.pixels; }
  uint64_t stored_bytes() const { return elements() * (storage.floats ? sizeof(float) : 1); }
  // What it takes on the device: as stored, and as a tensor.
  uint64_t device_bytes() const {
    return round_up(stored_bytes(), kAlignment) + round_up(elements() * sizeof(float), kAlignment);
  }

  static constexpr uint64_t kAlignment = 256;
};

struct Receipt {
  uint64_t checksum = 0;  // of the tensor in device memory
  // The rest is of a JPEG.
  uint64_t untouched = 0;                 // the bytes that still equal prefill()
  std::array<uint64_t, 3> colour_sums{};  // of its red, green and blue bytes
  bool in_hardware = false;
  bool refused = false;  // for its header, so that it was kept out of the batch
};

struct Status {
  enum class Kind {
    kOk,
    kOutOfMemory,
    kFailed,  // this call did, and the device works on
    kLost,    // a sticky error: every later call would fail too
  };

  Kind kind = Kind::kOk;
  std::string message{};
  double decode_seconds = 0;  // in nvJPEG
  double upload_seconds = 0;  // copying, converting and summing
};

// Used by one thread at a time. A call returns once the device is idle, so a fault is its own.
class Device {
 public:
  struct Description {
    std::string name;
    uint64_t free_bytes = 0;
    uint64_t total_bytes = 0;
    std::string why_no_hardware{};  // empty if it decodes JPEGs in hardware
  };

  virtual ~Device() = default;

  virtual Description describe() const = 0;
  // Turns each item into a float tensor in device memory, and fills in its receipt. A batch of one is taken
  // for a retry, and is not given to a hardware decoder.
  virtual Status process(std::span<const Item> items, std::span<Receipt> receipts) = 0;
  // Gives up what process() holds, then allocates, writes and frees this much.
  virtual Status try_allocating(uint64_t bytes) = 0;
};

struct Opened {
  std::unique_ptr<Device> device;
  Finding failure{};  // if there is none
};

// The CUDA module's entry.
using CudaEntry = void(int index, Opened& opened);

Opened open_cuda_device(int index);

}  // namespace dsverify::gpu
