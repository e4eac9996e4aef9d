// Paths that share their folders. Each takes the memory of its last name, however deep it lies.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "core/base/arena.hpp"

namespace dsverify::io {

// A path of a PathTree, which it must not outlive. By default it is the empty path, which is the top
// folder's.
class Path {
 public:
  Path() = default;

  bool empty() const { return node_ == nullptr; }
  Bytes name() const;
  Path folder() const;
  std::string text() const;
  // The same, into a string that a loop uses again.
  const std::string& write_to(std::string& text) const;

  // These two are for paths of one tree, in which no folder was added twice. The order is that of their
  // texts.
  bool operator==(const Path&) const = default;
  friend bool precedes(Path a, Path b);

 private:
  friend class PathTree;
  explicit Path(const char* node) : node_(node) {}
  size_t depth() const;

  // The folder's node, the size of the name, and the name.
  const char* node_ = nullptr;
};

struct InOrder {
  bool operator()(Path a, Path b) const { return precedes(a, b); }
};

// Paths stay valid when it is moved.
class PathTree {
 public:
  Path add(Path folder, Bytes name);
  // Shares the folders that it has in common with the path that was last added this way.
  Path add(Bytes text);
  // Its paths then last as long as this tree, but are not to be compared with those of this tree.
  void take_over(PathTree other) { nodes_.take_over(std::move(other.nodes_)); }

 private:
  Arena nodes_;
  std::string scratch_;
  std::vector<Path> last_;  // from the top down
};

// The first of the `items`, which are in order of path, whose path is not below `text`.
template <class Items, class PathOf>
auto first_from(const Items& items, Bytes text, PathOf path_of) {
  std::string buffer;
  return std::partition_point(items.begin(), items.end(), [&](const auto& item) {
    return Path(path_of(item)).write_to(buffer).compare(text) < 0;
  });
}

// Those of them that lie in `folder`, at any depth.
template <class Items, class PathOf>
auto all_inside(const Items& items, Bytes folder, PathOf path_of) {
  if (folder.empty()) return std::span(items.begin(), items.end());
  // '0' is the character after '/'.
  return std::span(first_from(items, std::string(folder) + '/', path_of),
                   first_from(items, std::string(folder) + '0', path_of));
}

// For items that are paths, and for those that have one.
constexpr auto kThePath = [](Path path) { return path; };
constexpr auto kItsPath = [](const auto& item) { return item.path; };

}  // namespace dsverify::io
