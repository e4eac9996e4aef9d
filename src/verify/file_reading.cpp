#include "verify/file_reading.hpp"

#include <algorithm>
#include <numeric>

#include "base/parallel.hpp"
#include "manifest/manifest.hpp"

namespace dsverify::verify {
namespace {

constexpr uint64_t kBatchBytes = 4 * kMiB;
constexpr size_t kBatchFiles = 64;

hash::Sha256 widened(const hash::Md5& md5) {
  hash::Sha256 digest{};
  std::copy(md5.begin(), md5.end(), digest.begin());
  return digest;
}

bool streamed(const FileRequest& request) {
  return request.file->stamp.size > (request.bytes ? kLargestWholeFile : manifest::kLargestSmallFile);
}

class FileReader {
 public:
  using OnFile = std::function<void(size_t, FileContent&, Verdicts&)>;

  FileReader(Operation& operation, const std::vector<FileRequest>& requests, bool fail_fast,
             const OnFile& on_file)
      : operation_(operation),
        requests_(requests),
        fail_fast_(fail_fast),
        on_file_(on_file),
        order_(requests.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    std::stable_sort(order_.begin(), order_.end(), [&](size_t a, size_t b) {
      return requests[a].file->stamp.inode < requests[b].file->stamp.inode;
    });
  }

  void run() {
    size_t next = 0;
    parallel::drain(
        [&]() -> parallel::Task {
          if (next == order_.size() || first_error_ != SIZE_MAX) return {};
          const size_t first = next++;
          if (streamed(at(first))) return [this, first] { stream(first); };
          uint64_t bytes = room_for(first);
          for (; next < order_.size() && next - first < kBatchFiles && bytes + room_for(next) <= kBatchBytes;
               ++next) {
            bytes += room_for(next);
          }
          return [this, first, end = next, bytes] { read_batch(first, end, bytes); };
        },
        readers());
    if (first_error_ < order_.size() - 1) operation_.limited_by("fail-fast");
    for (auto& [position, findings] : held_) {
      if (position <= first_error_) commit(findings);
    }
  }

 private:
  const FileRequest& at(size_t position) const { return requests_[order_[position]]; }
  uint64_t room_for(size_t position) const { return round_up(at(position).file->stamp.size, io::kAlignment); }

  // Judged by a few of the files. Decoding is limited by the CPUs.
  unsigned readers() const {
    constexpr size_t kProbes = 4;
    unsigned most = 0;
    for (size_t probe = 0; probe < kProbes && order_.size() > kBatchFiles; ++probe) {
      const FileRequest& request = at(order_.size() / kProbes * probe);
      if (request.bytes) return 0;
      with_file(operation_, *request.file,
                [&](const io::File& file) { most = std::max(most, file.readers()); });
    }
    return most;
  }

  void read_batch(size_t first, size_t end, uint64_t bytes) {
    const io::BufferPool::Lease buffer(operation_.io.buffers, bytes);
    std::span<char> room = buffer.span();
    std::vector<FileContent> contents(end - first);
    std::vector<std::optional<Finding>> failures(end - first);
    std::vector<hash::Job> jobs;
    for (size_t i = 0; i < contents.size(); ++i) {
      const FileRequest& request = at(first + i);
      FileContent& content = contents[i];
      const std::span<char> place = room.first(room_for(first + i));
      failures[i] =
          with_file(operation_, *request.file, [&](const io::File& file) { file.read_all_into(place); });
      if (failures[i]) continue;
      content.bytes = {place.data(), request.file->stamp.size};
      if (request.xxh128) content.xxh128 = hash::xxh128(content.bytes);
      if (request.extents) add_extents(0, content.bytes, content);
      if (request.md5) {
        hash::Md5Stream md5;
        md5.update(content.bytes);
        content.digest = widened(md5.finish());
      }
      if (request.sha256) jobs.push_back({content.bytes, &content.digest});
      // If nothing more is wanted of it, the next file takes its place, which is still in the cache.
      if (request.sha256 || request.bytes) room = room.subspan(place.size());
    }
    operation_.kernel.run(jobs);
    for (size_t i = 0; i < contents.size(); ++i) finish(first + i, contents[i], failures[i]);
  }

  void stream(size_t position) {
    const FileRequest& request = at(position);
    FileContent content;
    hash::Sha256Stream sha256;
    hash::Md5Stream md5;
    const auto failure = with_file(operation_, *request.file, [&](const io::File& file) {
      for (uint64_t offset = 0; offset < file.size() && !file.failure(); offset += kBatchBytes) {
        const io::Chunk chunk = file.read(offset, kBatchBytes);
        parallel::both(
            [&] {
              if (request.sha256) sha256.update(chunk.bytes());
            },
            [&] {
              if (request.extents) add_extents(offset, chunk.bytes(), content);
            });
        if (request.md5) md5.update(chunk.bytes());
      }
    });
    content.digest = request.md5 ? widened(md5.finish()) : sha256.finish();
    finish(position, content, failure);
  }

  void add_extents(uint64_t offset, Bytes bytes, FileContent& content) const {
    content.extents.resize(hash::extent_count(offset + bytes.size()));
    hash::hash_extents(operation_.kernel, hash::Algorithms::kBoth, offset, bytes,
                       std::span(content.extents).subspan(offset / hash::kExtentSize));
  }

  void finish(size_t position, FileContent& content, const std::optional<Finding>& failure) {
    Verdicts findings;
    if (failure) {
      if (!at(position).quiet) findings.emplace_back(*failure, false);
    } else {
      if (!at(position).bytes) content.bytes = {};
      on_file_(order_[position], content, findings);
    }
    if (!fail_fast_ || findings.empty()) return commit(findings);
    const std::lock_guard lock(mutex_);
    for (const auto& [finding, excused] : findings) {
      if (operation_.findings.severity(finding.cause, excused) == Severity::kError) {
        first_error_ = std::min<size_t>(first_error_, position);
      }
    }
    held_.emplace(position, std::move(findings));
  }

  void commit(Verdicts& findings) {
    for (auto& [finding, excused] : findings) operation_.findings.add(std::move(finding), excused);
  }

  Operation& operation_;
  const std::vector<FileRequest>& requests_;
  bool fail_fast_;
  const OnFile& on_file_;
  std::vector<uint32_t> order_;
  std::mutex mutex_;
  std::map<size_t, Verdicts> held_;
  std::atomic<size_t> first_error_{SIZE_MAX};
};

}  // namespace

void read_files(Operation& operation, const std::vector<FileRequest>& requests, bool fail_fast,
                const std::function<void(size_t, FileContent&, Verdicts&)>& on_file) {
  if (!requests.empty()) FileReader(operation, requests, fail_fast, on_file).run();
}

std::optional<Finding> with_file(Operation& operation, const File& listed,
                                 const std::function<void(const io::File&)>& read) {
  const auto [file, error] = io::try_to_open(operation.dataset.on_disk(listed.path), operation.io);
  const Finding changed{Cause::kChanged, std::string(listed.path)};
  if (!file) return error == ENOENT ? changed : read_failure(changed.path, error);
  if (file->size() != listed.stamp.size) return changed;
  read(*file);
  if (file->changed()) return changed;
  if (const std::optional<io::Gap> gap = file->failure()) return read_failure(changed.path, *gap);
  return std::nullopt;
}

}  // namespace dsverify::verify
