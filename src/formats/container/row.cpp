// The value of a row, and what its columns mean.
#include <algorithm>
#include <utility>

#include "formats/container/table.hpp"

namespace dsverify::container {
namespace {

using sample::Role;

// In place of a cell's size.
constexpr uint32_t kNullCell = UINT32_MAX;
constexpr uint32_t kUnreadCell = UINT32_MAX - 1;
constexpr size_t kHeadOfCell = 8;

bool is_integer(const Column& column) {
  return column.type == Column::Type::kSigned || column.type == Column::Type::kUnsigned;
}

}  // namespace

void assign_roles(std::vector<Column>& columns, Bytes hub_metadata) {
  const sample::HubFeatures features = sample::HubFeatures::parse(hub_metadata);
  constexpr Bytes kBytesField = ".bytes";
  for (Column& column : columns) {
    if (column.type != Column::Type::kBytes) continue;
    const Bytes name = column.name;
    const bool declared =
        name.ends_with(kBytesField) &&
        features.images.contains(std::string(name.substr(0, name.size() - kBytesField.size())));
    column.role = declared ? Role::kImage : Role::kBytes;
  }
  // One column only: the counts of two sets of classes would be mixed.
  auto label = std::find_if(columns.begin(), columns.end(), [](const Column& each) {
    return is_integer(each) && sample::names_a_label(each.name);
  });
  if (label == columns.end())
    label = std::find_if(columns.begin(), columns.end(), [&](const Column& each) {
      return is_integer(each) && features.class_labels.contains(each.name);
    });
  if (label == columns.end()) return;
  label->role = Role::kLabel;
  if (const auto declared = features.class_labels.find(label->name); declared != features.class_labels.end())
    label->classes = declared->second;
}

void RowWriter::add_head(uint32_t column, uint32_t size) {
  append(out_, column);
  append(out_, size);
}

void RowWriter::add(uint32_t column, Bytes value) {
  if (!has_room_for(value.size())) return add_unread(column);
  add_head(column, static_cast<uint32_t>(value.size()));
  out_ += value;
}

void RowWriter::add_null(uint32_t column) {
  if (has_room_for(0)) add_head(column, kNullCell);
}

void RowWriter::add_unread(uint32_t column) {
  // A row that is full gets one last mark.
  if (full_) return;
  full_ = !has_room_for(0);
  add_head(column, kUnreadCell);
}

std::vector<sample::Cell> cells_of_row(Bytes row, const std::vector<Column>& columns) {
  // A row is a sample even if its image is null.
  std::vector<sample::Cell> cells(1);
  while (!row.empty()) {
    const Column& column = columns.at(load<uint32_t>(row, 0));
    const auto size = load<uint32_t>(row, 4);
    const Bytes bytes = row.substr(kHeadOfCell, size < kUnreadCell ? size : 0);
    row.remove_prefix(kHeadOfCell + bytes.size());
    if (column.role == Role::kOther || size == kNullCell) continue;
    if (column.role != Role::kLabel) {
      cells.push_back({size == kUnreadCell ? Role::kUnread : column.role, column.name, bytes});
      continue;
    }
    if (size == kUnreadCell) cells.push_back({Role::kUnreadLabel});
    // A list of labels may be one cell.
    for (size_t at = 0; at + column.width <= bytes.size(); at += column.width) {
      const int64_t label =
          sample::integer_in(bytes.substr(at, column.width), column.type == Column::Type::kSigned);
      cells.push_back({.role = Role::kLabel, .label = label, .classes = column.classes});
    }
  }
  return cells;
}

}  // namespace dsverify::container
