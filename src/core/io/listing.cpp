#include "core/io/listing.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <malloc.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>

#include "core/base/sort.hpp"
#include "core/io/file_system.hpp"
#include "core/io/path.hpp"

namespace dsverify::io {
namespace {

using Kind = Listing::Oddity::Kind;

constexpr size_t kFoldersAtOnce = 1024;
constexpr size_t kNamesAtOnce = 16'384;
// Starting a thread takes longer than examining so few, unless calls are slow.
constexpr size_t kFewNames = 256;

struct Folder {
  Path path;
  Stamp stamp;
  std::shared_ptr<const Folder> parent;
  bool excluded = false;  // it is read only to count its files

  bool lies_in(const Stamp& other) const {
    for (const Folder* folder = this; folder != nullptr; folder = folder->parent.get()) {
      if (folder->stamp.same_file(other)) return true;
    }
    return false;
  }
};
using FolderPtr = std::shared_ptr<const Folder>;

struct Child {
  std::string name;
  bool excluded = false;
  Stamp stamp{};
  mode_t mode = 0;
  int error = 0;
  bool may_be_link = false;
};

// The root, under its real parents: a link to any of those leads back into the dataset.
FolderPtr root_folder(const std::string& root) {
  std::error_code ignored;
  std::filesystem::path walked;
  FolderPtr folder;
  for (const auto& part : std::filesystem::canonical(root, ignored).parent_path()) {
    if (const auto stamp = Stamp::of(walked /= part))
      folder = std::make_shared<Folder>(Folder{{}, *stamp, folder});
  }
  return std::make_shared<Folder>(Folder{{}, Stamp::of(root).value_or(Stamp{}), folder});
}

DIR* open_folder(const std::string& path) {
  const parallel::StorageCall call;
  return ::opendir(path.c_str());
}

void examine(int folder, Child& child, bool refresh) {
  // The folder has said what it is.
  if (child.excluded && child.mode != 0) return;
  const parallel::StorageCall call;
  if (refresh) refresh_times(folder, child.name.c_str());
  struct stat status {};
  if (::fstatat(folder, child.name.c_str(), &status, child.excluded ? AT_SYMLINK_NOFOLLOW : 0) != 0) {
    child.error = errno;
    if (::fstatat(folder, child.name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) return;
  }
  child.mode = status.st_mode;
  child.stamp = Stamp::of(status);
}

void examine_all(int folder, std::vector<Child>& children, bool refresh) {
  size_t done = 0;
  for (; done < children.size() && children.size() <= kFewNames && !parallel::calls_are_slow(); ++done)
    examine(folder, children[done], refresh);
  parallel::for_each_index(
      children.size() - done, [&](size_t i) { examine(folder, children[done + i], refresh); },
      parallel::kWaitsOnCalls);
}

Kind kind_of_failure(const Child& child) {
  const bool leads_nowhere = child.error == ENOENT || child.error == ELOOP || child.error == ENOTDIR;
  return S_ISLNK(child.mode) && leads_nowhere ? Kind::kBrokenLink : Kind::kUnreadable;
}

class Lister {
 public:
  Lister(const std::string& root, const ListingRules& rules, const Monitor& monitor)
      : root_(root), rules_(rules), monitor_(monitor), pending_{root_folder(root)} {}

  Listing list() {
    while (!pending_.empty()) {
      const auto taken = pending_.end() - static_cast<ptrdiff_t>(std::min(pending_.size(), kFoldersAtOnce));
      const std::vector<FolderPtr> folders(taken, pending_.end());
      pending_.erase(taken, pending_.end());
      parallel::for_each_index(
          folders.size(), [&](size_t i) { read(folders[i]); }, parallel::kWaitsOnCalls);
      // In order, so that the same paths to a folder are always the ones past the limit.
      std::sort(found_.begin(), found_.end(),
                [](const auto& a, const auto& b) { return precedes(a->path, b->path); });
      for (FolderPtr& folder : std::exchange(found_, {})) admit(std::move(folder));
    }
    parallel::sort(std::span(listing_.files),
                   [](const auto& a, const auto& b) { return precedes(a.path, b.path); });
    parallel::sort(std::span(listing_.folders), InOrder());
    std::sort(listing_.oddities.begin(), listing_.oddities.end(),
              [](const auto& a, const auto& b) { return a.path < b.path; });
    return std::move(listing_);
  }

 private:
  void read(const FolderPtr& folder) {
    const std::string path = folder->path.text();
    const auto close = [](DIR* open) { ::closedir(open); };
    const std::unique_ptr<DIR, decltype(close)> stream(open_folder(join(root_, path)), close);
    if (!stream) return note_unreadable(*folder, errno);
    const bool refresh = rules_.fresh_times && FileSystem::of(join(root_, path)).caches_attributes;
    for (bool more = true; more;) {
      if (monitor_.cancel) throw Cancelled();
      std::vector<Child> children;
      const int error = read_names(stream.get(), *folder, path, children);
      more = children.size() == kNamesAtOnce;
      examine_all(::dirfd(stream.get()), children, refresh);
      add(folder, children);
      if (error != 0) return note_unreadable(*folder, error);
    }
  }

  // Returns the error that stopped it, if any.
  int read_names(DIR* stream, const Folder& folder, const std::string& path,
                 std::vector<Child>& children) const {
    while (children.size() < kNamesAtOnce) {
      errno = 0;
      const dirent* entry = ::readdir(stream);
      if (entry == nullptr) return errno;
      const Bytes name = entry->d_name;
      if (name == "." || name == "..") continue;
      const bool excluded = folder.excluded || (rules_.excludes && rules_.excludes(join(path, name)));
      children.push_back(
          {.name = std::string(name),
           .excluded = excluded,
           .mode = excluded ? DTTOIF(mode_t{entry->d_type}) : 0,
           .may_be_link = !excluded && (entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN)});
    }
    return 0;
  }

  void add(const FolderPtr& folder, const std::vector<Child>& children) {
    const std::lock_guard lock(mutex_);
    for (const Child& child : children) {
      const auto oddity = [&](Kind kind) {
        listing_.oddities.push_back({join(folder->path.text(), child.name), kind, child.error});
      };
      if (S_ISDIR(child.mode) && child.error == 0) {
        const Path path = listing_.paths.add(folder->path, child.name);
        found_.push_back(std::make_shared<Folder>(Folder{path, child.stamp, folder, child.excluded}));
        if (child.may_be_link) listing_.links.push_back(path);
      } else if (child.excluded) {
        listing_.excluded += !rules_.counts || rules_.counts(child.name) ? 1U : 0U;
      } else if (child.error != 0) {
        oddity(kind_of_failure(child));
      } else if (S_ISREG(child.mode)) {
        listing_.files.push_back({listing_.paths.add(folder->path, child.name), child.stamp});
        if (child.may_be_link) listing_.links.push_back(listing_.files.back().path);
      } else {
        oddity(Kind::kSpecial);
      }
    }
  }

  void note_unreadable(const Folder& folder, int error) {
    const std::lock_guard lock(mutex_);
    if (folder.excluded) {
      ++listing_.excluded;
    } else {
      listing_.oddities.push_back({folder.path.text(), Kind::kUnreadable, error});
    }
  }

  void admit(FolderPtr folder) {
    if (folder->excluded) {
      pending_.push_back(std::move(folder));
    } else if (folder->parent->lies_in(folder->stamp)) {
      listing_.oddities.push_back({folder->path.text(), Kind::kLoop});
    } else if (++paths_to_[{folder->stamp.device, folder->stamp.inode}] > kMaxPathsToFolder) {
      listing_.oddities.push_back({folder->path.text(), Kind::kUnreadable, EMLINK});
    } else {
      listing_.folders.push_back(folder->path);
      pending_.push_back(std::move(folder));
    }
  }

  const std::string& root_;
  const ListingRules& rules_;
  const Monitor& monitor_;
  std::vector<FolderPtr> pending_;
  std::map<std::pair<uint64_t, uint64_t>, unsigned> paths_to_;

  std::mutex mutex_;
  Listing listing_;
  std::vector<FolderPtr> found_;
};

}  // namespace

const Listing::Regular* Listing::find(Bytes path) const {
  const auto found = first_from(files, path, kItsPath);
  return found != files.end() && found->path.text() == path ? &*found : nullptr;
}

Listing list_tree(const std::string& root, const ListingRules& rules, const Monitor& monitor) {
  Listing listing = Lister(root, rules, monitor).list();
  // A million files leave tens of megabytes in the copies that the lists grew out of.
  if (listing.files.size() > 100'000) ::malloc_trim(0);
  return listing;
}

// Kernels before 4.11 lack the call, and then give what they have cached.
void refresh_times(int folder, const char* name) {
  struct statx unused {};
  ::statx(folder, name, AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &unused);
}

}  // namespace dsverify::io
