#include "io/folder_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <thread>

namespace dsverify::io {

Descriptor lock_folder(const std::string& path, const Monitor* monitor) {
  Descriptor folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  while (folder && ::flock(folder.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    if (monitor != nullptr && monitor->cancel) throw Cancelled();
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return folder;
}

}  // namespace dsverify::io
