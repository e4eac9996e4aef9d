// The messages of an Arrow stream: each is a length, a FlatBuffer, and a body.
#pragma once

#include <memory>
#include <string>

#include "arrow/ipc_generated.h"
#include "core/io/source.hpp"

namespace dsverify::arrow {

constexpr Bytes kFileMagic = "ARROW1";
// Since 2019 it comes before each message's length.
constexpr Bytes kContinuation = "\xFF\xFF\xFF\xFF";
constexpr uint64_t kLongestMetadata = 256 * kMiB;

// A FlatBuffer that has passed the library's verifier.
template <class Root>
class Verified {
 public:
  // Throws container::Malformed.
  Verified(const io::Source& file, uint64_t offset, uint64_t size);
  explicit Verified(Bytes bytes);
  const Root* operator->() const { return flatbuffers::GetRoot<Root>(words_.data()); }

 private:
  std::vector<uint64_t> words_;  // for their alignment
};

// A copy, since the verifier does not hold the items of a vector to their alignment.
template <class Stored>
auto item_of(const flatbuffers::Vector<Stored>& items, flatbuffers::uoffset_t index) {
  using Item = std::remove_const_t<std::remove_pointer_t<Stored>>;
  return from_raw_bytes<Item>(
      {reinterpret_cast<const char*>(items.Data()) + index * sizeof(Item), sizeof(Item)});
}

// What stands at a place where a message is due.
struct Message {
  enum class Kind { kMessage, kEndMarker, kEndOfFile, kCut };

  // Throws container::Malformed. `modern` says that the stream's first message had the continuation.
  static Message read(const io::Source& file, uint64_t offset, bool modern);

  Kind kind = Kind::kMessage;
  uint64_t body = 0;  // where it starts
  uint64_t end = 0;   // which may be past the file's
  std::shared_ptr<const Verified<ipc::Message>> metadata{};
};

}  // namespace dsverify::arrow
