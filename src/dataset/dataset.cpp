#include "dataset/dataset.hpp"

#include <algorithm>
#include <filesystem>

#include "container/lmdb/head.hpp"
#include "io/atomic_file.hpp"
#include "io/path.hpp"
#include "sample/impostor.hpp"

namespace dsverify::verify {
namespace {

constexpr Bytes kLockName = "lock.mdb";
constexpr Bytes kLockSuffix = "-lock";

bool has_database_name(Bytes path) { return io::name_of(path) == kDataFileName || path.ends_with(".lmdb"); }

}  // namespace

Dataset Dataset::locate(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) throw io::Error(io::Error::Access::kRead, path);
  if (S_ISDIR(status.st_mode)) return of_folder(path);
  if (!S_ISREG(status.st_mode)) throw io::Error(io::Error::Access::kRead, path, ESPIPE);
  return of_file(path);
}

Dataset Dataset::of_folder(const std::string& path) {
  Dataset dataset;
  dataset.root = path;
  return dataset;
}

Dataset Dataset::of_file(const std::string& path) {
  Dataset dataset;
  const std::filesystem::path file(path);
  dataset.root = file.has_parent_path() ? file.parent_path() : ".";
  if (file.filename() != kDataFileName) dataset.single_file = file.filename();
  return dataset;
}

std::string Dataset::on_disk(Bytes path) const { return io::join(root, path); }

std::string Dataset::default_manifest() const {
  return on_disk(single_file.empty() ? kManifestName : single_file + std::string(kSidecarSuffix));
}

void Dataset::list(const std::vector<std::string>& excludes, const std::vector<std::string>& own_files,
                   io::Context& context) {
  if (!single_file.empty()) {
    listing.files.push_back(
        {listing.names.keep(single_file), io::Stamp::of(on_disk(single_file)).value_or(io::Stamp{})});
    return;
  }
  listing = io::list_tree(root, excludes, context.monitor);
  std::vector<io::Stamp> own;
  for (const std::string& path : own_files) {
    if (const auto stamp = io::Stamp::of(path)) own.push_back(*stamp);
  }
  std::vector<std::string> locks;
  for (const File& file : listing.files) {
    if (!file.path.ends_with(kLockSuffix)) continue;
    const Bytes locked = Bytes(file.path).substr(0, file.path.size() - kLockSuffix.size());
    const File* database = listing.find(locked);
    if (has_database_name(locked) || (database != nullptr && is_database(*this, *database, context))) {
      locks.emplace_back(file.path);
    }
  }
  std::erase_if(listing.files, [&](const File& file) {
    const Bytes name = io::name_of(file.path);
    if (name == kLockName) {
      lock_folders.emplace_back(io::folder_of(file.path));
      return true;
    }
    if (name == kManifestName || name.ends_with(kSidecarSuffix)) {
      manifests.emplace_back(file.path);
      return true;
    }
    return name.starts_with(io::AtomicFile::kPartialMark) ||
           std::binary_search(locks.begin(), locks.end(), file.path) ||
           std::any_of(own.begin(), own.end(),
                       [&](const io::Stamp& stamp) { return stamp.same_file(file.stamp); });
  });
}

bool is_database(const Dataset& dataset, const File& file, io::Context& context) {
  if (io::name_of(file.path).starts_with("._")) return false;
  if (has_database_name(file.path)) return true;
  if (file.stamp.size < lmdb::kMagicSpan || sample::has_image_extension(file.path)) return false;
  try {
    return lmdb::has_magic(io::File(dataset.on_disk(file.path), context).read(0, lmdb::kMagicSpan).bytes());
  } catch (const io::Error&) {
    return false;
  }
}

}  // namespace dsverify::verify
