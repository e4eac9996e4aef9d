#include "operations/recover/edit/renumbering.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "meaning/conventions/databases/census.hpp"

namespace dsverify::recover {
namespace {

constexpr size_t kMostSeries = 256;

struct Numbered {
  // The forms that layouts know, and any other key that has one number and is no file's name.
  static std::optional<Numbered> parse(Bytes key) {
    if (const std::optional<conventions::NumberedKey> known = conventions::NumberedKey::parse(key))
      return Numbered{known->pattern, known->prefix, known->digits,
                      key.substr(known->prefix.size() + known->digits.size()), known->number};
    const auto begin = static_cast<size_t>(std::find_if(key.begin(), key.end(), is_digit) - key.begin());
    const Bytes digits = key.substr(begin, key.find_last_of("0123456789") + 1 - begin);
    const std::optional<uint64_t> number = parse_number<uint64_t>(digits);
    const bool is_plain_text =
        std::all_of(key.begin(), key.end(), [](char c) { return c >= ' ' && c != '.' && c != '/'; });
    if (!number || !is_plain_text) return std::nullopt;
    return Numbered{"", key.substr(0, begin), digits, key.substr(begin + digits.size()), *number};
  }

  // Caffe's keys end in the names of their files.
  std::string series() const { return fmt::format("{}#{}", before, pattern.ends_with('*') ? "*" : after); }

  Bytes pattern;
  Bytes before;
  Bytes digits;
  Bytes after;
  uint64_t number = 0;
};

}  // namespace

Renumbering::Renumbering(const container::Walk& walk, const KeySet& dropped)
    : walk_(walk), dropped_(dropped) {
  conventions::for_each_key(walk, [&](Bytes key, const container::RecordCursor&) {
    const std::optional<Numbered> numbered = Numbered::parse(key);
    if (!numbered ||
        (numbered->pattern.empty() && series_.size() >= kMostSeries && !series_.contains(numbered->series())))
      return;
    Series& series = series_.try_emplace(numbered->series(), Series{numbered->pattern}).first->second;
    ++series.count;
    series.lowest = std::min(series.lowest, numbered->number);
    series.highest = std::max(series.highest, numbered->number);
    if (numbered->digits.size() > 1 && numbered->digits[0] == '0') series.width = numbered->digits.size();
  });
}

bool Renumbering::close_promised(const conventions::Layout& layout, std::optional<uint64_t> count) {
  NumberRange range{layout.first, count.value_or(0)};
  size_t required = 0;
  for (auto& [name, series] : series_) {
    if (series.pattern.empty() ||
        std::count(layout.patterns.begin(), layout.patterns.end(), series.pattern) == 0)
      continue;
    // Its writer counted from the other of 0 and 1, which is no loss to be closed up.
    if (series.count == count && series.span() == NumberRange{1 - layout.first, series.count}) return false;
    if (!count && series.lowest < layout.first) return false;
    series.role = Series::Role::kRequired;
    series.width = std::max<size_t>(series.width, layout.digits);
    if (!count) range.count = std::max(range.count, series.highest + 1 - layout.first);
    ++required;
  }
  // Without its count, nothing else says that a whole series has not been lost too.
  if (!count && required < 2) return false;
  accompany_within(range);
  return close(range);
}

bool Renumbering::close_listed(const std::vector<std::string>& keys) {
  std::vector<uint64_t> numbers;
  numbers.reserve(keys.size());
  for (const std::string& key : keys) numbers.push_back(parse_number<uint64_t>(key).value_or(UINT64_MAX));
  std::sort(numbers.begin(), numbers.end());
  const auto series = series_.find("#");
  if (series == series_.end() || keys.empty() || numbers.front() > 1 ||
      numbers.back() != numbers.front() + keys.size() - 1)
    return false;
  series->second.role = Series::Role::kRequired;
  return close({numbers.front(), keys.size()});
}

bool Renumbering::close_unbroken() {
  const std::optional<Numbered> example =
      dropped_.empty() ? std::nullopt : Numbered::parse(*dropped_.begin());
  const auto own = example ? series_.find(example->series()) : series_.end();
  if (own == series_.end() || own->second.lowest > 1 || own->second.count != own->second.span().count)
    return false;
  for (auto& [name, series] : series_) {
    if (series.span() == own->second.span() && series.count == own->second.count)
      series.role = Series::Role::kRequired;
  }
  accompany_within(own->second.span());
  return close(own->second.span());
}

// Such as the paths that some writers store beside images and labels.
void Renumbering::accompany_within(NumberRange range) {
  for (auto& [name, series] : series_) {
    if (series.role == Series::Role::kUnrelated && range.contains(series.lowest) &&
        range.contains(series.highest) && 2 * series.count > range.count)
      series.role = Series::Role::kAccompanies;
  }
}

bool Renumbering::close(NumberRange range) {
  std::vector<uint64_t> numbers;  // once for each required series that has it
  std::set<uint64_t> dropped;
  conventions::for_each_key(walk_, [&](Bytes key, const container::RecordCursor&) {
    const std::optional<Numbered> numbered = Numbered::parse(key);
    const auto series =
        numbered && range.contains(numbered->number) ? series_.find(numbered->series()) : series_.end();
    if (!numbered || series == series_.end() || series->second.role == Series::Role::kUnrelated) return;
    if (dropped_.contains(key)) dropped.insert(numbered->number);
    if (series->second.role == Series::Role::kRequired) numbers.push_back(numbered->number);
  });
  std::sort(numbers.begin(), numbers.end());
  const auto required = std::count_if(series_.begin(), series_.end(), [](const auto& each) {
    return each.second.role == Series::Role::kRequired;
  });
  for (auto first = numbers.begin(); first != numbers.end();) {
    const auto end = std::upper_bound(first, numbers.end(), *first);
    if (end - first >= required && !dropped.contains(*first)) survivors_.push_back(*first);
    first = end;
  }
  if (!survivors_.empty()) range_ = range;
  return !survivors_.empty();
}

bool Renumbering::follows(Bytes key) const {
  const std::optional<Numbered> numbered = Numbered::parse(key);
  const auto series = numbered ? series_.find(numbered->series()) : series_.end();
  return series != series_.end() && series->second.role != Series::Role::kUnrelated;
}

std::optional<std::string> Renumbering::new_key(Bytes key) const {
  if (dropped_.contains(key)) return std::nullopt;
  const std::optional<Numbered> numbered = Numbered::parse(key);
  if (!numbered || !range_.contains(numbered->number)) return std::string(key);
  const auto series = series_.find(numbered->series());
  if (series == series_.end() || series->second.role == Series::Role::kUnrelated) return std::string(key);
  const auto place = std::lower_bound(survivors_.begin(), survivors_.end(), numbered->number);
  if (place == survivors_.end() || *place != numbered->number) return std::nullopt;
  const uint64_t number = range_.first + static_cast<uint64_t>(place - survivors_.begin());
  return fmt::format("{}{:0{}}{}", numbered->before, number, std::max<size_t>(series->second.width, 1),
                     numbered->after);
}

}  // namespace dsverify::recover
