#include "meaning/conventions/table/table.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/hash/crc.hpp"
#include "core/io/path.hpp"
#include "formats/media/sample/cells.hpp"
#include "formats/media/sample/impostor.hpp"
#include "meaning/conventions/conventions.hpp"
#include "meaning/conventions/lines.hpp"
#include "meaning/conventions/unreadable.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::conventions {

using namespace model;

namespace {

constexpr Bytes kHubColumn = "file_name";
constexpr size_t kMostTitleRows = 5;

using Names = ReferenceSet::Names;

bool is_header_of_images(Bytes name) {
  using namespace infer::sense;
  return infer::says_only(name, kImages | kFile | kId) && infer::says(name, kImages | kFile);
}

// As Kaggle's tables have.
bool is_header_of_ids(Bytes name) { return infer::says_only(name, infer::sense::kId); }

bool names_a_mask(Bytes name) { return infer::says(name, infer::sense::kMasks); }

// As fastai has it.
bool is_flag_of_validation(Bytes name) { return name == "is_valid" || name == "is_val"; }

bool names_a_split(Bytes name) {
  constexpr auto kNames =
      std::to_array<Bytes>({"split", "subset", "set", "phase", "partition", "usage", "dataset", "data set"});
  return std::ranges::count(kNames, name) != 0 || is_flag_of_validation(name);
}

bool has_image_name(const Row& row) {
  return std::any_of(row.begin(), row.end(), [](const std::string& cell) { return is_image_name(cell); });
}

std::optional<TableLayout> find_by_header(const std::vector<Row>& rows,
                                          const std::function<bool(Bytes)>& fits) {
  for (size_t i = 0; i + 1 < rows.size() && i < kMostTitleRows; ++i) {
    const auto column = std::find_if(rows[i].begin(), rows[i].end(), fits);
    if (column != rows[i].end())
      return TableLayout{i + 1,       rows[i],
                         rows[i + 1], {static_cast<size_t>(column - rows[i].begin())},
                         Names::kIds, std::max(rows[i].size(), rows[i + 1].size())};
  }
  return std::nullopt;
}

// For a table whose values have no extension, so that only a header can speak for them.
std::optional<TableLayout> find_ids(const std::vector<Row>& rows) {
  std::optional<TableLayout> layout = find_by_header(rows, is_header_of_images);
  const bool is_header_sure = layout.has_value();
  if (!layout) layout = find_by_header(rows, is_header_of_ids);
  if (!layout || layout->images[0] >= layout->example.size()) return std::nullopt;
  if (is_header_sure || !parse_number<int64_t>(layout->example[layout->images[0]])) return layout;
  layout->names = Names::kNumbers;
  const auto is_label = [](Bytes name) { return sample::names_a_label(ascii_lower(name)); };
  return std::any_of(layout->header.begin(), layout->header.end(), is_label) ? layout : std::nullopt;
}

std::optional<Annotations> read_table(const Input& input) {
  if (const std::optional<Reason> why = why_unreadable(input.start))
    return is_hub_metadata(input.path) ? only_flaw(Cause::kBadAnnotation, {*why}) : as_unreadable(input);
  return io::extension_of(input.path) == "jsonl" ? read_json_lines(input) : read_csv(input);
}

bool holds_masks(const TableLayout& layout, size_t column) {
  return names_a_mask(layout.header[column]) ||
         (column < layout.example.size() && names_a_mask(layout.example[column]));
}

}  // namespace

const Convention kTable{.name = "table",
                        .title = "tables",
                        .document_extensions = {"csv", "tsv", "jsonl"},
                        .read_document = read_table};

bool is_hub_metadata(Bytes path) {
  return io::name_of(path) == "metadata.csv" || io::name_of(path) == "metadata.jsonl";
}

std::optional<Annotations> as_header_alone(const Input& input, const Row& header) {
  const bool is_due = is_hub_metadata(input.path) || is_named_for_a_loader(input);
  if (std::ranges::none_of(header, is_header_of_images) &&
      (!is_due || std::ranges::none_of(header, is_header_of_ids)))
    return std::nullopt;
  return only_flaw(is_due ? Cause::kBadAnnotation : Cause::kOddAnnotation, {Reason::kNoRows});
}

