#include "formats/container/parquet/thrift.hpp"

#include <utility>

#include "formats/container/parquet/varints.hpp"
#include "formats/container/ranges.hpp"

namespace dsverify::parquet {

void ThriftReader::expect(bool holds) const { container::require(holds, complaint_); }

Bytes ThriftReader::take(uint64_t size) { return take_front(rest_, size, complaint_); }

uint64_t ThriftReader::take_varint() { return parquet::take_varint(rest_, complaint_); }

void ThriftReader::read_struct(std::initializer_list<int> required,
                               const std::function<void(int)>& on_field) {
  expect(std::exchange(next_, kNone) == kStruct && ++depth_ <= kMostLevels);
  uint64_t seen = 0;
  int16_t field = 0;
  // A field's number is given as a step from the one before, unless the step is too long.
  for (uint8_t head = 0; (head = take_byte()) != 0;) {
    field = static_cast<int16_t>(head >> 4 != 0 ? field + (head >> 4) : unzigzag(take_varint()));
    next_ = head & 15;
    expect(next_ != kNone);
    if (field >= 0 && field < 64) seen |= uint64_t{1} << field;
    on_field(field);
    if (next_ != kNone) skip();
  }
  for (const int number : required) expect((seen >> number & 1) != 0);
  --depth_;
}

// A field's type is its boolean value too, but an item has a byte for that.
void ThriftReader::begin_item(uint8_t type) {
  next_ = type == kTrue || type == kFalse ? uint8_t{kByte} : type;
}

void ThriftReader::read_list(const std::function<void()>& on_item) {
  const uint8_t type = std::exchange(next_, kNone);
  expect((type == kList || type == kSet) && ++depth_ <= kMostLevels);
  const uint8_t head = take_byte();
  for (uint64_t count = head >> 4 == 15 ? take_varint() : head >> 4; count != 0; --count) {
    begin_item(head & 15);
    on_item();
  }
  --depth_;
}

int64_t ThriftReader::read_integer() {
  const uint8_t type = std::exchange(next_, kNone);
  expect(type == kInt16 || type == kInt32 || type == kInt64);
  return unzigzag(take_varint());
}

uint64_t ThriftReader::read_size() {
  const int64_t value = read_integer();
  expect(value >= 0);
  return static_cast<uint64_t>(value);
}

Bytes ThriftReader::read_bytes() {
  expect(std::exchange(next_, kNone) == kBinary);
  return take(take_varint());
}

bool ThriftReader::read_bool() {
  expect(next_ == kTrue || next_ == kFalse);
  return std::exchange(next_, kNone) == kTrue;
}

void ThriftReader::skip() {
  switch (next_) {
    case kTrue:
    case kFalse: break;
    case kByte: take(1); break;
    case kInt16:
    case kInt32:
    case kInt64: take_varint(); break;
    case kDouble: take(8); break;
    case kUuid: take(16); break;
    case kBinary: read_bytes(); break;
    case kList:
    case kSet: read_list([this] { skip(); }); break;
    case kStruct: read_struct({}, [](int) {}); break;
    // Parquet has no maps.
    default: expect(false);
  }
  next_ = kNone;
}

}  // namespace dsverify::parquet
