#include "core/io/path_tree.hpp"

namespace dsverify::io {
namespace {

constexpr size_t kSizeAt = sizeof(const char*);
constexpr size_t kNameAt = kSizeAt + sizeof(uint32_t);

// A name that more of its path follows sorts as if it ended in a slash.
struct Step {
  Bytes name;
  bool continues;

  int at(size_t place) const {
    if (place < name.size()) return static_cast<unsigned char>(name[place]);
    return continues ? '/' : -1;
  }
};

bool step_precedes(const Step& a, const Step& b) {
  const size_t shared = std::min(a.name.size(), b.name.size());
  const int order = a.name.substr(0, shared).compare(b.name.substr(0, shared));
  return order != 0 ? order < 0 : a.at(shared) < b.at(shared);
}

}  // namespace

Bytes Path::name() const {
  return empty() ? Bytes() : Bytes(node_ + kNameAt, load<uint32_t>({node_, kNameAt}, kSizeAt));
}

Path Path::folder() const { return empty() ? Path() : Path(from_raw_bytes<const char*>({node_, kSizeAt})); }

size_t Path::depth() const {
  size_t depth = 0;
  for (Path path = *this; !path.empty(); path = path.folder()) ++depth;
  return depth;
}

std::string Path::text() const {
  std::string text;
  write_to(text);
  return text;
}

const std::string& Path::write_to(std::string& text) const {
  size_t end = 0;
  for (Path path = *this; !path.empty(); path = path.folder()) end += path.name().size() + 1;
  text.assign(empty() ? 0 : end - 1, '/');
  for (Path path = *this; !path.empty(); path = path.folder()) {
    end -= path.name().size() + 1;
    path.name().copy(text.data() + end, Bytes::npos);
  }
  return text;
}

bool precedes(Path a, Path b) {
  Path above_a = a;
  Path above_b = b;
  if (a.folder() != b.folder()) {
    size_t depth_a = a.depth();
    size_t depth_b = b.depth();
    for (; depth_a > depth_b; --depth_a) above_a = above_a.folder();
    for (; depth_b > depth_a; --depth_b) above_b = above_b.folder();
    while (above_a.folder() != above_b.folder()) {
      above_a = above_a.folder();
      above_b = above_b.folder();
    }
  }
  return step_precedes({above_a.name(), above_a != a}, {above_b.name(), above_b != b});
}

Path PathTree::add(Path folder, Bytes name) {
  scratch_ = raw_bytes(folder.node_);
  append(scratch_, static_cast<uint32_t>(name.size()));
  return Path(nodes_.keep(scratch_ += name).data());
}

Path PathTree::add(Bytes text) {
  if (text.empty()) return {};
  for (size_t level = 0;; ++level) {
    const Bytes name = text.substr(0, text.find('/'));
    if (level == last_.size() || last_[level].name() != name) {
      last_.resize(level);
      last_.push_back(add(level == 0 ? Path() : last_.back(), name));
    }
    if (name.size() == text.size()) return last_[level];
    text.remove_prefix(name.size() + 1);
  }
}

}  // namespace dsverify::io
