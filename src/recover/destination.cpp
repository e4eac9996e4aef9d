#include "recover/destination.hpp"

#include <filesystem>

#include "io/path.hpp"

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

bool lies_behind_link(const Dataset& dataset, Bytes path) {
  const Bytes folder = io::folder_of(path);
  return !folder.empty() && place_of(dataset, folder).in_dataset != folder;
}

}  // namespace dsverify::recover
