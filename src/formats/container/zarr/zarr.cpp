// Each chunk has to unpack to the size of a full one. One that is absent reads as the fill value, which is
// legal.
#include "formats/container/zarr/zarr.hpp"

#include <blosc.h>
#include <fmt/format.h>

#include "core/base/parallel.hpp"
#include "core/base/text.hpp"
#include "core/hash/crc.hpp"
#include "core/io/inner_sources.hpp"
#include "core/io/path.hpp"
#include "formats/container/codecs.hpp"
#include "formats/container/decompress.hpp"
#include "formats/container/faults.hpp"
#include "formats/container/opening.hpp"
#include "formats/container/ranges.hpp"
#include "formats/container/stores.hpp"
#include "formats/container/zarr/array.hpp"
#include "formats/media/sample/impostor.hpp"

namespace dsverify::zarr {
namespace {

using container::Piece;
using container::require;
using container::Stream;
using Step = Encoding::Step;

constexpr const char* kCorrupt = "its compressed data is cut short or corrupt";
constexpr uint64_t kIndexEntry = 16;
constexpr uint64_t kAbsent = UINT64_MAX;

Bytes without_checksum(Bytes bytes, const char* otherwise) {
  require(bytes.size() >= sizeof(uint32_t), otherwise);
  const Bytes summed = bytes.substr(0, bytes.size() - sizeof(uint32_t));
  require(hash::crc32c(0, summed) == load<uint32_t>(bytes, summed.size()), otherwise);
  return summed;
}

// The streams that undo an encoding's steps, one behind the other.
class Unpacking {
 public:
  Unpacking(const Encoding& encoding, const io::Source& stored) : buffers_(stored.context().buffers) {
    streams_.push_back(std::make_unique<container::RangeStream>(
        stored, 0, stored.size(),
        encoding.steps.empty() || needs_all(encoding.steps.back()) ? container::kLargestPackedBlock : kMiB));
    for (size_t i = encoding.steps.size(); i-- != 0;) streams_.push_back(undo(encoding.steps[i]));
  }

  static bool needs_all(Step step) { return step != Step::kFramed && step != Step::kZlib; }

  Piece take_all() {
    Piece all = streams_.back()->take(container::kLargestPackedBlock);
    require(count_rest(1) == 0, "it is past the limit of 2 GiB");
    return all;
  }

  uint64_t count_rest(uint64_t most) {
    const uint64_t size = streams_.back()->skip(most);
    require(size == most || streams_.back()->ending().kind == container::Ending::Kind::kWhole, kCorrupt);
    return size;
  }

 private:
  std::unique_ptr<Stream> undo(Step step) {
    if (!needs_all(step)) {
      std::unique_ptr<Stream> plain = step == Step::kZlib ? container::unzlibbed(*streams_.back())
                                                          : container::decompressed(*streams_.back());
      require(plain != nullptr, kCorrupt);
      return plain;
    }
    const Piece packed = take_all();
    return std::make_unique<container::HeldStream>(
        step == Step::kChecksum ? Piece{without_checksum(packed.bytes, "it fails its checksum"), packed.owner}
        : step == Step::kBlosc  ? unpack_blosc(packed.bytes)
                                : unpack_lz4(packed.bytes));
  }

  Piece unpack_blosc(Bytes packed) const {
    size_t size = 0;
    require(blosc_cbuffer_validate(packed.data(), packed.size(), &size) == 0, kCorrupt);
    const auto buffer = std::make_shared<io::BufferPool::Lease>(buffers_, size + 1);
    require(blosc_decompress_ctx(packed.data(), buffer->span().data(), size, 1) == static_cast<int>(size),
            kCorrupt);
    return {{buffer->span().data(), size}, buffer};
  }

  // numcodecs puts the size before the block.
  Piece unpack_lz4(Bytes packed) const {
    require(packed.size() > sizeof(uint32_t), kCorrupt);
    return container::unpack(container::Codec::kLz4Block, packed.substr(sizeof(uint32_t)),
                             load<uint32_t>(packed, 0), buffers_);
  }

  io::BufferPool& buffers_;
  std::vector<std::unique_ptr<Stream>> streams_;
};

class ArrayStore final : public container::Store {
 public:
  explicit ArrayStore(Array array) : array_(std::move(array)) {}

  bool has_piece(Bytes key) const override { return array_.unknown.empty() && array_.has_chunk(key); }

  Notes judge_piece(const io::Source& piece) const override try {
    absent_in_shards_ += judge(array_.encoding, piece);
    return {};
  } catch (const container::Malformed& fault) {
    const std::optional<Reason> impostor = container::impostor_in(piece);
    // It may well start as gzip or zstd does.
    const bool stands_in = impostor && sample::is_stand_in(*impostor);
    return container::survey_of_fault(stands_in
                                          ? finding_with(Cause::kWrongFormat, "", {*impostor})
                                          : Finding{.cause = Cause::kContainerBroken, .detail = fault.what()})
        .notes;
  }

  Notes conclude(uint64_t pieces) const override {
    const uint64_t in_piece = array_.encoding.sharding ? array_.encoding.sharding->chunks : 1;
    Notes notes;
    if (!array_.unknown.empty()) return notes;
    const uint64_t present = pieces * in_piece - absent_in_shards_;
    if (present < array_.smallest_chunks)
      notes.replace({.cause = Cause::kChunksAbsent,
                     .count = array_.smallest_chunks - present,
                     .total = array_.smallest_chunks});
    return notes;
  }

