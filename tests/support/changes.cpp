#include "support/changes.hpp"

namespace dsverify::test {

Change rewrite(const std::function<std::string(std::string)>& change) {
  return [=](const fs::path& file) { write_file(file, change(read_file(file))); };
}

Change cut_at(uint64_t size) {
  return [=](const fs::path& file) { fs::resize_file(file, size); };
}

Change drop_last(uint64_t size) {
  return [=](const fs::path& file) { fs::resize_file(file, fs::file_size(file) - size); };
}

Change put(uint64_t offset, const std::string& bytes) {
  return [=](const fs::path& file) { overwrite(file, offset, bytes); };
}

Change zero_from(uint64_t offset) {
  return rewrite(
      [=](std::string bytes) { return bytes.replace(offset, bytes.size(), bytes.size() - offset, '\0'); });
}

Change near(const std::string& mark, size_t count, int64_t distance,
            const std::function<Change(uint64_t)>& change) {
  return [=](const fs::path& file) {
    const std::string bytes = read_file(file);
    size_t at = bytes.find(mark);
    for (size_t i = 0; i < count && at != Bytes::npos; ++i) at = bytes.find(mark, at + 1);
    if (at == Bytes::npos) throw std::runtime_error("the file lacks the mark");
    change(at + static_cast<uint64_t>(distance))(file);
  };
}

Change flip_at(uint64_t offset) {
  return [=](const fs::path& file) { flip(file, offset); };
}

}  // namespace dsverify::test