std::optional<TableLayout> TableLayout::find(const std::vector<Row>& rows, Bytes column_of_samples) {
  if (!column_of_samples.empty())
    return find_by_header(rows, [&](Bytes name) { return name == column_of_samples; });
  const auto first = std::find_if(rows.begin(), rows.end(), has_image_name);
  if (first == rows.end()) return find_ids(rows);
  // A row of units may lie between the header and the data.
  const auto names_images = [](const Row& row) { return std::ranges::any_of(row, is_header_of_images); };
  const bool has_units = first - rows.begin() >= 2 && !names_images(first[-1]) && names_images(first[-2]) &&
                         first[-2].size() == first->size();
  TableLayout layout{static_cast<size_t>(first - rows.begin()),
                     first == rows.begin() ? Row() : first[has_units ? -2 : -1], *first};
  if (!layout.header.empty()) layout.most_cells = std::max(layout.header.size(), first->size());
  layout.header.resize(std::max(layout.header.size(), first->size()));
  for (size_t column = 0; column < first->size(); ++column) {
    const auto names = std::count_if(
        first, rows.end(), [&](const Row& row) { return column < row.size() && is_image_name(row[column]); });
    if (2 * names >= rows.end() - first) layout.images.push_back(column);
  }
  // A table of frames may also name the clips that they are from.
  const auto has_pictures = [&](size_t column) { return sample::has_image_extension((*first)[column]); };
  if (std::ranges::any_of(layout.images, has_pictures))
    std::erase_if(layout.images,
                  [&](size_t column) { return is_image_name((*first)[column]) && !has_pictures(column); });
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
      split_(column_that(names_a_split)) {
  const bool from_hub = is_hub_metadata(input.path) && layout_.header[layout_.images[0]] == kHubColumn;
  if (from_hub) annotations_.title = "Hugging Face metadata";
  if (is_hub_metadata(input.path) && layout_.header[layout_.images[0]] == "filename")
    annotations_.flaws.add(
        {Cause::kOddAnnotation,
         Remark::of(Reason::kLacksField, {"column file_name, which Hugging Face's loader needs"})});
  if (const std::optional<size_t> column = column_that(infer::may_number_other_samples))
    annotations_.by_position = layout_.header[*column];
  shown_ = column_to_show();
  for (const size_t column : layout_.images) add_set(column, from_hub);
}

std::optional<size_t> TableReader::column_that(bool (*fits)(Bytes name)) const {
  for (size_t i = 0; i < layout_.header.size(); ++i) {
    if (fits(ascii_lower(layout_.header[i]))) return i;
  }
  return std::nullopt;
}

void TableReader::add_set(size_t column, bool from_hub) {
  using Role = ReferenceSet::Role;
  const std::string& name = layout_.header[column];
  ReferenceSet set{.names = layout_.names};
  if (annotations_.sets.empty()) {
    // Boxes and captions take a row each.
    set.names_each_once = layout_.names == Names::kFiles && layout_.header.size() == (label_ ? 2 : 1);
    set.names_every_image = from_hub && layout_.images.size() == 1;
  } else if (holds_masks(layout_, column) && !holds_masks(layout_, layout_.images[0])) {
    set.role =
        infer::names_indices(name + "/" + layout_.example[column]) ? Role::kClassMasks : Role::kOtherMasks;
  } else {
    // It may say what an image was once called.
    set.names = Names::kNumbers;
  }
  if (from_hub && name.ends_with(kHubColumn)) {
    set.names = Names::kStated;
    set.folder = io::folder_of(input_.path);
  }
  annotations_.sets.push_back(std::move(set));
}

Bytes TableReader::split_in(Bytes cell) const {
  if (!split_ || !is_flag_of_validation(layout_.header[*split_])) return infer::purpose_of(cell);
  if (!infer::split_of(input_.path).empty() && infer::split_of(input_.path) != "train") return {};
  return ascii_lower(cell) == "true" || cell == "1" ? "val" : "train";
}

void TableReader::add(const Row& row) {
  const auto cell = [&](std::optional<size_t> column) {
    return column && *column < row.size() ? Bytes(row[*column]) : Bytes();
  };
  const auto is_name = [&](Bytes text) {
    const bool any_file = layout_.names != Names::kFiles || is_from_hub();
    return any_file ? !text.empty() && text.find("://") == Bytes::npos : is_image_name(text);
  };
  const Bytes image = cell(layout_.images[0]);
  ++rows_;
  check_cells(row);
  if (rows_ <= layout_.first_row) return;
  if (!is_name(image)) return note_nameless(row);
  if (is_from_hub() && io::extension_of(image).empty())
    note_row(Remark::of(Reason::kWrongField, {"file_name", "a name with its extension"}));
  const auto place = static_cast<uint32_t>(annotations_.sets[0].references.size());
  const Bytes split = split_in(cell(split_));
  for (size_t i = 0; i < layout_.images.size(); ++i) {
    const Bytes name = cell(layout_.images[i]);
    if (is_name(name))
      annotations_.sets[i].references.push_back({.name = annotations_.keep_name(name),
                                                 .split = split,
                                                 .partner_of = place,
                                                 .row = static_cast<uint32_t>(rows_ - 1),
                                                 .label = hash::crc32c(0, cell(label_))});
  }
  boxes_.add(row, annotations_.sets[0].references.back(), place);
  if (input_.sink != nullptr) show(row, place);
  // Among boxes, a row with no class is a background.
  if (split == "test" || (boxes_.are_there() && cell(label_).empty())) return;
  if (label_) {
    labels_.add(image, place, cell(label_), annotations_);
  } else if (layout_.header.size() == 2 && layout_.images.size() == 1) {
    labels_.note_presence(image, cell(1 - layout_.images[0]));
  }
}

// A table with no column of labels has its one other column for them. Boxes with no header have it after
// them.
std::optional<size_t> TableReader::column_to_show() const {
  constexpr size_t kAfterTheBox = 5;
  const auto names_a_class = [](Bytes name) { return sample::side_named(name) == sample::Side::kClass; };
  for (const std::optional<size_t> column :
       {label_, column_that(names_a_class), column_that(sample::names_a_text)}) {
    if (column) return column;
  }
  if (boxes_.are_there()) return layout_.header[0].empty() ? std::optional(kAfterTheBox) : std::nullopt;
  if (layout_.header.size() == 2 && layout_.images.size() == 1) return 1 - layout_.images[0];
  return std::nullopt;
}

void TableReader::show(const Row& row, size_t place) const {
  if (!shown_ && !boxes_.are_there()) return show_ticked_columns(row, place);
  const Label whole = label_to_show(shown_ && *shown_ < row.size() ? Bytes(row[*shown_]) : Bytes());
  if (!boxes_.are_there()) return input_.show(place, whole);
  std::vector<Label> objects = boxes_.labels_in(row).shown;
  const bool is_list = whole.name.starts_with('[');
  const std::vector<Bytes> names = is_list ? fields_of(whole.name, "[],\"'") : std::vector<Bytes>();
  auto name = names.begin();
  for (Label& object : objects) {
    name = std::find_if(name, names.end(), [](Bytes each) { return !trimmed(each).empty(); });
    object.name = name != names.end() ? trimmed(*name++) : is_list ? "" : Bytes(whole.name);
    // Open Images has fractions.
    const Box box = object.box.value_or(Box{});
    if (object.unit == Label::Unit::kPixels && std::max(box.x + box.width, box.y + box.height) < 1.01)
      object.unit = Label::Unit::kFractions;
    input_.show(place, std::move(object));
  }
}

// A table may have a column of 0 and 1 for each class.
void TableReader::show_ticked_columns(const Row& row, size_t place) const {
  std::vector<Bytes> ticked;
  for (size_t column = 0; column < std::min(row.size(), layout_.header.size()); ++column) {
    if (column == layout_.images[0] || column == split_) continue;
    const Bytes cell = trimmed(row[column]);
    const bool is_ticked = cell == "1" || cell == "1.0";
    if (layout_.header[column].empty() || (!is_ticked && cell != "0" && cell != "0.0")) return;
    if (is_ticked) ticked.push_back(trimmed(layout_.header[column]));
  }
  for (const Bytes name : ticked) input_.show(place, {Label::Kind::kClass, std::string(name)});
}

void TableReader::add_flaw(Cause cause, Remark why) {
  annotations_.flaws.add({cause, std::move(why), "row " + std::to_string(rows_)});
}

// These stop pandas.
void TableReader::check_cells(const Row& row) {
  if (layout_.most_cells != 0 && row.size() > layout_.most_cells && rows_ > layout_.first_row)
    add_flaw(Cause::kBadAnnotation, Remark::of(Reason::kTooManyCells, {std::to_string(row.size()),
                                                                       std::to_string(layout_.most_cells)}));
  const auto is_text = [](const std::string& cell) {
    return std::ranges::none_of(cell, [](char c) { return (c & 0x80) != 0; }) || is_utf8(cell);
  };
  if (!is_utf8_ || std::ranges::all_of(row, is_text)) return;
  is_utf8_ = false;
  note_row(Remark::of(Reason::kOtherEncoding, {}));
}

// Spreadsheets leave rows of empty cells at the end.
void TableReader::note_nameless(const Row& row) {
  const auto is_empty = [](const std::string& cell) { return cell.empty(); };
  const auto is_url = [](const std::string& cell) { return cell.find("://") != Bytes::npos; };
  if (std::all_of(row.begin(), row.end(), is_empty) || std::any_of(row.begin(), row.end(), is_url)) return;
  annotations_.nameless_rows.insert(static_cast<uint32_t>(rows_ - 1));
  note_row(Remark::of(Reason::kNoImageName, {}));
}

Annotations TableReader::finish() {
  labels_.finish(annotations_);
  annotations_.flaws.add(boxes_.finish());
  return std::move(annotations_);
}

void TableReader::fail(Remark why) {
  annotations_.sets[0].names_every_image = false;
  annotations_.flaws.add({Cause::kBadAnnotation, std::move(why)});
}

}  // namespace dsverify::conventions
