// Which columns of a table mean what, and the references that its rows make. It knows no file format.
#pragma once

#include "meaning/conventions/label_column.hpp"
#include "meaning/conventions/table/table_boxes.hpp"

namespace dsverify::conventions {

struct TableLayout {
  // From the first rows, among which the header may follow a title. Null if no column names images.
  // A description may say which `column` does.
  static std::optional<TableLayout> find(const std::vector<Row>& rows, Bytes column);

  size_t first_row = 0;  // of data
  Row header{};          // as wide as the table; empty names if it has none
  Row example{};
  std::vector<size_t> images{};  // the main column first
  model::ReferenceSet::Names names = model::ReferenceSet::Names::kFiles;
  size_t most_cells = 0;  // if it has a header
};

class TableReader {
 public:
  TableReader(const model::Input& input, TableLayout layout);

  // For every row from the table's start.
  void add(const Row& row);
  // Then it has one loader, which cannot be told how to read it.
  bool is_from_hub() const { return annotations_.sets[0].folder.has_value(); }
  // These two are about the latest row. The first is an error only for that loader.
  void note_row(Remark why) {
    add_flaw(is_from_hub() ? Cause::kBadAnnotation : Cause::kOddAnnotation, std::move(why));
  }
  void reject_row(Remark why) { add_flaw(Cause::kBadAnnotation, std::move(why)); }
  void fail(Remark why);
  model::Annotations finish();

 private:
  std::optional<size_t> column_that(bool (*fits)(Bytes name)) const;
  void add_flaw(Cause cause, Remark why);
  Bytes split_in(Bytes cell) const;
  std::optional<size_t> column_to_show() const;
  void show(const Row& row, size_t place) const;
  void show_ticked_columns(const Row& row, size_t place) const;
  void check_cells(const Row& row);
  void note_nameless(const Row& row);
  void add_set(size_t column, bool from_hub);

  const model::Input& input_;
  TableLayout layout_;
  std::optional<size_t> label_;
  std::optional<size_t> shown_;  // on a page
  std::optional<size_t> split_;
  size_t rows_ = 0;
  LabelColumn labels_{input_.classes};
  TableBoxes boxes_{layout_.header, layout_.example};
  bool is_utf8_ = true;
  model::Annotations annotations_;
};

// Both are null if no column names images.
std::optional<model::Annotations> read_csv(const model::Input& input);
std::optional<model::Annotations> read_json_lines(const model::Input& input);

// Whether it has the name of Hugging Face's table.
bool is_hub_metadata(Bytes path);
// For a table that has nothing but this row. Null unless it seems to have lost its images.
std::optional<model::Annotations> as_header_alone(const model::Input& input, const Row& header);

}  // namespace dsverify::conventions
