// Thrift's compact protocol, in which Parquet writes its footer and the headers of its pages.
#pragma once

#include <functional>
#include <initializer_list>

#include "core/base/bytes.hpp"

namespace dsverify::parquet {

// Reads one value. Each method throws container::Malformed unless that value is next, and is sound.
class ThriftReader {
 public:
  static constexpr size_t kMostLevels = 64;

  // `complaint` is what it throws. The bytes start with a struct.
  ThriftReader(Bytes bytes, const char* complaint) : rest_(bytes), complaint_(complaint) {}

  // `on_field` is given a field's number. If it does not read the value, that is skipped.
  void read_struct(std::initializer_list<int> required, const std::function<void(int)>& on_field);
  // `on_item` has to read one.
  void read_list(const std::function<void()>& on_item);
  int64_t read_integer();
  // One that cannot be negative.
  uint64_t read_size();
  Bytes read_bytes();
  bool read_bool();

  size_t bytes_left() const { return rest_.size(); }

 private:
  enum Type : uint8_t {
    kNone,
    kTrue,
    kFalse,
    kByte,
    kInt16,
    kInt32,
    kInt64,
    kDouble,
    kBinary,
    kList,
    kSet,
    kMap,
    kStruct,
    kUuid
  };

  void expect(bool holds) const;
  Bytes take(uint64_t size);
  uint8_t take_byte() { return load<uint8_t>(take(1), 0); }
  uint64_t take_varint();
  void begin_item(uint8_t type);
  void skip();

  Bytes rest_;
  const char* complaint_;
  uint8_t next_ = kStruct;  // the type of the value that is due
  size_t depth_ = 0;
};

}  // namespace dsverify::parquet
