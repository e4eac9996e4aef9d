#include "formats/media/decode/fast/jpeg_scan.hpp"

#include <algorithm>
#include <numeric>

namespace dsverify::decode::fast {
namespace {

enum Marker : uint8_t {
  kHuffmanTables = 0xC4,
  kFirstRestart = 0xD0,
  kStartOfScan = 0xDA,
  kRestartInterval = 0xDD,
};
constexpr size_t kRestartMarkers = 8;
constexpr size_t kMostBlocksInMcu = 10;

unsigned byte_at(Bytes bytes, size_t at) { return load<uint8_t>(bytes, at); }

size_t count_symbols(Bytes counts) {
  return std::accumulate(counts.begin(), counts.end(), size_t{0},
                         [](size_t sum, char count) { return sum + static_cast<uint8_t>(count); });
}

// Copies up to the next marker, and leaves `rest` at it. Returns the end of the copy, or null if there is
// none.
char* copy_to_marker(Bytes& rest, char* out) {
  for (size_t at = rest.find('\xFF'); at != Bytes::npos && at + 1 < rest.size(); at = rest.find('\xFF')) {
    const bool stuffed = rest[at + 1] == 0;
    out += rest.copy(out, stuffed ? at + 1 : at);
    rest.remove_prefix(stuffed ? at + 2 : at);
    if (!stuffed) return out;
  }
  return nullptr;
}

bool read_tables(Bytes segment, JpegHeader& header) {
  while (segment.size() > CanonicalCode::kLongest) {
    const unsigned kind = byte_at(segment, 0) >> 4;
    const unsigned number = byte_at(segment, 0) & 15;
    const Bytes counts = segment.substr(1, CanonicalCode::kLongest);
    const size_t size = count_symbols(counts);
    segment.remove_prefix(1 + counts.size());
    if (kind > 1 || number >= header.dc_tables.size() || size > 256 || size > segment.size()) return false;
    (kind == 0 ? header.dc_tables : header.ac_tables)[number] = {counts, segment.substr(0, size)};
    segment.remove_prefix(size);
  }
  return segment.empty();
}

// A scan of one component has only the blocks that the image touches. Any other has whole MCUs.
uint32_t count_blocks(const JpegHeader& header, const Scan& scan, bool interleaved) {
  JpegHeader::Component most{0, 1, 1};
  for (const JpegHeader::Component& each : header.components)
    most = {0, std::max(most.across, each.across), std::max(most.down, each.down)};
  const JpegHeader::Component own =
      interleaved ? JpegHeader::Component{0, 1, 1} : header.components[scan.mcu[0].component];
  return static_cast<uint32_t>(divide_up(uint64_t{header.width} * own.across, uint64_t{8} * most.across) *
                               divide_up(uint64_t{header.height} * own.down, uint64_t{8} * most.down) *
                               scan.mcu.size());
}

std::optional<Scan> read_scan_header(Bytes segment, const JpegHeader& header) {
  const size_t count = segment.empty() ? 0 : byte_at(segment, 0);
  if (count == 0 || segment.size() != 2 * count + 4) return std::nullopt;
  Scan scan;
  for (size_t i = 0; i < count; ++i) {
    const auto found = std::find_if(header.components.begin(), header.components.end(),
                                    [&](const auto& each) { return each.id == byte_at(segment, 1 + 2 * i); });
    const auto component = static_cast<size_t>(found - header.components.begin());
    const unsigned dc = byte_at(segment, 2 + 2 * i) >> 4;
    const unsigned ac = byte_at(segment, 2 + 2 * i) & 15;
    const bool in_order = scan.mcu.empty() || component > scan.mcu.back().component;
    if (found == header.components.end() || !in_order || std::max(dc, ac) >= header.dc_tables.size())
      return std::nullopt;
    scan.mcu.insert(scan.mcu.end(), count == 1 ? 1 : found->across * found->down,
                    {component, header.dc_tables[dc], header.ac_tables[ac]});
  }
  if (scan.mcu.size() > kMostBlocksInMcu) return std::nullopt;
  const Bytes band = segment.substr(1 + 2 * count);
  scan.blocks = count_blocks(header, scan, count > 1);
  scan.first = byte_at(band, 0);
  scan.last = byte_at(band, 1);
  scan.bit_before = byte_at(band, 2) >> 4;
  scan.lowest_bit = byte_at(band, 2) & 15;
  return scan;
}

std::optional<Scan> take_scan_after(Bytes segment, const JpegHeader& header, Bytes& rest) {
  std::optional<Scan> scan = read_scan_header(segment, header);
  if (!scan) return std::nullopt;
  const auto per_interval = static_cast<uint32_t>(header.restart_interval * scan->mcu.size());
  std::optional<CodedData> data =
      CodedData::take(rest, scan->blocks, per_interval == 0 ? scan->blocks : per_interval);
  if (!data) return std::nullopt;
  scan->data = std::move(*data);
  return scan;
}

}  // namespace

std::optional<JpegCode> JpegCode::of(const HuffmanTable& table, bool is_dc) {
  if (table.counts.empty()) return std::nullopt;
  CanonicalCode::Counts counts{};
  for (size_t i = 0; i < CanonicalCode::kLongest; ++i) counts[i + 1] = load<uint8_t>(table.counts, i);
  JpegCode result{CanonicalCode(counts), std::string(table.symbols)};
  const bool sizes_fit = !is_dc || std::all_of(result.symbols.begin(), result.symbols.end(), [](char size) {
    return static_cast<uint8_t>(size) <= kLargestDcSize;
  });
  // No code may be all ones.
  return result.code.is_incomplete() && sizes_fit ? std::optional(std::move(result)) : std::nullopt;
}

std::optional<SymbolTable> SymbolTable::of(const HuffmanTable& table, bool is_dc) {
  std::optional<JpegCode> code = JpegCode::of(table, is_dc);
  return code ? std::optional(SymbolTable(std::move(*code))) : std::nullopt;
}

SymbolTable::SymbolTable(JpegCode code) : code_(std::move(code)) {
  Entry* out = entries_.data();
  for (unsigned length = 1; length <= kBits; ++length) {
    for (unsigned rank = code_.code.first_rank(length); rank < code_.code.first_rank(length + 1); ++rank)
      out = std::fill_n(out, 1U << (kBits - length), Entry{static_cast<uint8_t>(length), code_.symbol(rank)});
  }
}

SymbolTable::Entry SymbolTable::look_up_long(uint64_t window) const {
  const auto [length, rank] = code_.code.match(static_cast<uint32_t>(window >> 48));
  return length == 0 ? Entry{} : Entry{static_cast<uint8_t>(length), code_.symbol(rank)};
}

std::optional<CodedData> CodedData::take(Bytes& rest, uint32_t blocks, uint32_t blocks_per_interval) {
  CodedData data;
  data.bytes_ = std::make_unique_for_overwrite<char[]>(rest.size() + kSlack);
  char* out = data.bytes_.get();
  const auto bit = [&] { return static_cast<uint32_t>(8 * (out - data.bytes_.get())); };
  while (true) {
    const uint32_t begin = bit();
    out = copy_to_marker(rest, out);
    if (out == nullptr) return std::nullopt;
    const size_t marker_due = kFirstRestart + data.intervals_.size() % kRestartMarkers;
    data.intervals_.push_back({begin, bit(), std::min(blocks, blocks_per_interval)});
    if (blocks <= blocks_per_interval) break;
    if (byte_at(rest, 1) != marker_due) return std::nullopt;
    blocks -= blocks_per_interval;
    rest.remove_prefix(2);
  }
  std::fill_n(out, kSlack, '\0');
  return data;
}

std::optional<Scan> take_scan(JpegHeader& header, Bytes& rest) {
  while (rest.size() >= 4 && rest[0] == '\xFF') {
    const unsigned marker = byte_at(rest, 1);
    const size_t length = load<uint16_t>(rest, 2, std::endian::big);
    if (length < 2 || length + 2 > rest.size()) break;
    const Bytes segment = rest.substr(4, length - 2);
    rest.remove_prefix(length + 2);
    if (marker == kStartOfScan) return take_scan_after(segment, header, rest);
    if (marker == kRestartInterval && segment.size() == 2) {
      header.restart_interval = load<uint16_t>(segment, 0, std::endian::big);
    } else if (marker != kHuffmanTables || !read_tables(segment, header)) {
      break;
    }
  }
  return std::nullopt;
}

}  // namespace dsverify::decode::fast
