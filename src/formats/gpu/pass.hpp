// Takes samples to a device in batches, and finds out which one is to blame when a batch fails.
//
// One batch is on the device at a time, while other threads read, decode and fill the next. So an
// error that surfaces late still belongs to that batch.
#pragma once

#include <future>
#include <map>
#include <mutex>
#include <vector>

#include "formats/gpu/device.hpp"
#include "formats/media/sample/sample.hpp"

namespace dsverify::gpu {

// What a device should give for an item that is not a JPEG.
uint64_t host_checksum(const Item& item);

class Pass {
 public:
  struct Totals {
    uint64_t uploaded = 0;
    uint64_t nvjpeg_decoded = 0;
    uint64_t hardware_decoded = 0;
    uint64_t batches_retried = 0;
    std::string why_retried;  // of the first
    double decode_seconds = 0;
    double upload_seconds = 0;
    bool device_lost = false;
    std::vector<Finding> findings;
  };

  // It tries the device on a known JPEG first.
  explicit Pass(Device& device);

  // Thread-safe. Waits if the device is a whole batch behind. The tensor has what Keep::Data::kForUpload
  // keeps.
  void submit(const Location& location, sample::Tensor tensor);
  Totals finish();

 private:
  struct Job {
    Location location;
    sample::Tensor tensor;
    uint64_t checksum = 0;
    Reason why_not_nvjpeg = Reason::kNone;  // for a JPEG that was never shown to it

    Job(Location where, sample::Tensor what);
    bool is_jpeg() const { return tensor.form == sample::Tensor::Form::kJpeg; }
    Item item() const;
    uint64_t cost() const;
    // If that fails, it has no pixels.
    Job decoded_on_cpu() const;
    bool lacks_pixels() const { return !is_jpeg() && tensor.data.size() < item().stored_bytes(); }
  };

  void dispatch();
  void run(std::span<const Job> jobs);
  void give_up(Cause cause, std::string why, std::span<const Job> jobs);
  // Gives up if not.
  bool decodes_known_jpeg(std::span<const Job> jobs);
  void note_retry(const std::string& why);
  void settle_batch(std::span<const Job> jobs, std::span<const Receipt> receipts);
  void settle(const Job& job, const Receipt& receipt);
  void settle_failure(const Job& job, const Status& status);
  void take_cpu_route(const Job& job, const Remark& why);
  void note(Cause cause, const Location& location, const Remark& why);

  Device& device_;
  uint64_t budget_;

  // Only for the thread that has the device.
  Totals totals_;
  std::map<std::pair<Cause, std::string>, Finding> findings_;  // by cause and path
  std::optional<Finding> loss_;

  std::mutex mutex_;
  std::vector<Job> open_;
  uint64_t open_cost_ = 0;
  size_t open_jpegs_ = 0;
  std::future<void> running_;  // last, so that it ends before the rest is destroyed
};

}  // namespace dsverify::gpu
