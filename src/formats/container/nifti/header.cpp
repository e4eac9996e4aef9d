#include "formats/container/nifti/header.hpp"

#include <algorithm>
#include <cmath>

#include "formats/container/ranges.hpp"

namespace dsverify::nifti {
namespace {

using container::require;

struct Type {
  int code;
  char kind;
  uint64_t size;
};

// Colours, complex numbers and floats of 128 bits have no kind.
constexpr auto kTypes = std::to_array<Type>({{2, 'u', 1},
                                             {4, 'i', 2},
                                             {8, 'i', 4},
                                             {16, 'f', 4},
                                             {32, 0, 8},
                                             {64, 'f', 8},
                                             {128, 0, 3},
                                             {256, 'i', 1},
                                             {512, 'u', 2},
                                             {768, 'u', 4},
                                             {1024, 'i', 8},
                                             {1280, 'u', 8},
                                             {1536, 0, 16},
                                             {1792, 0, 16},
                                             {2048, 0, 32},
                                             {2304, 0, 4}});

// Where a version has its fields, and how wide they are.
struct Layout {
  size_t length, magic, type, sides, width_of_side, data_offset, slope, width_of_float;
};

constexpr Layout kFirst{348, 344, 70, 40, 2, 108, 112, 4};
constexpr Layout kSecond{Header::kLongest, 4, 12, 16, 8, 168, 176, 8};
constexpr double kLargestData = 0x1p60;

double number_at(const char* at, char kind, uint64_t size, std::endian order) {
  const Bytes bytes(at, size);
  const uint64_t bits = size == 1   ? load<uint8_t>(bytes, 0)
                        : size == 2 ? load<uint16_t>(bytes, 0, order)
                        : size == 4 ? load<uint32_t>(bytes, 0, order)
                                    : load<uint64_t>(bytes, 0, order);
  if (kind == 'f')
    return size == 4 ? std::bit_cast<float>(static_cast<uint32_t>(bits)) : std::bit_cast<double>(bits);
  const uint64_t unused = 64 - 8 * size;
  return kind == 'i' ? static_cast<double>(static_cast<int64_t>(bits << unused) >> unused)
                     : static_cast<double>(bits);
}

}  // namespace

std::optional<uint64_t> Header::length_in(Bytes start) {
  for (const std::endian order : {std::endian::little, std::endian::big}) {
    const uint64_t length = start.size() >= 4 ? load<uint32_t>(start, 0, order) : 0;
    if (length == kFirst.length || length == kSecond.length) return length;
  }
  return std::nullopt;
}

Header Header::read(Bytes start) {
  const Layout& layout = length_in(start) == kFirst.length ? kFirst : kSecond;
  Header header{.order = load<uint32_t>(start, 0) == layout.length ? std::endian::little : std::endian::big};
  const auto field = [&](size_t at, char its_kind, size_t size) {
    return number_at(&start[at], its_kind, size, header.order);
  };
  require(start[layout.magic] == 'n', "its header lacks the mark of NIfTI");

  const auto* type = std::ranges::find(kTypes, static_cast<int>(field(layout.type, 'i', 2)), &Type::code);
  require(type != kTypes.end(), "its header gives no known type of voxel");
  header.kind = type->kind;
  header.voxel_size = header.data_size = type->size;

  const double rank = field(layout.sides, 'i', layout.width_of_side);
  require(rank >= 1 && rank <= 7, "its header gives an impossible shape");
  for (size_t i = 0; i < header.sides.size(); ++i) {
    double side = static_cast<double>(i) < rank
                      ? field(layout.sides + (i + 1) * layout.width_of_side, 'i', layout.width_of_side)
                      : 1;
    // FreeSurfer keeps the length of a long vector in another field.
    constexpr size_t kLongVectorAt = 144;
    if (i == 0 && side == -1 && &layout == &kFirst) side = field(kLongVectorAt, 'i', 4);
    require(side >= 1 && side * static_cast<double>(header.data_size) < kLargestData,
            "its header gives an impossible shape");
    header.data_size *= header.sides.at(i) = static_cast<uint64_t>(side);
  }

  // Four bytes follow the header, and some writers leave the offset at zero.
  const double offset = field(layout.data_offset, &layout == &kFirst ? 'f' : 'i', layout.width_of_float);
  require(offset == 0 || (offset >= static_cast<double>(layout.length + 4) && offset < kLargestData),
          "its header places its voxels where they cannot be");
  header.data_offset = static_cast<uint64_t>(offset);

  if (const double slope = field(layout.slope, 'f', layout.width_of_float);
      std::isfinite(slope) && slope != 0) {
    header.slope = slope;
    header.intercept = field(layout.slope + layout.width_of_float, 'f', layout.width_of_float);
    require(std::isfinite(header.intercept), "its header scales its voxels by no number");
  }
  if (header.data_offset == 0) header.data_offset = layout.length + 4;
  return header;
}

double Header::value_at(const char* voxel) const {
  return number_at(voxel, kind, voxel_size, order) * slope + intercept;
}

}  // namespace dsverify::nifti
