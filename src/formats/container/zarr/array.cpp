#include "formats/container/zarr/array.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/nesting.hpp"
#include "core/base/text.hpp"
#include "formats/container/ranges.hpp"

namespace dsverify::zarr {
namespace {

using container::require;
using nlohmann::json;
using Step = Encoding::Step;

constexpr const char* kBadShape = "its shape and that of its chunks do not fit each other";
constexpr uint64_t kLargestProduct = uint64_t{1} << 62;
// The index of a shard is held whole, and takes 16 bytes for each.
constexpr uint64_t kMostChunksInShard = 1 << 22;

constexpr auto kSteps = std::to_array<std::pair<Bytes, Step>>({{"gzip", Step::kFramed},
                                                               {"zstd", Step::kFramed},
                                                               {"bz2", Step::kFramed},
                                                               {"lzma", Step::kFramed},
                                                               {"zlib", Step::kZlib},
                                                               {"blosc", Step::kBlosc},
                                                               {"lz4", Step::kLz4},
                                                               {"crc32c", Step::kChecksum}});
// These work on the array, before it is packed.
constexpr Bytes kKeepSize = " bytes endian transpose shuffle bitround ";
constexpr Bytes kChangeSize =
    " vlen-utf8 vlen-bytes vlen-array delta fixedscaleoffset quantize astype packbits categorize json2 "
    "msgpack2 pickle ";

bool is_among(Bytes names, Bytes name) { return names.find(" " + std::string(name) + " ") != Bytes::npos; }

// Python writes these words where JSON has none for them. No field that is read here can have them.
std::string without_odd_numbers(Bytes text) {
  std::string plain(text);
  for (const Bytes word : {"NaN", "Infinity"}) {
    for (size_t at = 0; (at = plain.find(word, at)) != Bytes::npos;)
      plain.replace(at, word.size(), word.size(), '1');
  }
  return plain;
}

Sides sides_in(const json& list) {
  require(list.is_array() && std::ranges::all_of(list, &json::is_number_unsigned), kBadShape);
  return list.get<Sides>();
}

uint64_t product_of(const Sides& sides, uint64_t product = 1) {
  for (const uint64_t side : sides) {
    require(side == 0 || product <= kLargestProduct / side, kBadShape);
    product *= side;
  }
  return product;
}

Sides grid_of(const Sides& whole, const Sides& part) {
  require(whole.size() == part.size(), kBadShape);
  Sides grid;
  for (size_t i = 0; i < whole.size(); ++i) {
    require(part[i] != 0 || whole[i] == 0, kBadShape);
    grid.push_back(whole[i] == 0 ? 0 : divide_up(whole[i], part[i]));
  }
  return grid;
}

// Version 2 has NumPy's "<f4", and version 3 has "float32". Null for records, objects and text of any length.
std::optional<uint64_t> size_of_type(const json& type) {
  const std::string name = type.is_string() ? type.get<std::string>() : "";
  if (name == "bool") return 1;
  const size_t digits = std::min(name.find_first_of("123456789"), name.size());
  const std::optional<uint32_t> number = parse_number<uint32_t>(name.substr(digits, name.find('[') - digits));
  if (!number) return std::nullopt;
  if (Bytes("<>|").find(name[0]) == Bytes::npos)
    return *number % 8 == 0 ? std::optional(*number / 8) : std::nullopt;
  return uint64_t{*number} * (name[1] == 'U' ? 4 : 1);
}

struct Codec {
  explicit Codec(const json& given) {
    constexpr Bytes kPackage = "numcodecs.";
    name = given.is_string() ? given : given.at(given.contains("id") ? "id" : "name");
    if (name.starts_with(kPackage)) name.erase(0, kPackage.size());
    if (given.is_object()) settings = given.value("configuration", given);
  }

  std::string name;
  json settings = json::object();
};

class EncodingReader {
 public:
  EncodingReader(std::optional<uint64_t> size_of_element, std::string& unknown)
      : size_of_element_(size_of_element), unknown_(unknown) {}

