#include "core/base/xml.hpp"

#include <expat.h>

#include <algorithm>

#include "core/base/nesting.hpp"
#include "core/base/text.hpp"

namespace dsverify::xml {
namespace {

constexpr char kAfterNamespace = '}';

// Beside Expat's own encodings, Python reads those of one byte a character, and no others. Only the structure
// matters here, so they are all read as Latin-1.
int take_encoding(void* /*data*/, const char* written, XML_Encoding* encoding) {
  constexpr auto kOfOneByte =
      std::to_array<Bytes>({"windows-", "cp125", "iso-8859", "iso8859", "latin", "koi8"});
  const std::string name = ascii_lower(written);
  const bool is_ascii = name == "ascii" || name == "utf8" || name == "utf_8";
  for (int byte = 0; byte <= UINT8_MAX; ++byte) encoding->map[byte] = is_ascii && byte > INT8_MAX ? -1 : byte;
  return is_ascii || std::ranges::any_of(kOfOneByte, [&](Bytes start) { return name.starts_with(start); })
             ? XML_STATUS_OK
             : XML_STATUS_ERROR;
}

// Expat's own words for these do not say what to look for.
std::string words_for(XML_Error error) {
  switch (error) {
    case XML_ERROR_INVALID_TOKEN:
      return "it has a bare & or <, a control character, or text that is not UTF-8";
    case XML_ERROR_UNKNOWN_ENCODING:
      return "Python cannot read the encoding that it declares. Save it as UTF-8";
    case XML_ERROR_NO_ELEMENTS:
    case XML_ERROR_UNCLOSED_TOKEN: return "it is cut short";
    default: return XML_ErrorString(error);
  }
}

}  // namespace

const Element& Element::child(Bytes its_name) const {
  static const Element nothing;
  const auto found = std::ranges::find(children, its_name, &Element::name);
  return found != children.end() ? *found : nothing;
}

Bytes Element::text_of(Bytes child_name) const { return trimmed(child(child_name).text); }

Bytes Element::attribute(Bytes its_name) const {
  const auto found = std::ranges::find(attributes, its_name, &decltype(attributes)::value_type::first);
  return found != attributes.end() ? Bytes(found->second) : Bytes();
}

Parser::Parser(std::function<void(const Element&)> on_child)
    : expat_(XML_ParserCreateNS(nullptr, kAfterNamespace)), on_child_(std::move(on_child)) {
  if (expat_ == nullptr) throw std::bad_alloc();
  XML_SetUserData(expat_, this);
  XML_SetElementHandler(expat_, start_element, end_element);
  XML_SetCharacterDataHandler(expat_, add_text);
  XML_SetUnknownEncodingHandler(expat_, take_encoding, nullptr);
}

Parser::~Parser() { XML_ParserFree(expat_); }

void Parser::start_element(void* self, const char* name, const char** attributes) {
  Parser& parser = *static_cast<Parser*>(self);
  if (++parser.depth_ > kMaxNesting) return;
  Element& element =
      parser.open_.empty() ? parser.document_.root : parser.open_.back()->children.emplace_back();
  element.name = Bytes(name).substr(Bytes(name).rfind(kAfterNamespace) + 1);
  for (; *attributes != nullptr; attributes += 2)
    element.attributes.emplace_back(attributes[0], attributes[1]);
  parser.open_.push_back(&element);
}

void Parser::end_element(void* self, const char* /*name*/) {
  Parser& parser = *static_cast<Parser*>(self);
  if (parser.depth_-- > kMaxNesting) return;
  parser.open_.pop_back();
  if (parser.open_.size() != 1 || !parser.on_child_) return;
  parser.on_child_(parser.document_.root.children.back());
  parser.document_.root.children.clear();
}

void Parser::add_text(void* self, const char* text, int size) {
  Element& element = *static_cast<Parser*>(self)->open_.back();
  if (element.children.empty()) element.text.append(text, static_cast<size_t>(size));
}

void Parser::parse_piece(Bytes piece, bool is_last) {
  if (document_.failure ||
      XML_Parse(expat_, piece.data(), static_cast<int>(piece.size()), is_last ? 1 : 0) == XML_STATUS_OK)
    return;
  const XML_Error error = XML_GetErrorCode(expat_);
  if (error == XML_ERROR_NO_MEMORY) throw std::bad_alloc();
  document_.failure = {XML_GetCurrentLineNumber(expat_), words_for(error)};
}

bool Parser::feed(Bytes piece) {
  parse_piece(piece, /*is_last=*/false);
  return !document_.failure;
}

Document Parser::finish() {
  parse_piece("", /*is_last=*/true);
  return std::move(document_);
}

Document parse(Bytes text) {
  Parser parser;
  parser.feed(text);
  return parser.finish();
}

}  // namespace dsverify::xml
