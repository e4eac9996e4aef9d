// Finds the schema and the batches of an Arrow stream or file.
#pragma once

#include "formats/container/arrow/message.hpp"
#include "formats/container/arrow/schema.hpp"

namespace dsverify::arrow {

// What the start of a stream says, or the footer of a file.
struct Head {
  // Null if it ends before its schema does. Throws container::Malformed.
  static std::optional<Head> read(const io::Source& file);

  Schema schema;
  bool modern = true;
  bool is_file = false;
  uint64_t first_message = 0;                     // after the schema, if there is no footer
  std::optional<std::vector<uint64_t>> listed{};  // the offsets of the messages that a footer lists
};

struct BatchPlace {
  uint64_t offset;
  uint64_t end;
  uint64_t rows;  // none for a dictionary
};

struct Outline {
  // Reads the metadata of every message, as far as they can be followed.
  static Outline read(const io::Source& file, const Head& head, container::Faults& faults);

  std::vector<BatchPlace> batches;  // the last may end after the file
  uint64_t rows = 0;
};

// For --quick. It reads no more than the last bytes of a file that ends as it should.
void judge_ending(const io::Source& file, const Head& head, container::Faults& faults);

}  // namespace dsverify::arrow
