#include <rapidjson/document.h>
#include <rapidjson/error/en.h>

#include <functional>

#include "core/base/text.hpp"
#include "meaning/conventions/lines.hpp"
#include "meaning/conventions/table/table.hpp"

namespace dsverify::conventions {

using namespace model;

namespace {

constexpr uint64_t kLongestLine = 256 * kMiB;

// `on_line` is given each line's number too, and says whether to go on.
void for_each_line(const io::Source& file, const std::function<bool(Bytes, uint64_t)>& on_line) {
  std::string begun;
  uint64_t number = 1;
  for (uint64_t offset = 0; offset < file.size() && begun.size() <= kLongestLine; offset += kPieceOfText) {
    const io::Chunk piece = file.read(offset, kPieceOfText);
    Bytes rest = offset == 0 ? without_byte_order_mark(piece.bytes()) : piece.bytes();
    for (size_t end = 0; (end = rest.find('\n')) != Bytes::npos; rest.remove_prefix(end + 1), ++number) {
      const Bytes line = trimmed(begun.append(rest.substr(0, end)));
      if (!line.empty() && !on_line(line, number)) return;
      begun.clear();
    }
    begun += rest;
  }
  if (!trimmed(begun).empty()) on_line(trimmed(begun), number);
}

class JsonLine {
 public:
  explicit JsonLine(Bytes line) {
    document_.Parse<rapidjson::kParseNanAndInfFlag | rapidjson::kParseIterativeFlag>(line.data(),
                                                                                     line.size());
  }

  // Python takes half of a surrogate pair, which a cut caption can end in.
  bool is_broken() const {
    return document_.HasParseError() &&
           document_.GetParseError() != rapidjson::kParseErrorStringUnicodeSurrogateInvalid;
  }
  std::string complaint() const { return rapidjson::GetParseError_En(document_.GetParseError()); }

  Row keys() const {
    Row keys;
    if (!document_.IsObject()) return keys;
    for (const auto& member : document_.GetObject())
      keys.emplace_back(member.name.GetString(), member.name.GetStringLength());
    return keys;
  }

  // Empty for what is neither text nor an integer.
  Row values(const Row& keys) const {
    Row row(keys.size());
    for (size_t i = 0; i < keys.size() && document_.IsObject(); ++i) {
      const auto member = document_.FindMember(keys[i].c_str());
      if (member == document_.MemberEnd()) continue;
      if (member->value.IsString()) row[i].assign(member->value.GetString(), member->value.GetStringLength());
      if (member->value.IsInt64()) row[i] = std::to_string(member->value.GetInt64());
    }
    return row;
  }

 private:
  rapidjson::Document document_;
};

}  // namespace

std::optional<Annotations> read_json_lines(const Input& input) {
  constexpr size_t kRowsLookedAt = 20;
  constexpr size_t kMostColumns = 1000;
  if (const std::optional<Reason> why = why_unreadable(input.file.read(0, kStartOfText).bytes()))
    return is_hub_metadata(input.path) ? std::optional(only_flaw(Cause::kBadAnnotation, {*why}))
                                       : std::nullopt;
  // The keys of its first line are its header.
  std::vector<Row> rows;
  for_each_line(input.file, [&](Bytes text, uint64_t /*number*/) {
    const JsonLine line(text);
    if (rows.empty()) rows.push_back(line.keys());
    rows[0].resize(std::min(rows[0].size(), kMostColumns));
    rows.push_back(line.values(rows[0]));
    return rows.size() < kRowsLookedAt;
  });
  std::optional<TableLayout> layout = TableLayout::find(rows, input.column);
  if (!layout) {
    const bool lost = is_hub_metadata(input.path) && (rows.empty() || rows[0].empty());
    return lost ? std::optional(only_flaw(Cause::kBadAnnotation, {Reason::kNotOfFormat, "JSON Lines"}))
                : std::nullopt;
  }
  layout->header = rows[0];
  layout->first_row = 0;

  TableReader table(input, std::move(*layout));
  for_each_line(input.file, [&](Bytes text, uint64_t number) {
    const JsonLine line(text);
    if (line.is_broken())
      table.fail(Remark::of(Reason::kDoesNotParse, {"line " + std::to_string(number), line.complaint()}));
    table.add(line.values(rows[0]));
    return true;
  });
  Annotations annotations = table.finish();
  annotations.without = file_without_lines;
  return annotations;
}

}  // namespace dsverify::conventions