 private:
  // Returns how many chunks are absent from it, if it is a shard. Throws Malformed.
  static uint64_t judge(const Encoding& encoding, const io::Source& stored) {
    if (encoding.sharding && encoding.steps.empty()) return judge_shard(*encoding.sharding, stored);
    if (encoding.sharding) {
      const Piece shard = Unpacking(encoding, stored).take_all();
      return judge_shard(*encoding.sharding, io::MemorySource(stored.context(), "", shard.bytes));
    }
    const bool is_held = std::ranges::any_of(encoding.steps, Unpacking::needs_all);
    const parallel::Reservation reserved(parallel::Memory::kBlocks,
                                         is_held ? stored.size() + encoding.size.value_or(0) : 0);
    const uint64_t size = Unpacking(encoding, stored).count_rest(encoding.size.value_or(UINT64_MAX - 1) + 1);
    require(size != 0, "it has no data");
    if (size != encoding.size.value_or(size))
      throw container::Malformed(fmt::format("it holds {} bytes, where a chunk has {}",
                                             size > encoding.size ? "more" : std::to_string(size),
                                             encoding.size.value_or(0)));
    return 0;
  }

  static uint64_t judge_shard(const Encoding::Sharding& sharding, const io::Source& shard) {
    const uint64_t size = sharding.chunks * kIndexEntry + (sharding.has_checksum ? sizeof(uint32_t) : 0);
    require(size <= shard.size(), "it is too short for the index of a shard");
    const Piece index =
        container::read_range(shard, sharding.has_index_first ? 0 : shard.size() - size, size);
    if (sharding.has_checksum)
      without_checksum(index.bytes, "the index of its chunks fails its checksum, as after a cut");
    std::atomic<uint64_t> absent = 0;
    container::Faults faults;
    parallel::for_each_index(sharding.chunks, [&](size_t i) {
      const auto offset = load<uint64_t>(index.bytes, i * kIndexEntry);
      const auto length = load<uint64_t>(index.bytes, i * kIndexEntry + sizeof offset);
      try {
        if (offset == kAbsent && length == kAbsent) return void(++absent);
        require(container::fits(offset, length, shard.size()), "it lies past the end of the file");
        judge(*sharding.inner, io::SliceSource(shard, "", offset, length));
      } catch (const container::Malformed& fault) {
        faults.add(Cause::kContainerBroken, i,
                   {.detail = fmt::format("of its chunk {}, {}", i, fault.what())});
      }
    });
    const Notes notes = faults.notes(shard);
    if (notes.has(Cause::kContainerBroken))
      throw container::Malformed(notes.at(Cause::kContainerBroken).detail);
    return absent;
  }

  Array array_;
  mutable std::atomic<uint64_t> absent_in_shards_ = 0;
};

// Throws Malformed.
std::optional<Array> read_header(const io::Source& file) {
  return Array::parse(io::name_of(file.name()), file.read(0, Array::kLargestHeader).bytes());
}

Notes judge_header(const io::Source& file, const container::Loading* loading) try {
  if (container::impostor_in(file)) return container::survey_of_wrong_format(file, "JSON").notes;
  Notes notes;
  if (file.size() > Array::kLargestHeader) {
    notes.note(Cause::kPartlyChecked, {Reason::kPastLimit, "64 MiB"});
  } else if (const std::optional<Array> array = read_header(file); array && loading != nullptr) {
    sample::Sample sample = array->unknown.empty()
                                ? sample::Sample::of_shape("Zarr", sample::shape_of_sides(array->shape))
                                : sample::Sample{.state = sample::Sample::State::kUnsupported,
                                                 .format = "Zarr",
                                                 .remark = {Reason::kUnreadFilter, array->unknown}};
    loading->on_sample("", sample);
  }
  return notes;
} catch (const container::Malformed& fault) {
  return container::survey_of_fault({.cause = Cause::kContainerBroken, .detail = fault.what()}).notes;
}

std::unique_ptr<container::Store> open_array(const io::Source& header) try {
  std::optional<Array> array = read_header(header);
  return array ? std::make_unique<ArrayStore>(std::move(*array)) : nullptr;
} catch (const container::Malformed&) {
  // That is reported when the header is loaded.
  return nullptr;
}

Bytes store_named_in(Bytes path) {
  constexpr Bytes kEnding = ".zarr/";
  const size_t at = path.find(kEnding);
  const Bytes name = io::name_of(path);
  const bool is_numbered =
      !name.empty() && is_digit(name.back()) && name.find_first_not_of("c.0123456789") == Bytes::npos;
  return at != Bytes::npos && is_numbered ? path.substr(0, at + kEnding.size() - 1) : Bytes();
}

bool has_name_of_header(Bytes path) {
  const Bytes name = io::name_of(path);
  return name == "zarr.json" || name == ".zarray" || name == ".zgroup" || name == ".zattrs" ||
         name == ".zmetadata";
}

}  // namespace

constexpr container::Format kFormat{
    .name = "zarr",
    .identity = container::Identity::kBytes,
    .holds = container::Holds::kNoRecords,
    .promises = has_name_of_header,
    .claims = [](Bytes, const io::Source&) { return false; },
    .survey =
        [](const io::Source& file, const std::optional<container::Listed>&) {
          return container::Survey{.notes = judge_header(file, nullptr)};
        },
    .load = [](const io::Source& file,
               const container::Loading& loading) { return judge_header(file, &loading); },
    .open_store = open_array,
    .store_named_in = store_named_in};

}  // namespace dsverify::zarr
