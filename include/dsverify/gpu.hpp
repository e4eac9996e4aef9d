// The memory plan and the GPU pass. docs/gpu.md describes the fields.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace dsverify {

// Its value is its size in bytes.
enum class Dtype { kUint8 = 1, kFloat16 = 2, kFloat32 = 4 };

struct Resolution {
  uint64_t width = 0;
  uint64_t height = 0;
};

struct MemoryOptions {
  std::optional<uint64_t> batch{};  // none: the whole dataset
  std::optional<Resolution> resize{};
  std::optional<Dtype> dtype{};  // none: float32
  std::optional<uint64_t> gpu_memory{};
  std::optional<double> activation_factor{};

  bool any() const { return batch || resize || dtype || gpu_memory || activation_factor; }
};

struct MemoryPlan {
  Dtype dtype = Dtype::kFloat32;
  uint64_t batch = 0;
  std::optional<double> activation_factor;
  uint64_t dataset_bytes = 0;
  uint64_t input_bytes = 0;  // of one batch
  uint64_t batch_bytes = 0;  // with its activations

  // Given an amount of memory:
  std::optional<uint64_t> gpu_memory;
  std::optional<bool> fits;
  std::optional<uint64_t> largest_batch;
  // If it does not fit, either of these would.
  std::optional<uint64_t> subdivisions;
  std::optional<Resolution> resolution;
  // Whether a device gave `batch_bytes`, if one was asked.
  std::optional<bool> allocated;
};

struct GpuSummary {
  // Samples a second that each stage could sustain on its own.
  struct Rates {
    double read = 0;
    double decode = 0;
    double upload = 0;
  };

  int device = 0;
  std::string name;
  uint64_t free_bytes = 0;
  uint64_t total_bytes = 0;
  uint64_t uploaded = 0;  // images and tensors, by either route
  uint64_t nvjpeg_decoded = 0;
  Rates rates{};
  std::string slowest{};          // "read", "decode" or "upload"; empty if nothing was uploaded
  uint64_t hardware_decoded = 0;  // among those that nvJPEG decoded
  uint64_t batches_retried = 0;   // they failed, and were sent again one sample at a time
  std::string why_retried{};      // of the first of them
  std::string why_no_hardware{};  // empty if the GPU's JPEG decoder could be used
};

}  // namespace dsverify
