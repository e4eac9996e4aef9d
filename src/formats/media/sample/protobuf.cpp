// Caffe's Datum, SSD's AnnotatedDatum, Caffe2's TensorProtos and tf.Example. Protocol buffers carry no
// type, so each is known by the numbers and wire types of its fields.
#include <algorithm>
#include <optional>
#include <protozero/pbf_reader.hpp>

#include "formats/media/sample/builder.hpp"
#include "formats/media/sample/cells.hpp"

namespace dsverify::sample {
namespace {

using protozero::pbf_wire_type;
using Form = Tensor::Form;

// Forks of Caffe add a few fields to its seven.
constexpr uint32_t kHighestField = 20;

struct Field {
  uint32_t number = 0;
  pbf_wire_type type{};
  uint64_t integer = 0;
  Bytes bytes{};  // of a field of any other type

  bool is_integer(uint32_t which) const { return number == which && type == pbf_wire_type::varint; }
  bool is_bytes(uint32_t which) const { return number == which && type == pbf_wire_type::length_delimited; }
  // Packed or not.
  bool is_floats(uint32_t which) const {
    return number == which && (type == pbf_wire_type::fixed32 || (is_bytes(which) && bytes.size() % 4 == 0));
  }
};

// False if the message is malformed, or `on_field` returns false.
bool for_each_field(Bytes message, const auto& on_field) {
  // An exception is too slow a way to turn down each of a million values of another format.
  constexpr Bytes kWireTypes("\0\2\5", 3);
  if (!message.empty() &&
      (message[0] < 8 || kWireTypes.find(static_cast<char>(message[0] & 7)) == Bytes::npos))
    return false;
  try {
    for (protozero::pbf_reader reader(message.data(), message.size()); reader.next();) {
      Field field{reader.tag(), reader.wire_type()};
      if (field.number > kHighestField) return false;
      if (field.type == pbf_wire_type::varint) {
        field.integer = reader.get_uint64();
      } else if (field.type == pbf_wire_type::length_delimited) {
        const protozero::data_view bytes = reader.get_view();
        field.bytes = {bytes.data(), bytes.size()};
      } else {
        const char* start = reader.data().data();
        reader.skip();
        field.bytes = {start, reader.data().data()};
      }
      if (!on_field(field)) return false;
    }
    return true;
  } catch (const protozero::exception&) {
    return false;
  }
}

struct Datum {
  std::array<std::optional<uint64_t>, 3> sides;
  std::optional<Bytes> data;
  std::string floats;
  std::optional<int64_t> label;
  bool encoded = false;

  static std::optional<Datum> parse(Bytes message) {
    Datum datum;
    if (!for_each_field(message, [&](const Field& field) { return datum.take(field); })) return std::nullopt;
    const bool shaped = datum.sides[0] && datum.sides[1] && datum.sides[2];
    const bool known = datum.data ? shaped || datum.encoded || decode::format_of(*datum.data)
                                  : shaped && (datum.label || !datum.floats.empty());
    return known ? std::optional(std::move(datum)) : std::nullopt;
  }

  bool take(const Field& field) {
    if (field.number <= 3 && field.is_integer(field.number))
      return sides.at(field.number - 1) = field.integer, true;
    if (field.is_bytes(4)) return data = field.bytes, true;
    if (field.is_integer(5)) return label = static_cast<int32_t>(field.integer), true;
    if (field.is_floats(6)) return floats += field.bytes, true;
    if (field.is_integer(7)) return encoded = field.integer != 0, true;
    return field.number > 7;
  }

  void load(Builder& builder) const {
    const Shape shape{sides[0].value_or(0), sides[1].value_or(0), sides[2].value_or(0)};
    const Bytes bytes = data.value_or("");
    // Old writers lack the flag.
    if (encoded || (bytes.size() != shape.elements() && decode::format_of(bytes))) {
      builder.require_image(bytes);
    } else {
      const bool of_floats = bytes.empty() && !floats.empty();
      builder.add_array(shape, of_floats ? Form::kPlanarFloats : Form::kPlanarBytes,
                        of_floats ? floats : bytes);
      builder.sample.raw_datum = true;
    }
    if (!bytes.empty()) builder.require_finite(floats);
  }
};

float float_in(Bytes floats, size_t offset) { return std::bit_cast<float>(load<uint32_t>(floats, offset)); }

// Gathers a group's label and its boxes. A corner that a box lacks is zero.
bool read_group(Bytes group, std::vector<int64_t>& labels, std::vector<Box>& boxes) {
  const auto read_box = [&](Bytes message) {
    std::array<double, 4> corners{};
    const bool whole = for_each_field(message, [&](const Field& field) {
      if (field.number <= corners.size() && field.type == pbf_wire_type::fixed32)
        corners.at(field.number - 1) = float_in(field.bytes, 0);
      return true;
    });
    boxes.push_back(box_between(corners[0], corners[1], corners[2], corners[3]));
    boxes.back().relative = true;
    return whole;
  };
  const auto in_annotation = [&](const Field& field) { return !field.is_bytes(2) || read_box(field.bytes); };
  return for_each_field(group, [&](const Field& field) {
    if (field.is_integer(1)) labels.push_back(static_cast<int32_t>(field.integer));
    return !field.is_bytes(2) || for_each_field(field.bytes, in_annotation);
  });
}

struct TensorProto {
  enum Type { kFloat = 1, kInt32 = 2, kByte = 3, kString = 4 };

