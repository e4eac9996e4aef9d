#include "formats/container/arrow/buffers.hpp"

#include "formats/container/ranges.hpp"

namespace dsverify::arrow {
namespace {

using container::require;

constexpr uint64_t kStretch = 256 * kKiB;

const ipc::RecordBatch& batch_in(const Message& message) {
  require(message.metadata != nullptr, kBadBatch);
  const ipc::DictionaryBatch* dictionary = (*message.metadata)->header_as_DictionaryBatch();
  const ipc::RecordBatch* batch =
      dictionary != nullptr ? dictionary->data() : (*message.metadata)->header_as_RecordBatch();
  if (batch == nullptr) throw container::Malformed(kBadBatch);
  return *batch;
}

template <class Stored>
auto next_item(const flatbuffers::Vector<Stored>* items, flatbuffers::uoffset_t& taken) {
  if (items == nullptr || taken >= items->size()) throw container::Malformed(kBadBatch);
  return item_of(*items, taken++);
}

}  // namespace

Bytes Buffer::slice(uint64_t begin, uint64_t size) {
  require(container::fits(begin, size, size_), kBadBatch);
  if (size == 0) return {};
  if (packing_ && held_.bytes.empty())
    held_ = container::unpack(packing_->codec,
                              container::read_range(*file_, offset_, packing_->stored_size).bytes, size_,
                              file_->context().buffers);
  if (begin < held_from_ || !container::fits(begin - held_from_, size, held_.bytes.size())) {
    held_ = container::read_range(*file_, offset_ + begin, std::max(size, std::min(kStretch, size_ - begin)));
    held_from_ = begin;
  }
  return held_.bytes.substr(begin - held_from_, size);
}

Buffers::Buffers(const io::Source& file, const Message& message)
    : file_(file), message_(message), batch_(batch_in(message)) {
  if (const ipc::Compression* compression = batch_.compression()) {
    require(compression->codec() == 0 || compression->codec() == 1, kBadBatch);
    codec_ = compression->codec() == 0 ? container::Codec::kLz4Frame : container::Codec::kZstd;
  }
}

ipc::FieldNode Buffers::next_node() {
  const ipc::FieldNode node = next_item(batch_.nodes(), nodes_);
  require(node.nulls() >= 0 && node.nulls() <= node.length() &&
              static_cast<uint64_t>(node.length()) <= container::kMostRows,
          kBadBatch);
  return node;
}

uint64_t Buffers::next_variadic_count() {
  return static_cast<uint64_t>(next_item(batch_.variadic_counts(), counts_));
}

// A compressed one starts with its size, which is -1 if it was left as it is after all.
Buffer Buffers::next_buffer() {
  const ipc::Buffer place = next_item(batch_.buffers(), buffers_);
  const auto stored_size = static_cast<uint64_t>(place.length());
  if (stored_size == 0) return {};
  require(container::fits(static_cast<uint64_t>(place.offset()), stored_size, message_.end - message_.body),
          kBadBatch);
  const uint64_t offset = message_.body + static_cast<uint64_t>(place.offset());
  if (!codec_) return {file_, offset, stored_size};

  constexpr uint64_t kPrefix = sizeof(uint64_t);
  require(stored_size >= kPrefix, kBadBatch);
  const auto size = load<uint64_t>(container::read_range(file_, offset, kPrefix).bytes, 0);
  if (size == UINT64_MAX) return {file_, offset + kPrefix, stored_size - kPrefix};
  if (size == 0) return {};
  require(size <= container::kLargestPackedBlock, "a compressed block is past the limit of 2 GiB");
  return {file_, offset + kPrefix, size, {*codec_, stored_size - kPrefix}};
}

}  // namespace dsverify::arrow
