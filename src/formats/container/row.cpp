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

double number_in(Bytes bytes, const Column& column) {
  if (is_integer(column))
    return static_cast<double>(sample::integer_in(bytes, column.type == Column::Type::kSigned));
  return bytes.size() == sizeof(float) ? std::bit_cast<float>(load<uint32_t>(bytes, 0))
                                       : std::bit_cast<double>(load<uint64_t>(bytes, 0));
}

// A list of numbers may be one cell.
void add_numbers(const Column& column, Bytes bytes, std::vector<sample::Cell>& cells) {
  for (size_t at = 0; at + column.width <= bytes.size(); at += column.width) {
    const Bytes number = bytes.substr(at, column.width);
    if (column.side != sample::Side::kNone) {
      sample::Cell& cell =
          cells.emplace_back(sample::Cell::of_side(column.name, column.side, number_in(number, column)));
      if (cell.number >= 0 && cell.number < static_cast<double>(column.class_names.size()))
        cell.bytes = column.class_names[static_cast<size_t>(cell.number)];
    }
    if (column.role == Role::kLabel)
      cells.push_back({.role = Role::kLabel,
                       .column = column.name,
                       .label = sample::integer_in(number, column.type == Column::Type::kSigned),
                       .classes = column.class_names.size()});
  }
}

}  // namespace

void assign_roles(std::vector<Column>& columns, Bytes hub_metadata) {
  const sample::HubFeatures features = sample::HubFeatures::parse(hub_metadata);
  constexpr Bytes kBytesField = ".bytes";
  for (Column& column : columns) {
    if (const auto declared = features.class_labels.find(column.name);
        declared != features.class_labels.end())
      column.class_names = declared->second;
    if (is_integer(column) || column.type == Column::Type::kReal)
      column.side = sample::side_in_record(column.name);
    if (column.type == Column::Type::kOther &&
        (sample::names_a_text(column.name) || sample::names_classes_of_objects(column.name)))
      column.role = Role::kText;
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
  if (label != columns.end()) label->role = Role::kLabel;
}

std::vector<std::string> class_names_of(const std::vector<Column>& columns) {
  const auto label = std::ranges::find(columns, Role::kLabel, &Column::role);
  return label != columns.end() ? label->class_names : std::vector<std::string>();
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
    if (size == kNullCell) continue;
    const bool has_side = column.side != sample::Side::kNone;
    if (column.type == Column::Type::kBytes) {
      cells.push_back({size == kUnreadCell ? Role::kUnread : column.role, column.name, bytes});
    } else if (size == kUnreadCell) {
      if (column.role == Role::kLabel) cells.push_back({Role::kUnreadLabel});
      if (has_side) cells.push_back({Role::kUnreadSide});
    } else if (column.role == Role::kText) {
      cells.push_back({Role::kText, column.name, bytes});
    } else if (has_side || column.role == Role::kLabel) {
      add_numbers(column, bytes, cells);
    }
  }
  return cells;
}

}  // namespace dsverify::container
