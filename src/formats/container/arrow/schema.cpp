#include "formats/container/arrow/schema.hpp"

#include <bit>

#include "formats/container/ranges.hpp"

namespace dsverify::arrow {
namespace {

using container::Column;
using Layout = Field::Layout;

constexpr const char* kBadSchema = "its schema is damaged";
constexpr size_t kLongestFieldName = 1024;
// Before this version, a union had a buffer of validity too.
constexpr int16_t kVersion5 = 4;

Bytes text_of(const flatbuffers::String* text) {
  return text != nullptr ? Bytes(text->data(), text->size()) : Bytes();
}

Field of_bits(int64_t bits) {
  container::require(bits >= 8 && bits <= 256 && std::has_single_bit(static_cast<uint64_t>(bits)),
                     kBadSchema);
  return {Layout::kFixed, static_cast<uint64_t>(bits) / 8};
}

Field of_size(Layout layout, const ipc::Sized& type) {
  container::require(type.size() >= 0, kBadSchema);
  return {layout, static_cast<uint64_t>(type.size())};
}

// For the types whose units or precisions each double the width.
Field of_doubling(int64_t narrowest, int16_t steps) {
  return of_bits(steps >= 0 && steps <= 2 ? narrowest << steps : 0);
}

std::optional<Field> layout_of(const ipc::Field& field, int16_t version) {
  switch (field.type_type()) {
    case ipc::Type_Int: return of_bits(field.type_as_Int()->bits());
    case ipc::Type_FloatingPoint: return of_doubling(16, field.type_as_FloatingPoint()->precision());
    case ipc::Type_Decimal: return of_bits(field.type_as_Decimal()->bits());
    case ipc::Type_Date: return of_doubling(32, field.type_as_Date()->unit());
    case ipc::Type_Time: return of_bits(field.type_as_Time()->bits());
    case ipc::Type_Interval: return of_doubling(32, field.type_as_Interval()->unit());
    case ipc::Type_Timestamp:
    case ipc::Type_Duration: return of_bits(64);
    case ipc::Type_FixedSizeBinary: return of_size(Layout::kFixed, *field.type_as_FixedSizeBinary());
    case ipc::Type_Bool: return Field{Layout::kBits};
    case ipc::Type_Binary:
    case ipc::Type_Utf8: return Field{Layout::kBytes, 4};
    case ipc::Type_LargeBinary:
    case ipc::Type_LargeUtf8: return Field{Layout::kBytes, 8};
    case ipc::Type_BinaryView:
    case ipc::Type_Utf8View: return Field{Layout::kViews};
    case ipc::Type_List:
    case ipc::Type_Map: return Field{Layout::kList, 4};
    case ipc::Type_LargeList: return Field{Layout::kList, 8};
    case ipc::Type_FixedSizeList: return of_size(Layout::kFixedList, *field.type_as_FixedSizeList());
    case ipc::Type_Struct: return Field{Layout::kStruct};
    case ipc::Type_Null:
    case ipc::Type_RunEndEncoded: return Field{Layout::kOpaque, 0};
    case ipc::Type_ListView:
    case ipc::Type_LargeListView: return Field{Layout::kOpaque, 3};
    case ipc::Type_Union:
      return Field{Layout::kOpaque,
                   (field.type_as_Union()->dense() != 0 ? 2U : 1U) + (version < kVersion5 ? 1U : 0U)};
    default: return std::nullopt;
  }
}

Column::Type meaning_of(const ipc::Field& field) {
  if (const ipc::Int* integer = field.type_as_Int();
      integer != nullptr && field.dictionary() == nullptr && integer->bits() <= 64)
    return integer->is_signed() ? Column::Type::kSigned : Column::Type::kUnsigned;
  // Precision 0 is that of 16 bits.
  if (const ipc::FloatingPoint* real = field.type_as_FloatingPoint();
      real != nullptr && field.dictionary() == nullptr && real->precision() != 0)
    return Column::Type::kReal;
  const ipc::Type type = field.type_type();
  return type == ipc::Type_Binary || type == ipc::Type_LargeBinary || type == ipc::Type_BinaryView
             ? Column::Type::kBytes
             : Column::Type::kOther;
}

class FieldReader {
 public:
  FieldReader(std::vector<Column>& columns, int16_t version) : columns_(columns), version_(version) {}

  std::optional<Field> read(const ipc::Field& stored, std::string name, bool in_list) {
    container::require(stored.type() != nullptr, kBadSchema);
    if (!in_list && name.size() < kLongestFieldName)
      name.append(name.empty() ? "" : ".").append(text_of(stored.name()).substr(0, kLongestFieldName));
    const ipc::DictionaryEncoding* dictionary = stored.dictionary();
    // Only the numbers of a dictionary's values are in a batch: a buffer of validity, and one of them.
    std::optional<Field> field =
        dictionary != nullptr ? Field{Layout::kOpaque, 2} : layout_of(stored, version_);
    if (!field) return std::nullopt;
    const bool is_list = field->layout == Layout::kList || field->layout == Layout::kFixedList;
    if (stored.children() != nullptr && dictionary == nullptr) {
      for (const ipc::Field* child : *stored.children()) {
        std::optional<Field> read_child = read(*child, name, is_list);
        if (!read_child) return std::nullopt;
        field->children.push_back(std::move(*read_child));
      }
    }
    const bool nests = field->layout == Layout::kStruct || field->layout == Layout::kOpaque;
    container::require(nests || field->children.size() == (is_list ? 1 : 0), kBadSchema);
    if (field->children.empty()) {
      field->column = static_cast<uint32_t>(columns_.size());
      columns_.push_back({std::move(name), meaning_of(stored), field->size});
    }
    return field;
  }

 private:
  std::vector<Column>& columns_;
  int16_t version_;
};

}  // namespace

Schema Schema::read(const ipc::Schema& schema, int16_t version) {
  container::require(schema.fields() != nullptr, kBadSchema);
  if (schema.big_endian() != 0) return {};
  Schema read{.readable = true};
  for (const ipc::Field* stored : *schema.fields()) {
    std::optional<Field> field = FieldReader(read.columns, version).read(*stored, "", false);
    if (!field) return {};
    read.fields.push_back(std::move(*field));
  }
  Bytes hub_metadata;
  for (flatbuffers::uoffset_t i = 0; schema.metadata() != nullptr && i < schema.metadata()->size(); ++i) {
    const ipc::KeyValue& pair = *schema.metadata()->Get(i);
    if (text_of(pair.key()) == "huggingface") hub_metadata = text_of(pair.value());
  }
  read.from_hub = !hub_metadata.empty();
  container::assign_roles(read.columns, hub_metadata);
  return read;
}

}  // namespace dsverify::arrow
