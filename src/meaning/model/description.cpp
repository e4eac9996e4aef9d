#include "meaning/model/description.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/io/path.hpp"
#include "dsverify/render.hpp"

namespace dsverify::model {
namespace {

// Between single quotation marks, YAML leaves a pattern's backslashes alone.
std::string in_quotes(Bytes text) {
  if (text.find_first_of("\\\"") == Bytes::npos) return fmt::format("\"{}\"", text);
  std::string doubled;
  for (const char character : text) doubled.append(character == '\'' ? 2 : 1, character);
  return fmt::format("'{}'", doubled);
}

std::string list_of(const std::vector<Pattern>& patterns, Bytes indent) {
  std::string text;
  for (const Pattern& pattern : patterns) text += fmt::format("\n{}- {}", indent, in_quotes(pattern.text()));
  return text + "\n";
}

std::string comment(Bytes indent, Bytes words) {
  return words.empty() ? "" : fmt::format("{}# {}\n", indent, printable(words));
}

std::string text_of(const Split& split) {
  const bool is_plain = split.name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789/") == Bytes::npos;
  std::string text = fmt::format("  {}:\n", is_plain ? split.name : in_quotes(printable(split.name)));
  text += comment("    ", split.evidence);
  if (split.samples.size() == 1) text += fmt::format("    samples: {}\n", in_quotes(split.samples[0].text()));
  if (split.samples.size() > 1) text += "    samples:" + list_of(split.samples, "      ");
  if (split.partial) text += "    partial: true\n";
  for (const auto& [name, code] : kRawTypes) {
    if (split.raw && split.raw->type == code)
      text += fmt::format("    raw: {{dtype: {}, shape: {}}}\n", name, fmt::join(split.raw->shape, "x"));
  }
  if (!split.parts.empty()) text += "    parts:\n";
  for (const Part& part : split.parts)
    text += fmt::format("{}      {}{}\n", comment("      ", part.evidence), part.is_unread ? "# " : "",
                        line_of(part));
  return text;
}

}  // namespace

Bytes Split::purpose() const {
  const Bytes first = Bytes(name).substr(0, name.find('/'));
  return first == kNoSplit ? "" : first;
}

Bytes Split::class_in(Bytes path) const {
  for (const Pattern& pattern : samples) {
    const Bytes found = pattern.has_class() ? pattern.match(path).value_or(Pattern::Match{}).folder : "";
    if (!found.empty()) return found;
  }
  return {};
}

bool Description::is_other(Bytes path) const {
  return std::any_of(other.begin(), other.end(), [&](const Pattern& pattern) {
    return pattern.match(path) || pattern.match(io::join(path, kAnyName));
  });
}

bool Description::may_lack(Bytes path) const {
  const auto has_it = [&](const Pattern& samples) { return samples.match(path) || samples.reaches(path); };
  return std::any_of(splits.begin(), splits.end(), [&](const Split& split) {
    return split.partial && std::any_of(split.samples.begin(), split.samples.end(), has_it);
  });
}

void Description::add(Description inner, Bytes folder) {
  const auto move_below = [top = Pattern::escape(folder)](Pattern& pattern) {
    pattern = Pattern(io::join(top, pattern.text()));
  };
  std::ranges::for_each(inner.other, move_below);
  std::ranges::move(inner.other, std::back_inserter(other));
  for (Split& split : inner.splits) {
    split.name = io::join(split.name, printable(folder));
    std::ranges::for_each(split.samples, move_below);
    for (Part& part : split.parts) {
      move_below(part.path);
      if (part.root) move_below(part.root->folder);
    }
    splits.push_back(std::move(split));
    guessed = guessed || inner.guessed;
  }
}

std::string line_of(const Part& part) {
  constexpr auto kNames = std::to_array<Bytes>({"image", "mask", "file"});
  const Bytes is =
      part.convention != nullptr ? part.convention->name : kNames.at(static_cast<size_t>(part.is));
  std::string text = fmt::format("- {{is: {}, path: {}", is, in_quotes(part.path.text()));
  if (part.root)
    text += ", root: " + in_quotes(part.root->folder.text().empty() ? "." : part.root->folder.text());
  if (part.root && part.root->strip != 0) text += fmt::format(", strip: {}", part.root->strip);
  if (!part.column.empty()) text += ", column: " + in_quotes(printable(part.column));
  if (part.order) text += part.order == Part::Order::kBytes ? ", order: bytes" : ", order: numeric";
  if (part.header) text += ", header: true";
  if (part.is == Part::Is::kMask && !part.indices) text += ", indices: false";
  return text + (part.optional ? ", optional: true}" : "}");
}

std::string line_for_other(Bytes path) {
  return fmt::format("other: [{}]", in_quotes(Pattern::escape(path)));
}

std::string write_description(const Description& description, const std::vector<std::string>& unread) {
  std::string text;
  if (description.guessed)
    text +=
        "# Delete the next line once you have read the rest. Until then, clean also looks for pairs and\n"
        "# sequences that this description may have missed.\nguessed: true\n";
  std::vector<std::string> names;
  for (const std::string& name : description.class_names) names.push_back(in_quotes(printable(name)));
  if (description.classes)
    text += names.empty() ? fmt::format("classes: {}\n", *description.classes)
                          : fmt::format("classes: [{}]\n", fmt::join(names, ", "));
  if (description.shape) text += fmt::format("shape: {}\n", in_quotes(text_of(*description.shape)));
  if (!description.splits.empty()) text += "splits:\n";
  for (const Split& split : description.splits) text += text_of(split);
  if (!description.other.empty()) text += "other:" + list_of(description.other, "  ");
  if (!unread.empty())
    text += "# Nothing reads these. Make each a part of a split, or list it under `other`.\n";
  for (const std::string& path : unread) text += comment("", "  " + path);
  return text;
}

std::optional<WantedShape> parse_shape(Bytes text) {
  WantedShape shape;
  for (std::optional<uint64_t>* side : {&shape.channels, &shape.height, &shape.width}) {
    const Bytes word = side == &shape.width ? text : text.substr(0, text.find('x'));
    text.remove_prefix(std::min(text.size(), word.size() + 1));
    if (word == "*") continue;
    *side = parse_number<uint64_t>(word);
    if (side->value_or(0) == 0) return std::nullopt;
  }
  return shape;
}

std::string text_of(const WantedShape& shape) {
  const auto side = [](std::optional<uint64_t> length) { return length ? std::to_string(*length) : "*"; };
  return fmt::format("{}x{}x{}", side(shape.channels), side(shape.height), side(shape.width));
}

}  // namespace dsverify::model
