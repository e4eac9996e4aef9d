// Labels that go by position, with one entry for each sample: lines of text, a JSON list or a NumPy array.
#include <fmt/format.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include "core/base/text.hpp"
#include "core/io/path.hpp"
#include "formats/media/sample/cells.hpp"
#include "formats/media/sample/npy.hpp"
#include "meaning/conventions/conventions.hpp"
#include "meaning/conventions/json.hpp"
#include "meaning/conventions/label_column.hpp"
#include "meaning/conventions/lines.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::conventions {

using namespace model;

namespace {

using sample::NpyHeader;

// Where each entry lies in a text. Null if it is not of this form.
using Entries = std::optional<std::vector<Bytes>>;

// A blank line is a sample's too, as for an image with no text in it.
Entries lines_in(Bytes text, bool has_header) {
  std::vector<Bytes> lines;
  text = without_byte_order_mark(text);
  for (uint64_t at = 0; at < text.size(); at += lines.back().size())
    lines.push_back(text.substr(at, end_of_line(text, at) - at));
  if (has_header && !lines.empty()) lines.erase(lines.begin());
  return lines;
}

Entries items_of_list(Bytes text, bool /*has_header*/) {
  constexpr unsigned kFlags =
      rapidjson::kParseNanAndInfFlag | rapidjson::kParseIterativeFlag | rapidjson::kParseStopWhenDoneFlag;
  text = trimmed(without_byte_order_mark(text));
  if (!text.starts_with('[')) return std::nullopt;
  std::vector<Bytes> items;
  rapidjson::Reader reader;
  rapidjson::BaseReaderHandler<> ignored;
  for (text = trimmed(text.substr(1)); !items.empty() || text != "]"; text = trimmed(text.substr(1))) {
    rapidjson::MemoryStream stream(text.data(), text.size());
    if (!reader.Parse<kFlags>(stream, ignored)) return std::nullopt;
    items.push_back(text.substr(0, stream.Tell()));
    text = trimmed(text.substr(stream.Tell()));
    if (!text.starts_with(',')) break;
  }
  return text == "]" ? Entries(std::move(items)) : std::nullopt;
}

Splices text_without(Bytes text, const std::vector<Bytes>& entries, const Rows& rows, bool is_list) {
  Splices places;
  for (const Bytes entry : entries) {
    const auto begin = static_cast<uint64_t>(entry.data() - text.data());
    places.push_back({begin, begin + entry.size()});
  }
  if (is_list) return json::list_without(places, rows);
  Splices lines;
  for (const uint32_t row : rows) lines.push_back(places[row]);
  return lines;
}

void take_labels(Annotations& annotations, const Input& input,
                 const std::function<std::string(size_t)>& label_at) {
  LabelColumn labels(input.classes);
  for (size_t row = 0; row < annotations.positions; ++row) {
    const std::string label = label_at(row);
    if (label.empty()) continue;
    labels.add(fmt::format("entry {}", row + 1), row, label, annotations);
    input.show(row, label_to_show(label));
  }
}

std::optional<Annotations> read_text(const Input& input, Entries (*entries_in)(Bytes, bool)) {
  const io::Chunk text = input.file.read(0, kLargestList);
  const Entries entries = entries_in(text.bytes(), input.has_header);
  if (!entries) return std::nullopt;
  const auto blank = static_cast<uint64_t>(
      std::find_if(entries->rbegin(), entries->rend(), [](Bytes entry) { return !trimmed(entry).empty(); }) -
      entries->rbegin());
  Annotations annotations{.positions = entries->size() - blank, .blank_positions = blank};
  take_labels(annotations, input, [&](size_t row) {
    return std::string(trimmed((*entries)[row]).substr(0, input.sink != nullptr ? kKiB : 32));
  });
  annotations.without = [entries_in, has_header = input.has_header](const io::Source& file,
                                                                    const Rows& rows) {
    const io::Chunk now = file.read(0, kLargestList);
    const std::vector<Bytes> found = entries_in(now.bytes(), has_header).value_or(std::vector<Bytes>());
    // If the file has changed, that is noticed once it has been read.
    return found.size() > *rows.rbegin() ? text_without(now.bytes(), found, rows, entries_in == items_of_list)
                                         : Splices();
  };
  return annotations;
}

std::optional<Annotations> read_array(const Input& input) {
  const uint64_t length = NpyHeader::length_in(input.file.read(0, NpyHeader::kPreamble).bytes());
  const std::optional<NpyHeader> header =
      NpyHeader::parse(input.file.read(0, std::min(length, NpyHeader::kLongest + 1)).bytes());
  if (!header || header->shape.empty() ||
      length + std::min(header->data_size.value_or(0), input.file.size()) > input.file.size())
    return std::nullopt;
  Annotations annotations{.positions = header->shape[0]};
  // The rows of Python objects, and of a table in Fortran's order, do not lie one after another.
  if (!header->data_size || header->shape[0] == 0 || (header->fortran_order && header->shape.size() > 1))
    return annotations;
  const uint64_t width = *header->data_size / header->shape[0];
  if (header->shape.size() == 1 && header->type.find_first_of("iu") == 1 && header->type[0] != '>' &&
      width <= sizeof(int64_t) && width != 0 && *header->data_size <= kLargestList) {
    const io::Chunk data = input.file.read(length, *header->data_size);
    take_labels(annotations, input, [&](size_t row) {
      return std::to_string(
          sample::integer_in(data.bytes().substr(row * width, width), header->type[1] == 'i'));
    });
  }
  annotations.without = [length, width, header = *header](const io::Source& /*file*/, const Rows& rows) {
    // The header keeps its length, since the smaller number is padded.
    Splices splices{{header.first_side.begin, header.first_side.end,
                     fmt::format("{:<{}}", header.shape[0] - rows.size(),
                                 header.first_side.end - header.first_side.begin)}};
    for (const uint32_t row : rows) splices.push_back({length + row * width, length + (row + 1) * width});
    return splices;
  };
  return annotations;
}

std::optional<Annotations> read_rows(const Input& input) {
  if (input.start.starts_with(NpyHeader::kMagic) && input.start.size() >= NpyHeader::kPreamble)
    return read_array(input);
  if (infer::is_packed_form(input.path) && io::extension_of(input.path) != "npy")
    return only_flaw(Cause::kSkipped, {Reason::kRowsNotCounted});
  if (why_unreadable(input.start) || io::extension_of(input.path) == "npy") return std::nullopt;
  if (input.start.find('\0') != Bytes::npos || input.file.size() > kLargestList)
    return only_flaw(Cause::kSkipped, {Reason::kRowsNotCounted});
  return read_text(input, io::extension_of(input.path) == "json" ? items_of_list : lines_in);
}

}  // namespace

const Convention kRows{.name = "rows", .title = "rows", .read_document = read_rows};

}  // namespace dsverify::conventions
