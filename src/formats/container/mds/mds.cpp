// Mosaic's MDS shards as a format, plain or compressed as a whole.
#include "formats/container/mds/mds.hpp"

#include "core/io/path.hpp"
#include "formats/container/decompress.hpp"
#include "formats/container/faults.hpp"
#include "formats/container/mds/header.hpp"
#include "formats/container/opening.hpp"
#include "formats/container/ranges.hpp"
#include "formats/container/sequence.hpp"

namespace dsverify::mds {
namespace {

using container::Located;
using container::Loss;
using container::Stream;

// A shard's stream, up to its first sample.
struct OpenShard {
  explicit OpenShard(Stream& stored)
      : plain(container::decompressed(stored)), stream(plain ? *plain : stored) {
    try {
      header = Header::read(stream);
      if (!header) faults.add_ending(stream.ending(), {Reason::kCutBeforeRecord, "0"});
    } catch (const container::Malformed& fault) {
      faults.add(Cause::kContainerBroken, container::kNotStored, {.detail = fault.what()});
    }
  }

  std::unique_ptr<Stream> plain;
  Stream& stream;
  container::Faults faults;
  std::optional<Header> header;
};

class SampleLocator final : public container::Locator {
 public:
  SampleLocator(Stream& stored, const io::Source& file) : shard_(stored), file_(file) {}

  std::optional<Located> next() override {
    if (!shard_.header) return std::nullopt;
    const Header& header = *shard_.header;
    if (next_ == header.samples()) {
      check_end(header.offsets.back());
      return std::nullopt;
    }
    Stream& stream = shard_.stream;
    const uint32_t begin = header.offsets[next_];
    const uint32_t end = header.offsets[next_ + 1];
    std::string key = std::to_string(next_++);
    // A damaged offset may lie anywhere, so it is followed only if the next one lies after it.
    if (begin < stream.position() || end < begin) return break_sample(std::move(key));
    const size_t sizes = header.columns.size_of_sizes();
    if (!reach(begin) || stream.peek(sizes).size() < sizes) {
      shard_.faults.add_ending(stream.ending(), {Reason::kCutBeforeRecord, key});
      return Located{.key = std::move(key), .loss = container::lost_record(loss_at_end())};
    }
    if (header.columns.size_of_sample(stream.peek(sizes)) != end - begin) return break_sample(std::move(key));
    return Located{std::move(key), end - begin, &stream};
  }

  void conclude(container::Walk& walk) override { shard_.faults.conclude(file_, walk); }

 private:
  bool reach(uint64_t position) {
    const uint64_t distance = position - shard_.stream.position();
    return distance <= shard_.stream.remaining().value_or(UINT64_MAX) &&
           shard_.stream.skip(distance) == distance;
  }

  Loss loss_at_end() const {
    return shard_.stream.ending().kind == container::Ending::Kind::kCorrupt ? Loss::kBroken : Loss::kCut;
  }

  Located break_sample(std::string key) {
    shard_.faults.add(Cause::kContainerBroken, container::kNotStored, {Reason::kUnlikeOffsets, key});
    return {.key = std::move(key), .loss = container::lost_record(Loss::kBroken)};
  }

  void check_end(uint64_t end) {
    Stream& stream = shard_.stream;
    if (end < stream.position()) return;
    const bool reached = reach(end);
    if (reached && !stream.peek(1).empty()) {
      shard_.faults.add(Cause::kContainerBroken, stream.stored() ? end : container::kNotStored,
                        {Reason::kMoreAfterRecords});
    } else if (!reached || stream.ending().kind != container::Ending::Kind::kWhole) {
      shard_.faults.add_ending(
          stream.ending(),
          {Reason::kNoFooter, reached ? "the end of its compressed stream" : "a whole last record"});
    }
  }

  OpenShard shard_;
  const io::Source& file_;
  size_t next_ = 0;
};

class Shard final : public container::Container {
 public:
  Shard(const io::Source& file, bool compressed) {
    container::RangeStream stored(file, 0, file.size(), 64 * kKiB);
    OpenShard shard(stored);

    if (shard.header) {
      columns_ = std::move(shard.header->columns);
      const uint64_t end = shard.header->offsets.back();
      if (!compressed && end != file.size())
        shard.faults.add(
            end > file.size() ? Cause::kContainerCut : Cause::kContainerBroken, container::kNotStored,
            Remark::of(Reason::kUnlikeHeader, {std::to_string(file.size()), std::to_string(end)}));
    }
    notes_on_header_ = shard.faults.notes(file);
  }

  container::Walk walk(const io::Source& file, const container::WalkPlan& plan) const override {
    return container::walk_in_sequence(
        file, plan, [&](Stream& stream) { return std::make_unique<SampleLocator>(stream, file); });
  }

  Notes judge_quickly(const io::Source& /*file*/) const override { return notes_on_header_; }

  std::vector<sample::Cell> cells_of(Bytes value) const override {
    // The file may have been replaced since its survey.
    const size_t sizes = columns_.size_of_sizes();
    if (value.size() < sizes || columns_.size_of_sample(value.substr(0, sizes)) != value.size()) return {};
    return columns_.cells_of(value);
  }

 private:
  Columns columns_;
  Notes notes_on_header_;
};

// Mosaic calls every shard shard.NNNNN.mds, and other programs have files that end so.
bool has_mds_name(Bytes path) {
  return io::name_of(path).starts_with("shard.") &&
         container::name_ends_in(path,
                                 {".mds", ".mds.zstd", ".mds.gz", ".mds.br", ".mds.bz2", ".mds.snappy"});
}

/// Where a shard that starts with `words` would have its configuration, if they are a shard's.
std::optional<uint64_t> configuration_offset(Bytes words) {
  if (!Header::is_plausible(words)) return std::nullopt;
  return sizeof(uint32_t) * (load<uint32_t>(words, 0) + uint64_t{2});
}

bool starts_as_mds(Bytes start, const io::Source& file) {
  constexpr Bytes kFirstField = "{\"column_encodings\"";
  if (!container::starts_as_compressed(start)) {
    const std::optional<uint64_t> offset = configuration_offset(start);
    return offset && file.read(*offset, kFirstField.size()).bytes() == kFirstField;
  }
  const auto unpacked = [&](uint64_t size) {
    return container::read_opening(file, size, container::decompressed).bytes;
  };
  const std::optional<uint64_t> offset = configuration_offset(unpacked(8));
  return offset && unpacked(*offset + kFirstField.size()).ends_with(kFirstField);
}

container::Survey survey_mds(const io::Source& file, const std::optional<container::Listed>& /*listed*/) {
  const container::Opening opening = container::read_opening(file, 8, container::decompressed);
  if (!opening.compressed && !Header::is_plausible(opening.bytes)) {
    const std::optional<Reason> impostor = container::impostor_in(file);
    const bool other_codec = container::name_ends_in(file.name(), {".br", ".snappy"});
    if (other_codec && !impostor)
      return container::survey_of_fault(finding_with(Cause::kPartlyChecked, "", {Reason::kUnknownCodec}));
    return container::survey_of_wrong_format(file, "an MDS shard");
  }
  return container::survey_of_records(file, std::make_unique<Shard>(file, opening.compressed),
                                      !opening.compressed);
}

}  // namespace

constexpr container::Format kFormat{.name = "mds",
                                    .identity = container::Identity::kBytes,
                                    .holds = container::Holds::kRows,
                                    .promises = has_mds_name,
                                    .claims = starts_as_mds,
                                    .survey = survey_mds};

}  // namespace dsverify::mds
