#include "formats/container/arrow/message.hpp"

#include "formats/container/ranges.hpp"

namespace dsverify::arrow {

namespace {

container::Piece read_metadata(const io::Source& file, uint64_t offset, uint64_t size) {
  container::require(size <= kLongestMetadata, "its metadata is damaged, or past the limit of 256 MiB");
  return container::read_range(file, offset, size);
}

}  // namespace

template <class Root>
Verified<Root>::Verified(const io::Source& file, uint64_t offset, uint64_t size)
    : Verified(read_metadata(file, offset, size).bytes) {}

template <class Root>
Verified<Root>::Verified(Bytes bytes) {
  constexpr flatbuffers::uoffset_t kMostLevels = 128;
  const size_t size = bytes.size();
  words_.resize(size / sizeof(uint64_t) + 1);
  bytes.copy(reinterpret_cast<char*>(words_.data()), size);
  // Tables can be shared, so that a few bytes stand for any number of them.
  flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(words_.data()), size, kMostLevels,
                                 static_cast<flatbuffers::uoffset_t>(size));
  container::require(verifier.VerifyBuffer<Root>(nullptr), "its metadata is damaged");
}

template class Verified<ipc::Message>;
template class Verified<ipc::Footer>;

Message Message::read(const io::Source& file, uint64_t offset, bool modern) {
  if (offset == file.size()) return {Kind::kEndOfFile};
  const uint64_t prefix = modern ? 8 : 4;
  if (!container::fits(offset, prefix, file.size())) return {Kind::kCut};
  const container::Piece head = container::read_range(file, offset, prefix);
  container::require(!modern || head.bytes.starts_with(kContinuation),
                     all_zero(head.bytes)
                         ? "zeros stand where a message is due, and loaders take them for its end"
                         : "no message starts where one is due");
  const auto length = load<uint32_t>(head.bytes, prefix - 4);
  if (length == 0) return {.kind = Kind::kEndMarker, .end = offset + prefix};
  if (length <= kLongestMetadata && !container::fits(offset + prefix, length, file.size()))
    return {Kind::kCut};

  const auto metadata = std::make_shared<const Verified<ipc::Message>>(file, offset + prefix, length);
  const int64_t body_length = (*metadata)->body_length();
  container::require(body_length >= 0 && (*metadata)->header() != nullptr, "its metadata is damaged");
  const uint64_t body = offset + prefix + length;
  return {Kind::kMessage, body, body + static_cast<uint64_t>(body_length), metadata};
}

}  // namespace dsverify::arrow
