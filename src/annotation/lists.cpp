#include "annotation/lists.hpp"

#include "annotation/names.hpp"
#include "base/text.hpp"
#include "io/path.hpp"
#include "sample/impostor.hpp"

namespace dsverify::annotation {
namespace {

constexpr Bytes kSeparators = " \t,;|";

struct ListLine {
  // The name may have spaces in it, so it ends at the first separator that follows an image's extension.
  static std::optional<ListLine> parse(Bytes line) {
    line = trimmed(line);
    for (size_t dot = line.find('.'); dot != Bytes::npos && !line.starts_with('#');
         dot = line.find('.', dot)) {
      dot = std::min(line.find_first_of(kSeparators, dot), line.size());
      if (dot > kLongestName) break;
      if (is_image_name(line.substr(0, dot)))
        return ListLine{line.substr(0, dot),
                        line.substr(std::min(line.find_first_not_of(kSeparators, dot), line.size()))};
    }
    return std::nullopt;
  }

  static constexpr size_t kLongestName = 4096;
  Bytes image;
  Bytes rest;
};

// Empty unless they are most of the lines.
std::vector<ListLine> lines_of_list(Bytes text) {
  const std::vector<Line> lines = lines_of(text);
  std::vector<ListLine> parsed;
  for (const Line& line : lines) {
    if (const std::optional<ListLine> each = ListLine::parse(line.text)) parsed.push_back(*each);
  }
  return 2 * parsed.size() > lines.size() ? parsed : std::vector<ListLine>();
}

// A plain list under any name is followed by Darknet, but one that is mostly absent may say what was removed.
Trust trust_in_list(Bytes name, const ListLine& first) {
  const Trust by_name = trust_in_name(name);
  if (!first.rest.empty()) return by_name;
  // With a space, it may be a table that has the path in its last column.
  return by_name == Trust::kCertain && first.image.find_first_of(kSeparators) == Bytes::npos
             ? Trust::kCertain
             : Trust::kIfMostAreMet;
}

}  // namespace

bool is_image_name(Bytes text) {
  return sample::has_image_extension(text) && text.find("://") == Bytes::npos;
}

std::optional<Annotations> read_list(const Input& input) {
  if (input.file.size() > kStartOfText && lines_of_list(input.file.read(0, kStartOfText).bytes()).empty())
    return std::nullopt;
  if (input.file.size() > kLargestList) {
    Annotations skipped{kList};
    skipped.flaws.add({Cause::kSkipped, {Reason::kTooLargeToLoad}});
    return skipped;
  }
  const io::Chunk text = input.file.read(0, kLargestList);
  const std::vector<ListLine> lines = lines_of_list(text.bytes());
  if (lines.empty()) return std::nullopt;

  Annotations annotations{kList};
  const Trust trust = trust_in_list(io::name_of(input.path), lines[0]);
  // Captions, boxes and pairs take a line each.
  ReferenceSet images{.trust = trust, .names_each_once = true};
  ReferenceSet masks{kind_of_mask(lines[0].rest) == PartnerKind::kClassMask ? ReferenceSet::Role::kClassMasks
                                                                            : ReferenceSet::Role::kOtherMasks,
                     trust};
  const bool has_masks =
      is_image_name(lines[0].rest) && names_a_mask(lines[0].rest) && !names_a_mask(lines[0].image);
  for (const auto& [image, rest] : lines) {
    const std::optional<int64_t> label = parse_number<int64_t>(rest);
    if (has_masks && is_image_name(rest)) {
      masks.references.push_back({.name = annotations.keep_name(rest),
                                  .partner_of = static_cast<uint32_t>(images.references.size())});
    } else if (label && trust == Trust::kCertain) {
      annotations.add_label(image, *label, input.classes);
    } else if (!rest.empty() && !label) {
      images.names_each_once = false;
    }
    images.references.push_back({annotations.keep_name(image)});
  }
  annotations.sets.push_back(std::move(images));
  if (has_masks) annotations.sets.push_back(std::move(masks));
  return annotations;
}

}  // namespace dsverify::annotation