  std::vector<uint64_t> sides;
  std::optional<uint64_t> type;
  std::string floats;
  std::vector<int32_t> integers;
  Bytes bytes;
  std::vector<Bytes> strings;

  bool take(const Field& field) {
    if (field.is_integer(1)) return sides.push_back(field.integer), true;
    if (field.is_integer(2)) return type = field.integer, true;
    if (field.is_floats(3)) return type = type.value_or(kFloat), floats += field.bytes, true;
    if (field.is_integer(4)) return integers.push_back(static_cast<int32_t>(field.integer)), true;
    if (field.is_bytes(5)) return bytes = field.bytes, true;
    if (field.is_bytes(6)) return strings.push_back(field.bytes), true;
    if (!field.is_bytes(4)) return field.number > 6;
    for (const char *at = field.bytes.data(), *end = at + field.bytes.size(); at != end;)
      integers.push_back(static_cast<int32_t>(protozero::decode_varint(&at, end)));
    return true;
  }

  // Of any rank, with the leading sides folded into the channels.
  Shape shape(uint64_t held) const {
    Shape folded{1, 1, sides.empty() ? held : sides.back()};
    if (sides.size() >= 2) folded.height = sides[sides.size() - 2];
    for (size_t i = 0; i + 2 < sides.size(); ++i) folded.channels *= sides[i];
    return folded;
  }

