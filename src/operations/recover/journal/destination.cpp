#include "operations/recover/journal/destination.hpp"

#include <filesystem>

#include "core/io/path.hpp"

namespace dsverify::recover {
namespace fs = std::filesystem;

Place place_of(const Dataset& dataset, Bytes path) {
  std::error_code error;
  const fs::path root = fs::weakly_canonical(fs::absolute(dataset.root, error), error);
  const fs::path real = fs::weakly_canonical(root / path, error);
  // A link that is still there leads nowhere yet, and may lead anywhere.
  if (error || fs::is_symlink(real, error)) return {};
  if (!dataset.single_file.empty()) return {real, std::string(path)};
  return {real, std::string(io::relative_to(root.native(), real.native()).value_or(""))};
}

std::string real_path_of(const Dataset& dataset, Bytes path) {
  const std::string real = path == dataset.single_file ? place_of(dataset, path).on_disk : "";
  return real.empty() ? dataset.on_disk(path) : real;
}

std::optional<Bytes> untouchable_folder_of(const Dataset& dataset, Bytes path) {
  if (!dataset.single_file.empty() || !is_in_version_control(path)) return std::nullopt;
  while (is_in_version_control(io::folder_of(path))) path = io::folder_of(path);
  std::error_code ignored;
  return fs::exists(fs::symlink_status(dataset.on_disk(path), ignored)) ? std::optional(path) : std::nullopt;
}

bool is_emptied(const Dataset& dataset, const std::string& path, const std::set<std::string>& going) {
  const std::string folder = dataset.on_disk(path);
  std::error_code error;
  if (!fs::is_directory(folder, error)) return true;
  for (fs::recursive_directory_iterator each(folder, error), end; each != end; each.increment(error)) {
    if (!going.contains(io::join(path, each->path().lexically_relative(folder).native()))) return false;
  }
  return going.contains(path);
}

bool lies_behind_link(const Dataset& dataset, Bytes path) {
  const Bytes folder = io::folder_of(path);
  return !folder.empty() && place_of(dataset, folder).in_dataset != folder;
}

}  // namespace dsverify::recover
