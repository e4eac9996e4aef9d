#include "formats/manifest/reader.hpp"

#include <fcntl.h>

#include <algorithm>

#include "core/base/slices.hpp"
#include "core/io/path.hpp"
#include "formats/manifest/sections.hpp"

namespace dsverify::manifest {
namespace {

void require(bool condition, const char* complaint) {
  if (!condition) throw Damaged(complaint);
}

void validate_files(const Contents& contents, size_t begin, size_t end) {
  std::string previous;
  std::string path = begin == 0 ? "" : contents.files[begin - 1].path.text();
  for (const Entry& file : std::span(contents.files).subspan(begin, end - begin)) {
    std::swap(previous, path);
    file.path.write_to(path);
    require(contents.single_file() || io::stays_inside(path), "a path leaves the dataset");
    require(contents.single_file() || previous < path, "its files are out of order");
    require(file.pages ? file.pages->covered <= file.size : file.size <= kLargestSmallFile,
            "a file's size does not suit its digests");
    require(!file.pages || file.database() != nullptr || file.pages->covered == file.size,
            "a plain file is not wholly covered");
  }
}

void validate(const Contents& contents) {
  require(contents.dataset_id == dataset_id(contents.files), "its dataset id is not that of its files");
  // In order, so that the complaint is always of the first fault.
  parallel::slices_in_order(contents.files.size(), [&](size_t begin, size_t end) -> parallel::Task {
    validate_files(contents, begin, end);
    return [] {};
  });
  std::string previous;
  std::string path;
  for (const io::Path folder : contents.folders) {
    std::swap(previous, path);
    require(io::stays_inside(folder.write_to(path)), "a path leaves the dataset");
    require(previous <= path, "its folders are out of order");
  }
}

}  // namespace

Reader::Reader(std::string path) : path_(std::move(path)) {
  const std::optional<io::Stamp> stamp = io::Stamp::of(path_);
  if (!stamp) throw Unreadable(errno);
  size_ = stamp->size;
  read_sections();
}

Reader::Reader(io::HeldCopy copy) : copy_(std::move(copy)), size_(copy_->size()) { read_sections(); }

void Reader::read_sections() {
  const Header header = decode_header(read_range(0, std::min<uint64_t>(size_, kHeaderSize)));
  if (size_ != header.file_size) {
    throw Damaged("it has " + std::to_string(size_) + " bytes and was written with " +
                  std::to_string(header.file_size));
  }
  checksum_ = header.directory.checksum;
  const std::vector<Section> sections = decode_directory(read(header.directory));
  std::vector<Block> blocks_of_files;
  for (const Section& section : sections) {
    if (section.type == static_cast<uint64_t>(SectionType::kFiles)) blocks_of_files.push_back(section.block);
  }
  read_files(blocks_of_files);
  for (const Section& section : sections) {
    switch (static_cast<SectionType>(section.type)) {
      case SectionType::kSummary: decode_summary(read(section.block), contents_); break;
      case SectionType::kFiles: break;
      case SectionType::kFolders: decode_folders(read(section.block), contents_); break;
      case SectionType::kContainers: decode_containers(read(section.block), contents_.files); break;
      case SectionType::kDemands: contents_.demands = decode_demands(read(section.block)); break;
      case SectionType::kIncludes: contents_.includes = decode_includes(read(section.block)); break;
      case SectionType::kDescribed: contents_.demands.description = !read(section.block).empty(); break;
      default:
        require(section.type % 2 == 1, "one of its sections needs a newer dsverify");
        unknown_sections_.push_back(section.block);
    }
  }
  validate(contents_);
}

void Reader::read_files(const std::vector<Block>& blocks) {
  // What is reserved and not used takes no memory, but growing would leave the old copies behind.
  contents_.files.reserve(std::min<uint64_t>(blocks.size() * kPathsPerSection, size_ / sizeof(hash::Xxh128)));
  parallel::in_order(blocks.size(), [&](size_t i) -> parallel::Task {
    const auto part = std::make_shared<Contents>();
    decode_files(read(blocks[i]), *part);
    return [this, part] {
      std::ranges::move(part->files, std::back_inserter(contents_.files));
      contents_.paths.take_over(std::move(part->paths));
    };
  });
}

// The file is opened for each read: a tree of databases can have more manifests than a process
// has descriptors. If it is replaced meanwhile, the checksums tell.
std::string Reader::read_range(uint64_t offset, uint64_t size) const {
  require(offset <= size_ && size <= size_ - offset && size <= kMaxBlockSize, "a block lies outside it");
  if (copy_) return copy_->read(offset, size);
  const parallel::StorageCall call(size);
  const io::Descriptor file(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) throw Unreadable(errno);
  std::string bytes(size, '\0');
  const auto [got, error] = file.read_at(offset, bytes, size);
  if (error != 0) throw Unreadable(error);
  require(got == size, "it shrank while it was being read");
  return bytes;
}

std::string Reader::read(const Block& block) const {
  std::string bytes = read_range(block.offset, block.size);
  require_checksum(block, bytes);
  return bytes;
}

std::vector<hash::ExtentDigest> Reader::extents(const Pages& pages) const {
  std::vector<hash::ExtentDigest> extents;
  for (const Block& block : pages.blocks) {
    const std::string bytes = read(block);
    for (Decoder digests(bytes); !digests.rest().empty();) {
      extents.push_back(from_raw_bytes<hash::ExtentDigest>(digests.take(sizeof(hash::ExtentDigest))));
    }
  }
  require(extents.size() == hash::extent_count(pages.covered), "a file has the wrong number of extents");
  return extents;
}

std::vector<Tree> Reader::trees(const Container& container) const {
  return decode_index(read(container.index));
}

void Reader::read_all() const {
  for (const Block& section : unknown_sections_) read(section);
  std::vector<const Entry*> with_blocks;
  for (const Entry& file : contents_.files) {
    if (file.pages) with_blocks.push_back(&file);
  }
  const auto read_blocks = [&](size_t i) {
    const Entry& file = *with_blocks[i];
    extents(*file.pages);
    if (!file.container || file.container->opaque) return;
    for (const Tree& tree : trees(*file.container))
      parallel::for_each_index(tree.blocks.size(), [&](size_t block) { read(tree.blocks[block].block); });
  };
  parallel::for_each_index(with_blocks.size(), read_blocks, parallel::kWaitsOnCalls);
}

void RecordReader::next() {
  if (digests_.rest().empty()) {
    done_ = next_block_ == tree_.blocks.size();
    if (done_) return;
    const RecordBlock& entry = tree_.blocks[next_block_++];
    block_ = reader_.read(entry.block);
    require(entry.records <= block_.size(), "a block ends too soon");
    Decoder parts(block_);
    digests_ = Decoder(parts.take(entry.records * sizeof(hash::Sha256)));
    unpacked_keys_ = decompress(parts.rest());
    keys_ = Decoder(unpacked_keys_);
    key_.clear();
  }
  keys_.update(key_);
  digest_ = digests_.take(sizeof(hash::Sha256));
}

void RecordReader::skip_to(Bytes key) {
  const auto ahead = tree_.blocks.begin() + static_cast<ptrdiff_t>(next_block_);
  const auto beyond = std::partition_point(ahead, tree_.blocks.end(),
                                           [&](const RecordBlock& block) { return block.first_key < key; });
  if (beyond != ahead) {
    next_block_ = static_cast<size_t>(beyond - tree_.blocks.begin()) - 1;
    digests_ = Decoder();
    next();
  }
  while (!done_ && key_ < key) next();
}

}  // namespace dsverify::manifest
