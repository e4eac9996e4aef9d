#include "formats/media/sample/npy.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>
#include <utility>

#include "core/base/text.hpp"
#include "formats/media/sample/atoms.hpp"

namespace dsverify::sample {
namespace {

using Literal = nlohmann::json;

// Reads the dicts, lists, tuples, strings, integers and booleans that repr() writes. Escapes stay as they
// are.
class LiteralReader {
 public:
  explicit LiteralReader(Bytes text) : rest_(text) {}

  // The digits of the first number under the outermost key "shape", once it has been read.
  Bytes first_side() const { return first_side_; }

  std::optional<Literal> read_all() {
    std::optional<Literal> value = read(0);
    return trimmed(rest_).empty() ? value : std::nullopt;
  }

 private:
  bool take(Bytes token) {
    while (rest_.starts_with(' ') || rest_.starts_with('\n')) rest_.remove_prefix(1);
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  std::optional<Literal> read(size_t depth) {
    if (depth > kMaxNesting) return std::nullopt;
    if (take("{")) return read_items(Literal::object(), "}", depth);
    if (take("[")) return read_items(Literal::array(), "]", depth);
    if (take("(")) return read_items(Literal::array(), ")", depth);
    if (take("True")) return Literal(true);
    if (take("False")) return Literal(false);
    // Python 2 marks Unicode strings.
    if (take("'") || take("u'")) return read_string('\'');
    if (take("\"")) return read_string('"');
    const Bytes digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
    rest_.remove_prefix(digits.size());
    take("L");
    if (std::exchange(is_in_shape_, false)) first_side_ = Bytes(digits.data(), rest_.data());
    const std::optional<uint64_t> number = parse_number<uint64_t>(digits);
    return number ? std::optional(Literal(*number)) : std::nullopt;
  }

  std::optional<Literal> read_string(char quote) {
    for (size_t at = 0; at < rest_.size(); at += rest_[at] == '\\' ? 2U : 1U) {
      if (rest_[at] == quote) return Literal(std::exchange(rest_, rest_.substr(at + 1)).substr(0, at));
    }
    return std::nullopt;
  }

  std::optional<Literal> read_items(Literal items, Bytes close, size_t depth) {
    for (bool more = true; !take(close); more = take(",")) {
      std::optional<Literal> item = more ? read(depth + 1) : std::nullopt;
      if (!item) return std::nullopt;
      if (items.is_array()) {
        items.push_back(std::move(*item));
        continue;
      }
      is_in_shape_ = depth == 0 && *item == "shape";
      std::optional<Literal> value = item->is_string() && take(":") ? read(depth + 1) : std::nullopt;
      if (!value) return std::nullopt;
      items[item->get<std::string>()] = std::move(*value);
    }
    return items;
  }

  Bytes rest_;
  Bytes first_side_;
  bool is_in_shape_ = false;
};

// It stays at the largest number, which no file is as long as.
uint64_t saturated_product(uint64_t a, uint64_t b) {
  return b != 0 && a > UINT64_MAX / b ? UINT64_MAX : a * b;
}

std::optional<std::vector<uint64_t>> sides_in(const Literal& shape) {
  const auto is_side = [](const Literal& side) { return side.is_number_unsigned(); };
  if (!shape.is_array() || !std::all_of(shape.begin(), shape.end(), is_side)) return std::nullopt;
  return shape.get<std::vector<uint64_t>>();
}

// Of one element. Null for Python objects, and for a type that NumPy has added since.
std::optional<uint64_t> size_of_type(const Literal& type) {
  if (type.is_string()) {
    Bytes text = type.get_ref<const std::string&>();
    if (text.find_first_of("<>|=") == 0) text.remove_prefix(1);
    if (text.empty() || text[0] == 'O') return std::nullopt;
    const std::optional<uint32_t> size =
        parse_number<uint32_t>(text.substr(0, text.find('[')).substr(std::min<size_t>(1, text.find('['))));
    return size ? std::optional(uint64_t{*size} * (text[0] == 'U' ? 4 : 1)) : std::nullopt;
  }
  uint64_t total = 0;
  // Each field is a name, a type and perhaps a shape.
  for (const Literal& field : type) {
    if (!field.is_array() || field.size() < 2) return std::nullopt;
    std::optional<uint64_t> size = size_of_type(field[1]);
    const auto sides = field.size() > 2 ? sides_in(field[2]) : std::vector<uint64_t>();
    if (!size || !sides) return std::nullopt;
    for (const uint64_t side : *sides) size = saturated_product(*size, side);
    total += std::min(*size, UINT64_MAX - total);
  }
  return total;
}

size_t size_of_preamble(Bytes start) {
  return start[NpyHeader::kMagic.size()] == 1 ? 10 : NpyHeader::kPreamble;
}

}  // namespace

uint64_t NpyHeader::length_in(Bytes start) {
  const size_t preamble = size_of_preamble(start);
  return preamble + (preamble == kPreamble ? load<uint32_t>(start, 8) : load<uint16_t>(start, 8));
}

std::optional<NpyHeader> NpyHeader::parse(Bytes header) {
  if (header.size() < kPreamble || header.size() > kLongest) return std::nullopt;
  const auto major = load<uint8_t>(header, kMagic.size());
  if (major < 1 || major > 3 || header[kMagic.size() + 1] != 0) return std::nullopt;
  // A length that is a little short still parses, and shifts all the data.
  if (!header.ends_with('\n') && header.size() % 16 != 0) return std::nullopt;
  LiteralReader reader(header.substr(size_of_preamble(header)));
  Literal fields = reader.read_all().value_or(Literal());
  if (!fields.is_object()) return std::nullopt;
  const Literal type = fields["descr"];
  const auto shape = sides_in(fields["shape"]);
  if (!shape || !fields["fortran_order"].is_boolean() || !(type.is_string() || type.is_array()))
    return std::nullopt;

  NpyHeader parsed{type.is_string() ? type.get<std::string>() : "", fields["fortran_order"].get<bool>(),
                   *shape};
  if (const std::optional<uint64_t> element = size_of_type(type))
    parsed.data_size = std::accumulate(shape->begin(), shape->end(), *element, saturated_product);
  if (!shape->empty()) {
    const auto begin = static_cast<uint64_t>(reader.first_side().data() - header.data());
    parsed.first_side = {begin, begin + reader.first_side().size()};
  }
  return parsed;
}

}  // namespace dsverify::sample
