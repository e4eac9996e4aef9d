// The memory plan and the GPU pass. docs/gpu.md describes the fields.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "dsverify/reason.hpp"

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
  // The path of a Darknet cfg. It gives the batch, the subdivisions and the size, unless they are set here.
  std::string model{};
  std::optional<uint64_t> subdivisions{};

  bool any() const {
    return batch || resize || dtype || gpu_memory || activation_factor || !model.empty() || subdivisions;
  }
};

// One step of training a Darknet model.
struct ModelPlan {
  uint64_t images = 0;       // in the step: the batch, divided by the subdivisions
  Resolution size;           // as the cfg gives it
  Resolution training_size;  // the largest that is really used
  // Before the driver's share. If there is none, the next two say why, as a finding's reason and detail do.
  std::optional<uint64_t> bytes;
  Reason no_verdict = Reason::kNone;
  std::string no_verdict_detail;
  std::optional<bool> tight;  // it fits, unless the driver takes a large share
  // If not even one image fits at `size`, one would at this.
  std::optional<Resolution> size_for_one_image;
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
  // With a model, "batch" above means the images of one step, but for `batch` itself.
  std::optional<ModelPlan> model;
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
