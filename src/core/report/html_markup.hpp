// What the parts of the HTML report share.
#pragma once

#include "core/base/bytes.hpp"
#include "dsverify/gallery.hpp"

namespace dsverify::report {

// For text that printable() has been through.
std::string escaped(Bytes text);
// For any bytes. A long text is cut short.
std::string as_html_text(Bytes bytes);

// Gives each class a colour, which is far from those of the classes next to it.
class ClassColours {
 public:
  explicit ClassColours(const std::vector<std::string>& classes);

  bool has_classes() const { return !places_.empty(); }
  // As CSS.
  std::string of(Bytes name) const;
  std::string of(const Label& label) const;

 private:
  static std::string at(size_t place);

  std::map<Bytes, size_t> places_;
};

// Each of these is a whole section with its heading, or empty.
std::string table_of_classes(const Gallery& gallery);
std::string pictures_of_copies(const Gallery& gallery);
std::string pictures_of_samples(const Gallery& gallery);

}  // namespace dsverify::report
