#include "formats/container/arrow/batch.hpp"

#include "core/base/parallel.hpp"
#include "formats/container/arrow/buffers.hpp"
#include "formats/container/ranges.hpp"

namespace dsverify::arrow {
namespace {

// One field of a batch.
class Array {
 public:
  Array(const Field& field, Buffers& buffers) : field_(&field) {
    const ipc::FieldNode node = buffers.next_node();
    length_ = static_cast<uint64_t>(node.length());
    has_nulls_ = node.nulls() != 0 && field.layout != Field::Layout::kOpaque;
    take_buffers(buffers);
    for (const Field& child : field.children) children_.emplace_back(child, buffers);
    require_fit(!has_nulls_ || validity_.size() >= divide_up(length_, 8));
    check_layout();
  }

  uint64_t length() const { return length_; }

  void write(uint64_t begin, uint64_t end, container::RowWriter& row) {
    if (!has_nulls_) return write_valid(begin, end, row);
    for (uint64_t i = begin; i < end; ++i) {
      if (bit(validity_, i)) {
        write_valid(i, i + 1, row);
      } else {
        row.add_null(first_column());
      }
    }
  }

 private:
  static constexpr uint64_t kViewSize = 16;
  static constexpr uint64_t kLongestInView = 12;

  static void require_fit(bool holds) { container::require(holds, kBadBatch); }
  static bool bit(Buffer& bits, uint64_t index) {
    return (load<uint8_t>(bits.slice(index / 8, 1), 0) >> index % 8 & 1) != 0;
  }

  uint32_t first_column() const { return children_.empty() ? field_->column : children_[0].first_column(); }

  void take_buffers(Buffers& buffers) {
    using enum Field::Layout;
    const Field::Layout layout = field_->layout;
    if (layout == kOpaque) {
      for (uint64_t i = 0; i < field_->size; ++i) buffers.next_buffer();
      return;
    }
    validity_ = buffers.next_buffer();
    if (layout != kFixedList && layout != kStruct) values_ = buffers.next_buffer();
    for (uint64_t count = layout == kViews   ? buffers.next_variadic_count()
                          : layout == kBytes ? 1
                                             : 0;
         count != 0; --count)
      data_.push_back(buffers.next_buffer());
  }

  uint64_t offset_at(uint64_t index) {
    const Bytes bytes = values_.slice(index * field_->size, field_->size);
    return static_cast<uint64_t>(sample::integer_in(bytes, true));
  }

  void check_offsets(uint64_t limit) {
    uint64_t previous = 0;
    for (uint64_t i = 0; i <= length_ && length_ != 0; ++i) {
      const uint64_t offset = offset_at(i);
      require_fit(offset >= previous && offset <= limit);
      previous = offset;
    }
  }

  // Where a value lies: a short one in its view, and a longer one in the buffer that the view names.
  struct Viewed {
    Buffer& buffer;
    uint64_t offset;
    uint64_t size;
  };

  Viewed view_at(uint64_t index) {
    const Bytes view = values_.slice(index * kViewSize, kViewSize);
    const auto size = load<uint32_t>(view, 0);
    if (size <= kLongestInView) return {values_, index * kViewSize + sizeof size, size};
    require_fit(load<uint32_t>(view, 8) < data_.size());
    Buffer& buffer = data_[load<uint32_t>(view, 8)];
    require_fit(container::fits(load<uint32_t>(view, 12), size, buffer.size()));
    return {buffer, load<uint32_t>(view, 12), size};
  }

