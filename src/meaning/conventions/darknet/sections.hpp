// The text of Darknet's cfg and .data files: lines of key=value, under headings such as [net].
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/bytes.hpp"

namespace dsverify::conventions::darknet {

// The largest cfg of Darknet's own has some 40 kB.
constexpr uint64_t kLargestFile = kMiB;

struct Section {
  std::optional<Bytes> text(Bytes key) const;
  // Darknet reads a number as far as it makes sense, and takes zero for none.
  double real(Bytes key, double otherwise) const;
  double whole(Bytes key, double otherwise) const;
  std::vector<double> wholes(Bytes key) const;
  // Such as "[yolo] on line 12".
  std::string place() const;

  std::string name{};  // without its brackets
  size_t line = 0;
  std::map<std::string, std::string, std::less<>> options{};
};

// The first has no name, and holds what comes before any heading.
std::vector<Section> sections_of(Bytes text);

}  // namespace dsverify::conventions::darknet
