// XML, as strictly as Python's ElementTree reads it. Both use Expat.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/base/bytes.hpp"

struct XML_ParserStruct;

namespace dsverify::xml {

struct Element {
  // The first with this name. If there is none, it is an element with nothing in it.
  const Element& child(Bytes its_name) const;
  bool has(Bytes child_name) const { return !child(child_name).name.empty(); }
  // Without the space around it.
  Bytes text_of(Bytes child_name) const;
  // Empty if it has none of this name.
  Bytes attribute(Bytes its_name) const;

  std::string name{};  // without its namespace
  std::string text{};
  std::vector<std::pair<std::string, std::string>> attributes{};
  std::vector<Element> children{};
};

struct Failure {
  uint64_t line = 0;
  std::string why;
};

struct Document {
  Element root{};  // as far as it was read
  std::optional<Failure> failure{};
};

// For a text that comes in pieces. Elements that lie deeper than kMaxNesting are passed over.
class Parser {
 public:
  // If there is an `on_child`, it is given each child of the root, which is then not kept.
  explicit Parser(std::function<void(const Element&)> on_child = {});
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser();

  // A piece has at most 1 GiB. Says whether the text is well-formed so far.
  bool feed(Bytes piece);
  Document finish();

 private:
  static void start_element(void* self, const char* name, const char** attributes);
  static void end_element(void* self, const char* name);
  static void add_text(void* self, const char* text, int size);
  void parse_piece(Bytes piece, bool is_last);

  XML_ParserStruct* expat_;
  std::function<void(const Element&)> on_child_;
  Document document_;
  std::vector<Element*> open_;
  size_t depth_ = 0;
};

Document parse(Bytes text);

}  // namespace dsverify::xml
