#include "formats/container/zip/directory.hpp"

#include <sys/stat.h>

#include "formats/container/ranges.hpp"

namespace dsverify::zip {
namespace {

using container::require;

constexpr size_t kEndSize = 22;
constexpr size_t kLocatorSize = 20;
constexpr size_t kEnd64Size = 56;
constexpr uint8_t kHighestVersion = 63;
constexpr uint8_t kMadeOnUnix = 3;

bool has_signature(const io::Source& file, uint64_t offset, Bytes signature) {
  return file.read(offset, signature.size()).bytes() == signature;
}

// Members lie in the directory's order, so each is at the first fitting offset after the one before.
uint64_t unwrap(const io::Source& file, uint64_t offset, uint64_t earliest) {
  if (offset < earliest) offset += round_up(earliest - offset, kWrap);
  for (uint64_t at = offset; at < file.size(); at += kWrap) {
    if (has_signature(file, at, kLocalSignature)) return at;
  }
  return offset;
}

Entry::Kind kind_of(Bytes header, Bytes name, const Entry& entry) {
  const bool link = load<uint8_t>(header, 5) == kMadeOnUnix && S_ISLNK(load<uint16_t>(header, 40));
  return link || (name.ends_with('/') && entry.size == 0) ? Entry::Kind::kOther : Entry::Kind::kFile;
}

}  // namespace

std::optional<End> End::find(const io::Source& file) {
  constexpr uint64_t kLongestTail = kEnd64Size + kLocatorSize + kEndSize + UINT16_MAX;
  const io::Chunk chunk = file.read(file.size() - std::min(file.size(), kLongestTail), kLongestTail);
  const Bytes tail = chunk.bytes();
  size_t at = tail.size() < kEndSize ? Bytes::npos : tail.rfind(kEndSignature, tail.size() - kEndSize);
  if (at == Bytes::npos || load<uint16_t>(tail, at + 20) > tail.size() - at - kEndSize) return std::nullopt;

  End end{.directory_size = load<uint32_t>(tail, at + 12), .entries = load<uint16_t>(tail, at + 10)};
  uint64_t stated = load<uint32_t>(tail, at + 16);
  uint32_t disk = load<uint16_t>(tail, at + 4);
  const bool zip64 = at >= kEnd64Size + kLocatorSize &&
                     tail.substr(at - kLocatorSize).starts_with("PK\6\7") &&
                     tail.substr(at - kLocatorSize - kEnd64Size).starts_with("PK\6\6");
  if (zip64) {
    at -= kLocatorSize + kEnd64Size;
    disk = load<uint32_t>(tail, at + 16);
    end.entries = load<uint64_t>(tail, at + 32);
    end.directory_size = load<uint64_t>(tail, at + 40);
    stated = load<uint64_t>(tail, at + 48);
  }
  const bool starts_with_member = has_signature(file, 0, kLocalSignature);
  end.split = disk != 0 && !starts_with_member;
  if (!container::fits(stated, end.directory_size, chunk.begin() + at)) return end;
  end.directory = chunk.begin() + at - end.directory_size;
  end.prefix = end.directory - stated;
  end.wrapped = starts_with_member && end.prefix != 0 && end.prefix % kWrap == 0;
  if (end.wrapped) end.prefix = 0;
  end.fits = end.prefix == 0 || !starts_with_member;
  return end;
}

void read_directory(const io::Source& file, const End& end, Entries& entries) {
  container::RangeStream stream(file, end.directory, end.directory_size, kMiB);
  Entries::Batch batch;
  uint64_t count = 0;
  for (uint64_t earliest = 0; stream.remaining() != 0; ++count) {
    const container::Piece fixed = stream.take(kDirectoryHeaderSize);
    const Bytes header = fixed.bytes;
    require(header.size() == kDirectoryHeaderSize && header.starts_with(kDirectorySignature) &&
                load<uint8_t>(header, 6) <= kHighestVersion,
            "an entry of its directory is damaged");
    const size_t name_size = load<uint16_t>(header, 28);
    const size_t extra_size = load<uint16_t>(header, 30);
    const size_t rest_size = name_size + extra_size + load<uint16_t>(header, 32);
    const container::Piece rest = stream.take(rest_size);
    Entry entry = Entry::read(header.substr(6));
    uint64_t offset = load<uint32_t>(header, 42);
    require(
        rest.bytes.size() == rest_size && entry.read_zip64(rest.bytes.substr(name_size, extra_size), offset),
        "an entry of its directory is damaged");
    const Bytes name = rest.bytes.substr(0, name_size);
    entry.kind = kind_of(header, name, entry);
    if (end.wrapped) offset = unwrap(file, offset, earliest);
    offset = std::min(std::min(offset, end.directory) + end.prefix, end.directory);
    earliest = offset + kLocalHeaderSize + entry.stored_size;
    batch.add(offset, entry, name);
    entries.add_if_full(batch);
  }
  // Writers without zip64 let the count wrap around, or stop it at its highest.
  require(count == end.entries || count % (UINT16_MAX + 1) == end.entries ||
              (end.entries == UINT16_MAX && count > UINT16_MAX),
          "its directory does not have as many entries as it says");
  entries.add(std::move(batch));
}

}  // namespace dsverify::zip
