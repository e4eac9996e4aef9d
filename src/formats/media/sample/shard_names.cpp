#include "formats/media/sample/shard_names.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/io/path.hpp"

namespace dsverify::sample {
namespace {

constexpr Bytes kDigits = "0123456789";
constexpr Bytes kOf = "-of-";
constexpr size_t kShortestHash = 8;
constexpr size_t kLongestNumber = 18;

// A hash ends the stem, after a separator, or is all of it.
std::string with_hash_as(Bytes name, Bytes mark) {
  const Bytes stem = name.substr(0, name.find('.'));
  const size_t begin = stem.find_last_not_of("0123456789abcdef") + 1;
  const bool set_apart = begin == 0 || stem[begin - 1] == '-' || stem[begin - 1] == '_';
  if (!set_apart || stem.size() - begin < kShortestHash) return std::string(name);
  return fmt::format("{}{}{}", stem.substr(0, begin), mark, name.substr(stem.size()));
}

Bytes digits_at(Bytes text, size_t begin) {
  return text.substr(begin, text.find_first_not_of(kDigits, begin) - begin);
}

// The one before "-of-" and a count; otherwise the longest, and the last of those.
Bytes number_in(Bytes name) {
  Bytes longest;
  for (size_t at = name.find_first_of(kDigits); at != Bytes::npos; at = name.find_first_of(kDigits, at)) {
    const Bytes digits = digits_at(name, at);
    at += digits.size();
    if (name.substr(at).starts_with(kOf) && !digits_at(name, at + kOf.size()).empty()) return digits;
    if (digits.size() >= longest.size()) longest = digits;
  }
  return longest;
}

}  // namespace

std::string pattern_of_shard(Bytes path) {
  std::string pattern;
  for (const char c : with_hash_as(io::name_of(path), "0")) {
    if (!is_digit(c) || !pattern.ends_with('0')) pattern += is_digit(c) ? '0' : c;
  }
  // One may have a hash where the other has none.
  const size_t stem_end = std::min(pattern.find('.'), pattern.size());
  const size_t kept = Bytes(pattern).substr(0, stem_end).find_last_not_of("0-_") + 1;
  return io::join(io::folder_of(path), pattern.erase(kept, stem_end - kept));
}

std::optional<NumberedShard> NumberedShard::parse(Bytes path) {
  const Bytes digits = number_in(io::name_of(path));
  if (digits.empty() || digits.size() > kLongestNumber) return std::nullopt;
  const auto begin = static_cast<size_t>(digits.data() - path.data());
  const Bytes after = path.substr(begin + digits.size());
  NumberedShard shard{std::string(path.substr(0, begin)), std::string(after),
                      parse_number<uint64_t>(digits).value_or(0), digits.size()};
  if (!after.starts_with(kOf)) return shard;
  const Bytes count = digits_at(after, kOf.size());
  if (count.size() <= kLongestNumber) shard.count = parse_number<uint64_t>(count);
  shard.after = fmt::format("{}{}{}", kOf, count, with_hash_as(after.substr(kOf.size() + count.size()), "*"));
  return shard;
}

bool NumberedShard::ends_in_count() const {
  constexpr size_t kShortestPaddedCount = 5;
  return count && after.size() >= kOf.size() + kShortestPaddedCount &&
         after.find_first_not_of(kDigits, kOf.size()) == Bytes::npos;
}

std::string NumberedShard::path_of(uint64_t other) const {
  return fmt::format("{}{:0{}}{}", before, other, digits, after);
}

}  // namespace dsverify::sample
