#include <csv.h>

#include <functional>

#include "meaning/conventions/lines.hpp"
#include "meaning/conventions/table/table.hpp"

namespace dsverify::conventions {

using namespace model;

namespace {

// libcsv, which gives a row at a time.
class CsvParser {
 public:
  CsvParser(char delimiter, std::function<void(const Row&)> on_row) : on_row_(std::move(on_row)) {
    csv_init(&parser_, CSV_STRICT_FINI);
    csv_set_delim(&parser_, static_cast<unsigned char>(delimiter));
    csv_set_blk_size(&parser_, kStartOfText);
  }
  CsvParser(const CsvParser&) = delete;
  CsvParser& operator=(const CsvParser&) = delete;
  ~CsvParser() { csv_free(&parser_); }

  void feed(Bytes piece) {
    if (csv_parse(&parser_, piece.data(), piece.size(), end_cell, end_row, this) != piece.size())
      throw std::bad_alloc();
  }

  // False if a quotation is still open.
  bool finish() {
    parser_.options |= CSV_STRICT;
    return csv_fini(&parser_, end_cell, end_row, this) == 0;
  }

 private:
  static void end_cell(void* text, size_t size, void* self) {
    static_cast<CsvParser*>(self)->row_.emplace_back(Bytes(static_cast<const char*>(text), size));
  }
  static void end_row(int /*terminator*/, void* self) {
    auto& parser = *static_cast<CsvParser*>(self);
    parser.on_row_(parser.row_);
    parser.row_.clear();
  }

  csv_parser parser_{};
  std::function<void(const Row&)> on_row_;
  Row row_;
};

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
  if (const std::optional<Reason> why = why_unreadable(start))
    return is_hub_metadata(input.path) ? std::optional(only_flaw(Cause::kBadAnnotation, {*why}))
                                       : std::nullopt;
  std::optional<std::pair<char, TableLayout>> dialect =
      find_dialect(input, start.substr(0, 4 * kStartOfText), start.size() <= 4 * kStartOfText);
  if (!dialect) return std::nullopt;

  const bool has_title = dialect->second.first_row > 1;
  TableReader table(input, std::move(dialect->second));
  CsvParser parser(dialect->first, [&](const Row& row) { table.add(row); });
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
