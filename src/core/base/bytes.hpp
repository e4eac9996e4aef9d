#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

namespace dsverify {

// Borrowed bytes: keys, values, pages and paths. Comparison is unsigned and bytewise.
using Bytes = std::string_view;

constexpr uint64_t kKiB = 1024;
constexpr uint64_t kMiB = 1024 * kKiB;
constexpr uint64_t kGiB = 1024 * kMiB;

constexpr uint64_t divide_up(uint64_t n, uint64_t unit) { return n / unit + (n % unit != 0 ? 1 : 0); }
constexpr uint64_t round_up(uint64_t n, uint64_t unit) { return divide_up(n, unit) * unit; }
constexpr uint64_t round_down(uint64_t n, uint64_t unit) { return n - n % unit; }

template <size_t N>
Bytes view(const std::array<char, N>& bytes) {
  return {bytes.data(), N};
}

template <std::unsigned_integral T>
T reorder(T value, std::endian order) {
  if (order == std::endian::native) return value;
  return static_cast<T>(__builtin_bswap64(value) >> (64 - 8 * sizeof(T)));
}

// The caller has checked that the integer lies inside `bytes`.
template <std::unsigned_integral T>
T load(Bytes bytes, size_t offset, std::endian order = std::endian::little) {
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return reorder(value, order);
}

template <std::unsigned_integral T>
std::array<char, sizeof(T)> encode(T value, std::endian order = std::endian::little) {
  return std::bit_cast<std::array<char, sizeof(T)>>(reorder(value, order));
}

template <std::unsigned_integral T>
void append(std::string& out, T value, std::endian order = std::endian::little) {
  out += view(encode(value, order));
}

// A struct as bytes and back, for scratch data that never leaves the process.
template <class T>
requires std::has_unique_object_representations_v<T> Bytes raw_bytes(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class T>
T from_raw_bytes(Bytes bytes) {
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

inline bool all_zero(Bytes bytes) {
  return bytes.empty() || (bytes[0] == '\0' && bytes.substr(1) == bytes.substr(0, bytes.size() - 1));
}

std::string to_hex(Bytes bytes);
std::optional<std::string> from_hex(Bytes text);
std::string ascii_lower(Bytes text);
bool is_utf8(Bytes bytes);

}  // namespace dsverify
