#include "support/files.hpp"

#include <cstdlib>
#include <fstream>
#include <random>

#include "core/hash/digest.hpp"

namespace dsverify::test {

TempDir::TempDir(const fs::path& parent) {
  std::string name = parent / "dsverify-test-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category(), name);
  top_ = name;
  // clean looks for labels two folders above a dataset, where it must not meet other people's files.
  path_ = top_ / "apart/here";
  fs::create_directories(path_);
  fs::permissions(top_, fs::perms::group_exec | fs::perms::others_exec, fs::perm_options::add);
  fs::permissions(path_, fs::perms::owner_all);
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(top_, ignored);
}

fs::path source_file(const fs::path& name) { return fs::path(DSVERIFY_SOURCE_DIR) / name; }

std::string noise(Bytes seed, size_t size) {
  std::mt19937_64 random(load<uint64_t>(view(hash::xxh128(seed)), 0));
  std::string bytes(round_up(size, 8), '\0');
  for (size_t at = 0; at < size; at += 8) view(encode(uint64_t{random()})).copy(&bytes[at], 8);
  bytes.resize(size);
  return bytes;
}

std::string read_file(const fs::path& path) {
  std::string content(fs::file_size(path), '\0');
  std::ifstream(path).read(content.data(), static_cast<std::streamsize>(content.size()));
  return content;
}

void write_file(const fs::path& path, Bytes content) {
  fs::create_directories(path.parent_path());
  std::ofstream(path) << content;
}

void overwrite(const fs::path& path, uint64_t offset, Bytes bytes) {
  std::fstream(path).seekp(static_cast<std::streamoff>(offset)) << bytes;
}

void flip(const fs::path& path, uint64_t offset, unsigned bit) {
  const auto byte =
      static_cast<unsigned>(std::ifstream(path).seekg(static_cast<std::streamoff>(offset)).get());
  overwrite(path, offset, std::string(1, static_cast<char>(byte ^ 1U << bit)));
}

}  // namespace dsverify::test