  Encoding read(const json& codecs, const Sides& chunk) const {
    Encoding encoding;
    if (size_of_element_) encoding.size = product_of(chunk, *size_of_element_);
    for (const json& each : codecs) {
      const Codec codec(each);
      const auto* step = std::ranges::find(kSteps, codec.name, &std::pair<Bytes, Step>::first);
      const bool is_on_array = encoding.steps.empty() && !encoding.sharding;
      // xz is the first of lzma's formats, and numcodecs can put a checksum before the bytes.
      const bool is_usual =
          codec.settings.value("format", json(1)) == 1 && codec.settings.value("location", json()) != "start";
      if (step != kSteps.end() && is_usual) {
        encoding.steps.push_back(step->second);
      } else if (is_on_array && codec.name == "sharding_indexed" && &each == &codecs.front()) {
        encoding.sharding = read_sharding(codec.settings, chunk);
        encoding.size.reset();
      } else if (is_on_array && is_among(kChangeSize, codec.name)) {
        encoding.size.reset();
      } else if (!is_on_array || !is_among(kKeepSize, codec.name)) {
        unknown_ = codec.name;
      }
    }
    return encoding;
  }

 private:
  Encoding::Sharding read_sharding(const json& settings, const Sides& shard) const {
    const Sides chunk = sides_in(settings.at("chunk_shape"));
    const Encoding index = read(settings.value("index_codecs", json{"bytes", "crc32c"}), {});
    Encoding::Sharding sharding{
        .chunk = chunk,
        .chunks = product_of(grid_of(shard, chunk)),
        .has_index_first = settings.value("index_location", "end") == "start",
        .has_checksum = index.steps == std::vector{Step::kChecksum},
        .inner = std::make_unique<Encoding>(read(settings.value("codecs", json::array()), chunk))};
    const std::string index_codecs = settings.value("index_codecs", json()).dump();
    if (sharding.chunks > kMostChunksInShard || (!index.steps.empty() && !sharding.has_checksum) ||
        index_codecs.find("big") != Bytes::npos || index_codecs.find("transpose") != Bytes::npos)
      unknown_ = "an unusual index of shards";
    return sharding;
  }

  std::optional<uint64_t> size_of_element_;
  std::string& unknown_;
};

Array read_second_version(const json& header) {
  Array array{.shape = sides_in(header.at("shape"))};
  const Sides chunk = sides_in(header.at("chunks"));
  array.grid = grid_of(array.shape, chunk);
  json codecs = header.value("filters", json());
  if (!header.at("compressor").is_null()) codecs.push_back(header.at("compressor"));
  array.encoding = EncodingReader(size_of_type(header.at("dtype")), array.unknown).read(codecs, chunk);
  return array;
}

Array read_third_version(const json& header) {
  Array array{.shape = sides_in(header.at("shape"))};
  const Codec grid(header.at("chunk_grid"));
  const Codec keys(header.at("chunk_key_encoding"));
  if (grid.name != "regular") array.unknown = grid.name;
  if (keys.name != "default" && keys.name != "v2") array.unknown = keys.name;
  if (!header.value("storage_transformers", json::array()).empty()) array.unknown = "a storage transformer";
  if (!array.unknown.empty()) return array;
  const Sides chunk = sides_in(grid.settings.at("chunk_shape"));
  array.grid = grid_of(array.shape, chunk);
  array.start_of_keys = keys.name == "default" ? "c" : "";
  array.encoding =
      EncodingReader(size_of_type(header.at("data_type")), array.unknown).read(header.at("codecs"), chunk);
  return array;
}

}  // namespace

std::optional<Array> Array::parse(Bytes name, Bytes text) try {
  require(!json_nests_too_deeply(text), "it is nested past the limit of 200 levels");
  const auto header = json::parse(without_odd_numbers(text));
  const bool is_second = name == ".zarray";
  if (!is_second && (name != "zarr.json" || header.at("node_type") != "array")) return std::nullopt;
  require(header.contains("fill_value"), "it lacks a fill value");
  Array array = is_second ? read_second_version(header) : read_third_version(header);
  product_of(array.shape);
  array.smallest_chunks =
      product_of(array.encoding.sharding ? grid_of(array.shape, array.encoding.sharding->chunk) : array.grid);
  return array;
} catch (const json::parse_error&) {
  throw container::Malformed("it is not valid JSON");
} catch (const json::exception&) {
  throw container::Malformed("it lacks a field that an array needs, or has one of the wrong type");
}

// Old writers put chunks in folders without saying so, so either separator is taken.
bool Array::has_chunk(Bytes key) const {
  if (!key.starts_with(start_of_keys)) return false;
  const std::vector<Bytes> numbers = fields_of(key.substr(start_of_keys.size()), "./");
  if (grid.empty()) return key == (start_of_keys.empty() ? "0" : start_of_keys);
  return std::ranges::equal(numbers, grid, [](Bytes number, uint64_t count) {
    return parse_number<uint64_t>(number).value_or(count) < count;
  });
}

}  // namespace dsverify::zarr
