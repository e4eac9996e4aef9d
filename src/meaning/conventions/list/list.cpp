// Text files with an image on each line, and perhaps its label or its mask after it.
#include <algorithm>

#include "core/base/text.hpp"
#include "core/hash/crc.hpp"
#include "core/io/path.hpp"
#include "formats/media/sample/impostor.hpp"
#include "meaning/conventions/conventions.hpp"
#include "meaning/conventions/label_column.hpp"
#include "meaning/conventions/lines.hpp"
#include "meaning/conventions/unreadable.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::conventions {

using namespace model;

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

  // For a list that is known to be one, whose names have no extension.
  static std::optional<ListLine> parse_id(Bytes line) {
    line = trimmed(line);
    if (line.starts_with('#')) return std::nullopt;
    const size_t end = std::min(line.find_first_of(kSeparators), line.size());
    return ListLine{line.substr(0, end),
                    line.substr(std::min(line.find_first_not_of(kSeparators, end), line.size()))};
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
  static List parse(Bytes text, std::optional<ListLine> (*parse_line)(Bytes) = ListLine::parse) {
    const std::vector<Line> all = lines_of(text);
    List list;
    for (const Line& line : all) {
      if (const std::optional<ListLine> parsed = parse_line(line.text)) {
        list.lines.emplace_back(*parsed).row = static_cast<uint32_t>(&line - all.data());
        if (parsed->image != line.text || line.text.find('\\') != Bytes::npos)
          list.loose.add({Cause::kOddAnnotation, Remark::of(Reason::kLooseName, {}),
                          "line " + std::to_string(line.number)});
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
  Flaws loose;   // those that are more than a plain path
  std::set<uint32_t> stray_rows;
};

// For the images that follow the first on each line.
ReferenceSet second_set(const ListLine& first) {
  using Role = ReferenceSet::Role;
  if (!infer::says(first.rest, infer::sense::kMasks) || infer::says(first.image, infer::sense::kMasks))
    return {Role::kImages, ReferenceSet::Names::kNumbers};
  return {infer::names_indices(first.rest) ? Role::kClassMasks : Role::kOtherMasks,
          ReferenceSet::Names::kFiles};
}

Annotations annotations_of(const List& list, const Input& input) {
  Annotations annotations{.if_taken_literally = list.loose, .nameless_rows = list.stray_rows};
  ReferenceSet images{.names = ReferenceSet::Names::kFiles, .names_each_once = true};
  ReferenceSet seconds = second_set(list.lines[0]);
  // A frame may be followed by the clip that it is from.
  const bool has_seconds =
      is_image_name(list.lines[0].rest) &&
      sample::has_image_extension(list.lines[0].rest) == sample::has_image_extension(list.lines[0].image);
  LabelColumn labels(input.classes);
  for (const auto& [image, rest, row] : list.lines) {
    if (input.sink != nullptr && !is_image_name(rest))
      input.show(images.references.size(), label_to_show(rest));
    // Captions, boxes and pairs take a line each.
    if (has_seconds && is_image_name(rest)) {
      seconds.references.push_back({.name = annotations.keep_name(rest),
                                    .partner_of = static_cast<uint32_t>(images.references.size())});
      images.names_each_once = images.names_each_once && seconds.has_masks();
    } else if (!rest.empty() && !label_in(rest)) {
      images.names_each_once = false;
    } else {
      labels.add(image, images.references.size(), rest, annotations);
    }
    images.references.push_back(
        {.name = annotations.keep_name(image), .row = row, .label = hash::crc32c(0, rest)});
  }
  labels.finish(annotations);
  if (images.names_each_once) annotations.flaws.add(list.strays);
  annotations.sets.push_back(std::move(images));
  if (has_seconds) annotations.sets.push_back(std::move(seconds));
  annotations.without = [has_title = list.lines[0].row != 0](const io::Source& file, const Rows& rows) {
    const io::Chunk text = file.read(0, file.size());
    Splices splices = lines_without(text.bytes(), rows);
    if (has_title) correct_count(text.bytes(), rows, splices);
    return splices;
  };
  return annotations;
}

// Such as apple_pie/1005649. A bare number or word may as well be a label that goes by position.
bool has_bare_paths(Bytes start, const Items& items) {
  const std::vector<ListLine> lines =
      List::parse(start.substr(0, start.rfind('\n')), ListLine::parse_id).lines;
  const auto is_bare_path = [](const ListLine& line) {
    return line.image.find('/') != Bytes::npos && !line.image.ends_with('/') &&
           io::extension_of(line.image).empty();
  };
  // The samples of a list of videos are folders.
  const auto is_first = [&](const Folder& folder) { return folder.path.ends_with(lines[0].image); };
  return !lines.empty() && std::ranges::all_of(lines, is_bare_path) &&
         std::ranges::none_of(items.folders(), is_first);
}

std::optional<Annotations> read_list(const Input& input) {
  const bool has_names = !List::parse(input.start).lines.empty();
  const std::optional<Reason> why = has_names ? std::nullopt : why_unreadable(input.start);
  if (why == Reason::kUtf16) return as_unreadable(input);
  // A failed copy may have left nothing of a split's list.
  const Bytes stem = io::without_extension(io::name_of(input.path));
  if (why && !input.is_declared && infer::says_only(stem, infer::sense::kSplit) &&
      !infer::says(stem, infer::sense::kNumber))
    return only_flaw(Cause::kSkipped, {*why});
  if (!has_names && (why || !(input.is_declared || (infer::says(stem, infer::sense::kSplit) &&
                                                    has_bare_paths(input.start, input.items)))))
    return std::nullopt;
  if (input.file.size() > kLargestList) return only_flaw(Cause::kSkipped, {Reason::kTooLargeToLoad});
  const io::Chunk text = input.file.read(0, kLargestList);
  const List list = List::parse(text.bytes(), has_names ? ListLine::parse : ListLine::parse_id);
  if (list.lines.empty()) return std::nullopt;
  Annotations annotations = annotations_of(list, input);
  if (!has_names) annotations.sets[0].names = ReferenceSet::Names::kIds;
  return annotations;
}

}  // namespace

const Convention kList{
    .name = "list", .title = "lists", .document_extensions = {"txt"}, .read_document = read_list};

}  // namespace dsverify::conventions
