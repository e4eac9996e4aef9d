// JSON as Python reads it, with its NaN.
#pragma once

#include <rapidjson/document.h>

#include <span>

#include "meaning/conventions/image_list.hpp"
#include "meaning/conventions/piece_stream.hpp"

namespace dsverify::conventions::json {

using Value = rapidjson::Value;

constexpr unsigned kAsPython = rapidjson::kParseNanAndInfFlag | rapidjson::kParseValidateEncodingFlag;

// Each of these takes a value of any type, and gives nothing for one of another.
const Value& field(const Value& object, const char* name);
Bytes text_in(const Value& value);
double number_in(const Value& value);  // NaN is nothing
std::span<const Value> items_in(const Value& list);
// Of a string or a number.
std::string name_in(const Value& value);
// Null unless they are four numbers.
std::optional<Box> box_between_corners(const Value& list);

// Why a text is not JSON to its end.
struct Failure {
  // Null if it is. `stream` is where the parser stopped.
  static std::optional<Failure> of(rapidjson::ParseResult result, const PieceStream& stream, uint64_t size);
  static Failure of(rapidjson::ParseResult result, const std::string& place);
  model::Flaw as_flaw() const { return {python_accepts ? Cause::kSkipped : Cause::kBadAnnotation, remark}; }

  Remark remark;
  bool cut = false;
  bool python_accepts = false;
};

// For a small text, such as a line. A byte order mark is passed over.
rapidjson::Document parse(Bytes text);
model::Labels labels_that_do_not_parse(rapidjson::ParseResult result);
// Adds a flaw if a file that starts like this has one.
void refuse_byte_order_mark(Bytes start, model::Flaws& flaws);

// A list or an object, which is read one item at a time.
struct List {
  // Only one item is in memory at once.
  std::optional<Failure> read(const io::Source& file, const std::function<void(const Value&)>& on_item) const;
  // The edits that take out the items which go.
  Splices without(const io::Source& file, const std::function<bool(const Value&)>& goes) const;

  Bytes name{};  // of the file's field that has them; empty if the file itself does
  // If set, it is given the file's other fields.
  std::function<void(Bytes, const Value&)> on_other_field{};
};

// The edits that take these rows out of a list whose items lie in those places.
Splices list_without(const Splices& places, const model::Rows& rows);

// Reads the file as a list of images. Null if no item names one.
std::optional<model::Annotations> read_image_list(
    const model::Input& input, const List& items, ImageList& images,
    const std::function<model::Labels(const Value&)>& labels_in);

}  // namespace dsverify::conventions::json
