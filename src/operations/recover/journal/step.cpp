#include "operations/recover/journal/step.hpp"

#include <fcntl.h>

#include <filesystem>

#include "core/hash/crc.hpp"
#include "core/hash/extent.hpp"
#include "core/io/folders.hpp"
#include "core/io/path.hpp"
#include "core/io/whole_files.hpp"

namespace dsverify::recover {
namespace {

using hash::kBlockSize;
using hash::kExtentSize;
using Kind = Step::Kind;

void require_written(bool done, const std::string& path) {
  if (!done) throw io::Error(io::Error::Access::kWrite, path);
}

io::Descriptor open_to_read(const std::string& path) {
  io::Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file && errno != ENOENT && errno != ENOTDIR) throw io::Error(io::Error::Access::kRead, path);
  return file;
}

// What lies beyond the end of the file, or cannot be read, counts as zeros.
std::string read_padded(const io::Descriptor& file, uint64_t offset, uint64_t size) {
  std::string bytes(size, '\0');
  if (file) file.read_at(offset, bytes, size);
  return bytes;
}

std::string checksums_of_blocks(Bytes bytes) {
  std::string checksums;
  for (uint64_t offset = 0; offset < bytes.size(); offset += kBlockSize)
    append(checksums, hash::crc32c(0, bytes.substr(offset, kBlockSize)));
  return checksums;
}

// A kill or a loss of power leaves each block of an extent either old or new.
bool has_only_old_and_new_blocks(const Patch& patch, const StepPlaces& places) {
  constexpr size_t kWidth = sizeof(uint32_t);
  const io::Descriptor file = open_to_read(places.file);
  const io::Descriptor staged = open_to_read(places.staged);
  for (const Patch::Extent& extent : patch.extents) {
    const uint64_t size = patch.size_of(extent);
    const std::string found = checksums_of_blocks(read_padded(file, extent.number * kExtentSize, size));
    const std::string fresh = checksums_of_blocks(read_padded(staged, extent.slot * kExtentSize, size));
    if (extent.old_blocks.size() != found.size()) return false;
    for (size_t at = 0; at < found.size(); at += kWidth) {
      const Bytes block = Bytes(found).substr(at, kWidth);
      if (block != Bytes(fresh).substr(at, kWidth) && block != Bytes(extent.old_blocks).substr(at, kWidth))
        return false;
    }
  }
  return true;
}

// A patch counts as pending until its journal ends, since to write it twice does no harm.
Progress progress_of_patch(const Step& step, const StepPlaces& places) {
  const Mark now = Mark::of(places.file);
  std::error_code ignored;
  if (Mark::of(places.staged) != step.after || std::filesystem::is_symlink(places.file, ignored))
    return Progress::kDisturbed;
  if (now == step.before) return Progress::kPending;
  const auto [shortest, longest] = std::minmax(step.before.size, step.patch.length);
  // Once the file has been written to, nothing shows whether a tail that is to go is still the one that was
  // kept. So it is cut first.
  const uint64_t longest_now = step.patch.cuts ? step.patch.length : longest;
  const bool may_be_begun = now.exists && now.size >= shortest && now.size <= longest_now;
  return may_be_begun && has_only_old_and_new_blocks(step.patch, places) ? Progress::kPending
                                                                         : Progress::kDisturbed;
}

void apply_patch(const Patch& patch, const StepPlaces& places) {
  const io::Descriptor file(
      ::open(places.file.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0666));
  require_written(bool(file), places.file);
  if (patch.cuts && Mark::of(places.file).size > patch.length)
    require_written(::ftruncate(file.get(), static_cast<off_t>(patch.length)) == 0, places.file);
  const io::Descriptor staged = open_to_read(places.staged);
  const auto write = [&](const Patch::Extent& extent) {
    std::string bytes(patch.size_of(extent), '\0');
    const io::Descriptor::Transfer got = staged.read_at(extent.slot * kExtentSize, bytes, bytes.size());
    if (got.size != bytes.size()) throw io::Error(io::Error::Access::kRead, places.staged, EIO);
    require_written(file.write_at(extent.number * kExtentSize, bytes), places.file);
  };
  if (patch.extents.empty()) return;
  // A database's meta pages lie in its first extent, and must not lead to pages that have still to come.
  const bool has_head = patch.extents.front().number == 0;
  std::for_each(patch.extents.begin() + (has_head ? 1 : 0), patch.extents.end(), write);
  require_written(::fsync(file.get()) == 0, places.file);
  if (has_head) write(patch.extents.front());
  require_written(::fsync(file.get()) == 0, places.file);
  const Patch::Extent& last = patch.extents.back();
  if (Mark::of(places.file).size < last.number * kExtentSize + patch.size_of(last))
    throw io::Error(io::Error::Access::kWrite, places.file, EFBIG);
}

void put_in_place(const StepPlaces& places) {
  const auto rename = [&] { return std::rename(places.staged.c_str(), places.file.c_str()) == 0; };
  if (rename()) return;
  io::make_folders(io::folder_of(places.file));
  if (rename()) return;
  // Another drive may be mounted inside the dataset.
  require_written(errno == EXDEV, places.file);
  io::copy_file(places.staged, places.file);
  ::unlink(places.staged.c_str());
}

}  // namespace

