#include <algorithm>
#include <functional>

#include "core/base/text.hpp"
#include "meaning/conventions/lines.hpp"
#include "meaning/conventions/table/table.hpp"

namespace dsverify::conventions {

using namespace model;

namespace {

// Splits rows as pandas and Python's csv do, so a quotation ends at its first lone mark, whatever follows.
// The C libraries go on quoting there, and take in the next rows. Space around a cell is dropped.
class CsvParser {
 public:
  CsvParser(char delimiter, std::function<void(const Row&)> on_row)
      : delimiter_(delimiter), on_row_(std::move(on_row)) {}

  void feed(Bytes piece) {
    for (const char character : piece) take(character);
  }

  // Whether a cell of the row that is being given had space after it.
  bool was_padded(size_t column) const { return std::ranges::count(padded_, column) != 0; }

  // False if a quotation is still open.
  bool finish() {
    if (state_ == State::kQuoted) return false;
    take('\n');
    return true;
  }

 private:
  enum class State { kStart, kPlain, kQuoted, kAfterMark };

  void take(char character) {
    if (character == '"' && state_ != State::kPlain) {
      if (state_ == State::kAfterMark) cell_ += '"';
      state_ = state_ == State::kQuoted ? State::kAfterMark : State::kQuoted;
    } else if (state_ == State::kQuoted) {
      cell_ += character;
    } else if (character == delimiter_) {
      end_cell();
    } else if (character == '\n' || character == '\r') {
      end_row();
    } else if (state_ != State::kStart || (character != ' ' && character != '\t')) {
      cell_ += character;
      state_ = State::kPlain;
    }
  }

  void end_cell() {
    if (state_ == State::kPlain && trimmed(cell_).size() != cell_.size()) padded_.push_back(row_.size());
    row_.emplace_back(state_ == State::kPlain ? trimmed(cell_) : cell_);
    cell_.clear();
    state_ = State::kStart;
  }

  void end_row() {
    if (row_.empty() && state_ == State::kStart) return;
    end_cell();
    on_row_(row_);
    row_.clear();
    padded_.clear();
  }

  char delimiter_;
  std::function<void(const Row&)> on_row_;
  State state_ = State::kStart;
  std::string cell_;
  Row row_;
  std::vector<size_t> padded_;
};

// A quotation that is left open takes in the rows after it, up to the next mark.
bool has_swallowed_rows(const Row& row, char delimiter, size_t column_of_images) {
  return std::ranges::any_of(row, [&](Bytes cell) {
    const size_t end = cell.find_first_of("\r\n");
    return end != Bytes::npos && std::ranges::any_of(lines_of(cell.substr(end)), [&](const Line& line) {
             const std::vector<Bytes> cells = fields_of(line.text, {&delimiter, 1});
             return cells.size() > std::max<size_t>(column_of_images, 1) &&
                    is_image_name(cells[column_of_images]);
           });
  });
}

// The delimiter that finds a column of images, and of several the one that finds the most columns.
std::optional<std::pair<char, TableLayout>> find_dialect(const Input& input, Bytes start, bool whole) {
  std::optional<std::pair<char, TableLayout>> best;
  const auto merit = [](const TableLayout& layout) { return std::pair(layout.names, layout.header.size()); };
  for (const char delimiter : Bytes(",;\t|")) {
    std::vector<Row> rows;
    CsvParser parser(delimiter, [&](const Row& row) { rows.push_back(row); });
    parser.feed(start);
    if (whole) parser.finish();
    std::optional<TableLayout> layout = TableLayout::find(rows, input.column);
    if (layout && (!best || merit(*layout) > merit(best->second)))
      best.emplace(delimiter, std::move(*layout));
  }
  return best;
}

// It is fed a line at a time, so that it is known where each row ends.
Splices csv_without(Bytes text, char delimiter, const Rows& rows) {
  Splices splices;
  uint32_t row = 0;
  uint64_t begin = text.size() - without_byte_order_mark(text).size();
  uint64_t end = begin;
  CsvParser parser(delimiter, [&](const Row&) {
    if (rows.contains(row++)) splices.push_back({begin, end});
    begin = end;
  });
  while (end < text.size()) {
    const uint64_t line = std::exchange(end, end_of_line(text, end));
    parser.feed(text.substr(line, end - line));
  }
  parser.finish();
  return splices;
}

}  // namespace

std::optional<Annotations> read_csv(const Input& input) {
  const io::Chunk first = input.file.read(0, kPieceOfText);
  const Bytes start = without_byte_order_mark(first.bytes());
  std::optional<std::pair<char, TableLayout>> dialect =
      find_dialect(input, start.substr(0, 4 * kStartOfText), start.size() <= 4 * kStartOfText);
  if (!dialect) {
    const std::vector<Bytes> names = fields_of(trimmed(start), ",;\t|\"");
    return lines_of(start).size() == 1 ? as_header_alone(input, {names.begin(), names.end()}) : std::nullopt;
  }

  const bool has_title = dialect->second.first_row > 1;
  TableReader table(input, dialect->second);
  CsvParser parser(dialect->first, [&](const Row& row) {
    table.add(row);
    const size_t names = dialect->second.images[0];
    if (parser.was_padded(names) && is_image_name(row[names]))
      table.note_row(Remark::of(Reason::kLooseName, {}));
    if (has_swallowed_rows(row, dialect->first, names))
      table.reject_row(Remark::of(Reason::kSwallowedRows, {}));
  });
  if (table.is_from_hub() && dialect->first != ',')
    table.fail(Remark::of(Reason::kWrongField, {"delimiter", "a comma"}));
  const auto finish = [&] {
    Annotations annotations = table.finish();
    annotations.without = [delimiter = dialect->first, has_title](const io::Source& file, const Rows& rows) {
      const io::Chunk text = file.read(0, file.size());
      Splices splices = csv_without(text.bytes(), delimiter, rows);
      if (has_title) correct_count(text.bytes(), rows, splices);
      return splices;
    };
    return annotations;
  };
  for (uint64_t offset = first.bytes().size() - start.size(); offset < input.file.size();
       offset += kPieceOfText) {
    const io::Chunk piece = input.file.read(offset, kPieceOfText);
    const size_t zero = piece.bytes().find('\0');
    parser.feed(piece.bytes().substr(0, zero));
    if (zero == Bytes::npos) continue;
    table.fail({Reason::kZerosInText, std::to_string(offset + zero)});
    return finish();
  }
  if (!parser.finish()) table.fail({Reason::kOpenQuotation});
  return finish();
}

}  // namespace dsverify::conventions
