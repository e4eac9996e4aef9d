// The manifest's primitive types. Encoder and Decoder have the same methods, so that one function
// in sections.cpp lays out each structure for both.
#pragma once

#include <limits>
#include <string>
#include <vector>

#include "formats/manifest/manifest.hpp"

namespace dsverify::manifest {

// No block is longer, before or after decompression.
constexpr uint64_t kMaxBlockSize = kGiB;

class Encoder {
 public:
  static constexpr bool kWrites = true;

  template <std::unsigned_integral T>
  void number(T value) {
    uint64_t rest = value;
    for (; rest >= 0x80; rest >>= 7) out_ += static_cast<char>(rest | 0x80);
    out_ += static_cast<char>(rest);
  }
  // Of an enum whose values run from zero to `last`.
  template <class Enum>
  void choice(Enum value, Enum /*last*/) {
    number(static_cast<uint64_t>(value));
  }
  template <size_t N>
  void fixed(const std::array<char, N>& bytes) {
    out_ += view(bytes);
  }
  void text(Bytes bytes) {
    number(bytes.size());
    out_ += bytes;
  }
  // Only what differs from `previous`, which it then replaces.
  void text_after(std::string& previous, Bytes bytes);

  template <class T, class Each>
  void list(const std::vector<T>& items, Each each) {
    number(items.size());
    for (const T& item : items) each(item);
  }

  const std::string& bytes() const { return out_; }

 private:
  std::string out_;
};

// Throws Damaged rather than read past its input.
class Decoder {
 public:
  static constexpr bool kWrites = false;

  explicit Decoder(Bytes input = {}) : rest_(input) {}

  template <std::unsigned_integral T>
  void number(T& value) {
    const uint64_t read = varint();
    if (read > std::numeric_limits<T>::max()) throw Damaged("a number is out of range");
    value = static_cast<T>(read);
  }
  template <class Enum>
  void choice(Enum& value, Enum last) {
    const uint64_t read = varint();
    if (read > static_cast<uint64_t>(last)) throw Damaged("a number is out of range");
    value = static_cast<Enum>(read);
  }
  template <size_t N>
  void fixed(std::array<char, N>& bytes) {
    take(N).copy(bytes.data(), N);
  }
  void text(std::string& bytes) { bytes = take(varint()); }

  // Grows as items arrive, so that a wrong count cannot reserve memory.
  template <class T, class Each>
  void list(std::vector<T>& items, Each each) {
    for (uint64_t count = varint(); count > 0; --count) each(items.emplace_back());
  }

  uint64_t varint();
  Bytes take(uint64_t size);
  // Turns `previous` into the text that follows it.
  const std::string& update(std::string& previous);
  Bytes rest() const { return rest_; }

 private:
  Bytes rest_;
};

// Throws Damaged unless these are the block's bytes.
void require_checksum(const Block& block, Bytes bytes);

// One zstd frame that states its content size.
std::string compress(Bytes bytes);
std::string decompress(Bytes frame);

}  // namespace dsverify::manifest
