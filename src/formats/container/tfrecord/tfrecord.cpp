// TFRecord: each record is a length, the length's checksum, a value and the value's checksum.
#include "formats/container/tfrecord/tfrecord.hpp"

#include <bit>

#include "core/base/text.hpp"
#include "core/hash/crc.hpp"
#include "core/io/path.hpp"
#include "formats/container/decompress.hpp"
#include "formats/container/faults.hpp"
#include "formats/container/opening.hpp"
#include "formats/container/sequence.hpp"
#include "formats/media/sample/inflate.hpp"

namespace dsverify::tfrecord {
namespace {

using container::Located;
using container::Stream;

constexpr size_t kHeaderSize = 12;
// TensorFlow cannot read a record anywhere near this long.
constexpr uint64_t kLongestValue = uint64_t{1} << 40;

uint32_t masked(uint32_t crc) { return std::rotr(crc, 15) + 0xA282EAD8; }

constexpr container::Trailer kTrailer{hash::crc32c, masked};

bool starts_with_header(Bytes bytes) {
  // The first two tests spare a search through damage nearly all of its checksums.
  return bytes.size() >= kHeaderSize && load<uint64_t>(bytes, 0) < kLongestValue &&
         load<uint32_t>(bytes, 8) != 0 &&
         load<uint32_t>(bytes, 8) == masked(hash::crc32c(0, bytes.substr(0, 8)));
}

// A length can look like the start of a compressed stream, so its checksum is tried first.
std::unique_ptr<Stream> unpacked(Stream& stored) {
  const Bytes start = stored.peek(kHeaderSize);
  if (starts_with_header(start)) return nullptr;
  if (container::starts_as_gzip(start)) return container::decompressed(stored);
  return sample::starts_as_zlib(start) ? container::unzlibbed(stored) : nullptr;
}

class RecordLocator final : public container::Locator {
 public:
  RecordLocator(Stream& stored, const io::Source& file)
      : file_(file), plain_(unpacked(stored)), stream_(plain_ ? *plain_ : stored) {}

  std::optional<Located> next() override {
    if (ended_ || !reach_next_header()) return std::nullopt;
    const Bytes header = stream_.peek(kHeaderSize);
    if (header.size() < kHeaderSize) {
      if (!header.empty() || stream_.ending().kind != container::Ending::Kind::kWhole)
        faults_.add_ending(stream_.ending(), {Reason::kCutBeforeRecord, std::to_string(count_)});
      return std::nullopt;
    }
    if (!starts_with_header(header)) return pass_damage();
    const auto size = load<uint64_t>(header, 0);
    stream_.skip(kHeaderSize);
    next_header_ = stream_.position() + size + sizeof(uint32_t);
    return Located{.key = std::to_string(count_++), .size = size, .stream = &stream_, .trailer = &kTrailer};
  }

  void conclude(container::Walk& walk) override {
    faults_.conclude(file_, walk);
    walk.keys_in_doubt = passed_damage_;
  }

 private:
  bool reach_next_header() {
    const uint64_t distance = next_header_ - stream_.position();
    if (distance <= stream_.remaining().value_or(UINT64_MAX) && stream_.skip(distance) == distance)
      return true;
    faults_.add_ending(stream_.ending(), {Reason::kCutInMember, "record " + std::to_string(count_ - 1)});
    return false;
  }

  bool find_header() {
    for (Bytes bytes; (bytes = stream_.peek(64 * kKiB)).size() >= kHeaderSize;) {
      size_t at = 0;
      while (at + kHeaderSize <= bytes.size() && !starts_with_header(bytes.substr(at))) ++at;
      const bool found = at + kHeaderSize <= bytes.size();
      stream_.skip(at);
      if (found) return true;
    }
    return false;
  }

  // All that lies before the next sound header counts as one record.
  Located pass_damage() {
    const uint64_t offset = stream_.stored() ? stream_.offset() : container::kNotStored;
    std::string key = std::to_string(count_++);
    passed_damage_ = true;
    ended_ = !find_header();
    next_header_ = stream_.position();
    faults_.add(ended_ ? Cause::kContainerBroken : Cause::kChecksumFails, offset,
                {Reason::kBadRecordHeader, key});
    return {.key = std::move(key),
            .loss = ended_ ? container::lost_record(container::Loss::kBroken) : container::corrupt_record()};
  }

