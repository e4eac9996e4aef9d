#include <deque>

#include "formats/container/parquet/group.hpp"
#include "formats/container/parquet/page.hpp"
#include "formats/container/ranges.hpp"

namespace dsverify::parquet {
namespace {

constexpr const char* kOtherRowCount = "a column does not have as many rows as the footer says";

class ColumnReader {
 public:
  ColumnReader(const io::Source& file, const Chunk& chunk, const Leaf& leaf, uint32_t number)
      : file_(file), chunk_(chunk), leaf_(leaf), number_(number), headers_(file, chunk) {}

  // `row` is null for one that is skipped.
  void read_row(container::RowWriter* row) {
    const bool found = find_slot();
    if (opaque_) return row != nullptr ? row->add_unread(number_) : void();
    container::require(found && page_->next_starts_row(), kOtherRowCount);
    do {
      const Slot slot = page_->next();
      if (row != nullptr) write(slot, *row);
      // A list may go on in the next page.
    } while (leaf_.max_repetition != 0 && find_slot() && !page_->next_starts_row());
  }

  // Outside lists each value is a row, so whole pages are passed over unread.
  void skip_rows(uint64_t count) {
    while (count != 0 && !opaque_) {
      if (leaf_.max_repetition == 0 && (!page_ || page_->done())) {
        const std::optional<PageHeader> header = next_header();
        container::require(header.has_value(), kOtherRowCount);
        if (header->values <= count) {
          count -= header->values;
          continue;
        }
        open(*header);
      }
      read_row(nullptr);
      --count;
    }
  }

  void finish() { container::require(!find_slot(), kOtherRowCount); }

 private:
  void write(const Slot& slot, container::RowWriter& row) const {
    if (page_->fails_checksum() || (dictionary_.fails_checksum && uses_dictionary_))
      row.fails_checksum = true;
    switch (slot.kind) {
      case Slot::Kind::kValue: return row.add(number_, slot.value);
      case Slot::Kind::kNull: return row.add_null(number_);
      case Slot::Kind::kUnread: return row.add_unread(number_);
    }
  }

  // Of a page of data.
  std::optional<PageHeader> next_header() {
    std::optional<PageHeader> header = headers_.next();
    if (!header || header->has_data()) return header;
    dictionary_header_ = header;
    return headers_.next();
  }

  // Writers stop using a dictionary once it is large, and then it is let go.
  void open(const PageHeader& header) {
    page_.reset();
    uses_dictionary_ =
        header.encoding == PageHeader::kPlainDictionary || header.encoding == PageHeader::kRunsDictionary;
    if (!uses_dictionary_) dictionary_ = {};
    if (uses_dictionary_ && dictionary_header_ && !dictionary_.page.owner)
      dictionary_ = Dictionary::read(file_, *dictionary_header_, chunk_, leaf_);
    page_ = std::make_unique<DataPage>(file_, header, chunk_, leaf_, dictionary_);
    opaque_ = !page_->has_levels();
  }

  // False at the end, and once the column is opaque.
  bool find_slot() {
    while (!opaque_ && (!page_ || page_->done())) {
      const std::optional<PageHeader> header = next_header();
      if (!header) return false;
      open(*header);
    }
    return !opaque_;
  }

  const io::Source& file_;
  const Chunk& chunk_;
  const Leaf& leaf_;
  uint32_t number_;
  PageHeaders headers_;
  std::optional<PageHeader> dictionary_header_;
  Dictionary dictionary_;
  std::unique_ptr<DataPage> page_;
  bool uses_dictionary_ = false;
  bool opaque_ = false;  // its rows cannot be told apart
};

class GroupReader final : public container::RowReader {
 public:
  GroupReader(const io::Source& file, const Footer& footer, const Group& group) {
    for (uint32_t i = 0; i < group.chunks.size(); ++i)
      columns_.emplace_back(file, group.chunks[i], footer.leaves[i], i);
  }

  void read_row(container::RowWriter& row) override {
    for (ColumnReader& column : columns_) column.read_row(&row);
  }

  void skip_rows(uint64_t count) override {
    for (ColumnReader& column : columns_) column.skip_rows(count);
  }

  void finish() override {
    for (ColumnReader& column : columns_) column.finish();
  }

 private:
  std::deque<ColumnReader> columns_;
};

}  // namespace

std::unique_ptr<container::RowReader> open_rows(const io::Source& file, const Footer& footer,
                                                const Group& group) {
  return std::make_unique<GroupReader>(file, footer, group);
}

}  // namespace dsverify::parquet
