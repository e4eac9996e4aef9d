#include "formats/container/parquet/page.hpp"

#include <array>
#include <bit>

#include "core/hash/crc.hpp"
#include "formats/container/codecs.hpp"
#include "formats/container/parquet/varints.hpp"
#include "formats/container/ranges.hpp"

namespace dsverify::parquet {
namespace {

using container::Codec;
using container::Piece;
using container::require;

constexpr const char* kBadValues = "the values in a page do not fit it";
constexpr int64_t kUncompressed = 0;
constexpr int64_t kLzo = 3;
constexpr int64_t kBitPackedLevels = 4;

Bytes take_bytes(Bytes& rest, uint64_t size) { return take_front(rest, size, kBadValues); }

Bytes take_plain(Bytes& rest, const Leaf& leaf) {
  return take_bytes(rest, leaf.type == Leaf::kByteArray
                              ? load<uint32_t>(take_bytes(rest, sizeof(uint32_t)), 0)
                              : leaf.width);
}

Codec codec_of(const Chunk& chunk) {
  switch (chunk.codec) {
    case 1: return Codec::kSnappy;
    case 2: return Codec::kGzip;
    case 4: return Codec::kBrotli;
    case 5: return Codec::kLz4Hadoop;
    case 6: return Codec::kZstd;
    default: return Codec::kLz4Block;
  }
}

// `stored` has to outlive the result, which may be the same bytes.
Piece unpack_page(const io::Source& file, const Chunk& chunk, Bytes stored, uint64_t size) {
  if (chunk.codec == kUncompressed || stored.empty()) return {stored};
  return container::unpack(codec_of(chunk), stored, size, file.context().buffers);
}

bool fails_crc(const PageHeader& header, Bytes stored) {
  return header.crc && *header.crc != hash::crc32(0, stored);
}

}  // namespace

void Runs::begin_run() {
  const uint64_t head = take_varint(rest_, kBadValues, 35);
  packed_ = (head & 1) != 0;
  left_ = (head >> 1) * (packed_ ? 8 : 1);
  // Some writers leave out the padding of the last run.
  run_ = take_bytes(rest_,
                    packed_ ? std::min<uint64_t>((head >> 1) * width_, rest_.size()) : divide_up(width_, 8));
  bit_ = 0;
}

uint32_t Runs::next() {
  if (width_ == 0) return 0;
  while (left_ == 0) begin_run();
  --left_;
  require(bit_ + width_ <= 8 * run_.size(), kBadValues);
  std::array<char, sizeof(uint64_t)> word{};
  run_.copy(word.data(), word.size(), bit_ / 8);
  const uint64_t bits = load<uint64_t>(view(word), 0) >> bit_ % 8;
  if (!packed_) return static_cast<uint32_t>(bits);
  bit_ += width_;
  return static_cast<uint32_t>(bits & ((uint64_t{1} << width_) - 1));
}

bool has_known_codec(const Chunk& chunk) {
  return chunk.codec >= kUncompressed && chunk.codec <= 7 && chunk.codec != kLzo;
}

Dictionary Dictionary::read(const io::Source& file, const PageHeader& header, const Chunk& chunk,
                            const Leaf& leaf) {
  const Piece stored = container::read_range(file, header.offset, header.stored_size);
  Dictionary dictionary{
      .size = header.values, .page = stored, .fails_checksum = fails_crc(header, stored.bytes)};
  if (!has_known_codec(chunk) || leaf.type == Leaf::kBoolean) return dictionary;
  require(header.encoding == PageHeader::kPlain || header.encoding == PageHeader::kPlainDictionary,
          kBadValues);
  if (Piece plain = unpack_page(file, chunk, stored.bytes, header.size); plain.owner)
    dictionary.page = std::move(plain);
  Bytes rest = dictionary.page.bytes;
  while (dictionary.values.size() < dictionary.size) dictionary.values.push_back(take_plain(rest, leaf));
  require(leaf.type != Leaf::kByteArray || all_zero(rest), kBadValues);
  return dictionary;
}

DataPage::DataPage(const io::Source& file, const PageHeader& header, const Chunk& chunk, const Leaf& leaf,
                   const Dictionary& dictionary)
    : leaf_(leaf),
      dictionary_(dictionary),
      stored_(container::read_range(file, header.offset, header.stored_size)),
      encoding_(header.encoding),
      fails_checksum_(fails_crc(header, stored_.bytes)),
      left_(header.values) {
  const auto in_runs = [](uint32_t highest, int64_t encoding) {
    require(highest == 0 || encoding == PageHeader::kRuns || encoding == kBitPackedLevels, kBadValues);
    return highest == 0 || encoding == PageHeader::kRuns;
  };
  has_levels_ = has_known_codec(chunk) && in_runs(leaf.max_repetition, header.repetition_encoding) &&
                in_runs(leaf.max_definition, header.definition_encoding);
  if (!has_levels_) left_ = 0;
  if (left_ == 0) return;
  if (header.type == PageHeader::kData) {
    read_v1(file, header, chunk);
  } else {
    read_v2(file, header, chunk);
  }
  next_repetition_ = repetitions_.next();
}

Runs DataPage::take_levels(uint32_t highest, uint64_t size) {
  return {take_bytes(rest_, size), static_cast<unsigned>(std::bit_width(highest))};
}

// The levels are compressed with the values, and each kind starts with its length.
void DataPage::read_v1(const io::Source& file, const PageHeader& header, const Chunk& chunk) {
  plain_ = unpack_page(file, chunk, stored_.bytes, header.size);
  if (plain_.owner) stored_ = {};
  rest_ = plain_.bytes;
  const auto take_length = [&](uint32_t highest) {
    return highest == 0 ? 0 : load<uint32_t>(take_bytes(rest_, sizeof(uint32_t)), 0);
  };
  repetitions_ = take_levels(leaf_.max_repetition, take_length(leaf_.max_repetition));
  definitions_ = take_levels(leaf_.max_definition, take_length(leaf_.max_definition));
}

void DataPage::read_v2(const io::Source& file, const PageHeader& header, const Chunk& chunk) {
  rest_ = stored_.bytes;
  repetitions_ = take_levels(leaf_.max_repetition, header.repetition_size);
  definitions_ = take_levels(leaf_.max_definition, header.definition_size);
  if (!header.compressed) return;
  const uint64_t levels = header.repetition_size + header.definition_size;
  require(levels <= header.size, kBadValues);
  plain_ = unpack_page(file, chunk, rest_, header.size - levels);
  rest_ = plain_.bytes;
}

Slot DataPage::next_value() {
  if (encoding_ == PageHeader::kPlain && leaf_.type != Leaf::kBoolean)
    return {.value = take_plain(rest_, leaf_)};
  if (encoding_ == PageHeader::kDeltaLengths || encoding_ == PageHeader::kDeltaBytes) {
    if (!deltas_) deltas_.emplace(rest_, encoding_ == PageHeader::kDeltaBytes);
    const Bytes value = deltas_->next();
    require(leaf_.type == Leaf::kByteArray || value.size() == leaf_.width, kBadValues);
    return {.value = value};
  }
  if (encoding_ == PageHeader::kDeltaIntegers) {
    if (!integers_) integers_.emplace(rest_);
    integer_ = encode(integers_->next());
    require(leaf_.width == sizeof(uint32_t) || leaf_.width == sizeof(uint64_t), kBadValues);
    return {.value = view(integer_).substr(0, leaf_.width)};
  }
  if (encoding_ != PageHeader::kPlainDictionary && encoding_ != PageHeader::kRunsDictionary)
    return {Slot::Kind::kUnread};
  if (!indexes_) {
    const auto width = load<uint8_t>(take_bytes(rest_, 1), 0);
    require(width <= 32, kBadValues);
    indexes_.emplace(std::exchange(rest_, {}), width);
  }
  const uint32_t index = indexes_->next();
  require(index < dictionary_.size, "a page refers to a value that its dictionary lacks");
  return dictionary_.values.empty() ? Slot{Slot::Kind::kUnread} : Slot{.value = dictionary_.values[index]};
}

Slot DataPage::next() {
  const uint32_t definition = definitions_.next();
  require(definition <= leaf_.max_definition && next_repetition_ <= leaf_.max_repetition, kBadValues);
  const Slot slot = definition == leaf_.max_definition ? next_value() : Slot{Slot::Kind::kNull};
  if (--left_ != 0) {
    next_repetition_ = repetitions_.next();
  } else if (encoding_ == PageHeader::kPlain && leaf_.type == Leaf::kByteArray) {
    // fastparquet pads its pages.
    require(all_zero(rest_), kBadValues);
  }
  return slot;
}

}  // namespace dsverify::parquet
