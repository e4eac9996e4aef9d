#include "operations/recover/journal/kept.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/hash/extent.hpp"
#include "core/io/path.hpp"
#include "formats/manifest/wire.hpp"
#include "operations/recover/journal/side_files.hpp"

namespace dsverify::recover {
namespace {

constexpr Bytes kLevelMagic = "dsverify kept 1\n";
constexpr Bytes kBytesEnding = "-bytes";

// The index has as lists what a Level has as a map and a set.
struct Lists {
  std::vector<std::pair<hash::Xxh128, Level::Range>> pieces;
  std::vector<hash::Xxh128> written;
};

void lay_out_level(auto& wire, auto& level, auto& lists) {
  wire.number(level.by_undo);
  wire.text(level.version);
  wire.list(level.files, [&](auto& file) {
    wire.text(file.path);
    wire.choice(file.kind, KeptFile::Kind::kFile);
    wire.text(file.target);
    wire.number(file.size);
    wire.number(file.modified_ns);
    wire.number(file.mode);
    wire.number(file.owner);
    wire.number(file.group);
    wire.list(file.extents, [&](auto& digest) { wire.fixed(digest); });
  });
  wire.list(lists.pieces, [&](auto& piece) {
    wire.fixed(piece.first);
    wire.number(piece.second.offset);
    wire.number(piece.second.size);
  });
  wire.list(lists.written, [&](auto& digest) { wire.fixed(digest); });
}

}  // namespace

std::optional<Level> Level::read(const Dataset& dataset, uint64_t number) {
  const std::string body =
      read_record(dataset.on_disk(index_of_level(dataset, number)), kLevelMagic).value_or("");
  Level level{number};
  Lists lists;
  try {
    manifest::Decoder wire(body);
    lay_out_level(wire, level, lists);
  } catch (const manifest::Damaged&) {
    return std::nullopt;
  }
  // It may have come with the dataset from anywhere.
  for (const KeptFile& file : level.files) {
    const bool was_moved = file.kind == KeptFile::Kind::kFile && !file.target.empty();
    if (!io::stays_inside(file.path) || (was_moved && !io::stays_inside(file.target)) ||
        file.extents.size() != hash::extent_count(file.size))
      return std::nullopt;
  }
  level.pieces.insert(lists.pieces.begin(), lists.pieces.end());
  level.written.insert(lists.written.begin(), lists.written.end());
  return level;
}

void Level::write_index(const std::string& path_on_disk) const {
  const Lists lists{{pieces.begin(), pieces.end()}, {written.begin(), written.end()}};
  manifest::Encoder wire;
  lay_out_level(wire, *this, lists);
  write_record(path_on_disk, kLevelMagic, wire.bytes());
}

bool Level::has_all_of(const KeptFile& file) const {
  return std::all_of(file.extents.begin(), file.extents.end(),
                     [&](const hash::Xxh128& digest) { return pieces.contains(digest); });
}

std::string index_of_level(const Dataset& dataset, uint64_t number) {
  return dataset.side_file(std::string(side::kKept) + std::to_string(number));
}

std::string bytes_of_level(const Dataset& dataset, uint64_t number) {
  return index_of_level(dataset, number).append(kBytesEnding);
}

std::vector<uint64_t> level_numbers(const Dataset& dataset) {
  std::vector<uint64_t> numbers;
  for (const std::string& ending : side_files_of(dataset, side::kKept)) {
    if (const auto number = parse_number<uint32_t>(Bytes(ending).substr(side::kKept.size())))
      numbers.push_back(*number);
  }
  std::sort(numbers.begin(), numbers.end());
  return numbers;
}

uint64_t unused_level_number(const Dataset& dataset) {
  const std::vector<uint64_t> numbers = level_numbers(dataset);
  uint64_t number = numbers.empty() ? 1 : numbers.back() + 1;
  // Bytes whose index is lost are not overwritten either.
  while (io::Stamp::of(dataset.on_disk(bytes_of_level(dataset, number)))) ++number;
  return number;
}

}  // namespace dsverify::recover
