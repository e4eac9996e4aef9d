// Parquet as a format.
#include "formats/container/parquet/parquet.hpp"

#include <algorithm>

#include "formats/container/blocks.hpp"
#include "formats/container/opening.hpp"
#include "formats/container/parquet/group.hpp"
#include "formats/container/parquet/page.hpp"
#include "formats/container/ranges.hpp"
#include "formats/media/sample/shard_names.hpp"

namespace dsverify::parquet {
namespace {

// A run of equal values takes a few bytes, however long it is, and a walk visits every one.
constexpr uint64_t kValuesAlwaysRead = uint64_t{1} << 26;
constexpr uint64_t kMostValuesPerByte = 4096;

bool has_too_many_values(const Footer& footer) {
  uint64_t allowance = kValuesAlwaysRead + kMostValuesPerByte * footer.offset;
  for (const Group& group : footer.groups) {
    for (const Chunk& chunk : group.chunks) {
      if (chunk.values > allowance) return true;
      allowance -= chunk.values;
    }
  }
  return false;
}

container::RowGroup place_of(const Group& group, uint64_t first_row) {
  container::RowGroup place{first_row, group.rows, UINT64_MAX};
  uint64_t end = 0;
  for (const Chunk& chunk : group.chunks) {
    if (chunk.values == 0) continue;
    place.offset = std::min(place.offset, chunk.offset);
    end = std::max(end, chunk.offset + chunk.size);
  }
  place.offset = std::min(place.offset, end);
  place.size = end - place.offset;
  return place;
}

// It keeps no row groups between its survey and its walk: a dataset may have millions.
class Table final : public container::Container {
 public:
  explicit Table(std::vector<container::Column> columns) : columns_(std::move(columns)) {}

  container::Walk walk(const io::Source& file, const container::WalkPlan& plan) const override {
    Footer footer;
    try {
      footer = Footer::read(file);
    } catch (const container::Malformed&) {
      // It was sound at the survey, so the caller will find that the file has changed or cannot be read.
    }
    if (footer.columns.size() != columns_.size()) footer = {};
    container::Faults faults;
    container::TableWalk walk(file, plan, columns_, footer.rows, faults);
    auto group = footer.groups.begin();
    uint64_t first_row = 0;
    container::read_blocks(walk.pass(), [&]() -> std::optional<container::Block> {
      if (group == footer.groups.end()) return std::nullopt;
      const Group& due = *group++;
      container::RowGroup rows = place_of(due, std::exchange(first_row, first_row + due.rows));
      if (!std::all_of(due.chunks.begin(), due.chunks.end(), has_known_codec))
        faults.add(Cause::kPartlyChecked, container::kNotStored, {Reason::kUnknownCodec});
      rows.check = [&] { return check_pages(file, footer, due, walk); };
      rows.open = [&] { return open_rows(file, footer, due); };
      return container::Block{rows.offset, [&walk, rows] { walk.read(rows); }};
    });
    return walk.finish();
  }

  // The survey has read the footer.
  Notes judge_quickly(const io::Source& /*file*/) const override { return {}; }

  std::vector<sample::Cell> cells_of(Bytes value) const override {
    return container::cells_of_row(value, columns_);
  }
  std::vector<std::string> class_names() const override { return container::class_names_of(columns_); }

 private:
  std::vector<container::Column> columns_;
};

container::Survey partly_checked(Reason why) {
  return container::survey_of_fault(finding_with(Cause::kPartlyChecked, "", {why}));
}

container::Survey survey_parquet(const io::Source& file, const std::optional<container::Listed>& /*listed*/) {
  const std::string start(file.read(0, kMagic.size()).bytes());
  const std::string end(
      file.read(std::max<uint64_t>(file.size(), 2 * kMagic.size()) - kMagic.size(), kMagic.size()).bytes());
  if (start == kEncryptedMagic && end == kEncryptedMagic) return partly_checked(Reason::kEncryptedFile);
  const bool starts_well = start == kEncryptedMagic || (!start.empty() && kMagic.starts_with(start));
  if (!starts_well && end != kMagic) return container::survey_of_wrong_format(file, "a Parquet file");
  if (end != kMagic)
    return container::survey_of_fault(
        finding_with(Cause::kContainerCut, "", {Reason::kNoFooter, "a footer"}));
  try {
    Footer footer = Footer::read(file);
    if (footer.refers_elsewhere) return {};
    if (footer.encrypted) return partly_checked(Reason::kEncryptedFile);
    if (has_too_many_values(footer)) return partly_checked(Reason::kTooManyValues);
    container::Survey survey =
        container::survey_of_records(file, std::make_unique<Table>(std::move(footer.columns)));
    if (!starts_well) survey.notes.note(Cause::kContainerBroken, {Reason::kNotOfFormat, "a Parquet file"});
    return survey;
  } catch (const container::Malformed& fault) {
    return container::survey_of_fault({.cause = Cause::kContainerBroken, .detail = fault.what()});
  }
}

// Text can start with these letters, and the header of a page is no text.
bool starts_as_parquet(Bytes start, const io::Source& /*file*/) { return start.starts_with("PAR1\x15"); }

// TFDS puts the numbers last, as in train.parquet-00000-of-00002.
bool has_parquet_name(Bytes path) {
  if (path.find(".parquet-") == Bytes::npos) return container::name_ends_in(path, {".parquet"});
  const std::optional<sample::NumberedShard> shard = sample::NumberedShard::parse(path);
  const bool is_counted = shard && shard->ends_in_count();
  return container::name_ends_in(is_counted ? Bytes(shard->before) : path, {".parquet-", ".parquet"});
}

}  // namespace

constexpr container::Format kFormat{.name = "parquet",
                                    .identity = container::Identity::kBytes,
                                    .holds = container::Holds::kRows,
                                    .promises = has_parquet_name,
                                    .claims = starts_as_parquet,
                                    .survey = survey_parquet};

}  // namespace dsverify::parquet
