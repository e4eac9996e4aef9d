// The numbers of fields are those of parquet.thrift, in the format's specification.
#include "formats/container/parquet/footer.hpp"

#include <array>
#include <span>

#include "formats/container/arrow/arrow.hpp"
#include "formats/container/parquet/thrift.hpp"
#include "formats/container/ranges.hpp"

namespace dsverify::parquet {
namespace {

using container::Column;
using container::require;

constexpr const char* kBadFooter = "its footer is damaged";
constexpr size_t kDeepestSchema = 100;
constexpr size_t kLongestColumnName = 1024;

// A node of the schema, which is stored depth first.
struct Element {
  enum Repetition { kRequired, kOptional, kRepeated };
  enum ConvertedType { kList = 3, kUint8 = 11, kUint64 = 14, kInt8 = 15, kInt64 = 18 };

  static Element read(ThriftReader& in) {
    Element element;
    in.read_struct({4}, [&](int field) {
      if (field == 1) element.type = in.read_integer();
      if (field == 2) element.length = in.read_integer();
      if (field == 3) element.repetition = in.read_integer();
      if (field == 4) element.name = in.read_bytes();
      if (field == 5) element.children = in.read_size();
      if (field == 6) element.converted_type = in.read_integer();
      if (field == 10) element.has_logical_type = true;
    });
    return element;
  }

  bool is_list() const { return converted_type == kList; }

  // Bytes with an annotation are text, decimals or geometry, and integers may be dates.
  Column::Type meaning() const {
    const int64_t converted = converted_type.value_or(-1);
    const bool plain = converted < 0 && !has_logical_type;
    if (type == Leaf::kByteArray) return plain ? Column::Type::kBytes : Column::Type::kOther;
    if (type == Leaf::kFloat || type == Leaf::kDouble) return Column::Type::kReal;
    if (type != Leaf::kInt32 && type != Leaf::kInt64) return Column::Type::kOther;
    if (converted >= kUint8 && converted <= kUint64) return Column::Type::kUnsigned;
    return plain || (converted >= kInt8 && converted <= kInt64) ? Column::Type::kSigned
                                                                : Column::Type::kOther;
  }

  std::optional<int64_t> type;
  int64_t length = 0;
  int64_t repetition = kRequired;
  Bytes name;
  uint64_t children = 0;
  std::optional<int64_t> converted_type;
  bool has_logical_type = false;
};

class SchemaReader {
 public:
  SchemaReader(std::span<const Element> elements, Footer& footer) : rest_(elements), footer_(footer) {}

  void read() {
    for (uint64_t children = take().children; children != 0; --children) read_node({}, "", 0, 0);
  }

 private:
  const Element& take() {
    require(!rest_.empty(), kBadFooter);
    return std::exchange(rest_, rest_.subspan(1))[0];
  }

  // `wrappers` is how many levels from here only make up a list, and so add nothing to the name.
  void read_node(Leaf leaf, std::string name, int wrappers, size_t depth) {
    require(depth < kDeepestSchema, "its schema is nested past the limit of 100 levels");
    const Element& element = take();
    require(element.repetition >= Element::kRequired && element.repetition <= Element::kRepeated, kBadFooter);
    leaf.max_definition += element.repetition != Element::kRequired ? 1 : 0;
    leaf.max_repetition += element.repetition == Element::kRepeated ? 1 : 0;
    if (wrappers <= 0 && name.size() < kLongestColumnName)
      name.append(name.empty() ? "" : ".").append(element.name.substr(0, kLongestColumnName));
    // In an old list of structs, the repeated level is the struct itself.
    const int below = element.is_list() ? 2 : element.children > 1 ? 0 : wrappers - 1;
    for (uint64_t child = 0; child < element.children; ++child) read_node(leaf, name, below, depth + 1);
    if (element.children == 0 && element.type) add_leaf(leaf, std::move(name), element);
  }

  void add_leaf(Leaf leaf, std::string name, const Element& element) {
    constexpr std::array<uint64_t, 7> kWidths = {0, 4, 8, 12, 4, 8, 0};
    leaf.type = element.type.value_or(-1);
    require(leaf.type >= 0 &&
                (leaf.type < Leaf::kFixedBytes || (leaf.type == Leaf::kFixedBytes && element.length > 0)),
            kBadFooter);
    leaf.width = leaf.type == Leaf::kFixedBytes ? static_cast<uint64_t>(element.length)
                                                : kWidths.at(static_cast<size_t>(leaf.type));
    footer_.leaves.push_back(leaf);
    footer_.columns.push_back({std::move(name), element.meaning(), leaf.width});
  }

