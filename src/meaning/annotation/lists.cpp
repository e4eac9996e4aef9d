#include "meaning/annotation/lists.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/hash/crc.hpp"
#include "core/io/path.hpp"
#include "formats/media/sample/impostor.hpp"
#include "meaning/annotation/label_column.hpp"
#include "meaning/annotation/names.hpp"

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
  uint32_t row = 0;
};

// As CUB's images.txt has before each path. With a zero in front, it is more likely part of a folder's name.
Bytes without_leading_numbers(Bytes name) {
  for (size_t end = 0; (end = name.find_first_of(" \t")) != Bytes::npos && (end == 1 || name[0] != '0');
       name = trimmed(name.substr(end))) {
    if (!parse_number<int64_t>(name.substr(0, end))) break;
  }
  return name;
}

struct List {
  // It has no lines unless most start with an image's name.
  static List parse(Bytes text) {
    const std::vector<Line> all = lines_of(text);
    List list;
    for (const Line& line : all) {
      if (const std::optional<ListLine> parsed = ListLine::parse(line.text)) {
        list.lines.emplace_back(*parsed).row = static_cast<uint32_t>(&line - all.data());
      } else if (!list.lines.empty() && !trimmed(line.text).starts_with('#') &&
                 line.text.find("://") == Bytes::npos) {
        list.stray_rows.insert(static_cast<uint32_t>(&line - all.data()));
        list.strays.add({Cause::kOddAnnotation, Remark::of(Reason::kNoImageName, {}),
                         "line " + std::to_string(line.number)});
      }
    }
    if (2 * list.lines.size() <= all.size()) return {};
    const auto is_numbered = [](const ListLine& line) {
      const Bytes path = without_leading_numbers(line.image);
      return line.rest.empty() && path != line.image && path.find('/') != Bytes::npos;
    };
    if (std::all_of(list.lines.begin(), list.lines.end(), is_numbered)) {
      for (ListLine& line : list.lines) line.image = without_leading_numbers(line.image);
    }
    return list;
  }

  std::vector<ListLine> lines;
  Flaws strays;  // the other lines, but for a header and comments
  std::set<uint32_t> stray_rows;
};

// For the images that follow the first on each line.
ReferenceSet second_set(const ListLine& first, Trust trust) {
  using Role = ReferenceSet::Role;
  if (!names_a_mask(first.rest) || names_a_mask(first.image)) return {Role::kImages, Trust::kGuessed};
  return {kind_of_mask(first.rest) == PartnerKind::kClassMask ? Role::kClassMasks : Role::kOtherMasks, trust};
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
  if (input.file.size() > kStartOfText && List::parse(input.file.read(0, kStartOfText).bytes()).lines.empty())
    return std::nullopt;
  if (input.file.size() > kLargestList) {
    Annotations skipped{kList};
    skipped.flaws.add({Cause::kSkipped, {Reason::kTooLargeToLoad}});
    return skipped;
  }
  const io::Chunk text = input.file.read(0, kLargestList);
  const auto [lines, strays, stray_rows] = List::parse(text.bytes());
  if (lines.empty()) return std::nullopt;

  Annotations annotations{.convention = kList, .nameless_rows = stray_rows};
  const Trust trust = trust_in_list(io::name_of(input.path), lines[0]);
  // Captions, boxes and pairs take a line each.
  ReferenceSet images{.trust = trust, .names_each_once = true};
  ReferenceSet seconds = second_set(lines[0], trust);
  const bool has_seconds = is_image_name(lines[0].rest);
  LabelColumn labels(input.classes);
  for (const auto& [image, rest, row] : lines) {
    if (has_seconds && is_image_name(rest)) {
      seconds.references.push_back({.name = annotations.keep_name(rest),
                                    .partner_of = static_cast<uint32_t>(images.references.size())});
      images.names_each_once = images.names_each_once && seconds.has_masks();
    } else if (!rest.empty() && !label_in(rest)) {
      images.names_each_once = false;
    } else if (trust == Trust::kCertain) {
      labels.add(image, images.references.size(), rest, annotations);
    }
    images.references.push_back(
        {.name = annotations.keep_name(image), .row = row, .label = hash::crc32c(0, rest)});
  }
  labels.finish(annotations);
  annotations.form.has_title = lines[0].row != 0;
  if (trust == Trust::kCertain && images.names_each_once) annotations.flaws.add(strays);
  annotations.sets.push_back(std::move(images));
  if (has_seconds) annotations.sets.push_back(std::move(seconds));
  return annotations;
}

}  // namespace dsverify::annotation
