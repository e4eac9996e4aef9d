#include "formats/manifest/writer.hpp"

#include "core/base/parallel.hpp"
#include "formats/manifest/sections.hpp"

namespace dsverify::manifest {
namespace {

constexpr size_t kExtentsPerBlock = 16384;
constexpr size_t kRecordsPerBlock = 8192;
constexpr size_t kKeyBytesPerBlock = kMiB;

template <class T>
std::vector<std::span<const T>> cut_up(std::span<const T> items, size_t size) {
  std::vector<std::span<const T>> pieces;
  for (size_t at = 0; at < items.size(); at += size)
    pieces.push_back(items.subspan(at, std::min(size, items.size() - at)));
  return pieces;
}

}  // namespace

Writer::Writer(const std::string& path) : file_(path) { file_.append(std::string(kHeaderSize, '\0')); }

Block Writer::add_block(Bytes bytes) {
  const Block block{file_.size(), bytes.size(), hash::xxh128(bytes)};
  file_.append(bytes);
  return block;
}

Pages Writer::add_pages(std::span<const hash::ExtentDigest> extents, uint64_t covered) {
  static_assert(sizeof(hash::ExtentDigest) == 48);
  Pages pages{covered, hash::page_digest(extents, covered), {}};
  for (const auto some : cut_up(extents, kExtentsPerBlock))
    pages.blocks.push_back(add_block({reinterpret_cast<const char*>(some.data()), some.size_bytes()}));
  return pages;
}

Entry Writer::copy_entry(const Reader& reader, const Entry& entry) {
  Entry copy{entry.path, entry.size, entry.digest, entry.xxh128};
  if (!entry.container) return copy;
  copy.container = std::make_unique<Container>(*entry.container);
  if (entry.container->opaque) return copy;
  std::vector<Tree> trees = reader.trees(*entry.container);
  for (Tree& tree : trees) {
    for (RecordBlock& records : tree.blocks) records.block = add_block(reader.read(records.block));
  }
  copy.container->index = add_block(encode_index(trees));
  return copy;
}

hash::Xxh128 Writer::finish(const Contents& contents) {
  std::vector<Section> sections;
  const auto add = [&](SectionType type, Bytes bytes) {
    sections.push_back({static_cast<uint64_t>(type), add_block(bytes)});
  };
  add(SectionType::kSummary, encode_summary(contents));
  const std::vector<std::span<const Entry>> files = cut_up(std::span(contents.files), kPathsPerSection);
  parallel::in_order(files.size(), [&](size_t i) -> parallel::Task {
    return [&add, bytes = encode_files(files[i])] { add(SectionType::kFiles, bytes); };
  });
  for (const auto folders : cut_up(std::span(contents.folders), kPathsPerSection))
    add(SectionType::kFolders, encode_folders(folders));
  for (size_t i = 0; i < files.size(); ++i) {
    const std::string bytes = encode_containers(files[i], i * kPathsPerSection);
    if (!bytes.empty()) add(SectionType::kContainers, bytes);
  }
  if (contents.demands.any()) add(SectionType::kDemands, encode_demands(contents.demands));
  if (!contents.includes.empty()) add(SectionType::kIncludes, encode_includes(contents.includes));
  if (contents.demands.description) add(SectionType::kDescribed, compress(""));
  const Block directory = add_block(encode_directory(sections));
  file_.overwrite(0, encode_header({file_.size(), directory}));
  return directory.checksum;
}

void Writer::commit() {
  file_.take_over();
  file_.commit();
}

void RecordWriter::add_tree(Bytes name, uint16_t flags) {
  flush();
  trees_.push_back({std::string(name), flags, {}});
}

void RecordWriter::add_record(Bytes key, const hash::Sha256& digest) {
  ++count_;
  if (open_block_.records++ == 0) open_block_.first_key = key;
  keys_.text_after(previous_key_, key);
  key_bytes_ += key.size();
  digests_ += view(digest);
  if (open_block_.records == kRecordsPerBlock || key_bytes_ >= kKeyBytesPerBlock) flush();
}

Block RecordWriter::finish() {
  flush();
  return writer_.add_block(encode_index(trees_));
}

void RecordWriter::flush() {
  if (open_block_.records == 0) return;
  open_block_.block = writer_.add_block(digests_ += compress(keys_.bytes()));
  trees_.back().blocks.push_back(std::exchange(open_block_, {}));
  previous_key_.clear();
  keys_ = {};
  digests_.clear();
  key_bytes_ = 0;
}

}  // namespace dsverify::manifest
