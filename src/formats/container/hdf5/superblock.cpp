#include "formats/container/hdf5/superblock.hpp"

#include <array>
#include <bit>

#include "formats/container/arrays/arrays.hpp"
#include "formats/container/opening.hpp"

namespace dsverify::hdf5 {
namespace {

using arrays::survey_of_broken_rule;
using arrays::survey_of_cut_header;
using arrays::survey_of_length;

constexpr uint64_t kLongestSuperblock = 128;

// Bob Jenkins's lookup3, with a seed of zero, of a message that is not empty.
uint32_t lookup3(Bytes message) {
  std::array<uint32_t, 3> state{};
  state.fill(0xDEADBEEF + static_cast<uint32_t>(message.size()));
  for (;; message.remove_prefix(12)) {
    std::array<char, 12> block{};
    message.copy(block.data(), block.size());
    for (size_t i = 0; i < 3; ++i) state.at(i) += load<uint32_t>(view(block), 4 * i);
    if (message.size() <= block.size()) break;
    for (size_t step = 0; const int turn : {4, 6, 8, 16, 19, 4}) {
      uint32_t& last = state.at((step + 2) % 3);
      state.at(step % 3) = (state.at(step % 3) - last) ^ std::rotl(last, turn);
      last += state.at(++step % 3);
    }
  }
  for (size_t step = 0; const int turn : {14, 11, 25, 16, 4, 14, 24}) {
    const uint32_t last = state.at(++step % 3);
    state.at((step + 1) % 3) = (state.at((step + 1) % 3) ^ last) - std::rotl(last, turn);
  }
  return state[2];
}

// It is at the start, or after a user block of 512 bytes, 1,024, and so on.
std::optional<uint64_t> find_superblock(const io::Source& file) {
  for (uint64_t offset = 0; offset < file.size(); offset = std::max<uint64_t>(512, 2 * offset)) {
    if (file.read(offset, kSignature.size()).bytes() == kSignature) return offset;
  }
  return std::nullopt;
}

container::Survey survey_block(const io::Source& file, uint64_t offset, Bytes block) {
  if (block.size() < 16) return survey_of_cut_header();
  const auto version = load<uint8_t>(block, 8);
  if (version > 3)
    return container::survey_of_fault(finding_with(Cause::kPartlyChecked, "", {Reason::kNewerVersion}));
  const size_t width = load<uint8_t>(block, version < 2 ? 13 : 9);
  if (width != 2 && width != 4 && width != 8) return survey_of_broken_rule("its superblock is damaged");
  // Four addresses follow each other. The first is the base, and the third is the end.
  const size_t addresses = version == 0 ? 24 : version == 1 ? 28 : 12;
  const size_t length = addresses + 4 * width;
  if (block.size() < length + sizeof(uint32_t)) return survey_of_cut_header();
  const auto address = [&](size_t index) {
    return sample::integer_in(block.substr(addresses + index * width, width), false);
  };
  if (version >= 2 && load<uint32_t>(block, length) != lookup3(block.substr(0, length)))
    return survey_of_broken_rule("its superblock fails its checksum");
  constexpr uint8_t kOpenForWriting = 1;
  const bool left_open = (load<uint8_t>(block, version < 2 ? 20 : 11) & kOpenForWriting) != 0;
  if (version == 3 && left_open)
    return survey_of_broken_rule("its writer has not closed it, and libhdf5 will refuse it");
  // With a driver's block it is one of a family of files, and the end is that of the last.
  const bool has_driver =
      version < 2 && block.substr(addresses + 3 * width, width).find_first_not_of('\xFF') != Bytes::npos;
  if (has_driver) return {};
  if (address(0) < 0 || address(2) < address(0)) return survey_of_broken_rule("its superblock is damaged");
  // A user block that was put in front of a finished file moves the base.
  const uint64_t end = offset + static_cast<uint64_t>(address(2) - address(0));
  // Old writers left the flag set in files that they had closed, so it counts only with data past the end.
  // They also added a few bytes there.
  if (left_open && file.size() > end + 8)
    return survey_of_broken_rule("its writer has not closed it, and what it wrote last is lost");
  return survey_of_length(file, end);
}

}  // namespace

container::Survey survey_superblock(const io::Source& file) {
  const std::optional<uint64_t> offset = find_superblock(file);
  if (!offset) return container::survey_of_wrong_format(file, "an HDF5 file");
  return survey_block(file, *offset, file.read(*offset, kLongestSuperblock).bytes());
}

}  // namespace dsverify::hdf5
