#include "integrity/verify/file_reading.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/base/sort.hpp"
#include "formats/container/sequence.hpp"
#include "formats/manifest/manifest.hpp"

namespace dsverify::verify {
namespace {

constexpr uint64_t kBatchBytes = 4 * kMiB;
constexpr size_t kSlowBatchFiles = 8;
constexpr size_t kFewestSlowBatches = 1024;

using Digest = hash::WholeDigest;

class FileReader {
 public:
  FileReader(Run& run, FilesToRead files, const OnFile& on_file, StopPolicy* stop)
      : run_(run), files_(std::move(files)), stop_(stop), on_file_(on_file) {
    parallel::sort(std::span(order_), [&](uint32_t a, uint32_t b) {
      return std::pair(files_.file_at(a).stamp.inode, a) < std::pair(files_.file_at(b).stamp.inode, b);
    });
  }

  void read_all() {
    size_t next = 0;
    parallel::drain(
        [&]() -> parallel::Task {
          if (next == order_.size() || first_error_ != SIZE_MAX) return {};
          const size_t first = next++;
          if (is_streamed(first)) return [this, first] { stream(first); };
          const size_t most = files_per_batch(order_.size() - first);
          uint64_t bytes = room_for(first);
          for (; next < order_.size() && next - first < most && bytes + room_for(next) <= kBatchBytes;
               ++next) {
            bytes += room_for(next);
          }
          return [this, first, end = next, bytes] { read_batch(first, end, bytes); };
        },
        {readers(), parallel::kWaitsOnCalls.when_slow});
    if (first_error_ < order_.size() - 1) stop_->note_use();
    for (auto& [position, findings] : held_) {
      if (position <= first_error_) commit(findings);
    }
  }

 private:
  FileRequest request_at(size_t position) const { return files_.request_at(order_[position]); }
  uint64_t size_at(size_t position) const { return files_.file_at(order_[position]).stamp.size; }
  uint64_t room_for(size_t position) const { return round_up(size_at(position), io::kAlignment); }

  bool is_streamed(size_t position) const {
    const uint64_t size = size_at(position);
    return size > manifest::kLargestSmallFile && (size > kLargestWholeFile || !request_at(position).bytes);
  }

  // A batch makes its calls one after another, so slow ones are spread over more batches.
  size_t files_per_batch(size_t files_left) const {
    if (!parallel::calls_are_slow()) return parallel::items_per_task(files_left, parallel::usual_threads());
    return std::clamp<size_t>(order_.size() / kFewestSlowBatches, 1, kSlowBatchFiles);
  }

  // Judged by a few of the files, which also shows whether calls are slow. Decoding is limited by the CPUs.
  unsigned readers() const {
    constexpr size_t kProbes = 4;
    unsigned most = 0;
    bool decodes = false;
    for (size_t probe = 0; probe < kProbes && order_.size() > kProbes; ++probe) {
      const FileRequest request = request_at(order_.size() / kProbes * probe);
      decodes = decodes || request.bytes;
      with_file(run_, *request.file, [&](const io::File& file) { most = std::max(most, file.readers()); });
    }
    return decodes ? most / 4 : most;
  }

  void read_batch(size_t first, size_t end, uint64_t bytes) {
    // A recycled buffer has pages up to its whole capacity.
    const parallel::Reservation reserved(parallel::Memory::kBuffers, std::bit_ceil(bytes));
    const io::BufferPool::Lease buffer(run_.runtime.io.buffers, bytes);
    std::span<char> room = buffer.span();
    std::vector<FileContent> contents(end - first);
    std::vector<std::optional<Finding>> failures(end - first);
    std::vector<hash::Job> jobs;
    for (size_t i = 0; i < contents.size(); ++i) {
      FileContent& content = contents[i];
      const FileRequest& request = content.request = request_at(first + i);
      const std::span<char> place = room.first(room_for(first + i));
      failures[i] = with_file(run_, *request.file, [&](const io::File& file) { file.read_all_into(place); });
      if (failures[i]) continue;
      content.bytes = {place.data(), request.file->stamp.size};
      if (request.xxh128) content.xxh128 = hash::xxh128(content.bytes);
      if (request.extents) add_extents(content);
      if (request.digest && !request.sha256()) {
        Digest digest(*request.digest, content.bytes.size());
        digest.update(content.bytes);
        content.digest = digest.finish();
      }
      if (request.sha256()) jobs.push_back({content.bytes, &content.digest});
      // If nothing more is wanted of it, the next file takes its place, which is still in the cache.
      if (request.sha256() || request.bytes) room = room.subspan(place.size());
    }
    run_.runtime.kernel.run(jobs);
    for (size_t i = 0; i < contents.size(); ++i) finish(first + i, contents[i], failures[i]);
  }

