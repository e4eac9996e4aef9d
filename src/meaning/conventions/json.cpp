#include "meaning/conventions/json.hpp"

#include <fmt/format.h>
#include <rapidjson/error/en.h>

#include <algorithm>
#include <cmath>

#include "core/base/nesting.hpp"
#include "formats/media/sample/boxes.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::conventions::json {

using namespace model;

namespace {

constexpr unsigned kOneValue = kAsPython | rapidjson::kParseIterativeFlag | rapidjson::kParseStopWhenDoneFlag;

// Steps through the outer levels of a file, and leaves each value to RapidJSON.
class Walk {
 public:
  // `is_first` says that it starts a list, since a file may have one field twice.
  using OnItem = std::function<void(const Value&, Splice place, bool is_first)>;

  explicit Walk(const io::Source& file) : file_(file), stream_(file) {}

  std::optional<Failure> through(const List& items, const OnItem& on_item) {
    const auto read_items = [&] {
      bool is_first = true;
      for_each_entry([&](Bytes /*key*/, uint64_t begin) {
        const rapidjson::Document item = read_value();
        if (result_) on_item(item, {begin, stream_.Tell()}, std::exchange(is_first, false));
      });
    };
    const auto read_field = [&](Bytes key, uint64_t /*begin*/) {
      if (key == items.name) return read_items();
      if (items.on_other_field) return items.on_other_field(key, read_value());
      rapidjson::BaseReaderHandler<> ignored;
      result_ = rapidjson::Reader().Parse<kOneValue>(stream_, ignored);
    };
    items.name.empty() ? read_items() : for_each_entry(read_field);
    rapidjson::SkipWhitespace(stream_);
    require(stream_.Peek() == '\0', rapidjson::kParseErrorDocumentRootNotSingular);
    return Failure::of(result_, stream_, file_.size());
  }

 private:
  bool take(char due) {
    rapidjson::SkipWhitespace(stream_);
    return stream_.Peek() == due && stream_.Take() == due;
  }

  void require(bool holds, rapidjson::ParseErrorCode otherwise) {
    if (!holds && result_) result_.Set(otherwise, stream_.Tell());
  }

  rapidjson::Document read_value() {
    rapidjson::Document value;
    result_ = value.ParseStream<kOneValue>(stream_);
    return value;
  }

  // `read_entry` is given the key, if this is an object, and where the entry starts.
  void for_each_entry(const std::function<void(Bytes, uint64_t)>& read_entry) {
    const bool is_object = take('{');
    const char end = is_object ? '}' : ']';
    require(is_object || take('['), rapidjson::kParseErrorValueInvalid);
    if (!result_ || take(end)) return;
    do {
      rapidjson::SkipWhitespace(stream_);
      const uint64_t begin = stream_.Tell();
      const rapidjson::Document key = is_object ? read_value() : rapidjson::Document();
      require(!is_object || (key.IsString() && take(':')), rapidjson::kParseErrorObjectMissName);
      if (result_) read_entry(text_in(key), begin);
    } while (result_ && take(','));
    require(result_ && take(end), is_object ? rapidjson::kParseErrorObjectMissCommaOrCurlyBracket
                                            : rapidjson::kParseErrorArrayMissCommaOrSquareBracket);
  }

  const io::Source& file_;
  PieceStream stream_;
  rapidjson::ParseResult result_;
};

// Whatever else a file has may go by the positions of its images, as a list of labels or of indices does.
class OtherLists {
 public:
  void note(Bytes name, const Value& value) {
    const std::span<const Value> items = items_in(value);
    if (!items.empty() && std::ranges::all_of(items, &Value::IsUint)) of_indices_ = name;
    if (items.size() > 1) by_length_[items.size()] = name;
    if (!value.IsObject()) return;
    for (const auto& member : value.GetObject()) {
      if (items_in(member.value).size() > 1) by_length_[member.value.Size()] = text_in(member.name);
    }
  }

  void note_fields_of(const Value& item) {
    if (!item.IsObject()) return;
    for (const auto& member : item.GetObject()) {
      if (infer::may_number_other_samples(text_in(member.name))) of_indices_ = text_in(member.name);
    }
  }

  std::optional<std::string> one_that_may_follow(size_t images) const {
    return by_length_.contains(images) ? by_length_.at(images) : of_indices_;
  }

 private:
  std::map<size_t, std::string> by_length_;
  std::optional<std::string> of_indices_;
};

}  // namespace

const Value& field(const Value& object, const char* name) {
  static const Value nothing;
  if (!object.IsObject()) return nothing;
  const auto found = object.FindMember(name);
  return found != object.MemberEnd() ? found->value : nothing;
}

Bytes text_in(const Value& value) {
  return value.IsString() ? Bytes(value.GetString(), value.GetStringLength()) : Bytes();
}

double number_in(const Value& value) { return value.IsNumber() ? value.GetDouble() : std::nan(""); }

std::span<const Value> items_in(const Value& list) {
  return list.IsArray() ? std::span(list.Begin(), list.End()) : std::span<const Value>();
}

