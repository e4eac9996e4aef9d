// Which columns of a table mean what, and the references that its rows make. It knows no file format.
#pragma once

#include "meaning/annotation/annotations.hpp"
#include "meaning/annotation/label_column.hpp"

namespace dsverify::annotation {

using Row = std::vector<std::string>;

struct TableLayout {
  // From the first rows, among which the header may follow a title. Null if no column names images.
  static std::optional<TableLayout> find(const std::vector<Row>& rows, Bytes path);

  size_t first_row = 0;  // of data
  Row header{};          // as wide as the table; empty names if it has none
  Row example{};
  std::vector<size_t> images{};  // the main column first
  bool by_header = false;        // its values have no extension, so only its name speaks for it
};

class TableReader {
 public:
  TableReader(const Input& input, TableLayout layout);

  // For every row from the table's start.
  void add(const Row& row);
  // Only a table that a loader is sure to read has to parse.
  void fail(Remark why);
  Annotations finish();

 private:
  std::optional<size_t> column_that(bool (*fits)(Bytes name)) const;
  void note_nameless(const Row& row);
  void add_set(size_t column, Trust trust, bool from_hub);

  const Input& input_;
  TableLayout layout_;
  std::optional<size_t> label_;
  std::optional<size_t> split_;
  size_t rows_ = 0;
  LabelColumn labels_{input_.classes};
  Annotations annotations_;
};

// Whether it has the name of Hugging Face's table.
bool is_hub_metadata(Bytes path);

}  // namespace dsverify::annotation
