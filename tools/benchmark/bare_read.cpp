// Reads the files in a folder, and does nothing with them: the limit for any checker.
// usage: bare_read FOLDER THREADS [direct]
#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <iostream>
#include <thread>
#include <vector>

namespace {

namespace fs = std::filesystem;

constexpr size_t kPiece = size_t{512} << 10;

struct Piece {
  fs::path file;
  uintmax_t offset;
};

bool read_all(const std::vector<Piece>& pieces, size_t threads, int flags) {
  struct alignas(4096) Buffer {
    char bytes[kPiece];
  };
  std::atomic<size_t> next = 0;
  std::atomic<bool> failed = false;
  std::vector<std::thread> readers(threads);
  for (std::thread& reader : readers) {
    reader = std::thread([&] {
      std::vector<Buffer> buffer(1);
      const fs::path* opened = nullptr;
      int fd = -1;
      for (size_t i = next++; i < pieces.size(); i = next++) {
        if (opened == nullptr || opened->native() != pieces[i].file.native()) {
          close(fd);
          opened = &pieces[i].file;
          fd = open(opened->c_str(), flags);
          posix_fadvise(fd, 0, 0, POSIX_FADV_SEQUENTIAL);
        }
        if (pread(fd, buffer.data(), kPiece, static_cast<off_t>(pieces[i].offset)) <= 0) failed = true;
      }
      close(fd);
    });
  }
  for (std::thread& reader : readers) reader.join();
  return !failed;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) throw std::invalid_argument("usage: bare_read FOLDER THREADS [direct]");
  std::vector<Piece> pieces;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(argv[1])) {
    const uintmax_t size = entry.is_regular_file() ? entry.file_size() : 0;
    for (uintmax_t offset = 0; offset < size; offset += kPiece) pieces.push_back({entry, offset});
  }
  return read_all(pieces, std::stoul(argv[2]), argc > 3 ? O_RDONLY | O_DIRECT : O_RDONLY) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
