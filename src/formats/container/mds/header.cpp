#include "formats/container/mds/header.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/nesting.hpp"
#include "formats/container/ranges.hpp"

namespace dsverify::mds {
namespace {

using container::require;
using sample::Role;

constexpr size_t kWord = sizeof(uint32_t);

Role role_of(Bytes name, Bytes encoding, std::optional<uint32_t> size) {
  if (encoding == "jpeg" || encoding == "png") return Role::kImage;
  if (encoding == "pil") return Role::kPixels;
  if (encoding == "bytes" || encoding == "pkl") return Role::kBytes;
  if (encoding == "jpeg_array" || encoding == "jpegarray" || encoding.starts_with("list["))
    return Role::kUnread;
  const bool integer =
      (encoding.starts_with("int") || encoding.starts_with("uint")) && size >= 1 && size <= sizeof(int64_t);
  return integer && sample::names_a_label(name) ? Role::kLabel : Role::kOther;
}

Columns read_columns(Bytes configuration) {
  require(!json_nests_too_deeply(configuration), "the list of its columns is damaged");
  Columns columns;
  try {
    const auto document = nlohmann::json::parse(configuration);
    const auto names = document.at("column_names").get<std::vector<std::string>>();
    for (size_t i = 0; i < names.size(); ++i) {
      const auto encoding = document.at("column_encodings").at(i).get<std::string>();
      const nlohmann::json& stated = document.at("column_sizes").at(i);
      const auto size = stated.is_null() ? std::nullopt : std::optional(stated.get<uint32_t>());
      columns.all.push_back({names[i], size, role_of(names[i], encoding, size), encoding.starts_with("int")});
    }
  } catch (const nlohmann::json::exception&) {
    throw container::Malformed("the list of its columns is damaged");
  }
  return columns;
}

}  // namespace

size_t Columns::size_of_sizes() const {
  return kWord * static_cast<size_t>(std::count_if(all.begin(), all.end(),
                                                   [](const Column& column) { return !column.size; }));
}

uint64_t Columns::size_of_sample(Bytes sizes) const {
  uint64_t total = sizes.size();
  for (const Column& column : all) total += column.size.value_or(0);
  for (size_t at = 0; at + kWord <= sizes.size(); at += kWord) total += load<uint32_t>(sizes, at);
  return total;
}

std::vector<sample::Cell> Columns::cells_of(Bytes sample) const {
  std::vector<sample::Cell> cells(1);
  Bytes values = sample.substr(size_of_sizes());
  size_t next_size = 0;
  for (const Column& column : all) {
    const Bytes value =
        values.substr(0, column.size ? *column.size : load<uint32_t>(sample, kWord * next_size++));
    values.remove_prefix(value.size());
    cells.push_back(column.role == Role::kLabel
                        ? sample::Cell::of_label(sample::integer_in(value, column.is_signed))
                        : sample::Cell{column.role, column.name, value});
  }
  return cells;
}

bool Header::is_plausible(Bytes start) {
  if (start.size() < 2 * kWord || load<uint32_t>(start, 0) > kMostSamples) return false;
  const uint64_t configuration = kWord * (load<uint32_t>(start, 0) + uint64_t{2});
  const uint64_t first = load<uint32_t>(start, kWord);
  return first > configuration && first - configuration <= kLongestConfiguration;
}

std::optional<Header> Header::read(container::Stream& stream) {
  const Bytes start = stream.peek(2 * kWord);
  if (start.size() < 2 * kWord) return std::nullopt;
  require(is_plausible(start), "its count of samples or its first offset is damaged");
  const auto samples = load<uint32_t>(start, 0);
  const auto length = load<uint32_t>(start, kWord);
  const container::Piece piece = stream.take(length);
  if (piece.bytes.size() < length) return std::nullopt;

  Header header{std::vector<uint32_t>(samples + size_t{1}),
                read_columns(piece.bytes.substr(kWord * (samples + size_t{2})))};
  for (size_t i = 0; i < header.offsets.size(); ++i)
    header.offsets[i] = load<uint32_t>(piece.bytes, kWord * (i + 1));
  return header;
}

}  // namespace dsverify::mds
