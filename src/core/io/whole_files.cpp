#include "core/io/whole_files.hpp"

#include <filesystem>

#include "core/io/atomic_file.hpp"
#include "core/io/file.hpp"
#include "core/io/path.hpp"

namespace dsverify::io {

namespace fs = std::filesystem;

void copy_file(const std::string& from, const std::string& to) {
  std::error_code error;
  if (fs::is_symlink(from, error)) {
    Partial link(std::string(folder_of(to)));
    fs::copy_symlink(from, link.path(), error);
    if (error) throw Error(Error::Access::kWrite, to, error.value());
    return link.rename_to(to);
  }
  Monitor uncounted;
  Context context{uncounted};
  const LocalFile original(from, context);
  AtomicFile copy(to);
  while (copy.size() < original.size()) copy.append(original.read(copy.size(), 4 * kMiB).bytes());
  if (original.failure() || original.changed()) throw Error(Error::Access::kRead, from, EIO);
  copy.take_over(from);
  fs::last_write_time(copy.temporary_name(), fs::last_write_time(from, error), error);
  copy.commit();
}

bool have_same_contents(const std::string& one, const std::string& other) {
  std::error_code ignored;
  if (fs::is_symlink(one, ignored) || fs::is_symlink(other, ignored))
    return fs::read_symlink(one, ignored) == fs::read_symlink(other, ignored);
  if (fs::equivalent(one, other, ignored)) return true;
  Monitor uncounted;
  Context context{uncounted};
  const Opened a = try_to_open(one, context);
  const Opened b = try_to_open(other, context);
  if (!a.file || !b.file || a.file->size() != b.file->size()) return false;
  for (uint64_t offset = 0; offset < a.file->size(); offset += kMiB) {
    if (a.file->read(offset, kMiB).bytes() != b.file->read(offset, kMiB).bytes()) return false;
  }
  return !a.file->failure() && !b.file->failure();
}

}  // namespace dsverify::io
