// Finds the members of an archive whose directory is lost.
#include "formats/container/ranges.hpp"
#include "formats/container/zip/directory.hpp"

namespace dsverify::zip {
namespace {

// With a signature, a checksum and two sizes of 64 bits.
constexpr size_t kLongestDescriptor = 24;

// Whether `before` ends with the descriptor of data that began `distance` bytes earlier. If so, fills in
// `entry`.
bool read_descriptor(Bytes before, uint64_t distance, Entry& entry) {
  for (const size_t width : {sizeof(uint32_t), sizeof(uint64_t)}) {
    const size_t fields = sizeof entry.crc + 2 * width;
    if (before.size() < fields) return false;
    const size_t at = before.size() - fields;
    const auto number = [&](size_t offset) {
      return width == sizeof(uint32_t) ? load<uint32_t>(before, offset) : load<uint64_t>(before, offset);
    };
    const size_t length = fields + (before.substr(0, at).ends_with("PK\7\10") ? 4 : 0);
    if (length > distance || (distance - length - number(at + 4)) % kWrap != 0) continue;
    entry.crc = load<uint32_t>(before, at);
    entry.stored_size = distance - length;
    entry.size = number(at + 4 + width);
    return true;
  }
  return false;
}

// The data's length is not known, so this looks for a header after a descriptor that has the right one.
// Returns where that header is.
std::optional<uint64_t> find_descriptor(const io::Source& file, uint64_t data, Entry& entry) {
  constexpr uint64_t kOverlap = kLongestDescriptor + 4;
  for (uint64_t from = data, step = 16 * kKiB; from < file.size();
       from += step, step = std::min(2 * step, kMiB)) {
    const io::Chunk chunk = file.read(from, step + kOverlap);
    const Bytes bytes = chunk.bytes();
    for (size_t at = bytes.find("PK", from == data ? 0 : kLongestDescriptor); at != Bytes::npos;
         at = bytes.find("PK", at + 1)) {
      const Bytes signature = bytes.substr(at, 4);
      if ((signature == kLocalSignature || signature == kDirectorySignature) &&
          read_descriptor(bytes.substr(0, at), from + at - data, entry))
        return from + at;
    }
  }
  return std::nullopt;
}

// Where the member at `offset` ends. Null if the file does first.
std::optional<uint64_t> read_survivor(const io::Source& file, uint64_t offset, Bytes header, Entry& entry,
                                      Survivors& survivors) {
  const size_t name_size = load<uint16_t>(header, 26);
  const size_t rest_size = name_size + load<uint16_t>(header, 28);
  const io::Chunk rest = file.read(offset + kLocalHeaderSize, rest_size);
  if (rest.bytes().size() < rest_size) return std::nullopt;
  survivors.last_name = rest.bytes().substr(0, name_size);
  survivors.last_is_cut = true;
  uint64_t no_offset = 0;
  entry.read_zip64(rest.bytes().substr(name_size), no_offset);
  if (entry.has_descriptor()) return find_descriptor(file, rest.end(), entry);
  if (!container::fits(rest.end(), entry.stored_size, file.size())) return std::nullopt;
  return rest.end() + entry.stored_size;
}

}  // namespace

Survivors find_survivors(const io::Source& file, Entries& entries) {
  Survivors survivors;
  Entries::Batch batch;
  for (;;) {
    const io::Chunk chunk = file.read(survivors.end, kLocalHeaderSize);
    const Bytes header = chunk.bytes();
    if (header.size() < kLocalHeaderSize) break;
    if (!header.starts_with(kLocalSignature)) {
      survivors.stop = header.starts_with(kDirectorySignature) ? Survivors::Stop::kAtDirectory
                                                               : Survivors::Stop::kAtOtherBytes;
      break;
    }
    Entry entry = Entry::read(header.substr(4));
    const std::optional<uint64_t> end = read_survivor(file, survivors.end, header, entry, survivors);
    if (!end) break;
    survivors.last_is_cut = false;
    if (survivors.last_name.ends_with('/')) entry.kind = Entry::Kind::kOther;
    batch.add(std::exchange(survivors.end, *end), entry, survivors.last_name);
    entries.add_if_full(batch);
  }
  entries.add(std::move(batch));
  return survivors;
}

}  // namespace dsverify::zip
