#include "meaning/annotation/table_layout.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/hash/crc.hpp"
#include "core/io/path.hpp"
#include "formats/media/sample/cells.hpp"
#include "formats/media/sample/folders.hpp"
#include "meaning/annotation/lists.hpp"
#include "meaning/annotation/names.hpp"

namespace dsverify::annotation {
namespace {

constexpr Bytes kHubColumn = "file_name";
constexpr size_t kMostTitleRows = 5;

bool is_one_of(Bytes name, std::span<const Bytes> known) {
  std::string joined;
  for (const std::string& word : words_of(name)) joined += word;
  return std::count(known.begin(), known.end(), joined) != 0;
}

bool is_header_of_images(Bytes name) {
  return is_one_of(name, std::to_array<Bytes>({"image", "img", "imageid", "imgid", "imagename", "imagepath",
                                               "filename", "filepath"}));
}

// As Kaggle's tables have.
bool is_header_of_ids(Bytes name) { return is_one_of(name, std::to_array<Bytes>({"id", "idcode"})); }

bool has_image_name(const Row& row) {
  return std::any_of(row.begin(), row.end(), [](const std::string& cell) { return is_image_name(cell); });
}

std::optional<TableLayout> find_by_header(const std::vector<Row>& rows, bool (*fits)(Bytes name)) {
  for (size_t i = 0; i + 1 < rows.size() && i < kMostTitleRows; ++i) {
    const auto column = std::find_if(rows[i].begin(), rows[i].end(), fits);
    if (column != rows[i].end())
      return TableLayout{i + 1, rows[i], rows[i + 1], {static_cast<size_t>(column - rows[i].begin())}, true};
  }
  return std::nullopt;
}

bool holds_masks(const TableLayout& layout, size_t column) {
  return names_a_mask(layout.header[column]) ||
         (column < layout.example.size() && names_a_mask(layout.example[column]));
}

}  // namespace

bool is_hub_metadata(Bytes path) {
  return io::name_of(path) == "metadata.csv" || io::name_of(path) == "metadata.jsonl";
}

std::optional<TableLayout> TableLayout::find(const std::vector<Row>& rows, Bytes path) {
  const auto first = std::find_if(rows.begin(), rows.end(), has_image_name);
  if (first == rows.end()) {
    std::optional<TableLayout> layout = find_by_header(rows, is_header_of_images);
    if (layout || trust_in_name(io::name_of(path)) != Trust::kCertain) return layout;
    layout = find_by_header(rows, is_header_of_ids);
    // Any table may number its rows.
    const bool numbers = layout && (layout->images[0] >= layout->example.size() ||
                                    parse_number<int64_t>(layout->example[layout->images[0]]));
    return numbers ? std::nullopt : layout;
  }
  TableLayout layout{static_cast<size_t>(first - rows.begin()),
                     first == rows.begin() ? Row() : *std::prev(first), *first};
  layout.header.resize(first->size());
  for (size_t column = 0; column < first->size(); ++column) {
    const auto names = std::count_if(
        first, rows.end(), [&](const Row& row) { return column < row.size() && is_image_name(row[column]); });
    if (2 * names >= rows.end() - first) layout.images.push_back(column);
  }
  const auto rank = [&](size_t column) {
    return std::tuple(layout.header[column] != kHubColumn, holds_masks(layout, column),
                      !is_header_of_images(layout.header[column]));
  };
  std::stable_sort(layout.images.begin(), layout.images.end(),
                   [&](size_t a, size_t b) { return rank(a) < rank(b); });
  return layout.images.empty() ? std::nullopt : std::optional(layout);
}

TableReader::TableReader(const Input& input, TableLayout layout)
    : input_(input),
      layout_(std::move(layout)),
      label_(column_that(sample::names_a_label)),
      split_(column_that([](Bytes name) { return name == "split" || name == "subset" || name == "set"; })) {
  const bool from_hub = is_hub_metadata(input.path) && layout_.header[layout_.images[0]] == kHubColumn;
  annotations_.convention = from_hub ? "Hugging Face metadata" : kTable;
  const Trust trust = from_hub            ? Trust::kCertain
                      : layout_.by_header ? Trust::kGuessed
                                          : trust_in_name(io::name_of(input.path));
  if (const std::optional<size_t> column = column_that(sample::may_number_other_samples))
    annotations_.by_position = layout_.header[*column];
  for (const size_t column : layout_.images) add_set(column, trust, from_hub);
}

std::optional<size_t> TableReader::column_that(bool (*fits)(Bytes name)) const {
  for (size_t i = 0; i < layout_.header.size(); ++i) {
    if (fits(ascii_lower(layout_.header[i]))) return i;
  }
  return std::nullopt;
}

void TableReader::add_set(size_t column, Trust trust, bool from_hub) {
  using Role = ReferenceSet::Role;
  const std::string& name = layout_.header[column];
  ReferenceSet set{.trust = trust, .column = name.empty() ? std::to_string(column + 1) : name};
  if (annotations_.sets.empty()) {
    // Boxes and captions take a row each.
    set.names_each_once = layout_.header.size() == (label_ && trust == Trust::kCertain ? 2 : 1);
    set.names_every_image = from_hub && layout_.images.size() == 1;
  } else if (holds_masks(layout_, column) && !holds_masks(layout_, layout_.images[0])) {
    set.role = kind_of_mask(name + "/" + layout_.example[column]) == PartnerKind::kClassMask
                   ? Role::kClassMasks
                   : Role::kOtherMasks;
  } else if (!name.ends_with(kHubColumn)) {
    // It may say what an image was once called.
    set.trust = Trust::kGuessed;
  }
  if (from_hub && (name.ends_with(kHubColumn))) set.folder = io::folder_of(input_.path);
  annotations_.sets.push_back(std::move(set));
}

void TableReader::add(const Row& row) {
  const auto cell = [&](std::optional<size_t> column) {
    return column && *column < row.size() ? Bytes(row[*column]) : Bytes();
  };
  const auto is_name = [&](Bytes text) {
    const bool any_file = layout_.by_header || annotations_.sets[0].folder;
    return any_file ? !text.empty() && text.find("://") == Bytes::npos : is_image_name(text);
  };
  const Bytes image = cell(layout_.images[0]);
  if (rows_++ < layout_.first_row) return;
  if (!is_name(image)) return note_nameless(row);
  const auto place = static_cast<uint32_t>(annotations_.sets[0].references.size());
  for (size_t i = 0; i < layout_.images.size(); ++i) {
    const Bytes name = cell(layout_.images[i]);
    if (is_name(name))
      annotations_.sets[i].references.push_back({.name = annotations_.keep_name(name),
                                                 .split = sample::split_of(cell(split_)),
                                                 .partner_of = place,
                                                 .row = static_cast<uint32_t>(rows_ - 1),
                                                 .label = hash::crc32c(0, cell(label_))});
  }
  if (label_ && annotations_.sets[0].trust == Trust::kCertain && sample::split_of(cell(split_)) != "test")
    labels_.add(image, place, cell(label_), annotations_);
}

// Spreadsheets leave rows of empty cells at the end.
void TableReader::note_nameless(const Row& row) {
  const auto is_empty = [](const std::string& cell) { return cell.empty(); };
  const auto is_url = [](const std::string& cell) { return cell.find("://") != Bytes::npos; };
  if (std::all_of(row.begin(), row.end(), is_empty) || std::any_of(row.begin(), row.end(), is_url)) return;
  annotations_.nameless_rows.insert(static_cast<uint32_t>(rows_ - 1));
  if (annotations_.sets[0].trust != Trust::kCertain) return;
  annotations_.flaws.add({annotations_.sets[0].folder ? Cause::kBadAnnotation : Cause::kOddAnnotation,
                          Remark::of(Reason::kNoImageName, {}), "row " + std::to_string(rows_)});
}

Annotations TableReader::finish() {
  labels_.finish(annotations_);
  annotations_.form.has_title = layout_.first_row > 1;
  return std::move(annotations_);
}

void TableReader::fail(Remark why) {
  annotations_.sets[0].names_every_image = false;
  annotations_.flaws.add(
      {annotations_.sets[0].trust == Trust::kCertain ? Cause::kBadAnnotation : Cause::kOddAnnotation,
       std::move(why)});
}

}  // namespace dsverify::annotation
