#include "io/listing.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <malloc.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>

#include "base/parallel.hpp"
#include "io/path.hpp"

namespace dsverify::io {
namespace {

using Kind = Listing::Oddity::Kind;

struct Folder {
  std::string path;
  Stamp stamp;
  std::shared_ptr<const Folder> parent;

  bool lies_in(const Stamp& other) const {
    for (const Folder* folder = this; folder != nullptr; folder = folder->parent.get()) {
      if (folder->stamp.same_file(other)) return true;
    }
    return false;
  }
};
using FolderPtr = std::shared_ptr<const Folder>;

struct Child {
  std::string path;
  Stamp stamp{};
  mode_t mode = 0;
  int error = 0;
};

// The root, under its real parents: a link to any of those leads back into the dataset.
FolderPtr root_folder(const std::string& root) {
  std::error_code ignored;
  std::filesystem::path walked;
  FolderPtr folder;
  for (const auto& part : std::filesystem::canonical(root, ignored).parent_path()) {
    if (const auto stamp = Stamp::of(walked /= part))
      folder = std::make_shared<Folder>(Folder{"", *stamp, folder});
  }
  return std::make_shared<Folder>(Folder{"", Stamp::of(root).value_or(Stamp{}), folder});
}

std::vector<Child> children_of(const std::string& root, const Folder& folder,
                               const std::vector<std::string>& excludes) {
  const auto close = [](DIR* open) { ::closedir(open); };
  const std::unique_ptr<DIR, decltype(close)> stream(::opendir(join(root, folder.path).c_str()), close);
  if (!stream) return {{.path = folder.path, .error = errno}};
  std::vector<Child> children;
  errno = 0;
  while (const dirent* entry = ::readdir(stream.get())) {
    const Bytes name = entry->d_name;
    std::string path = join(folder.path, name);
    if (name != "." && name != ".." && !matches_any(excludes, path)) children.push_back({std::move(path)});
    errno = 0;
  }
  if (errno != 0) return {{.path = folder.path, .error = errno}};
  std::sort(children.begin(), children.end(), [](const Child& a, const Child& b) { return a.path < b.path; });
  const int fd = ::dirfd(stream.get());
  const auto examine = [&](size_t i) {
    Child& child = children[i];
    const char* name = name_of(child.path).data();
    struct stat status {};
    if (::fstatat(fd, name, &status, 0) != 0) {
      child.error = errno;
      if (::fstatat(fd, name, &status, AT_SYMLINK_NOFOLLOW) != 0) return;
    }
    child.mode = status.st_mode;
    child.stamp = Stamp::of(status);
  };
  // Starting the threads takes longer than examining a small folder.
  if (children.size() > 256) {
    parallel::for_each_index(children.size(), examine);
  } else {
    for (size_t i = 0; i < children.size(); ++i) examine(i);
  }
  return children;
}

Kind kind_of_failure(const Child& child) {
  const bool leads_nowhere = child.error == ENOENT || child.error == ELOOP || child.error == ENOTDIR;
  return S_ISLNK(child.mode) && leads_nowhere ? Kind::kBrokenLink : Kind::kUnreadable;
}

}  // namespace

const Listing::Regular* Listing::find(Bytes path) const {
  const auto found =
      std::partition_point(files.begin(), files.end(), [&](const Regular& file) { return file.path < path; });
  return found != files.end() && found->path == path ? &*found : nullptr;
}

bool Listing::has_files_in(Bytes folder) const {
  const std::string start = std::string(folder) + "/";
  const auto first = std::partition_point(files.begin(), files.end(),
                                          [&](const Regular& file) { return file.path < start; });
  return first != files.end() && first->path.starts_with(start);
}

Listing list_tree(const std::string& root, const std::vector<std::string>& excludes, const Monitor& monitor) {
  constexpr size_t kFoldersAtOnce = 64;
  Listing listing;
  std::map<std::pair<uint64_t, uint64_t>, unsigned> paths_to;
  std::vector<FolderPtr> pending{root_folder(root)};
  while (!pending.empty()) {
    if (monitor.cancel) throw Cancelled();
    const auto taken = pending.end() - static_cast<ptrdiff_t>(std::min(pending.size(), kFoldersAtOnce));
    const std::vector<FolderPtr> folders(taken, pending.end());
    pending.erase(taken, pending.end());
    std::vector<std::vector<Child>> found(folders.size());
    parallel::for_each_index(folders.size(),
                             [&](size_t i) { found[i] = children_of(root, *folders[i], excludes); });
    for (size_t i = 0; i < folders.size(); ++i) {
      for (Child& child : found[i]) {
        if (child.error != 0) {
          listing.oddities.push_back({child.path, kind_of_failure(child), child.error});
        } else if (S_ISREG(child.mode)) {
          listing.files.push_back({listing.names.keep(child.path), child.stamp});
        } else if (!S_ISDIR(child.mode)) {
          listing.oddities.push_back({child.path, Kind::kSpecial});
        } else if (folders[i]->lies_in(child.stamp)) {
          listing.oddities.push_back({child.path, Kind::kLoop});
        } else if (++paths_to[{child.stamp.device, child.stamp.inode}] > kMaxPathsToFolder) {
          listing.oddities.push_back({child.path, Kind::kUnreadable, EMLINK});
        } else {
          listing.folders.push_back(child.path);
          pending.push_back(std::make_shared<Folder>(Folder{child.path, child.stamp, folders[i]}));
        }
      }
    }
  }
  // A million files leave tens of megabytes in the copies that the list grew out of.
  if (listing.files.size() > 100'000) ::malloc_trim(0);
  const auto by_path = [](const auto& a, const auto& b) { return a.path < b.path; };
  std::sort(listing.files.begin(), listing.files.end(), by_path);
  std::sort(listing.oddities.begin(), listing.oddities.end(), by_path);
  std::sort(listing.folders.begin(), listing.folders.end());
  return listing;
}

}  // namespace dsverify::io
