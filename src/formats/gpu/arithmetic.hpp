// What the kernels do to one element. The host does the same, to know what they should give.
#pragma once

#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define DSVERIFY_EVERYWHERE __host__ __device__ inline
#else
#define DSVERIFY_EVERYWHERE inline
#endif

namespace dsverify::gpu {

// How a sample lies in memory before it becomes a float tensor of channels, rows and columns.
struct Storage {
  uint64_t channels = 0;
  uint64_t pixels = 0;
  bool interleaved = false;
  bool floats = false;
};

// The tensor's element for a channel and pixel. Bytes are scaled to 0..1 by one multiplication,
// which rounds alike everywhere.
DSVERIFY_EVERYWHERE float element(const Storage& storage, const unsigned char* data, uint64_t channel,
                                  uint64_t pixel) {
  const uint64_t at =
      storage.interleaved ? pixel * storage.channels + channel : channel * storage.pixels + pixel;
  if (!storage.floats) return static_cast<float>(data[at]) * (1.0F / 255);
  float value = 0;
  memcpy(&value, data + at * sizeof value, sizeof value);
  return value;
}

// A tensor's checksum is the sum of these, which may be added in any order.
DSVERIFY_EVERYWHERE uint64_t checksum_term(uint64_t index, float value) {
  uint32_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  const uint64_t mixed = ((index + 1) * 0x9E3779B97F4A7C15 ^ bits) * 0xD6E8FEB86659FD93;
  return mixed ^ mixed >> 32;
}

// What a JPEG's output holds before nvJPEG writes to it: noise, which no picture resembles.
DSVERIFY_EVERYWHERE unsigned char prefill(uint64_t index) {
  return static_cast<unsigned char>(checksum_term(index, 0) >> 24);
}

}  // namespace dsverify::gpu