  void load(Builder& builder) {
    if (type == kString) {
      for (const Bytes string : strings) builder.add_image(string);
    } else if (type == kInt32 && integers.size() == 1 && shape(1).elements() == 1) {
      builder.sample.labels.push_back(integers[0]);
    } else if (type == kFloat && floats.size() == sizeof(float) && shape(1).elements() == 1) {
      builder.require_finite(floats);
    } else if (type == kInt32 || type == kFloat) {
      for (const int32_t integer : integers)
        append(floats, std::bit_cast<uint32_t>(static_cast<float>(integer)));
      const Shape folded = shape(floats.size() / sizeof(float));
      // A sample may have no boxes, say.
      if (!floats.empty() || folded.elements() != 0) builder.add_array(folded, Form::kPlanarFloats, floats);
    } else if (type == kByte && sides.size() == 3 && sides[2] <= 4) {
      builder.add_array({sides[2], sides[0], sides[1]}, Form::kInterleavedBytes, bytes);
    } else if (type == kByte && (sides.size() > 1 || !builder.add_image(bytes))) {
      builder.add_array(shape(bytes.size()), Form::kPlanarBytes, bytes);
    }
  }
};

bool states_a_side(Bytes name) { return name == "image/width" || name == "image/height"; }

void add_integers(Bytes name, Side side, const Field& field, std::vector<Cell>& cells) {
  const auto add = [&](uint64_t stored) {
    const auto integer = static_cast<int64_t>(stored);
    if (names_a_label(name)) cells.push_back(Cell::of_label(integer));
    if (side != Side::kNone) cells.push_back(Cell::of_side(name, side, static_cast<double>(integer)));
    if (states_a_side(name))
      cells.push_back(
          {.role = Role::kStatedSide, .side = side_named(name), .number = static_cast<double>(integer)});
  };
  if (field.is_integer(1)) return add(field.integer);
  for (const char *at = field.bytes.data(), *end = at + field.bytes.size(); at != end;)
    add(protozero::decode_varint(&at, end));
}

// A feature is one list: of bytes (1), floats (2) or integers (3).
bool read_feature(Bytes name, Bytes feature, std::vector<Cell>& cells) {
  const Side side = side_in_record(name);
  const bool are_integers_read = side != Side::kNone || names_a_label(name) || states_a_side(name);
  if (side == Side::kClass) cells.push_back({Role::kListOfClasses});
  const auto take_bytes = [&](const Field& item) {
    cells.push_back({Role::kBytes, name, item.bytes});
    return item.is_bytes(1);
  };
  const auto take_floats = [&](const Field& item) {
    for (size_t at = 0; item.is_floats(1) && at < item.bytes.size(); at += sizeof(float))
      cells.push_back(Cell::of_side(name, side, float_in(item.bytes, at)));
    return item.is_floats(1);
  };
  const auto take_integers = [&](const Field& item) {
    add_integers(name, side, item, cells);
    return item.is_bytes(1) || item.is_integer(1);
  };
  return for_each_field(feature, [&](const Field& list) {
    if (list.is_bytes(1)) return for_each_field(list.bytes, take_bytes);
    if (list.is_bytes(2)) return side == Side::kNone || for_each_field(list.bytes, take_floats);
    return list.is_bytes(3) && (!are_integers_read || for_each_field(list.bytes, take_integers));
  });
}

// Reads a map from names to features or, in a SequenceExample, to lists of features.
bool read_features(Bytes map, bool of_lists, std::vector<Cell>& cells) {
  return for_each_field(map, [&](const Field& entry) {
    std::array<Bytes, 2> name_and_value;
    const auto take = [&](const Field& part) {
      return (part.is_bytes(1) || part.is_bytes(2)) &&
             (name_and_value.at(part.number - 1) = part.bytes, true);
    };
    if (!entry.is_bytes(1) || !for_each_field(entry.bytes, take)) return false;
    const Bytes name = name_and_value[0];
    if (!of_lists) return read_feature(name, name_and_value[1], cells);
    return for_each_field(name_and_value[1], [&](const Field& step) {
      return step.is_bytes(1) && read_feature(name, step.bytes, cells);
    });
  });
}

}  // namespace

std::optional<std::vector<Cell>> cells_of_example(Bytes message) {
  // It is a sample even if it has only numbers.
  std::vector<Cell> cells(1);
  const bool whole = !message.empty() && for_each_field(message, [&](const Field& field) {
    return (field.is_bytes(1) || field.is_bytes(2)) && read_features(field.bytes, field.number == 2, cells);
  });
  return whole ? std::optional(std::move(cells)) : std::nullopt;
}

bool read_datum(Bytes value, Builder& builder) {
  const std::optional<Datum> datum = Datum::parse(value);
  if (!datum) return false;
  datum->load(builder);
  if (datum->label) builder.sample.labels.push_back(*datum->label);
  builder.wrap_in("Datum");
  return true;
}

bool read_annotated_datum(Bytes value, Builder& builder) {
  std::optional<Datum> datum;
  std::vector<int64_t> labels;
  std::vector<Box> boxes;
  std::vector<Label> shown;
  const auto take_group = [&](Bytes group) {
    const size_t earlier = labels.size();
    if (!read_group(group, labels, boxes)) return false;
    while (builder.keeps_labels() && shown.size() < boxes.size())
      shown.push_back({.name = labels.size() > earlier ? std::to_string(labels.back()) : "",
                       .box = boxes[shown.size()],
                       .unit = Label::Unit::kFractions});
    return true;
  };
  const bool whole = for_each_field(value, [&](const Field& field) {
    if (field.is_bytes(1)) return !datum && (datum = Datum::parse(field.bytes)).has_value();
    return field.is_bytes(3) ? take_group(field.bytes) : field.is_integer(2);
  });
  if (!whole || !datum) return false;
  datum->load(builder);
  builder.sample.boxes = std::move(boxes);
  builder.sample.shown = std::move(shown);
  // SSD resizes each image, and gives the Datum itself the label -1.
  builder.sample.raw_datum = false;
  builder.sample.labels = labels;
  builder.wrap_in("AnnotatedDatum");
  return true;
}

bool read_tensor_protos(Bytes value, Builder& builder) {
  std::vector<TensorProto> tensors;
  const bool whole = for_each_field(value, [&](const Field& field) {
    TensorProto& tensor = tensors.emplace_back();
    return field.is_bytes(1) &&
           for_each_field(field.bytes, [&](const Field& part) { return tensor.take(part); }) && tensor.type;
  });
  if (!whole || tensors.empty()) return false;
  for (TensorProto& tensor : tensors) tensor.load(builder);
  builder.wrap_in("TensorProtos");
  return true;
}

}  // namespace dsverify::sample
