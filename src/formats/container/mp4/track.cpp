#include "formats/container/mp4/track.hpp"

#include <algorithm>

namespace dsverify::mp4 {
namespace {

using container::require;
using video::big_endian;

constexpr const char* kTablesDisagree = "the tables of its index disagree on the number of samples";

Boxes tables_in(const Boxes& media) { return Boxes(Boxes(media.get("minf")).get("stbl")); }

// The entries of a box such as `stsd`, after their count.
Bytes entries_in(Bytes body) {
  Fields fields(body);
  fields.skip(4);
  return fields.rest();
}

bool refers_to_another_file(const Boxes& media) {
  constexpr uint64_t kInThisFile = 1;
  const Boxes information(Boxes(media.get("minf")).find("dinf").value_or(""));
  const std::optional<Bytes> references = information.find("dref");
  if (!references) return false;
  const Bytes entry = entries_in(*references);
  // Some writers clear the flag, and name no file.
  return entry.size() > 13 && big_endian(entry, 0, 4) > 13 && (big_endian(entry, 8, 4) & kInThisFile) == 0;
}

}  // namespace

SampleTables::SampleTables(const Boxes& tables)
    : groupings_(tables.get("stsc")),
      groupings_left_(groupings_.take_count(96)),
      durations_(tables.get("stts")),
      durations_left_(durations_.take_count(64)) {
  const std::optional<Bytes> compact = tables.find("stz2");
  Fields sizes(compact ? *compact : tables.get("stsz"));
  (compact ? bits_in_size_ : common_size_) = sizes.take(4);
  require(std::has_single_bit(bits_in_size_) && bits_in_size_ >= 4 && bits_in_size_ <= 32,
          "its index is damaged");
  count_ = sizes.take_count(common_size_ == 0 ? bits_in_size_ : 0);
  sizes_ = sizes.rest();

  const std::optional<Bytes> wide = tables.find("co64");
  offsets_ = Fields(wide ? *wide : tables.get("stco"));
  width_of_offsets_ = wide ? 8 : 4;
  chunks_ = offsets_.take_count(8 * width_of_offsets_);
}

// Each grouping says how many samples the chunks have, from some chunk on.
bool SampleTables::begin_chunk() {
  if (chunk_ == chunks_) return false;
  ++chunk_;
  offset_ = offsets_.take(width_of_offsets_);
  for (; groupings_left_ != 0 && big_endian(groupings_.rest(), 0, 4) <= chunk_; --groupings_left_) {
    groupings_.skip(4);
    samples_in_chunk_ = groupings_.take(4);
    groupings_.skip(4);
  }
  left_in_chunk_ = samples_in_chunk_;
  return true;
}

uint64_t SampleTables::next_size() {
  if (common_size_ != 0) return common_size_;
  if (bits_in_size_ == 4) return big_endian(sizes_, taken_ / 2, 1) >> (taken_ % 2 == 0 ? 4 : 0) & 15;
  return big_endian(sizes_, taken_ * bits_in_size_ / 8, bits_in_size_ / 8);
}

std::optional<Samples> SampleTables::next() {
  while (left_in_chunk_ == 0) {
    if (begin_chunk()) continue;
    require(taken_ == count_, kTablesDisagree);
    return std::nullopt;
  }
  require(left_in_chunk_ <= count_ - taken_, kTablesDisagree);
  for (; left_of_duration_ == 0 && durations_left_ != 0; --durations_left_) {
    left_of_duration_ = durations_.take(4);
    duration_ = durations_.take(4);
  }
  // Some cameras give the last sample no duration.
  if (left_of_duration_ == 0 && taken_ + 1 == count_) left_of_duration_ = 1;
  require(left_of_duration_ != 0, kTablesDisagree);
  const Samples samples{offset_, next_size(), duration_,
                        common_size_ != 0 ? std::min(left_in_chunk_, left_of_duration_) : 1};
  offset_ += samples.size * samples.count;
  taken_ += samples.count;
  left_in_chunk_ -= samples.count;
  left_of_duration_ -= samples.count;
  return samples;
}

Track::Track(const Boxes& box, const Boxes& media)
    : lies_elsewhere(refers_to_another_file(media)), tables(tables_in(media)) {
  const auto after_dates = [](Bytes body) {
    Fields fields(body);
    fields.take_wide();
    fields.take_wide();
    return fields.take(4);
  };
  id = after_dates(box.get("tkhd"));
  timescale = std::max<uint64_t>(after_dates(media.get("mdhd")), 1);
  const Bytes handler = entries_in(media.get("hdlr")).substr(0, 4);
  is_video = handler == "vide";
  const Boxes its_tables = tables_in(media);
  const std::optional<Bytes> sizes = its_tables.find("stsz");
  has_nominal_sizes = handler == "soun" && sizes && Fields(*sizes).take(4) == 1;
  read_description(its_tables.get("stsd"));
}

void Track::read_description(Bytes descriptions) {
  constexpr size_t kWidthAt = 24;
  constexpr size_t kBoxesAt = 78;
  const Bytes entries = entries_in(descriptions);
  const std::optional<BoxHeader> first = BoxHeader::read(entries, entries.size());
  require(!is_video || (first && first->size <= entries.size() && first->size >= first->length + kBoxesAt),
          "the description of its video is damaged");
  if (!first) return;
  const Bytes entry = entries.substr(first->length, first->size - first->length);
  Bytes setup;
  if (is_video) {
    width = big_endian(entry, kWidthAt, 2);
    height = big_endian(entry, kWidthAt + 2, 2);
    // It is searched for, since writers leave all kinds of padding among these boxes.
    const size_t record = std::min(entry.find("avcC", kBoxesAt), entry.find("hvcC", kBoxesAt));
    require(record != Bytes::npos || (first->type != "avc1" && first->type != "hvc1"),
            "the description of its video is damaged");
    if (record != Bytes::npos && Fields(descriptions).take(4) == 1) setup = entry.substr(record + 4);
  }
  codec = {first->type, setup};
}

}  // namespace dsverify::mp4
