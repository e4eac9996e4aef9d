#include "formats/gpu/pass.hpp"

#include <algorithm>
#include <functional>

#include "formats/gpu/known_jpeg.hpp"
#include "formats/media/decode/image.hpp"

namespace dsverify::gpu {
namespace {

using Form = sample::Tensor::Form;
using Kind = Status::Kind;

// nvJPEG does its Huffman decoding on the GPU in batches of over 50.
constexpr size_t kFewestJpegs = 64;
constexpr size_t kMostJpegs = 256;
constexpr size_t kMostItems = 4096;
// Unless it has too few JPEGs for that.
constexpr uint64_t kLargestBatch = 2 * kGiB;
constexpr size_t kNamedExamples = 5;
// In a smaller JPEG, a picture could be taken for the prefill.
constexpr uint64_t kFewestJpegPixels = 4;

// Bad EXIF has been reported to crash nvJPEG, which has no use for it. So each such APP1 segment becomes an
// APP15. Image data cannot hold the marker, so a search finds it even behind stray bytes.
void hide_exif(std::string& jpeg) {
  constexpr size_t kNameAt = 4;
  for (size_t at = 0; (at = jpeg.find("\xFF\xE1", at)) != Bytes::npos; ++at) {
    if (Bytes(jpeg).substr(std::min(at + kNameAt, jpeg.size())).starts_with("Exif")) jpeg[at + 1] = '\xEF';
  }
}

void add_example(Finding& finding, Example example) {
  std::vector<Example>& examples = finding.examples;
  const auto later = [&](const Example& other) {
    return std::tie(example.database, example.name) < std::tie(other.database, other.name);
  };
  examples.insert(std::find_if(examples.begin(), examples.end(), later), example);
  examples.resize(std::min(examples.size(), kNamedExamples));
}

}  // namespace

uint64_t host_checksum(const Item& item) {
  const auto* data = reinterpret_cast<const unsigned char*>(item.data.data());
  const Storage& storage = item.storage;
  uint64_t sum = 0;
  for (uint64_t channel = 0; channel < storage.channels; ++channel) {
    for (uint64_t pixel = 0; pixel < storage.pixels; ++pixel)
      sum += checksum_term(channel * storage.pixels + pixel, element(storage, data, channel, pixel));
  }
  return sum;
}

Pass::Job::Job(Location where, sample::Tensor what) : location(std::move(where)), tensor(std::move(what)) {
  if (is_jpeg()) hide_exif(tensor.data);
  if (!is_jpeg() && !lacks_pixels()) checksum = host_checksum(item());
}

Item Pass::Job::item() const {
  const Shape& shape = tensor.shape;
  return {{is_jpeg() ? 3 : shape.channels, shape.height * shape.width,
           is_jpeg() || tensor.form == Form::kInterleavedBytes, tensor.form == Form::kPlanarFloats},
          tensor.data,
          is_jpeg() ? shape.width : 0};
}

// nvJPEG keeps its own coefficients and planes.
uint64_t Pass::Job::cost() const {
  return item().device_bytes() + (is_jpeg() ? 3 * item().elements() + tensor.data.size() : 0);
}

Pass::Job Pass::Job::decoded_on_cpu() const {
  decode::Image image = decode::load_image(decode::Format::kJpeg, tensor.data, {.pixels = true});
  if (image.state != decode::Image::State::kLoaded) image.pixels.clear();
  return {location, {tensor.shape, Form::kInterleavedBytes, std::move(image.pixels)}};
}

// The driver's figure is an estimate, and others may use the card.
Pass::Pass(Device& device) : device_(device), budget_(device.describe().free_bytes / 5 * 4) {
  decodes_known_jpeg({});
}

void Pass::submit(const Location& location, sample::Tensor tensor) {
  Job job(location, std::move(tensor));
  // CMYK would fail a whole batch, and has had its warning.
  if (job.is_jpeg() && (job.item().storage.pixels < kFewestJpegPixels || job.tensor.shape.channels == 4))
    job = job.decoded_on_cpu();
  // Where nvJPEG does not refuse such a file, it gives wrong pixels without an error.
  if (job.is_jpeg() && job.tensor.traits.progressive && job.tensor.traits.has_restarts) {
    job = job.decoded_on_cpu();
    job.why_not_nvjpeg = Reason::kProgressiveRestarts;
  }
  const std::lock_guard lock(mutex_);
  const bool needs_more_jpegs = job.is_jpeg() && open_jpegs_ < kFewestJpegs;
  if (open_cost_ + job.cost() > (needs_more_jpegs ? budget_ : std::min(budget_, kLargestBatch))) dispatch();
  open_cost_ += job.cost();
  open_jpegs_ += job.is_jpeg() ? 1U : 0U;
  open_.push_back(std::move(job));
  if (open_jpegs_ == kMostJpegs || open_.size() == kMostItems) dispatch();
}

void Pass::dispatch() {
  if (running_.valid()) running_.get();
  if (open_.empty()) return;
  running_ = std::async(std::launch::async, [this, batch = std::exchange(open_, {})] { run(batch); });
  open_cost_ = 0;
  open_jpegs_ = 0;
}

void Pass::run(std::span<const Job> jobs) {
  if (loss_) {
    loss_->total = loss_->total.value_or(0) + jobs.size();
    return;
  }
  // One that is over the budget is in a batch of its own.
  if (jobs[0].cost() > budget_) return settle_failure(jobs[0], {Kind::kOutOfMemory});

  if (std::any_of(jobs.begin(), jobs.end(), std::mem_fn(&Job::lacks_pixels))) {
    if (jobs.size() == 1) return note(Cause::kGpuFault, jobs[0].location, {Reason::kNoPixelsToUpload});
    run(jobs.first(jobs.size() / 2));
    return run(jobs.subspan(jobs.size() / 2));
  }
  std::vector<Item> items;
  for (const Job& job : jobs) items.push_back(job.item());
  std::vector<Receipt> receipts(jobs.size());
  const Status status = device_.process(items, receipts);
  if (status.kind == Kind::kOk) {
    totals_.decode_seconds += status.decode_seconds;
    totals_.upload_seconds += status.upload_seconds;
    settle_batch(jobs, receipts);
  } else if (status.kind == Kind::kLost) {
    give_up(Cause::kGpuLost, status.message, jobs);
  } else if (jobs.size() == 1) {
    settle_failure(jobs[0], status);
  } else {
    note_retry(status.message);
    // A batch has one status, and no index.
    for (const Job& job : jobs) run({&job, 1});
  }
}

void Pass::note_retry(const std::string& why) {
  if (totals_.batches_retried++ == 0) totals_.why_retried = why;
}

// Some of nvJPEG's batches report success and leave images blank. Only an image that stays blank by itself,
// while a known one does not, is the file's doing.
void Pass::settle_batch(std::span<const Job> jobs, std::span<const Receipt> receipts) {
  std::vector<const Job*> blank;
  for (size_t i = 0; i < jobs.size(); ++i) {
    if (jobs[i].is_jpeg() && !receipts[i].refused && was_left_blank(jobs[i].item(), receipts[i])) {
      blank.push_back(&jobs[i]);
    } else {
      settle(jobs[i], receipts[i]);
    }
  }
  if (blank.empty()) return;
  if (jobs.size() > 1) {
    note_retry("nvJPEG left images blank");
    for (const Job* job : blank) run({job, 1});
  } else if (decodes_known_jpeg(jobs)) {
    take_cpu_route(jobs[0], {Reason::kPixelsUnwritten});
  }
}

void Pass::give_up(Cause cause, std::string why, std::span<const Job> jobs) {
  loss_ = {.cause = cause, .detail = std::move(why), .count = jobs.size(), .total = jobs.size()};
  for (const Job& job : jobs)
    add_example(*loss_, {"", job.location.path + (job.location.key ? ":" + *job.location.key : "")});
}

bool Pass::decodes_known_jpeg(std::span<const Job> jobs) {
  const Status status = try_known_jpeg(device_);
  if (status.kind == Kind::kFailed) give_up(Cause::kNvjpegBroken, status.message, jobs);
  if (status.kind == Kind::kOutOfMemory) give_up(Cause::kGpuMemoryTaken, status.message, jobs);
  if (status.kind == Kind::kLost) give_up(Cause::kGpuLost, status.message, jobs);
  return status.kind == Kind::kOk;
}

void Pass::settle(const Job& job, const Receipt& receipt) {
  if (job.is_jpeg() && receipt.refused) return take_cpu_route(job, {Reason::kHeaderRefused});
  if (!job.is_jpeg() && receipt.checksum != job.checksum)
    return note(Cause::kGpuFault, job.location, {Reason::kOtherChecksum});
  if (job.why_not_nvjpeg != Reason::kNone) note(Cause::kRefusedByNvjpeg, job.location, {job.why_not_nvjpeg});
  ++totals_.uploaded;
  totals_.nvjpeg_decoded += job.is_jpeg() ? 1U : 0U;
  totals_.hardware_decoded += receipt.in_hardware ? 1U : 0U;
}

void Pass::settle_failure(const Job& job, const Status& status) {
  if (status.kind != Kind::kOutOfMemory) {
    // The file is to blame only if nvJPEG still works.
    if (job.is_jpeg() && !decodes_known_jpeg({&job, 1})) return;
    return job.is_jpeg() ? take_cpu_route(job, {.detail = status.message})
                         : note(Cause::kGpuFault, job.location, {.detail = status.message});
  }
  // There was room for it twice over at the start.
  if (job.cost() <= budget_ / 2) return give_up(Cause::kGpuMemoryTaken, status.message, {&job, 1});
  // Without nvJPEG's working memory, it may fit.
  if (job.is_jpeg() && job.item().device_bytes() <= budget_)
    return take_cpu_route(job, {Reason::kNoWorkingMemory});
  note(Cause::kTooLargeForGpu, job.location,
       Remark::of(Reason::kSizeOnDevice,
                  {job.tensor.shape.text(), std::to_string(divide_up(job.item().device_bytes(), kMiB))}));
  findings_.at({Cause::kTooLargeForGpu, job.location.path}).expected = budget_;
}

void Pass::take_cpu_route(const Job& job, const Remark& why) {
  note(Cause::kRefusedByNvjpeg, job.location, why);
  const Job decoded = job.decoded_on_cpu();
  run({&decoded, 1});
}

void Pass::note(Cause cause, const Location& location, const Remark& why) {
  Finding& finding =
      findings_.try_emplace({cause, location.path}, Finding{cause, location.path}).first->second;
  if (!location.key) {
    finding.reason = why.reason;
    finding.detail = why.detail;
    return;
  }
  finding.count = finding.count.value_or(0) + 1;
  add_example(finding, {location.database, *location.key, why.detail, why.reason});
}

Pass::Totals Pass::finish() {
  dispatch();
  if (running_.valid()) running_.get();
  for (auto& [id, finding] : findings_) totals_.findings.push_back(std::move(finding));
  if (loss_) totals_.findings.push_back(*loss_);
  totals_.device_lost = loss_.has_value();
  return std::move(totals_);
}

}  // namespace dsverify::gpu
