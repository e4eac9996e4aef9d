// A batch runs on two streams: one copies what the CPU decoded while nvJPEG decodes on the other.
#include "device.hpp"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "jpeg_batch.hpp"
#include "kernels.hpp"
#include "uploader.hpp"

namespace dsverify::cuda {
namespace {

using gpu::Item;
using gpu::Status;

double seconds_between(const Event& start, const Event& end) {
  float milliseconds = 0;
  require(cudaEventElapsedTime(&milliseconds, start.get(), end.get()), "cudaEventElapsedTime");
  return milliseconds / 1000.0;
}

gpu::Receipt receipt_for(const Slot& slot, JpegBatch::Route route) {
  return {slot.checksum,
          slot.untouched,
          {slot.colour_sums[0], slot.colour_sums[1], slot.colour_sums[2]},
          route == JpegBatch::Route::kHardware,
          route == JpegBatch::Route::kRefused};
}

class Device : public gpu::Device {
 public:
  explicit Device(int index) : index_(index) {
    require(probe_kernels(), "loading the kernels");
    const std::string why_no_hardware = jpegs_.emplace().why_no_hardware();
    cudaDeviceProp properties{};
    require(cudaGetDeviceProperties(&properties, index), "cudaGetDeviceProperties");
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    require(cudaMemGetInfo(&free_bytes, &total_bytes), "cudaMemGetInfo");
    description_ = {properties.name, free_bytes, total_bytes, why_no_hardware};
  }

  Description describe() const override { return description_; }

  Status process(std::span<const Item> items, std::span<gpu::Receipt> receipts) override {
    return attempt([&](Status& status) {
      lay_out(items);
      enqueue(items);
      require(cudaStreamSynchronize(compute_.get()), "cudaStreamSynchronize");
      status.decode_seconds = seconds_between(decode_start_, decode_end_);
      status.upload_seconds =
          seconds_between(copy_start_, copy_end_) + seconds_between(convert_start_, convert_end_);
      for (size_t i = 0; i < slots_.size(); ++i) receipts[i] = receipt_for(slots_[i], routes_[i]);
    });
  }

  Status try_allocating(uint64_t bytes) override {
    return attempt([&](Status&) {
      release();
      const DeviceMemory batch = allocate(bytes);
      require(cudaMemset(batch.get(), 0, bytes), "cudaMemset");
      require(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
    });
  }

 private:
  // An error is sticky if it outlives being read. That takes no list of codes, which grows with each release.
  Status attempt(const std::function<void(Status&)>& work) {
    Status status;
    try {
      require(cudaSetDevice(index_), "cudaSetDevice");
      work(status);
      return status;
    } catch (const Error& error) {
      static_cast<void>(cudaGetLastError());
      if (const cudaError_t lasting = cudaDeviceSynchronize(); lasting != cudaSuccess)
        return {Status::Kind::kLost, std::string(error.what()) + ", then " + cudaGetErrorName(lasting)};
      if (error.out_of_memory) release();
      return {error.out_of_memory ? Status::Kind::kOutOfMemory : Status::Kind::kFailed, error.what()};
    }
  }

  void release() {
    jpegs_.reset();
    arena_.reset();
    arena_size_ = 0;
  }

  // The slots, then what is uploaded, then what nvJPEG writes, then the tensors.
  void lay_out(std::span<const Item> items) {
    uint64_t used = round_up(items.size() * sizeof(Slot), Item::kAlignment);
    uint64_t needed = used;
    for (const Item& item : items) needed += item.device_bytes();
    if (needed > arena_size_) {
      arena_.reset();
      arena_size_ = 0;
      arena_ = allocate(needed);
      arena_size_ = needed;
    }
    const auto take = [&](uint64_t bytes) {
      return arena_.get() + std::exchange(used, used + round_up(bytes, Item::kAlignment));
    };
    slots_.assign(items.size(), {});
    routes_.assign(items.size(), JpegBatch::Route::kGeneral);
    for (const bool jpegs : {false, true}) {
      for (size_t i = 0; i < items.size(); ++i) {
        if ((items[i].jpeg_width != 0) == jpegs)
          slots_[i] = {items[i].storage, take(items[i].stored_bytes()), nullptr, jpegs};
      }
    }
    for (size_t i = 0; i < items.size(); ++i)
      slots_[i].tensor = reinterpret_cast<float*>(take(items[i].elements() * sizeof(float)));
  }

  void enqueue(std::span<const Item> items) {
    cudaStream_t compute = compute_.get();
    auto* slots = reinterpret_cast<Slot*>(arena_.get());
    const auto count = static_cast<unsigned>(items.size());
    uint64_t most = 0;
    for (const Item& item : items) most = std::max(most, item.elements());
    require(cudaMemcpyAsync(slots, slots_.data(), count * sizeof(Slot), cudaMemcpyHostToDevice, compute),
            "cudaMemcpyAsync");
    require(launch_prefill(slots, count, most, compute), "prefill");
    // The hardware decoder is not a kernel: it is not left to the stream to hold it back.
    require(cudaStreamSynchronize(compute), "cudaStreamSynchronize");

    record(decode_start_, compute);
    decode_jpegs(items);
    record(decode_end_, compute);

    record(copy_start_, copy_.get());
    uploader_.reset();
    for (size_t i = 0; i < items.size(); ++i) {
      if (!slots_[i].is_jpeg)
        uploader_.add(slots_[i].stored, items[i].data.substr(0, items[i].stored_bytes()));
    }
    uploader_.flush();
    record(copy_end_, copy_.get());

    require(cudaStreamWaitEvent(compute, copy_end_.get(), 0), "cudaStreamWaitEvent");
    record(convert_start_, compute);
    require(launch_convert(slots, count, most, compute), "convert");
    require(launch_checksum(slots, count, most, compute), "checksum");
    record(convert_end_, compute);
    require(cudaMemcpyAsync(slots_.data(), slots, count * sizeof(Slot), cudaMemcpyDeviceToHost, compute),
            "cudaMemcpyAsync");
  }

  void decode_jpegs(std::span<const Item> items) {
    if (std::none_of(slots_.begin(), slots_.end(), std::mem_fn(&Slot::is_jpeg))) return;
    JpegBatch& batch = jpegs_ ? *jpegs_ : jpegs_.emplace();
    batch.clear();
    for (size_t i = 0; i < items.size(); ++i) {
      if (slots_[i].is_jpeg) routes_[i] = batch.add(items[i], slots_[i].stored, items.size() > 1);
    }
    batch.decode(compute_.get());
  }

  int index_;
  Description description_;
  Stream compute_ = make_stream();
  Stream copy_ = make_stream();
  Event decode_start_ = make_event();
  Event decode_end_ = make_event();
  Event copy_start_ = make_event();
  Event copy_end_ = make_event();
  Event convert_start_ = make_event();
  Event convert_end_ = make_event();
  Uploader uploader_{copy_.get()};
  std::optional<JpegBatch> jpegs_;
  DeviceMemory arena_;
  uint64_t arena_size_ = 0;
  std::vector<Slot> slots_;
  std::vector<JpegBatch::Route> routes_;
};

}  // namespace

std::unique_ptr<gpu::Device> make_device(int index) {
  require(cudaSetDevice(index), "cudaSetDevice");
  return std::make_unique<Device>(index);
}

}  // namespace dsverify::cuda
