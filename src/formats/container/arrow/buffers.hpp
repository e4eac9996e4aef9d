// The buffers of a batch, in the order in which its fields take them. Everything throws container::Malformed.
#pragma once

#include <optional>

#include "formats/container/arrow/message.hpp"
#include "formats/container/codecs.hpp"

namespace dsverify::arrow {

constexpr const char* kBadBatch = "the buffers of a batch do not fit its rows";

class Buffer {
 public:
  Buffer() = default;
  // One that is read a stretch at a time.
  Buffer(const io::Source& file, uint64_t offset, uint64_t size)
      : file_(&file), offset_(offset), size_(size) {}
  struct Packing {
    container::Codec codec;
    uint64_t stored_size;
  };
  // One that is unpacked whole, when it is first needed.
  Buffer(const io::Source& file, uint64_t offset, uint64_t size, const Packing& packing)
      : file_(&file), offset_(offset), size_(size), packing_(packing) {}

  uint64_t size() const { return size_; }
  bool is_packed() const { return packing_.has_value(); }
  // Valid until the next call.
  Bytes slice(uint64_t begin, uint64_t size);

 private:
  const io::Source* file_ = nullptr;
  uint64_t offset_ = 0;
  uint64_t size_ = 0;
  std::optional<Packing> packing_;
  container::Piece held_;
  uint64_t held_from_ = 0;
};

class Buffers {
 public:
  Buffers(const io::Source& file, const Message& message);

  ipc::FieldNode next_node();
  Buffer next_buffer();
  bool has_more_buffers() const { return batch_.buffers() != nullptr && buffers_ < batch_.buffers()->size(); }
  // How many buffers of data the next field of views has.
  uint64_t next_variadic_count();

 private:
  const io::Source& file_;
  const Message& message_;
  const ipc::RecordBatch& batch_;
  std::optional<container::Codec> codec_;
  flatbuffers::uoffset_t nodes_ = 0;
  flatbuffers::uoffset_t buffers_ = 0;
  flatbuffers::uoffset_t counts_ = 0;
};

}  // namespace dsverify::arrow