  void check_layout() {
    const uint64_t size = field_->size;
    switch (field_->layout) {
      case Field::Layout::kFixed: return require_fit(size == 0 || values_.size() / size >= length_);
      case Field::Layout::kBits: return require_fit(values_.size() >= divide_up(length_, 8));
      case Field::Layout::kBytes: return check_offsets(data_[0].size());
      case Field::Layout::kList: return check_offsets(children_[0].length());
      case Field::Layout::kFixedList:
        return require_fit(size == 0 || children_[0].length() / size >= length_);
      case Field::Layout::kViews:
        for (uint64_t i = 0; i < length_; ++i) {
          if (!has_nulls_ || bit(validity_, i)) view_at(i);
        }
        return;
      case Field::Layout::kStruct:
        for (const Array& child : children_) require_fit(child.length() >= length_);
        return;
      case Field::Layout::kOpaque: return;
    }
  }

  void write_slice(Buffer& buffer, uint64_t offset, uint64_t size, container::RowWriter& row) const {
    if (!row.has_room_for(size)) return row.add_unread(field_->column);
    row.add(field_->column, buffer.slice(offset, size));
  }

  void write_one(uint64_t index, container::RowWriter& row) {
    if (field_->layout == Field::Layout::kBits)
      return row.add(field_->column, bit(values_, index) ? "1" : "0");
    if (field_->layout == Field::Layout::kViews) {
      const Viewed viewed = view_at(index);
      return write_slice(viewed.buffer, viewed.offset, viewed.size, row);
    }
    const uint64_t first = offset_at(index);
    const uint64_t last = offset_at(index + 1);
    require_fit(first <= last);
    if (field_->layout == Field::Layout::kBytes) return write_slice(data_[0], first, last - first, row);
    children_[0].write(first, last, row);
  }

  // The numbers in a list make one cell.
  void write_valid(uint64_t begin, uint64_t end, container::RowWriter& row) {
    const uint64_t size = field_->size;
    switch (field_->layout) {
      case Field::Layout::kFixed: return write_slice(values_, begin * size, (end - begin) * size, row);
      case Field::Layout::kFixedList: return children_[0].write(begin * size, end * size, row);
      case Field::Layout::kOpaque: return row.add_unread(first_column());
      case Field::Layout::kStruct:
        for (Array& child : children_) child.write(begin, end, row);
        return;
      default:
        for (uint64_t i = begin; i < end; ++i) write_one(i, row);
    }
  }

  const Field* field_;
  uint64_t length_ = 0;
  bool has_nulls_ = false;
  Buffer validity_;
  Buffer values_;  // or offsets, or views
  std::vector<Buffer> data_;
  std::vector<Array> children_;
};

class BatchReader final : public container::RowReader {
 public:
  BatchReader(const io::Source& file, const Schema& schema, const Message& message) {
    Buffers buffers(file, message);
    const ipc::RecordBatch* batch = (*message.metadata)->header_as_RecordBatch();
    if (batch == nullptr) throw container::Malformed(kBadBatch);
    const auto rows = static_cast<uint64_t>(batch->rows());
    for (const Field& field : schema.fields)
      container::require(arrays_.emplace_back(field, buffers).length() == rows, kBadBatch);
  }

  void read_row(container::RowWriter& row) override {
    for (Array& array : arrays_) array.write(next_, next_ + 1, row);
    ++next_;
  }

  void skip_rows(uint64_t count) override { next_ += count; }

 private:
  std::vector<Array> arrays_;
  uint64_t next_ = 0;
};

}  // namespace

std::unique_ptr<container::RowReader> open_batch(const io::Source& file, const Schema& schema,
                                                 const Message& message) {
  return std::make_unique<BatchReader>(file, schema, message);
}

bool check_buffers(const io::Source& file, const Message& message) {
  bool all_read = true;
  for (Buffers buffers(file, message); buffers.has_more_buffers();) {
    Buffer buffer = buffers.next_buffer();
    all_read = all_read && (buffer.is_packed() || buffer.size() == 0);
    if (!buffer.is_packed()) continue;
    const parallel::Reservation reserved(parallel::Memory::kBlocks, 2 * buffer.size());
    buffer.slice(0, 1);
  }
  return all_read;
}

}  // namespace dsverify::arrow
