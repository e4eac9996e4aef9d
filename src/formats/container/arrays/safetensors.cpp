// safetensors: the length of a JSON header, the header, and tensors that have to fill the rest exactly.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/nesting.hpp"
#include "core/base/text.hpp"
#include "formats/container/arrays/arrays.hpp"
#include "formats/container/opening.hpp"

namespace dsverify::arrays {
namespace {

// The library's own.
constexpr uint64_t kLongestTensorHeader = 100'000'000;

bool starts_with_json_header(Bytes start) {
  return start.size() > 8 && load<uint64_t>(start, 0) <= kLongestTensorHeader && start[8] == '{';
}

// A type's name has its bits, as BF16 and F8_E4M3 do.
bool fills(const nlohmann::json& tensor, uint64_t size) {
  const auto type = tensor.at("dtype").get<std::string>();
  const Bytes from_digits = Bytes(type).substr(std::min(type.find_first_of("123456789"), type.size()));
  long double bits = parse_number<unsigned>(from_digits.substr(0, from_digits.find('_'))).value_or(8);
  for (const uint64_t side : tensor.at("shape").get<std::vector<uint64_t>>())
    bits *= static_cast<long double>(side);
  return bits == static_cast<long double>(size) * 8;
}

// Null unless the header is sound, and its tensors follow each other without a gap.
std::optional<uint64_t> size_of_tensors(Bytes header) {
  if (json_nests_too_deeply(header)) return std::nullopt;
  std::vector<std::pair<uint64_t, uint64_t>> places;
  try {
    const auto document = nlohmann::json::parse(header);
    for (const auto& [name, tensor] : document.items()) {
      if (name == "__metadata__") continue;
      const auto [begin, end] =
          places.emplace_back(tensor.at("data_offsets").get<std::pair<uint64_t, uint64_t>>());
      if (end < begin || end > INT64_MAX || !fills(tensor, end - begin)) return std::nullopt;
    }
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
  std::sort(places.begin(), places.end());
  uint64_t size = 0;
  for (const auto& [begin, end] : places) {
    if (std::exchange(size, end) != begin) return std::nullopt;
  }
  return size;
}

container::Survey survey_safetensors(const io::Source& file,
                                     const std::optional<container::Listed>& /*listed*/) {
  const io::Chunk start = file.read(0, 9);
  if (!starts_with_json_header(start.bytes()))
    return container::survey_of_wrong_format(file, "a safetensors file");
  const uint64_t data = 8 + load<uint64_t>(start.bytes(), 0);
  if (data > file.size()) return survey_of_cut_header();
  const std::optional<uint64_t> size = size_of_tensors(file.read(8, data - 8).bytes());
  if (!size) return survey_of_broken_rule("its header is malformed, or its tensors do not follow each other");
  if (file.size() > data + *size) return survey_of_broken_rule("more follows its last tensor");
  return survey_of_length(file, data + *size);
}

bool starts_as_safetensors(Bytes start, const io::Source& /*file*/) {
  return starts_with_json_header(start) &&
         (start.find("\"data_offsets\"") != Bytes::npos || start.find("\"__metadata__\"") != Bytes::npos);
}

}  // namespace

constexpr container::Format kSafetensors{
    .name = "safetensors",
    .identity = container::Identity::kBytes,
    .holds = container::Holds::kNoRecords,
    .promises = [](Bytes path) { return container::name_ends_in(path, {".safetensors"}); },
    .claims = starts_as_safetensors,
    .survey = survey_safetensors};

}  // namespace dsverify::arrays