std::string name_in(const Value& value) {
  if (value.IsInt64()) return std::to_string(value.GetInt64());
  if (value.IsUint64()) return std::to_string(value.GetUint64());
  return value.IsNumber() ? fmt::format("{}", value.GetDouble()) : std::string(text_in(value));
}

std::optional<Box> box_between_corners(const Value& list) {
  const std::span<const Value> sides = items_in(list);
  if (sides.size() != 4) return std::nullopt;
  return sample::box_between(number_in(sides[0]), number_in(sides[1]), number_in(sides[2]),
                             number_in(sides[3]));
}

Failure Failure::of(rapidjson::ParseResult result, const std::string& place) {
  const rapidjson::ParseErrorCode code = result.Code();
  // Python takes half of a surrogate pair, which a cut caption can end in.
  return {.remark = Remark::of(Reason::kDoesNotParse,
                               {place, code == rapidjson::kParseErrorStringInvalidEncoding
                                           ? "it has a control character, or text that is not UTF-8"
                                           : rapidjson::GetParseError_En(code)}),
          .python_accepts = code == rapidjson::kParseErrorStringUnicodeSurrogateInvalid ||
                            code == rapidjson::kParseErrorNumberTooBig};
}

std::optional<Failure> Failure::of(rapidjson::ParseResult result, const PieceStream& stream, uint64_t size) {
  if (stream.Peek() == '\0' && (!result || stream.Tell() < size))
    return Failure{.remark = {stream.Tell() < size ? Reason::kZerosInText : Reason::kCutText,
                              std::to_string(stream.Tell())},
                   .cut = true};
  if (result.Code() == rapidjson::kParseErrorTermination)
    return Failure{.remark = {Reason::kTooDeepText, std::to_string(kMaxNesting)}, .python_accepts = true};
  return result ? std::nullopt : std::optional(of(result, "byte " + std::to_string(result.Offset())));
}

rapidjson::Document parse(Bytes text) {
  rapidjson::Document value;
  value.Parse<kAsPython | rapidjson::kParseIterativeFlag>(text.data(), text.size());
  return value;
}

Labels labels_that_do_not_parse(rapidjson::ParseResult result) {
  Labels labels{.fit = Labels::Fit::kShaped};
  labels.flaws.add(Failure::of(result, "byte " + std::to_string(result.Offset())).as_flaw());
  return labels;
}

void refuse_byte_order_mark(Bytes start, Flaws& flaws) {
  if (without_byte_order_mark(start) != start)
    flaws.add({Cause::kBadAnnotation, Remark::of(Reason::kByteOrderMark, {})});
}

std::optional<Failure> List::read(const io::Source& file,
                                  const std::function<void(const Value&)>& on_item) const {
  return Walk(file).through(
      *this, [&](const Value& item, const Splice& /*place*/, bool /*is_first*/) { on_item(item); });
}

Splices List::without(const io::Source& file, const std::function<bool(const Value&)>& goes) const {
  Splices splices;
  Splices places;
  Rows rows;
  const auto end_list = [&] {
    std::ranges::move(list_without(std::exchange(places, {}), std::exchange(rows, {})),
                      std::back_inserter(splices));
  };
  Walk(file).through(*this, [&](const Value& item, Splice place, bool is_first) {
    if (is_first) end_list();
    if (goes(item)) rows.insert(static_cast<uint32_t>(places.size()));
    places.push_back(std::move(place));
  });
  end_list();
  return splices;
}

// An item goes with the comma before it, or if no item before it stays, with the one after it.
Splices list_without(const Splices& places, const Rows& rows) {
  Splices splices;
  for (const uint32_t row : rows) {
    if (splices.size() != row) {
      splices.push_back({places[row - 1].end, places[row].end});
    } else {
      splices.push_back(
          {places[row].begin, row + 1 < places.size() ? places[row + 1].begin : places[row].end});
    }
  }
  return splices;
}

std::optional<Annotations> read_image_list(const Input& input, const List& items, ImageList& images,
                                           const std::function<Labels(const Value&)>& labels_in) {
  OtherLists others;
  const auto on_other_field = [&](Bytes name, const Value& value) {
    others.note(name, value);
    if (items.on_other_field) items.on_other_field(name, value);
  };
  const auto on_item = [&](const Value& item) {
    if (images.size() == 0) others.note_fields_of(item);
    images.add(labels_in(item));
  };
  if (const std::optional<Failure> failure = List{items.name, on_other_field}.read(input.file, on_item))
    return only_flaw(failure->as_flaw().cause, failure->remark);
  images.annotations.by_position = others.one_that_may_follow(images.size());
  if (!images.names_any()) return std::nullopt;
  Annotations annotations = images.finish();
  refuse_byte_order_mark(input.start, annotations.flaws);
  annotations.without = [name = items.name](const io::Source& file, const Rows& rows) {
    uint32_t row = 0;
    return List{name}.without(file, [&](const Value& /*item*/) { return rows.contains(row++); });
  };
  return annotations;
}

}  // namespace dsverify::conventions::json