Mark Mark::of(const std::string& path_on_disk) {
  struct stat status {};
  if (::lstat(path_on_disk.c_str(), &status) != 0 || S_ISDIR(status.st_mode)) return {};
  const io::Stamp stamp = io::Stamp::of(status);
  return {.exists = true, .size = stamp.size, .modified_ns = static_cast<uint64_t>(stamp.modified_ns)};
}

uint64_t Patch::size_of(const Extent& extent) const {
  return std::min(kExtentSize, length - extent.number * kExtentSize);
}

std::vector<bool> Step::displaced_extents() const {
  std::vector displaced(hash::extent_count(before.size), kind != Kind::kPatch);
  for (const Patch::Extent& extent : patch.extents) {
    if (extent.number < displaced.size()) displaced[extent.number] = true;
  }
  if (patch.cuts && before.size > patch.length)
    std::fill(displaced.begin() + static_cast<ptrdiff_t>(patch.length / kExtentSize), displaced.end(), true);
  return displaced;
}

bool Step::displaces() const {
  if (kind != Kind::kPatch) return before.exists;
  const std::vector<bool> displaced = displaced_extents();
  return std::find(displaced.begin(), displaced.end(), true) != displaced.end();
}

void seal(Step& step, const StepPlaces& places) {
  if (!step.staged.empty()) step.after = Mark::of(places.staged);
  if (step.kind != Kind::kPatch) return;
  const io::Descriptor file = open_to_read(places.file);
  for (Patch::Extent& extent : step.patch.extents) {
    extent.old_blocks =
        checksums_of_blocks(read_padded(file, extent.number * kExtentSize, step.patch.size_of(extent)));
  }
}

Progress progress_of(const Step& step, const StepPlaces& places) {
  if (step.kind == Kind::kMakeFolder || step.kind == Kind::kRemoveFolder) return Progress::kPending;
  if (step.kind == Kind::kPatch) return progress_of_patch(step, places);
  const Mark now = Mark::of(places.file);
  const bool is_ready = step.kind == Kind::kRemove || Mark::of(places.staged) == step.after;
  const bool is_free = step.kind == Kind::kPut && !now.exists;
  if (is_ready && (now == step.before || is_free)) return Progress::kPending;
  return now == step.after ? Progress::kDone : Progress::kDisturbed;
}

void carry_out(const Step& step, const StepPlaces& places) {
  switch (step.kind) {
    case Kind::kRemove:
      return require_written(::unlink(places.file.c_str()) == 0 || errno == ENOENT, places.file);
    // One that is not empty stays.
    case Kind::kRemoveFolder: return void(::rmdir(places.file.c_str()));
    case Kind::kMakeFolder: return io::make_folders(places.file);
    case Kind::kPut:
    case Kind::kPatch: break;
  }
  if (step.kind == Kind::kPut) return put_in_place(places);
  io::make_folders(io::folder_of(places.file));
  apply_patch(step.patch, places);
}

}  // namespace dsverify::recover
