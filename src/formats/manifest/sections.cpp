#include "formats/manifest/sections.hpp"

#include "formats/container/lmdb/head.hpp"
#include "formats/container/lmdb/names.hpp"
#include "formats/manifest/wire.hpp"

namespace dsverify::manifest {
namespace {

constexpr size_t kHeaderBody = kHeaderSize - sizeof(hash::Xxh128);

enum FileKind : uint8_t { kSmallFile = 0, kLargeFile = 1, kDatabase = 2, kOpaqueDatabase = 3 };

// Each lay_out function serves an Encoder with const data, and a Decoder with data to fill in.

void lay_out_block(auto& wire, auto& block) {
  wire.number(block.offset);
  wire.number(block.size);
  wire.fixed(block.checksum);
}

void lay_out_directory(auto& wire, auto& sections) {
  wire.list(sections, [&](auto& section) {
    wire.number(section.type);
    lay_out_block(wire, section.block);
  });
}

void lay_out_texts(auto& wire, auto& texts) {
  wire.list(texts, [&](auto& text) { wire.text(text); });
}

void lay_out_summary(auto& wire, auto& contents) {
  wire.fixed(contents.dataset_id);
  for (auto* texts : {&contents.excludes, &contents.ignored, &contents.phases}) lay_out_texts(wire, *texts);
}

template <class Wire>
void lay_out_optional(Wire& wire, auto& value, const auto& lay_out_value) {
  bool given = value.has_value();
  wire.number(given);
  if (!given) return;
  if constexpr (!Wire::kWrites) value.emplace();
  if (value) lay_out_value(*value);
}

void lay_out_demands(auto& wire, auto& demands) {
  const auto number = [&](auto& value) { wire.number(value); };
  for (auto* flag : {&demands.decode, &demands.strict, &demands.no_leaks}) wire.number(*flag);
  lay_out_optional(wire, demands.classes, number);
  lay_out_optional(wire, demands.shape, [&](auto& shape) {
    for (auto* side : {&shape.channels, &shape.height, &shape.width}) lay_out_optional(wire, *side, number);
  });
}

void lay_out_pages(auto& wire, auto& pages) {
  wire.number(pages.covered);
  wire.fixed(pages.digest);
  wire.list(pages.blocks, [&](auto& block) { lay_out_block(wire, block); });
}

void lay_out_tree_record(auto& wire, auto& tree) {
  wire.number(tree.pad);
  wire.number(tree.flags);
  wire.number(tree.depth);
  for (auto* field :
       {&tree.branch_pages, &tree.leaf_pages, &tree.overflow_pages, &tree.entries, &tree.root}) {
    wire.number(*field);
  }
}

template <class Wire>
void lay_out_lmdb_header(Wire& wire, auto& header) {
  wire.number(header.format.version);
  wire.number(header.format.word_size);
  uint8_t big_endian = header.format.order == std::endian::big ? 1 : 0;
  wire.number(big_endian);
  if constexpr (!Wire::kWrites)
    header.format.order = big_endian != 0 ? std::endian::big : std::endian::little;
  wire.number(header.page_size);
  auto& meta = header.meta;
  for (auto* field : {&meta.commit, &meta.last_page, &meta.map_size, &meta.fixed_address})
    wire.number(*field);
  lay_out_tree_record(wire, meta.free);
  lay_out_tree_record(wire, meta.main);
}

void lay_out_records(auto& wire, Container& container) {
  wire.number(container.records);
  lay_out_block(wire, container.index);
}

FileKind kind_of(const Entry& file) {
  if (const Container* database = file.database()) return database->opaque ? kOpaqueDatabase : kDatabase;
  return file.pages ? kLargeFile : kSmallFile;
}

void shape_as(uint8_t kind, Entry& file) {
  if (kind > kOpaqueDatabase) throw Damaged("it lists an unknown kind of file");
  if (kind != kSmallFile) file.pages = std::make_unique<Pages>();
  if (kind < kDatabase) return;
  file.container = std::make_unique<Container>(
      Container{std::string(lmdb::kFormatName), lmdb::Header{}, kind == kOpaqueDatabase});
}

// What follows its path.
template <class Wire>
void lay_out_file(Wire& wire, auto& file) {
  uint8_t kind = kind_of(file);
  wire.number(kind);
  if constexpr (!Wire::kWrites) shape_as(kind, file);
  wire.number(file.size);
  wire.fixed(file.digest);
  if (!file.pages) return wire.fixed(file.xxh128);
  lay_out_pages(wire, *file.pages);
  if (file.database() == nullptr) return;
  lay_out_lmdb_header(wire, *file.container->header);
  if (!file.container->opaque) lay_out_records(wire, *file.container);
}

void lay_out_index(auto& wire, auto& trees) {
  wire.list(trees, [&](auto& tree) {
    wire.text(tree.name);
    wire.number(tree.flags);
    wire.list(tree.blocks, [&](auto& block) {
      wire.text(block.first_key);
      wire.number(block.records);
      lay_out_block(wire, block.block);
    });
  });
}

std::string packed(const auto& lay_out) {
  Encoder wire;
  lay_out(wire);
  return compress(wire.bytes());
}

// Bytes left over are a later release's additions.
void unpack(Bytes frame, const auto& lay_out) {
  const std::string bytes = decompress(frame);
  Decoder wire(bytes);
  lay_out(wire);
}

}  // namespace

std::string encode_header(const Header& header) {
  std::string bytes(kMagic);
  append(bytes, kFormatVersion);
  append(bytes, uint32_t{0});
  append(bytes, header.file_size);
  append(bytes, header.directory.offset);
  append(bytes, header.directory.size);
  bytes += view(header.directory.checksum);
  bytes += view(hash::xxh128(bytes));
  return bytes;
}

Header decode_header(Bytes bytes) {
  if (bytes.empty()) throw Damaged("it is empty");
  if (!kMagic.starts_with(bytes.substr(0, kMagic.size()))) throw Damaged("it is not a dsverify manifest");
  if (bytes.size() < kHeaderSize) throw Damaged("it is cut short inside its header");
  if (view(hash::xxh128(bytes.substr(0, kHeaderBody))) != bytes.substr(kHeaderBody, sizeof(hash::Xxh128))) {
    throw Damaged("its header fails its checksum");
  }
  if (const auto version = load<uint32_t>(bytes, 8); version != kFormatVersion) {
    throw Damaged("its format version, " + std::to_string(version) + ", needs a newer dsverify");
  }
  return {
      load<uint64_t>(bytes, 16),
      {load<uint64_t>(bytes, 24), load<uint64_t>(bytes, 32), from_raw_bytes<hash::Xxh128>(bytes.substr(40))}};
}

std::string encode_directory(const std::vector<Section>& sections) {
  return packed([&](Encoder& wire) { lay_out_directory(wire, sections); });
}

std::vector<Section> decode_directory(Bytes bytes) {
  std::vector<Section> sections;
  unpack(bytes, [&](Decoder& wire) { lay_out_directory(wire, sections); });
  return sections;
}

std::string encode_summary(const Contents& contents) {
  return packed([&](Encoder& wire) { lay_out_summary(wire, contents); });
}

void decode_summary(Bytes bytes, Contents& contents) {
  unpack(bytes, [&](Decoder& wire) { lay_out_summary(wire, contents); });
}

std::string encode_demands(const Demands& demands) {
  return packed([&](Encoder& wire) { lay_out_demands(wire, demands); });
}

Demands decode_demands(Bytes bytes) {
  Demands demands;
  unpack(bytes, [&](Decoder& wire) { lay_out_demands(wire, demands); });
  return demands;
}

std::string encode_includes(const std::vector<std::string>& globs) {
  return packed([&](Encoder& wire) { lay_out_texts(wire, globs); });
}

std::vector<std::string> decode_includes(Bytes bytes) {
  std::vector<std::string> globs;
  unpack(bytes, [&](Decoder& wire) { lay_out_texts(wire, globs); });
  return globs;
}

std::string encode_files(std::span<const Entry> files) {
  std::string previous;
  return packed([&](Encoder& wire) {
    wire.number(files.size());
    for (const Entry& file : files) {
      wire.text_after(previous, file.path.text());
      lay_out_file(wire, file);
    }
  });
}

void decode_files(Bytes bytes, Contents& contents) {
  std::string previous;
  unpack(bytes, [&](Decoder& wire) {
    wire.list(contents.files, [&](Entry& file) {
      file.path = contents.paths.add(wire.update(previous));
      lay_out_file(wire, file);
    });
  });
}

std::string encode_folders(std::span<const io::Path> folders) {
  std::string previous;
  return packed([&](Encoder& wire) {
    wire.number(folders.size());
    for (const io::Path folder : folders) wire.text_after(previous, folder.text());
  });
}

void decode_folders(Bytes bytes, Contents& contents) {
  std::string previous;
  unpack(bytes, [&](Decoder& wire) {
    wire.list(contents.folders,
              [&](io::Path& folder) { folder = contents.paths.add(wire.update(previous)); });
  });
}

std::string encode_containers(std::span<const Entry> files, size_t first) {
  std::vector<size_t> places;
  for (size_t i = 0; i < files.size(); ++i) {
    if (files[i].container && files[i].database() == nullptr) places.push_back(i);
  }
  if (places.empty()) return {};
  return packed([&](Encoder& wire) {
    wire.list(places, [&](size_t place) {
      wire.number(first + place);
      wire.text(files[place].container->format);
      lay_out_records(wire, *files[place].container);
    });
  });
}

void decode_containers(Bytes bytes, std::vector<Entry>& files) {
  unpack(bytes, [&](Decoder& wire) {
    for (uint64_t count = wire.varint(); count > 0; --count) {
      const uint64_t place = wire.varint();
      if (place >= files.size() || !files[place].pages || files[place].container)
        throw Damaged("it lists records for a file that can have none");
      files[place].container = std::make_unique<Container>();
      wire.text(files[place].container->format);
      lay_out_records(wire, *files[place].container);
    }
  });
}

std::string encode_index(const std::vector<Tree>& trees) {
  return packed([&](Encoder& wire) { lay_out_index(wire, trees); });
}

std::vector<Tree> decode_index(Bytes bytes) {
  std::vector<Tree> trees;
  unpack(bytes, [&](Decoder& wire) { lay_out_index(wire, trees); });
  return trees;
}

}  // namespace dsverify::manifest
