#include "core/io/file.hpp"

#include <fcntl.h>
#include <sys/uio.h>

#include <algorithm>

#include "core/base/parallel.hpp"

namespace dsverify::io {
namespace {

constexpr size_t kSharedPart = 512 * kKiB;
// A drive is as fast as it can be only with many requests in flight, however few the CPUs.
constexpr unsigned kReadersOfADrive = 24;

int open_for_reading(const std::string& path) {
  const parallel::StorageCall call;
  return ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

int64_t nanoseconds(const timespec& time) {
  return static_cast<int64_t>(static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 +
                              static_cast<uint64_t>(time.tv_nsec));
}

}  // namespace

Stamp Stamp::of(const struct stat& status) {
  return {status.st_dev, status.st_ino, static_cast<uint64_t>(status.st_size), nanoseconds(status.st_mtim),
          nanoseconds(status.st_ctim)};
}

std::optional<Stamp> Stamp::of(const std::string& path) {
  const parallel::StorageCall call;
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return of(status);
}

LocalFile::LocalFile(std::string path, Context& context)
    : File(std::move(path), context), descriptor_(open_for_reading(path_)) {
  struct stat status {};
  if (!descriptor_ || ::fstat(descriptor_.get(), &status) != 0) throw Error(Error::Access::kRead, path_);
  if (!S_ISREG(status.st_mode)) {
    throw Error(Error::Access::kRead, path_, S_ISDIR(status.st_mode) ? EISDIR : ESPIPE);
  }
  stamp_ = Stamp::of(status);
  if (size() > kMiB) ::posix_fadvise(descriptor_.get(), 0, 0, POSIX_FADV_SEQUENTIAL);
  if (context.direct) {
    direct_ = ::fcntl(descriptor_.get(), F_SETFL, O_DIRECT) == 0;
    if (!direct_ && context.on_direct_refused) context.on_direct_refused();
  }
  if (context.on_open) context.on_open(*this);
}

Chunk File::read(uint64_t offset, uint64_t size) const {
  offset = std::min(offset, this->size());
  size = std::min(size, this->size() - offset);
  const uint64_t lead = direct_ ? offset % kAlignment : 0;
  BufferPool::Lease buffer(context().buffers, direct_ ? round_up(lead + size, kAlignment) : size);
  // Copying from the page cache takes a core's time, so threads that have nothing to do share a long read.
  const bool is_shared = size >= 4 * kSharedPart && parallel::threads_at_hand() > 1 && local_path();
  std::vector<Gap> gaps = is_shared ? fill_in_parts(offset - lead, buffer.span(), lead + size)
                                    : fill(offset - lead, buffer.span(), lead + size);
  const Bytes bytes(buffer.span().data() + lead, size);
  return {std::move(buffer), offset, bytes, std::move(gaps)};
}

void File::read_all_into(std::span<char> buffer) const {
  fill(0, buffer, std::min<uint64_t>(buffer.size(), size()));
}

std::vector<Gap> File::fill_in_parts(uint64_t offset, std::span<char> buffer, size_t needed) const {
  std::vector<std::vector<Gap>> of_parts(divide_up(needed, kSharedPart));
  parallel::for_each_index(of_parts.size(), [&](size_t part) {
    const size_t at = part * kSharedPart;
    const std::span<char> room = buffer.subspan(at, std::min(kSharedPart, buffer.size() - at));
    of_parts[part] = fill(offset + at, room, std::min(room.size(), needed - at));
  });
  std::vector<Gap> gaps;
  for (const std::vector<Gap>& some : of_parts) gaps.insert(gaps.end(), some.begin(), some.end());
  return gaps;
}

std::vector<Gap> File::fill(uint64_t offset, std::span<char> buffer, size_t needed) const {
  if (context().monitor.cancel) throw Cancelled();
  ++reads_;
  std::vector<Gap> gaps;
  size_t step = buffer.size();
  for (size_t done = 0; done < needed;) {
    const size_t end =
        std::min(step == kAlignment ? round_up(offset + done + 1, step) - offset : step, buffer.size());
    const size_t wanted = std::min(end, needed) - done;
    const auto [got, error] = context().reading.time([&] {
      const parallel::StorageCall call(wanted);
      return transfer(offset + done, buffer.subspan(done, end - done), wanted);
    });
    context().monitor.bytes_read += std::min(got, wanted);
    done += std::min(got, wanted);
    if (got >= wanted) continue;
    // One bad sector fails a whole request: find it, so that the records around it are not blamed.
    if (error == EIO && std::exchange(step, kAlignment) != kAlignment) continue;
    const size_t lost_end = error == EIO ? std::min(end, needed) : needed;
    std::fill(buffer.data() + done, buffer.data() + lost_end, '\0');
    gaps.push_back({offset + done, offset + lost_end, error});
    remember(gaps.back());
    done = lost_end;
  }
  return gaps;
}

std::unique_ptr<Source> LocalFile::open_sibling(const std::string& name) const {
  return try_to_open(name, context()).file;
}

unsigned LocalFile::readers() const {
  constexpr uint64_t kProbes = 8;
  for (uint64_t probe = 0; probe < std::min(kProbes, divide_up(size(), kMiB)); ++probe) {
    char byte = 0;
    const iovec place{&byte, 1};
    const uint64_t offset = size() - 1 - size() / kProbes * probe;
    if (direct_ || ::preadv2(descriptor_.get(), &place, 1, static_cast<off_t>(offset), RWF_NOWAIT) < 0)
      return kReadersOfADrive;
  }
  return 0;
}

void File::remember(const Gap& gap) const {
  const std::lock_guard lock(mutex_);
  if (!failure_) failure_ = gap;
  failure_->begin = std::min(failure_->begin, gap.begin);
  failure_->end = std::max(failure_->end, gap.end);
  if (failure_->error != EIO) failure_->error = gap.error;
}

std::optional<Gap> File::failure() const {
  const std::lock_guard lock(mutex_);
  return failure_;
}

Opened try_to_open(std::string path, Context& context) {
  try {
    return {std::make_unique<LocalFile>(std::move(path), context)};
  } catch (const Error& error) {
    return {nullptr, error.code().value()};
  }
}

std::string read_start(const std::string& path, uint64_t size) {
  Monitor uncounted;
  Context context{uncounted};
  const LocalFile file(path, context);
  std::string start(file.read(0, size).bytes());
  if (const auto gap = file.failure())
    throw Error(Error::Access::kRead, path, gap->error != 0 ? gap->error : EIO);
  return start;
}

}  // namespace dsverify::io
