#include "operations/recover/edit/quarantine.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "core/base/text.hpp"
#include "core/hash/digest.hpp"
#include "core/io/atomic_file.hpp"
#include "core/io/folders.hpp"
#include "core/io/path.hpp"
#include "core/io/whole_files.hpp"
#include "dsverify/dsverify.hpp"
#include "operations/jobs/cache_folder.hpp"

namespace dsverify::recover {
namespace {

namespace fs = std::filesystem;

// Even as a link that leads nowhere.
bool is_there(const std::string& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(path, ignored));
}

}  // namespace

Quarantine::Quarantine(const Dataset& dataset, const std::string& folder) : dataset_(dataset) {
  std::error_code ignored;
  const fs::path real = fs::weakly_canonical(fs::absolute(folder, ignored), ignored);
  folder_ = real.has_filename() ? real : real.parent_path();
  const std::string root = fs::canonical(dataset.root, ignored);
  const bool overlaps = io::relative_to(root, folder_) || io::relative_to(folder_, root) || folder_ == "/";
  if (folder_ == root || (overlaps && dataset.single_file.empty()))
    throw UsageError("--quarantine takes a folder of its own, outside the dataset");
  if (is_there(folder_) && !fs::is_directory(folder_, ignored))
    throw UsageError("--quarantine " + printable(folder) + " is not a folder");

  marks_entry_ = jobs::entry_path(jobs::cache_folder_for(dataset), folder_, ".cleaned");
  const std::string marks = jobs::read_entry(marks_entry_).value_or("");
  for (const Line& line : lines_of(marks)) marks_.emplace(line.text);
}

std::string Quarantine::place_for(const std::string& path) const { return io::join(folder_, path); }

// Each gets the permissions of the dataset's, which `cp -a` then puts back.
void Quarantine::make_folder(Bytes path) const {
  const std::string place = io::join(folder_, path);
  if (is_there(place)) return;
  if (!path.empty()) make_folder(io::folder_of(path));
  io::make_folders(place);
  struct stat original {};
  if (::stat(dataset_.on_disk(path).c_str(), &original) != 0) return;
  io::set_owner(place, original.st_uid, original.st_gid);
  ::chmod(place.c_str(), (original.st_mode & ALLPERMS) | S_IRWXU);
}

std::string Quarantine::mark_of(const std::string& path) const {
  io::Stamp original = io::Stamp::of(place_for(path)).value_or(io::Stamp{});
  original.changed_ns = 0;
  std::string both(raw_bytes(original));
  both += raw_bytes(io::Stamp::of(dataset_.on_disk(path)).value_or(io::Stamp{}));
  return to_hex(view(hash::xxh128(both)));
}

bool Quarantine::has_original(const std::string& path) const {
  return is_there(place_for(path)) &&
         (marks_.contains(mark_of(path)) || io::have_same_contents(dataset_.on_disk(path), place_for(path)));
}

bool Quarantine::can_take(const std::string& path) const {
  // A link may lead back into the dataset, where a file would pass for its own original.
  const fs::path folder = fs::path(place_for(path)).parent_path();
  std::error_code ignored;
  if (fs::weakly_canonical(folder, ignored) != folder) return false;
  return !is_there(place_for(path)) || has_original(path);
}

bool Quarantine::is_as_it_was(const std::string& path) const {
  return io::have_same_contents(dataset_.on_disk(path), place_for(path));
}

void Quarantine::keep(const std::string& path, By by) const {
  const std::string from = dataset_.on_disk(path);
  const std::string to = place_for(path);
  if (!is_there(from) || has_original(path)) return;
  if (is_there(to)) throw io::Error(io::Error::Access::kWrite, to, EEXIST);
  make_folder(io::folder_of(path));
  if (by == By::kLink && ::link(from.c_str(), to.c_str()) == 0) return;
  io::remove_abandoned_partials(std::string(io::folder_of(to)));
  io::copy_file(from, to);
}

void Quarantine::take(const std::string& path) const {
  const std::string from = dataset_.on_disk(path);
  const std::string to = place_for(path);
  if (!is_there(from)) return;
  make_folder(io::folder_of(path));
  if (!is_there(to) && std::rename(from.c_str(), to.c_str()) == 0) return;
  keep(path, By::kCopy);
  if (::unlink(from.c_str()) != 0) throw io::Error(io::Error::Access::kWrite, from);
}

void Quarantine::note_written(const std::vector<std::string>& paths) {
  if (paths.empty()) return;
  for (const std::string& path : paths) marks_.insert(mark_of(path));
  std::string body;
  for (const std::string& mark : marks_) body += mark + "\n";
  jobs::write_entry(marks_entry_, body);
}

}  // namespace dsverify::recover
