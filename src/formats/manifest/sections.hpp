// The layout of a manifest file's parts. Each decode function throws Damaged.
#pragma once

#include <string>
#include <vector>

#include "formats/manifest/manifest.hpp"

namespace dsverify::manifest {

constexpr Bytes kMagic =
    "\x89"
    "DSVERI\n";
constexpr uint32_t kFormatVersion = 1;
constexpr size_t kHeaderSize = 72;
constexpr size_t kPathsPerSection = 16384;

struct Header {
  uint64_t file_size = 0;
  Block directory;
};

std::string encode_header(const Header& header);
Header decode_header(Bytes bytes);

// Odd types can be skipped by a reader that does not know them; even ones cannot.
enum class SectionType : uint64_t {
  kSummary = 2,
  kFiles = 4,
  kFolders = 6,
  kContainers = 7,
  kDemands = 9,
  kIncludes = 11,
  kDescribed = 13,
};

struct Section {
  uint64_t type = 0;
  Block block;
};

std::string encode_directory(const std::vector<Section>& sections);
std::vector<Section> decode_directory(Bytes bytes);

std::string encode_summary(const Contents& contents);
void decode_summary(Bytes bytes, Contents& contents);

std::string encode_demands(const Demands& demands);
Demands decode_demands(Bytes bytes);

std::string encode_includes(const std::vector<std::string>& globs);
std::vector<std::string> decode_includes(Bytes bytes);

// Sections of these two types may repeat, and decoding appends.
std::string encode_files(std::span<const Entry> files);
void decode_files(Bytes bytes, Contents& contents);
std::string encode_folders(std::span<const io::Path> folders);
void decode_folders(Bytes bytes, Contents& contents);

// The records of those files that are not databases. `first` is the place of the first among all files.
// Empty if none has any.
std::string encode_containers(std::span<const Entry> files, size_t first);
// After the files.
void decode_containers(Bytes bytes, std::vector<Entry>& files);

std::string encode_index(const std::vector<Tree>& trees);
std::vector<Tree> decode_index(Bytes bytes);

}  // namespace dsverify::manifest
