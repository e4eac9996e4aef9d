#include "formats/container/table.hpp"

#include <algorithm>
#include <deque>

#include "core/base/parallel.hpp"
#include "formats/container/ranges.hpp"

namespace dsverify::container {
namespace {

// A table of many tiny rows is no dataset of images, and digests of its rows would outweigh it.
constexpr uint64_t kRowsAlwaysKeyed = 100'000;
constexpr uint64_t kFewestBytesOfKeyedRow = 128;
// No image is this small, and runs of nulls could keep a walk busy for years.
constexpr uint64_t kMostDecodedRowsPerByte = 16;

constexpr uint64_t kBytesOfRowsToHash = 4 * kMiB;
constexpr uint64_t kBytesOfRowsToVisit = kMiB;
constexpr size_t kRowsPerLoad = 4096;

}  // namespace

// Rows that one task hashes and visits.
struct TableWalk::Load {
  struct Row {
    uint64_t number;
    size_t end;  // of its value
    bool fails_checksum;
  };

  std::string values;
  std::vector<Row> rows;
};

TableWalk::TableWalk(const io::Source& file, const WalkPlan& plan, const std::vector<Column>& columns,
                     uint64_t rows, Faults& faults)
    : plan_(plan),
      pass_(file, plan),
      faults_(faults),
      rows_have_keys_(rows <= std::max(kRowsAlwaysKeyed, file.size() / kFewestBytesOfKeyedRow)) {
  const bool may_have_images = rows <= std::max(kRowsAlwaysKeyed, file.size() * kMostDecodedRowsPerByte) &&
                               std::any_of(columns.begin(), columns.end(), [](const Column& column) {
                                 return column.type == Column::Type::kBytes;
                               });
  needs_rows_ = (plan.hash_records && rows_have_keys_) || (plan.visit && may_have_images);
}

// A group's rows are taken to be spread evenly over its bytes.
bool TableWalk::wants_row(const RowGroup& group, uint64_t row) const {
  const double share = static_cast<double>(row) / static_cast<double>(group.rows);
  return wants(group.offset + static_cast<uint64_t>(share * static_cast<double>(group.size))) ||
         (plan_.chosen && plan_.chosen(std::to_string(group.first_row + row)));
}

void TableWalk::read(const RowGroup& group) {
  const bool reads_rows = needs_rows_ && group.rows != 0;
  if (!reads_rows && passes_check(group)) return pass_over(group, 0, group.rows);
  // Reading the rows tells which of them a fault has reached.
  if (reads_rows || rows_have_keys_) return read_rows(group);
  pass_over(group, 0, group.rows);
}

bool TableWalk::passes_check(const RowGroup& group) {
  try {
    if (group.check()) return true;
    faults_.add(Cause::kChecksumFails, kNotStored, {});
  } catch (const Malformed& fault) {
    faults_.add(Cause::kContainerBroken, group.offset, {.detail = fault.what()});
  }
  return false;
}

void TableWalk::pass_over(const RowGroup& group, uint64_t from_row, uint64_t end_row) {
  if (!plan_.lists_unread_rows || !rows_have_keys_) return pass_.count_unlisted(end_row - from_row);
  Batch batch(pass_);
  for (uint64_t row = from_row; row < end_row; ++row)
    batch.add_record(0, std::to_string(group.first_row + row),
                     {.kind = RecordState::Kind::kUnchanged, .offset = kNotStored});
  batch.deliver();
}

void TableWalk::lose(const RowGroup& group, uint64_t from_row, Loss loss) {
  if (!rows_have_keys_) return pass_.count_unlisted(group.rows - from_row);
  Batch batch(pass_);
  for (uint64_t row = from_row; row < group.rows; ++row)
    batch.add_record(0, std::to_string(group.first_row + row), lost_record(loss));
  batch.deliver();
}

// Leaves `row` at the first that is not in the load, even if it throws.
void TableWalk::fill(Load& load, const RowGroup& group, RowReader& reader, uint64_t& row) {
  const uint64_t enough = plan_.visit ? kBytesOfRowsToVisit : kBytesOfRowsToHash;
  while (row < group.rows && load.values.size() < enough && load.rows.size() < kRowsPerLoad) {
    if (pass_.file().context().monitor.cancel) throw Cancelled();
    uint64_t wanted = row;
    while (wanted < group.rows && !wants_row(group, wanted)) ++wanted;
    if (wanted != row && wanted != group.rows) reader.skip_rows(wanted - row);
    pass_over(group, std::exchange(row, wanted), wanted);
    if (row == group.rows) return;
    RowWriter writer(load.values);
    reader.read_row(writer);
    if (row + 1 == group.rows) reader.finish();
    load.rows.push_back({group.first_row + row++, load.values.size(), writer.fails_checksum});
  }
}

void TableWalk::read_rows(const RowGroup& group) {
  uint64_t row = 0;
  while (row < group.rows && !wants_row(group, row)) ++row;
  if (row == group.rows) return pass_over(group, 0, group.rows);

  // A reader holds a page of each column, and few pages are larger than this.
  constexpr uint64_t kUsuallyHeld = 32 * kMiB;
  const parallel::Reservation reserved(parallel::Memory::kBlocks,
                                       std::min(group.size, kUsuallyHeld) + kBytesOfRowsToHash);
  std::unique_ptr<RowReader> reader;
  row = 0;
  parallel::drain([&]() -> parallel::Task {
    if (row == group.rows) return {};
    const auto load = std::make_shared<Load>();
    try {
      if (!reader) reader = group.open();
      fill(*load, group, *reader, row);
    } catch (const Malformed& fault) {
      faults_.add(Cause::kContainerBroken, group.offset, {.detail = fault.what()});
      lose(group, std::exchange(row, group.rows), Loss::kBroken);
    }
    return [this, load] { deliver(*load); };
  });
}

void TableWalk::deliver(const Load& load) {
  Batch batch(pass_);
  std::deque<std::string> keys;
  size_t begin = 0;
  for (const Load::Row& row : load.rows) {
    const Bytes bytes = Bytes(load.values).substr(begin, row.end - begin);
    begin = row.end;
    const Value value{
        .key = keys.emplace_back(std::to_string(row.number)), .size = bytes.size(), .bytes = bytes};
    const RecordState state{.fails_checksum = row.fails_checksum, .size = value.size, .offset = kNotStored};
    if (row.fails_checksum) faults_.add(Cause::kChecksumFails, kNotStored, {});
    if (rows_have_keys_) batch.add_unvisited(value, state);
    batch.announce(value);
  }
  if (!rows_have_keys_) pass_.count_unlisted(load.rows.size());
  batch.hash_and_deliver();
}

Walk TableWalk::finish() {
  Walk walk = pass_.finish_one_tree();
  walk.samples = walk.record_count;
  faults_.conclude(pass_.file(), walk);
  return walk;
}

}  // namespace dsverify::container
