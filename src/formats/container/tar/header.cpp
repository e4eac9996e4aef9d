#include "formats/container/tar/header.hpp"

#include "core/base/text.hpp"

namespace dsverify::tar {
namespace {

using namespace std::string_view_literals;

struct Field {
  size_t offset;
  size_t size;

  Bytes in(Bytes block) const { return block.substr(offset, size); }
  Bytes text_in(Bytes block) const { return in(block).substr(0, in(block).find('\0')); }
};

constexpr Field kName{0, 100};
constexpr Field kSize{124, 12};
constexpr Field kChecksum{148, 8};
constexpr size_t kType = 156;
constexpr Field kMagic{257, 6};
constexpr Field kPrefix{345, 155};
constexpr size_t kMapContinuesInHeader = 482;
constexpr size_t kMapContinuesInBlock = 504;

constexpr Bytes kPosixMagic = "ustar\0"sv;
constexpr Bytes kGnuMagic = "ustar ";
constexpr uint64_t kLargestSize = uint64_t{1} << 62;

// Blank stands for zero.
std::optional<uint64_t> read_octal(Bytes text) {
  uint64_t value = 0;
  for (const char digit : trimmed(text)) {
    if (digit < '0' || digit > '7') return std::nullopt;
    value = 8 * value + static_cast<uint64_t>(digit - '0');
  }
  return value;
}

// From 8 GiB on, GNU tar writes a first byte of 0x80 and then a big-endian number.
std::optional<uint64_t> read_size(Bytes block) {
  const Bytes field = kSize.in(block);
  if (field[0] != '\x80') return read_octal(kSize.text_in(block));
  const auto size = load<uint64_t>(field, 4, std::endian::big);
  return all_zero(field.substr(1, 3)) && size <= kLargestSize ? std::optional(size) : std::nullopt;
}

Header::Kind kind_of(char type, Bytes name) {
  using enum Header::Kind;
  if (type == '\0') return name.ends_with('/') ? kNoData : kFile;
  if (type == '0' || type == '7') return kFile;
  if (type >= '1' && type <= '6') return kNoData;
  if (type == 'x' || type == 'X') return kPax;
  if (type == 'L') return kLongName;
  return type == 'S' ? kSparseFile : kOtherData;
}

uint64_t sum_of(Bytes bytes) {
  uint32_t sum = 0;
  for (const char byte : bytes) sum += static_cast<uint8_t>(byte);
  return sum;
}

uint64_t count_high_bytes(Bytes bytes) {
  uint64_t count = 0;
  for (const char byte : bytes) count += static_cast<uint8_t>(byte) >> 7U;
  return count;
}

}  // namespace

bool has_valid_checksum(Bytes block) {
  if (block.size() < kBlock) return false;
  block = block.substr(0, kBlock);
  const uint64_t stated = read_octal(kChecksum.text_in(block)).value_or(0);
  if (stated == 0) return false;
  const uint64_t sum = sum_of(block) - sum_of(kChecksum.in(block)) + kChecksum.size * ' ';
  // Some old writers summed the bytes as signed.
  return stated == sum ||
         stated == sum - 256 * (count_high_bytes(block) - count_high_bytes(kChecksum.in(block)));
}

bool has_ustar_magic(Bytes block) {
  const Bytes magic = block.substr(std::min(kMagic.offset, block.size()));
  return magic.starts_with(kPosixMagic) ||
         (magic.starts_with(kGnuMagic) && magic.substr(kMagic.size).starts_with(" \0"sv));
}

Header Header::read(Bytes block) {
  std::string name(kName.text_in(block));
  // GNU keeps times where POSIX has the prefix.
  if (kMagic.in(block) == kPosixMagic && !kPrefix.text_in(block).empty())
    name = std::string(kPrefix.text_in(block)) + "/" + name;
  const Kind kind = kind_of(block[kType], name);
  return {kind, std::move(name), read_size(block),
          kind == Kind::kSparseFile && block[kMapContinuesInHeader] != '\0', block[kType] == '1'};
}

bool sparse_map_continues(Bytes block) { return block[kMapContinuesInBlock] != '\0'; }

// Each record is "LENGTH KEY=VALUE\n", and its length counts all of that.
bool Overrides::read_pax(Bytes records) {
  while (!all_zero(records)) {
    const size_t space = records.find(' ');
    const size_t length = parse_number<size_t>(records.substr(0, space)).value_or(0);
    if (space == Bytes::npos || length <= space + 1 || length > records.size() || records[length - 1] != '\n')
      return false;
    const Bytes record = records.substr(space + 1, length - space - 2);
    const size_t equals = record.find('=');
    if (equals == Bytes::npos || !apply(record.substr(0, equals), record.substr(equals + 1))) return false;
    records.remove_prefix(length);
  }
  return true;
}

bool Overrides::apply(Bytes key, Bytes value) {
  // An empty value leaves the header's own field in force.
  if (value.empty()) return true;
  sparse = sparse || key.starts_with("GNU.sparse.");
  if (key == "GNU.sparse.name") has_sparse_name_ = true;
  if (key == "GNU.sparse.name" || (key == "path" && !has_sparse_name_)) name = value;
  if (key != "size") return true;
  size = parse_number<uint64_t>(value);
  return size.value_or(UINT64_MAX) <= kLargestSize;
}

}  // namespace dsverify::tar
