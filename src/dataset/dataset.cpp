#include "dataset/dataset.hpp"

#include <algorithm>
#include <filesystem>

#include "io/atomic_file.hpp"
#include "io/path.hpp"
#include "sample/impostor.hpp"

namespace dsverify {

namespace {

using container::is_database;
using container::kLockSuffix;

// Whether it is one of the files that `split` makes of a container: a.tar.00, a.part01, or xaa by default.
bool is_piece(const io::Listing& listing, Bytes path) {
  const auto has_neighbour = [&](int step) {
    std::string other(path);
    other.back() = static_cast<char>(other.back() + step);
    return listing.find(other) != nullptr;
  };
  if (!has_neighbour(1) && !has_neighbour(-1)) return false;
  const std::string stem(path.substr(0, path.size() - std::min<size_t>(path.size(), 2)));
  const bool lettered = listing.find(stem + "aa") != nullptr && listing.find(stem + "ab") != nullptr;
  if (lettered || io::extension_of(path).starts_with("part")) return true;
  for (Bytes name = io::name_of(path); !name.empty(); name.remove_suffix(1)) {
    if (container::promised_format(name) != nullptr) return true;
  }
  return false;
}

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
  if (file.filename() != container::kDataFileName) dataset.single_file = file.filename();
  return dataset;
}

std::string Dataset::on_disk(Bytes path) const { return io::join(root, path); }

std::string Dataset::default_manifest() const {
  return on_disk(single_file.empty() ? kManifestName : single_file + std::string(kSidecarSuffix));
}

void Dataset::list(const std::vector<std::string>& globs, const std::vector<std::string>& own_files,
                   io::Context& context) {
  excludes = globs;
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
    if (is_database(container::promised_format(locked)) ||
        (database != nullptr && is_database(format_of(*this, *database, context)))) {
      locks.emplace_back(file.path);
    }
  }
  std::erase_if(listing.files, [&](const File& file) {
    const Bytes name = io::name_of(file.path);
    if (name == container::kLockFileName) {
      lock_folders.emplace_back(io::folder_of(file.path));
      return true;
    }
    if (name == kManifestName || name.ends_with(kSidecarSuffix)) {
      manifests.emplace_back(file.path);
      return true;
    }
    return name.starts_with(io::Partial::kMark) ||
           std::binary_search(locks.begin(), locks.end(), file.path) ||
           std::any_of(own.begin(), own.end(),
                       [&](const io::Stamp& stamp) { return stamp.same_file(file.stamp); });
  });
}

const container::Format* format_of(const Dataset& dataset, const File& file, io::Context& context) {
  if (io::name_of(file.path).starts_with("._") || sample::has_image_extension(file.path)) return nullptr;
  const container::Format* promised = container::promised_format(file.path);
  if (is_database(promised) || file.stamp.size < container::kShortestClaimed) return promised;
  const io::Opened opened = io::try_to_open(dataset.on_disk(file.path), context);
  const container::Format* claimed = opened.file ? container::claimed_format(*opened.file) : nullptr;
  if (claimed == nullptr) return promised;
  return promised == nullptr && !is_database(claimed) && is_piece(dataset.listing, file.path) ? nullptr
                                                                                              : claimed;
}

}  // namespace dsverify