  void stream(size_t position) {
    const parallel::Reservation reserved(parallel::Memory::kBuffers, manifest::kLargestSmallFile);
    FileContent content;
    const FileRequest& request = content.request = request_at(position);
    Digest digest(request.digest.value_or(Digest::Kind::kSha256), request.file->stamp.size);
    const uint64_t swept = request.extents ? request.file->stamp.size : 0;
    content.extents.resize(hash::extent_count(swept));
    const container::WalkPlan plan{
        .kernel = run_.runtime.kernel, .extents = content.extents, .extents_length = swept, .whole = &digest};
    const auto failure =
        with_file(run_, *request.file, [&](const io::File& file) { container::read_through(file, plan); });
    content.digest = digest.finish();
    finish(position, content, failure);
  }

  void add_extents(FileContent& content) const {
    content.extents.resize(hash::extent_count(content.bytes.size()));
    hash::hash_extents(run_.runtime.kernel, hash::Algorithms::kBoth, 0, content.bytes, content.extents);
  }

  void finish(size_t position, FileContent& content, const std::optional<Finding>& failure) {
    Verdicts findings;
    if (failure) {
      if (!content.request.quiet) findings.push_back({*failure});
    } else {
      if (!content.request.bytes && !content.request.sha256()) content.bytes = {};
      on_file_(order_[position], content, findings);
    }
    if (stop_ == nullptr || !stop_->at_first_error() || findings.empty()) return commit(findings);
    const std::lock_guard lock(mutex_);
    for (const auto& [finding, excused] : findings) {
      if (run_.findings.severity(finding.cause, excused) == Severity::kError) {
        first_error_ = std::min<size_t>(first_error_, position);
      }
    }
    held_.emplace(position, std::move(findings));
  }

  void commit(Verdicts& findings) {
    for (auto& [finding, excused] : findings) run_.findings.add(std::move(finding), excused);
  }

  Run& run_;
  FilesToRead files_;
  std::vector<uint32_t>& order_ = files_.indexes;
  StopPolicy* stop_;
  const OnFile& on_file_;
  std::mutex mutex_;
  std::map<size_t, Verdicts> held_;
  std::atomic<size_t> first_error_{SIZE_MAX};
};

}  // namespace

void read_files(Run& run, FilesToRead files, const OnFile& on_file, StopPolicy* stop) {
  if (!files.indexes.empty()) FileReader(run, std::move(files), on_file, stop).read_all();
}

void read_files(Run& run, const std::vector<FileRequest>& requests, const OnFile& on_file) {
  std::vector<uint32_t> indexes(requests.size());
  std::iota(indexes.begin(), indexes.end(), 0);
  read_files(run,
             {.indexes = std::move(indexes),
              .file_at = [&](size_t i) -> const File& { return *requests[i].file; },
              .request_at = [&](size_t i) { return requests[i]; }},
             on_file);
}

std::optional<Finding> with_file(Run& run, const File& listed,
                                 const std::function<void(const io::File&)>& read) {
  const Finding changed{Cause::kChanged, listed.path.text()};
  const auto [file, error] = run.dataset.open(changed.path, run.runtime.io);
  if (!file) return error == ENOENT ? changed : read_failure(changed.path, error);
  run.ledger.note_opened(listed, file->stamp());
  if (file->size() != listed.stamp.size) return changed;
  read(*file);
  if (file->changed()) return changed;
  if (const std::optional<io::Gap> gap = file->failure()) return read_failure(changed.path, *gap);
  return std::nullopt;
}

}  // namespace dsverify::verify
