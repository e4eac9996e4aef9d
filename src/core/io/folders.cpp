#include "core/io/folders.hpp"

#include <fcntl.h>

#include <filesystem>

#include "core/io/descriptor.hpp"

namespace dsverify::io {

void make_folders(Bytes folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw Error(Error::Access::kWrite, std::string(folder), error.value());
}

void sync_file_system(const std::string& folder) {
  const Descriptor opened(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!opened || ::syncfs(opened.get()) != 0) throw Error(Error::Access::kWrite, folder);
}

}  // namespace dsverify::io