  const io::Source& file_;
  std::unique_ptr<Stream> plain_;
  Stream& stream_;
  container::Faults faults_;
  uint64_t next_header_ = 0;
  uint64_t count_ = 0;
  bool passed_damage_ = false;
  bool ended_ = false;
};

class Shard final : public container::Container {
 public:
  container::Walk walk(const io::Source& file, const container::WalkPlan& plan) const override {
    return container::walk_in_sequence(
        file, plan, [&](Stream& stream) { return std::make_unique<RecordLocator>(stream, file); });
  }

  // It has no count and no footer, so only its first record says how long it must be.
  Notes judge_quickly(const io::Source& file) const override {
    Notes notes;
    const container::Opening opening = container::read_opening(file, kHeaderSize, unpacked);
    if (opening.compressed || opening.bytes.empty() || file.failure()) return notes;
    if (opening.bytes.size() == kHeaderSize && !starts_with_header(opening.bytes)) {
      notes.note(Cause::kContainerBroken, {Reason::kBadRecordHeader, "0"});
    } else if (opening.bytes.size() < kHeaderSize ||
               kHeaderSize + load<uint64_t>(opening.bytes, 0) + sizeof(uint32_t) > file.size()) {
      notes.note(Cause::kContainerCut, {Reason::kCutInMember, "record 0"});
    }
    return notes;
  }

  std::vector<sample::Cell> cells_of(Bytes value) const override {
    return sample::cells_of_example(value).value_or(
        std::vector{sample::Cell{sample::Role::kBytes, "", value}});
  }
};

// Such as a.tfrecord, a.tfrecords.gz and a.tfrecord-00000-of-00002.
bool has_tfrecord_name(Bytes path) {
  const std::string name = ascii_lower(io::name_of(path));
  const size_t dot = name.rfind(".tfrec");
  if (dot == Bytes::npos || name.starts_with("._")) return false;
  Bytes rest = Bytes(name).substr(dot + Bytes(".tfrec").size());
  for (const Bytes part : {"ord", "s"}) {
    if (rest.starts_with(part)) rest.remove_prefix(part.size());
  }
  if (rest.starts_with('-'))
    rest.remove_prefix(std::min(rest.find_first_not_of("-of0123456789"), rest.size()));
  return rest.empty() || rest == ".gz" || rest == ".zlib";
}

bool starts_as_tfrecord(Bytes start, const io::Source& file) {
  const bool packed = container::starts_as_gzip(start) || sample::starts_as_zlib(start);
  return starts_with_header(start) ||
         (packed && starts_with_header(container::read_opening(file, kHeaderSize, unpacked).bytes));
}

bool has_compressed_name(Bytes path) {
  const std::string name = ascii_lower(path);
  return name.ends_with(".gz") || name.ends_with(".zlib");
}

// Text is no damaged header, since a length has zeros in it.
container::Survey survey_tfrecord(const io::Source& file,
                                  const std::optional<container::Listed>& /*listed*/) {
  // A shard of no records is empty, unless it is compressed.
  if (file.size() == 0 && has_compressed_name(file.name()))
    return container::survey_of_wrong_format(file, "a TFRecord file");
  const container::Opening opening = container::read_opening(file, kHeaderSize, unpacked);
  if (!opening.compressed && !opening.bytes.empty() && !starts_with_header(opening.bytes)) {
    const bool no_length =
        opening.bytes.find('\0') == Bytes::npos && file.size() <= container::kLargestStandIn;
    if (no_length || container::impostor_in(file))
      return container::survey_of_wrong_format(file, "a TFRecord file");
  }
  return container::survey_of_records(file, std::make_unique<Shard>(), !opening.compressed);
}

}  // namespace

constexpr container::Format kFormat{.name = "tfrecord",
                                    .identity = container::Identity::kBytes,
                                    .holds = container::Holds::kRows,
                                    .promises = has_tfrecord_name,
                                    .claims = starts_as_tfrecord,
                                    .survey = survey_tfrecord};

}  // namespace dsverify::tfrecord
