// What Parquet and Arrow share. Their records are rows, which are stored by column, and so have to be put
// together before they can be hashed or decoded.
//
// Both have narrow readers of our own, because Debian has no Arrow library, and because damage has to be
// mapped to rows.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "formats/container/faults.hpp"
#include "formats/container/pass.hpp"
#include "formats/media/sample/cells.hpp"

namespace dsverify::container {

// A leaf of the schema.
struct Column {
  enum class Type { kOther, kBytes, kSigned, kUnsigned, kReal };

  std::string name;  // as in sample::HubFeatures
  Type type = Type::kOther;
  size_t width = 0;  // of a number, in bytes
  sample::Role role = sample::Role::kOther;
  std::vector<std::string> class_names{};  // if they are declared
  sample::Side side = sample::Side::kNone;
};

// Says which columns have images, boxes and the label. `hub_metadata` may be empty.
void assign_roles(std::vector<Column>& columns, Bytes hub_metadata);

// Those of the label's column.
std::vector<std::string> class_names_of(const std::vector<Column>& columns);

// Writes the value of a row, as docs/manifest-format.md specifies it.
class RowWriter {
 public:
  explicit RowWriter(std::string& out) : out_(out), begin_(out.size()) {}

  void add(uint32_t column, Bytes value);
  void add_null(uint32_t column);
  void add_unread(uint32_t column);
  bool has_room_for(uint64_t size) const {
    return size < kLargestVisitedValue - std::min(kLargestVisitedValue, out_.size() - begin_ + kKiB);
  }

  // Some of its values lie in a page that fails its checksum.
  bool fails_checksum = false;

 private:
  void add_head(uint32_t column, uint32_t size);

  std::string& out_;
  size_t begin_;
  bool full_ = false;
};

std::vector<sample::Cell> cells_of_row(Bytes row, const std::vector<Column>& columns);

// Gives a group's rows in order. All throw Malformed.
class RowReader {
 public:
  virtual ~RowReader() = default;
  virtual void read_row(RowWriter& row) = 0;
  virtual void skip_rows(uint64_t count) = 0;
  // After the last row.
  virtual void finish() {}
};

// A Parquet row group or an Arrow batch.
struct RowGroup {
  uint64_t first_row = 0;
  uint64_t rows = 0;
  uint64_t offset = 0;
  uint64_t size = 0;
  // Holds the wanted parts to the format's rules, which is cheaper than reading rows. Throws Malformed, and
  // returns false if a checksum fails.
  std::function<bool()> check{};
  std::function<std::unique_ptr<RowReader>()> open{};
};

// More than a table can be believed to have.
constexpr uint64_t kMostRows = uint64_t{1} << 48;

// The walk of one table. Thread-safe.
class TableWalk {
 public:
  TableWalk(const io::Source& file, const WalkPlan& plan, const std::vector<Column>& columns, uint64_t rows,
            Faults& faults);

  Pass& pass() { return pass_; }

  // Whether a check of the plan's portion has to read the part of the file that starts here.
  bool wants(uint64_t offset) const { return pass_.wanted(offset); }

  void read(const RowGroup& group);
  // For a group that has a header and no body.
  void lose(const RowGroup& group, uint64_t from_row, Loss loss);
  Walk finish();

 private:
  struct Load;

  bool wants_row(const RowGroup& group, uint64_t row) const;
  bool passes_check(const RowGroup& group);
  void pass_over(const RowGroup& group, uint64_t from_row, uint64_t end_row);
  void read_rows(const RowGroup& group);
  void fill(Load& load, const RowGroup& group, RowReader& reader, uint64_t& row);
  void deliver(const Load& load);

  const WalkPlan& plan_;
  Pass pass_;
  Faults& faults_;
  bool rows_have_keys_;
  bool needs_rows_;
};

}  // namespace dsverify::container