  std::span<const Element> rest_;
  Footer& footer_;
};

Chunk read_chunk_metadata(ThriftReader& in) {
  Chunk chunk;
  int64_t dictionary = 0;
  in.read_struct({1, 2, 3, 4, 5, 6, 7, 9}, [&](int field) {
    if (field == 4) chunk.codec = in.read_integer();
    if (field == 5) chunk.values = in.read_size();
    if (field == 7) chunk.size = in.read_size();
    if (field == 9) chunk.offset = in.read_size();
    if (field == 11) dictionary = in.read_integer();
  });
  // Old writers give zero for no dictionary.
  if (dictionary > 0 && (static_cast<uint64_t>(dictionary) < chunk.offset || chunk.offset == 0))
    chunk.offset = static_cast<uint64_t>(dictionary);
  return chunk;
}

Group read_group(ThriftReader& in, Footer& footer) {
  Group group;
  const auto read_chunk = [&] {
    Chunk& chunk = group.chunks.emplace_back();
    in.read_struct({2}, [&](int field) {
      if (field == 1 && !in.read_bytes().empty()) footer.refers_elsewhere = true;
      if (field == 3) chunk = read_chunk_metadata(in);
    });
  };
  in.read_struct({1, 2, 3}, [&](int field) {
    if (field == 1) in.read_list(read_chunk);
    if (field == 3) group.rows = in.read_size();
  });
  return group;
}

void read_key_and_value(ThriftReader& in, Bytes& hub_metadata) {
  Bytes key;
  in.read_struct({1}, [&](int field) {
    if (field == 1) key = in.read_bytes();
    if (field == 2 && key == "huggingface") hub_metadata = in.read_bytes();
    if (field == 2 && key == "ARROW:schema") arrow::check_embedded_schema(in.read_bytes());
  });
}

// Chunks that overlapped could have one page read without end.
void require_groups_to_fit(Footer& footer) {
  uint64_t stored = 0;
  for (const Group& group : footer.groups) {
    require(group.chunks.size() == footer.leaves.size() && group.rows <= container::kMostRows - footer.rows,
            kBadFooter);
    footer.rows += group.rows;
    for (const Chunk& chunk : group.chunks) {
      require(chunk.values >= group.rows, kBadFooter);
      if (chunk.values == 0) continue;
      require(chunk.offset >= kMagic.size() && container::fits(chunk.offset, chunk.size, footer.offset) &&
                  chunk.size <= footer.offset - stored,
              "its footer places a column outside the data, as when a part of the file is missing");
      stored += chunk.size;
    }
  }
}

}  // namespace

Footer Footer::read(const io::Source& file) {
  constexpr uint64_t kTail = 8;
  require(file.size() >= kMagic.size() + kTail, kBadFooter);
  const auto length = load<uint32_t>(container::read_range(file, file.size() - kTail, kTail).bytes, 0);
  require(length <= file.size() - kTail - kMagic.size(), kBadFooter);
  require(length <= kLongest, "its footer is past the limit of 256 MiB");
  Footer footer{.offset = file.size() - kTail - length};
  const container::Piece bytes = container::read_range(file, footer.offset, length);

  ThriftReader in(bytes.bytes, kBadFooter);
  std::vector<Element> elements;
  Bytes hub_metadata;
  // The count of rows, in field 3, is wrong in some files that pyarrow reads.
  in.read_struct({1, 2, 3, 4}, [&](int field) {
    if (field == 2) in.read_list([&] { elements.push_back(Element::read(in)); });
    if (field == 4) in.read_list([&] { footer.groups.push_back(read_group(in, footer)); });
    if (field == 5) in.read_list([&] { read_key_and_value(in, hub_metadata); });
    // A signature of 28 bytes follows the footer of a file whose columns are encrypted.
    if (field == 8) footer.encrypted = true;
  });
  require(!footer.encrypted || in.bytes_left() == 28, kBadFooter);
  SchemaReader(elements, footer).read();
  container::assign_roles(footer.columns, hub_metadata);
  if (!footer.encrypted && !footer.refers_elsewhere) require_groups_to_fit(footer);
  return footer;
}

}  // namespace dsverify::parquet
