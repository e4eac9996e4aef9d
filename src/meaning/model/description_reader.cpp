// Reads dsverify.yaml. Whatever it does not know is an error, since a misspelt key would switch off a check.
#include <fmt/format.h>

#include "core/base/text.hpp"
#include "dsverify/dsverify.hpp"
#include "meaning/model/description.hpp"
#include "meaning/model/yaml.hpp"

namespace dsverify::model {
namespace {

[[noreturn]] void refuse(const YAML::Node& node, const std::string& why) {
  throw YAML::RepresentationException(node.Mark(), why);
}

using Fields = std::map<std::string, YAML::Node, std::less<>>;

// Any key is allowed if there are no `known` ones. A key with no value is left out.
Fields mapping_in(const YAML::Node& node, Bytes what, const std::vector<Bytes>& known) {
  if (!node.IsMap()) refuse(node, fmt::format("{} is a mapping, with a space after each colon", what));
  Fields fields;
  for (const auto& field : node) {
    const std::string& key = field.first.Scalar();
    if (!known.empty() && std::count(known.begin(), known.end(), key) == 0)
      refuse(field.first,
             fmt::format("{} has no key '{}'. Its keys are {}", what, key, fmt::join(known, ", ")));
    if (!fields.emplace(key, field.second).second)
      refuse(field.first, fmt::format("'{}' is given twice", key));
    if (field.second.IsNull() && known.empty()) refuse(field.first, fmt::format("'{}' is empty", key));
  }
  std::erase_if(fields, [](const auto& field) { return field.second.IsNull(); });
  return fields;
}

const std::string& text_in(const YAML::Node& node) {
  if (!node.IsScalar()) refuse(node, "text is due here. Put a pattern with {id} in quotation marks");
  return node.Scalar();
}

std::vector<YAML::Node> one_or_many(const YAML::Node& node) {
  return node.IsSequence() ? node.as<std::vector<YAML::Node>>() : std::vector{node};
}

bool flag_in(const Fields& fields, Bytes key, bool otherwise = false) {
  const auto field = fields.find(key);
  if (field != fields.end() && !YAML::convert<bool>::decode(field->second, otherwise))
    refuse(field->second, fmt::format("{} is true or false", key));
  return otherwise;
}

Pattern pattern_in(const YAML::Node& node) {
  Bytes text = text_in(node);
  if (text.size() > kLongestPath) refuse(node, "a pattern is past the limit of 4,096 bytes");
  if (text.starts_with("./") || text == ".") text.remove_prefix(std::min<size_t>(2, text.size()));
  if (text.ends_with('/')) text.remove_suffix(1);
  try {
    return Pattern(text);
  } catch (const std::invalid_argument& error) {
    refuse(node, fmt::format("the pattern {} cannot be used: {}", text, error.what()));
  }
}

void read_kind(const YAML::Node& node, Conventions conventions, Part& part) {
  const std::string& is = text_in(node);
  std::vector<Bytes> names = {"image", "mask", "file"};
  for (const Convention* convention : conventions) {
    names.push_back(convention->name);
    if (convention->name == is) part.convention = convention;
  }
  const auto place = static_cast<size_t>(std::find(names.begin(), names.end(), is) - names.begin());
  if (place == names.size())
    refuse(node, fmt::format("`is` takes {}, and not '{}'", fmt::join(names, ", "), is));
  part.is = part.convention != nullptr ? Part::Is::kConvention : static_cast<Part::Is>(place);
  const bool has_document = part.convention != nullptr && part.convention->read_document != nullptr;
  if (part.is_document() && !has_document && part.is != Part::Is::kFile)
    refuse(node, fmt::format("each sample has its own {}, so the path needs {{id}}", is));
  if (has_document && part.convention->document_extensions[0].empty() && !part.path.is_plain())
    refuse(node, fmt::format("the {} of a split are one file, so the path takes no wildcard", is));
  if (!part.is_document() && has_document && part.convention->read_labels == nullptr)
    refuse(node, fmt::format("a {} file is for many samples, so its path takes no {{id}}", is));
}

Part part_in(const YAML::Node& node, Conventions conventions) {
  Fields fields = mapping_in(
      node, "a part", {"is", "path", "optional", "root", "strip", "column", "order", "header", "indices"});
  if (!fields.contains("is") || !fields.contains("path")) refuse(node, "a part needs `is` and `path`");
  Part part{.path = pattern_in(fields["path"]),
            .optional = flag_in(fields, "optional"),
            .indices = flag_in(fields, "indices", true),
            .column = fields.contains("column") ? text_in(fields["column"]) : "",
            .header = flag_in(fields, "header")};
  read_kind(fields["is"], conventions, part);
  if (fields.contains("root")) part.root = {pattern_in(fields["root"])};
  if (fields.contains("strip")) {
    const std::optional<uint8_t> strip = parse_number<uint8_t>(text_in(fields["strip"]));
    if (!strip || !part.root) refuse(fields["strip"], "strip takes a number of folders, and needs a root");
    part.root->strip = *strip;
  }
  if (fields.contains("order")) {
    const std::string& order = text_in(fields["order"]);
    if (order != "bytes" && order != "numeric") refuse(fields["order"], "order is bytes or numeric");
    part.order = order == "bytes" ? Part::Order::kBytes : Part::Order::kNumeric;
  }
  return part;
}

sample::NpyHeader raw_in(const YAML::Node& node) {
  Fields fields = mapping_in(node, "raw", {"dtype", "shape"});
  if (fields.size() != 2) refuse(node, "raw needs `dtype` and `shape`");
  sample::NpyHeader raw;
  std::vector<Bytes> names;
  for (const auto& [name, code] : kRawTypes) {
    names.push_back(name);
    if (name == text_in(fields["dtype"])) raw.type = code;
  }
  if (raw.type.empty()) refuse(fields["dtype"], fmt::format("dtype takes {}", fmt::join(names, ", ")));
  const WantedShape shape = parse_shape(text_in(fields["shape"])).value_or(WantedShape{});
  raw.shape = {shape.channels.value_or(0), shape.height.value_or(0), shape.width.value_or(0)};
  auto size = static_cast<uint64_t>(raw.type.back() - '0');
  for (const uint64_t side : raw.shape) size = std::min(size, kGiB + 1) * std::min(side, kGiB + 1);
  if (size == 0 || size > kGiB)
    refuse(fields["shape"], "a raw shape is three sides, as 3x32x32, within 1 GiB");
  raw.data_size = size;
  return raw;
}

Split split_in(const std::string& name, const YAML::Node& node, Conventions conventions) {
  Fields fields = mapping_in(node, "a split", {"samples", "parts", "partial", "raw"});
  Split split{.name = name, .partial = flag_in(fields, "partial")};
  if (fields.contains("raw")) split.raw = raw_in(fields["raw"]);
  if (fields.contains("samples")) {
    for (const YAML::Node& pattern : one_or_many(fields["samples"]))
      split.samples.push_back(pattern_in(pattern));
  }
  if (!fields.contains("parts")) fields.emplace("parts", YAML::Node(YAML::NodeType::Sequence));
  const bool has_ids = !split.samples.empty() &&
                       std::all_of(split.samples.begin(), split.samples.end(), std::mem_fn(&Pattern::has_id));
  for (const YAML::Node& part : one_or_many(fields["parts"])) {
    if (!split.parts.emplace_back(part_in(part, conventions)).is_document() && !has_ids)
      refuse(part, "this part is found by {id}, so each pattern of `samples` needs {id} too");
  }
  if (split.samples.empty() && split.parts.empty()) refuse(node, "a split needs `samples`");
  return split;
}

void read_classes(const YAML::Node& node, Description& description) {
  for (size_t i = 0; node.IsSequence() && i < node.size(); ++i)
    description.class_names.push_back(text_in(node[i]));
  description.classes = node.IsSequence() ? node.size() : parse_number<uint64_t>(node.Scalar()).value_or(0);
  if (description.classes == 0U) refuse(node, "classes takes a number from 1, or a list of names");
}

Description description_in(const YAML::Node& root, Conventions conventions) {
  Fields fields = mapping_in(root, "a description", {"splits", "other", "classes", "shape", "guessed"});
  Description description{.guessed = flag_in(fields, "guessed")};
  if (fields.contains("classes")) read_classes(fields["classes"], description);
  if (fields.contains("shape")) {
    description.shape = parse_shape(text_in(fields["shape"]));
    if (!description.shape) refuse(fields["shape"], "shape takes a value such as \"3x*x*\"");
  }
  if (fields.contains("other")) {
    for (const YAML::Node& pattern : one_or_many(fields["other"]))
      description.other.push_back(pattern_in(pattern));
  }
  if (!fields.contains("splits")) return description;
  mapping_in(fields["splits"], "`splits`", {});
  for (const auto& split : fields["splits"])
    description.splits.push_back(split_in(text_in(split.first), split.second, conventions));
  return description;
}

}  // namespace

Description read_description(Bytes name, Bytes text, Conventions conventions) {
  // A part's fields lie below a split, its list of parts, and the part.
  constexpr unsigned kLevels = 5;
  try {
    return description_in(load_yaml(text, kLevels), conventions);
  } catch (const PastLimit& limit) {
    throw UsageError(fmt::format("{} is past the limit of {}", printable(name), limit.what()));
  } catch (const YAML::RepresentationException& error) {
    throw UsageError(
        printable(fmt::format("{}, line {}: {}", name, std::max(error.mark.line, 0) + 1, error.msg)));
  } catch (const YAML::Exception& error) {
    throw UsageError(
        printable(fmt::format("{}, line {}: it is not YAML ({}). A pattern may need quotation marks", name,
                              error.mark.line + 1, error.msg)));
  }
}

}  // namespace dsverify::model
