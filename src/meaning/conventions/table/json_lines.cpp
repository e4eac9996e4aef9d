#include <algorithm>

#include "meaning/conventions/json.hpp"
#include "meaning/conventions/lines.hpp"
#include "meaning/conventions/table/table.hpp"

namespace dsverify::conventions {

using namespace model;

namespace {

// Hugging Face has the boxes of an image under `objects`, either in one list or in each object.
constexpr const char* kObjects = "objects";
// A column that is added for their classes.
constexpr Bytes kClassesOfObjects = "objects.category";

Row keys_of(const json::Value& line) {
  Row keys;
  if (!line.IsObject()) return keys;
  for (const auto& member : line.GetObject()) keys.emplace_back(json::text_in(member.name));
  return keys;
}

// Lists of numbers come out as a cell of CSV would have them.
std::string cell_of(const json::Value& value, int levels = 2) {
  if (!value.IsArray() || levels == 0) return json::name_in(value);
  std::string cell = "[";
  for (const json::Value& item : json::items_in(value)) cell += cell_of(item, levels - 1) + ",";
  return cell + "]";
}

std::string classes_of(const json::Value& objects) {
  std::string cell = "[";
  for (const char* name : {"category", "categories", "label", "labels"}) {
    if (cell.size() > 1) break;
    for (const json::Value& each : json::items_in(json::field(objects, name)))
      cell += json::name_in(each) + ",";
    for (const json::Value& each : json::items_in(objects)) {
      if (!json::field(each, name).IsNull()) cell += json::name_in(json::field(each, name)) + ",";
    }
  }
  return cell + "]";
}

Row values_of(const json::Value& line, const Row& keys) {
  Row row;
  for (const std::string& key : keys) {
    const json::Value& value = json::field(line, key.c_str());
    const bool has_boxes = sample::side_named(key) == sample::Side::kAllFour;
    std::string& cell = row.emplace_back(has_boxes ? cell_of(value) : json::name_in(value));
    if (key == kClassesOfObjects) cell = classes_of(json::field(line, kObjects));
    if (key != kObjects) continue;
    cell = cell_of(json::field(value, "bbox"));
    for (const json::Value& object : json::items_in(value)) cell += cell_of(json::field(object, "bbox"));
  }
  return row;
}

// Arrow, through which Hugging Face reads the lines, needs one type in each column.
class ColumnTypes {
 public:
  // Returns the first key whose value is of another type than before.
  std::optional<std::string> add(const json::Value& line) {
    if (!line.IsObject()) return std::nullopt;
    for (const auto& member : line.GetObject()) {
      if (member.value.IsNull()) continue;
      const rapidjson::Type type = member.value.IsBool() ? rapidjson::kTrueType : member.value.GetType();
      const auto known = types_.try_emplace(std::string(json::text_in(member.name)), type).first;
      if (known->second != type) return known->first;
    }
    return std::nullopt;
  }

 private:
  std::map<std::string, rapidjson::Type> types_;
};

}  // namespace

std::optional<Annotations> read_json_lines(const Input& input) {
  constexpr size_t kRowsLookedAt = 20;
  constexpr size_t kMostColumns = 1000;
  // The keys of its first line are its header.
  std::vector<Row> rows;
  for_each_line_of(input.file, [&](Bytes text, uint64_t /*number*/) {
    const rapidjson::Document line = json::parse(text);
    if (rows.empty()) rows.push_back(keys_of(line));
    rows[0].resize(std::min(rows[0].size(), kMostColumns));
    rows.push_back(values_of(line, rows[0]));
    return rows.size() < kRowsLookedAt;
  });
  std::optional<TableLayout> layout = TableLayout::find(rows, input.column);
  if (!layout) {
    const bool lost = is_hub_metadata(input.path) && (rows.empty() || rows[0].empty());
    return lost ? std::optional(only_flaw(Cause::kBadAnnotation, {Reason::kNotOfFormat, "JSON Lines"}))
                : std::nullopt;
  }
  if (input.sink != nullptr && std::ranges::count(rows[0], kObjects) != 0)
    rows[0].emplace_back(kClassesOfObjects);
  layout->header = rows[0];
  std::ranges::replace(layout->header, kObjects, "objects.bbox");
  layout->first_row = 0;
  layout->most_cells = rows[0].size();

  TableReader table(input, std::move(*layout));
  ColumnTypes types;
  for_each_line_of(input.file, [&](Bytes text, uint64_t number) {
    const rapidjson::Document line = json::parse(text);
    const json::Failure failure = json::Failure::of(line, "line " + std::to_string(number));
    if (line.HasParseError() && !failure.python_accepts) table.fail(failure.remark);
    table.add(values_of(line, rows[0]));
    if (const std::optional<std::string> key = table.is_from_hub() ? types.add(line) : std::nullopt)
      table.reject_row(Remark::of(Reason::kWrongField, {*key, "of one type in all rows"}));
    return true;
  });
  Annotations annotations = table.finish();
  annotations.without = file_without_lines;
  return annotations;
}

}  // namespace dsverify::conventions
