#include "meaning/conventions/databases/layouts.hpp"

#include <algorithm>

#include "core/base/text.hpp"

namespace dsverify::conventions {
namespace {

constexpr size_t kMostDigits = 18;

size_t leading_digits(Bytes text) {
  return static_cast<size_t>(std::find_if_not(text.begin(), text.end(), is_digit) - text.begin());
}

std::optional<NumberedKey> numbered(Bytes pattern, Bytes prefix, Bytes digits) {
  if (digits.empty() || digits.size() > kMostDigits) return std::nullopt;
  const std::optional<uint64_t> number = parse_number<uint64_t>(digits);
  return number ? std::optional(NumberedKey{pattern, prefix, digits, *number}) : std::nullopt;
}

}  // namespace

std::optional<NumberedKey> NumberedKey::parse(Bytes key) {
  const size_t lead = leading_digits(key);
  if (lead == key.size()) return numbered("#", "", key);
  if (lead == 8 && key[lead] == '_') return numbered("#_*", "", key.substr(0, lead));
  if (lead > 0 && lead <= 4 && key[lead] == '-')
    return numbered("#-#", key.substr(0, lead + 1), key.substr(lead + 1));
  if (lead > 0) return std::nullopt;
  for (const Layout& layout : kLayouts) {
    for (const Bytes pattern : layout.patterns) {
      if (pattern.empty() || pattern.starts_with('#')) continue;
      const Bytes prefix = pattern.substr(0, pattern.size() - 1);
      if (key.starts_with(prefix)) return numbered(pattern, prefix, key.substr(prefix.size()));
    }
  }
  return std::nullopt;
}

bool is_bookkeeping(Bytes key) {
  if (key.empty() || is_digit(key[0])) return false;
  return (key.starts_with("__") && key.ends_with("__")) || key == "id_to_idx" ||
         key == "serialization_format" ||
         std::any_of(kLayouts.begin(), kLayouts.end(),
                     [&](const Layout& layout) { return layout.index_key == key; });
}

bool is_key_of_text(Bytes key) {
  const std::optional<NumberedKey> parsed = NumberedKey::parse(key);
  return parsed && parsed->pattern.starts_with("label");
}

std::optional<std::string> key_of_text_for(Bytes key_of_image) {
  const std::optional<NumberedKey> parsed = NumberedKey::parse(key_of_image);
  if (!parsed || !parsed->pattern.starts_with("image")) return std::nullopt;
  return std::string("label-").append(parsed->digits);
}

}  // namespace dsverify::conventions
