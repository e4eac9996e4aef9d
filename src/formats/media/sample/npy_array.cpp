// The array in a .npy file as a sample.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "formats/media/sample/builder.hpp"
#include "formats/media/sample/cells.hpp"
#include "formats/media/sample/npy.hpp"

namespace dsverify::sample {
namespace {

struct NumberType {
  // Null for text, dates, complex numbers and the like.
  static std::optional<NumberType> parse(Bytes type) {
    if (type.size() != 3 || Bytes("biuf").find(type[1]) == Bytes::npos ||
        Bytes("1248").find(type[2]) == Bytes::npos || type.ends_with("f1"))
      return std::nullopt;
    return NumberType{type[1], static_cast<size_t>(type[2] - '0'),
                      type[0] == '>' ? std::endian::big : std::endian::little};
  }

  uint64_t bits_at(Bytes data, size_t at) const {
    switch (size) {
      case 1: return load<uint8_t>(data, at);
      case 2: return load<uint16_t>(data, at, order);
      case 4: return load<uint32_t>(data, at, order);
      default: return load<uint64_t>(data, at, order);
    }
  }

  // A float is not if all the bits of its exponent are set.
  bool is_finite(uint64_t bits) const {
    const uint64_t exponent = size == 2 ? 0x7C00 : size == 4 ? 0x7F80'0000 : 0x7FF0'0000'0000'0000;
    return (bits & exponent) != exponent;
  }

  static float of_half(uint64_t bits) {
    const int exponent = static_cast<int>(bits >> 10 & 31);
    const auto fraction = static_cast<float>((bits & 1023) + (exponent == 0 ? 0 : 1024));
    const float magnitude = exponent == 31 ? NAN : std::ldexp(fraction, std::max(exponent, 1) - 25);
    return (bits >> 15) != 0 ? -magnitude : magnitude;
  }

  float to_float(uint64_t bits) const {
    if (kind == 'i') return static_cast<float>(integer_in(view(encode(bits)).substr(0, size), true));
    if (kind != 'f') return static_cast<float>(bits);
    if (size == 2) return of_half(bits);
    return size == 4 ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                     : static_cast<float>(std::bit_cast<double>(bits));
  }

  char kind;
  size_t size;
  std::endian order;
};

bool has_channels_last(const std::vector<uint64_t>& sides) {
  return sides.size() == 3 && sides[2] <= 4 && sides[0] > 4;
}

// In planes, if the array has its channels last.
std::string as_floats(const NumberType& type, Bytes data, uint64_t interleaved) {
  std::string floats;
  floats.reserve(data.size() / type.size * sizeof(float));
  for (uint64_t channel = 0; channel < interleaved; ++channel) {
    for (size_t at = channel * type.size; at < data.size(); at += interleaved * type.size)
      append(floats, std::bit_cast<uint32_t>(type.to_float(type.bits_at(data, at))));
  }
  return floats;
}

void add_numbers(const NpyHeader& header, const NumberType& type, Bytes data, Builder& builder) {
  Tensor tensor{shape_of_sides(header.shape), Tensor::Form::kPlanarFloats};
  const bool interleaved = has_channels_last(header.shape) && !header.fortran_order;
  if (type.size == 1)
    tensor.form = interleaved ? Tensor::Form::kInterleavedBytes : Tensor::Form::kPlanarBytes;
  if (builder.keeps_data())
    tensor.data =
        type.size == 1 ? std::string(data) : as_floats(type, data, interleaved ? tensor.shape.channels : 1);
  builder.add(std::move(tensor), data, "NumPy array");
  uint64_t odd = 0;
  for (size_t at = 0; type.kind == 'f' && at < data.size(); at += type.size)
    odd += type.is_finite(type.bits_at(data, at)) ? 0U : 1U;
  // Depth maps mark their holes so.
  if (odd != 0 && !builder.sample.remark) builder.sample.remark = {Reason::kNotFinite, std::to_string(odd)};
}

}  // namespace

Shape shape_of_sides(const std::vector<uint64_t>& sides) {
  if (has_channels_last(sides)) return {sides[2], sides[0], sides[1]};
  Shape folded{1, sides.size() >= 2 ? sides[sides.size() - 2] : 1, sides.empty() ? 1 : sides.back()};
  for (size_t i = 0; i + 2 < sides.size(); ++i) folded.channels *= sides[i];
  return folded;
}

Sample load_raw(Bytes content, const NpyHeader& form, Keep keep) {
  Builder builder(keep);
  const std::optional<NumberType> type = NumberType::parse(form.type);
  if (type && content.size() == form.data_size) {
    add_numbers(form, *type, content, builder);
  } else {
    builder.fail(Remark::of(Reason::kRawSize,
                            {std::to_string(content.size()), std::to_string(form.data_size.value_or(0))}));
  }
  return std::move(builder.sample);
}

bool read_npy(Bytes value, Builder& builder) {
  if (!value.starts_with(NpyHeader::kMagic)) return false;
  const uint64_t length = value.size() < NpyHeader::kPreamble ? UINT64_MAX : NpyHeader::length_in(value);
  const std::optional<NpyHeader> header =
      length <= value.size() ? NpyHeader::parse(value.substr(0, length)) : std::nullopt;
  const uint64_t size = header ? header->data_size.value_or(0) : 0;
  if (!header) {
    builder.fail("bad NumPy array: its header is cut short or malformed");
  } else if (size > value.size() - length) {
    builder.fail(fmt::format("bad NumPy array: its data ends at byte {} of {}", value.size() - length, size));
  } else if (const std::optional<NumberType> type = NumberType::parse(header->type); type && size != 0) {
    add_numbers(*header, *type, value.substr(length, size), builder);
  } else {
    builder.wrap_in("NumPy array");
  }
  return true;
}

}  // namespace dsverify::sample
