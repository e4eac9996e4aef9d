// Holds a .json member to what Python's json.loads() takes, which is more than the standard allows.
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include "core/base/text.hpp"
#include "formats/media/sample/impostor.hpp"
#include "formats/media/sample/members.hpp"

namespace dsverify::sample {
namespace {

// Python tells UTF-16 and UTF-32 by their first bytes.
bool is_wide_text(Bytes text) {
  return text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") ||
         text.substr(0, 2).find('\0') != Bytes::npos;
}

// It needs no stack, however deep the nesting is.
rapidjson::ParseResult check_syntax(Bytes text) {
  constexpr unsigned kFlags = rapidjson::kParseIterativeFlag | rapidjson::kParseNanAndInfFlag |
                              rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseValidateEncodingFlag;
  rapidjson::MemoryStream stream(text.data(), text.size());
  rapidjson::BaseReaderHandler<> takes_all;
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<kFlags>(stream, takes_all);
  // RapidJSON takes a NUL for the end.
  if (result.IsError() || stream.Tell() == text.size()) return result;
  return {rapidjson::kParseErrorDocumentRootNotSingular, stream.Tell()};
}

// Python takes half of a surrogate pair, which a cut caption can end in. Each becomes another character here.
std::string without_surrogates(Bytes text) {
  std::string plain(text);
  for (size_t at = 0; (at = plain.find("\\u", at)) != Bytes::npos; at += 2) {
    if (plain[at + 2] == 'd' || plain[at + 2] == 'D') plain[at + 2] = '0';
  }
  return plain;
}

}  // namespace

Remark fault_of_json_member(Bytes content, JsonRules rules) {
  const Bytes text = trimmed(content.starts_with("\xEF\xBB\xBF") ? content.substr(3) : content);
  const bool is_container = text.starts_with('{') || text.starts_with('[');
  if (const std::optional<Reason> what = is_container ? std::nullopt : impostor(text)) return {*what};
  if (is_wide_text(text)) return {};

  rapidjson::ParseResult result = check_syntax(text);
  if (result.Code() == rapidjson::kParseErrorStringUnicodeSurrogateInvalid)
    result = check_syntax(without_surrogates(text));
  if (!result.IsError()) return {};

  const bool lacks_its_end =
      result.Offset() >= text.size() || !text.ends_with(text.starts_with('{') ? '}' : ']');
  if (is_container && lacks_its_end) return {Reason::kUnclosedJson};
  // Python reads a number of any size.
  if (rules == JsonRules::kOnlyWhole || result.Code() == rapidjson::kParseErrorNumberTooBig) return {};
  const size_t offset = static_cast<size_t>(text.data() - content.data()) + result.Offset();
  return Remark::of(Reason::kDoesNotParse,
                    {"byte " + std::to_string(offset), rapidjson::GetParseError_En(result.Code())});
}

}  // namespace dsverify::sample
