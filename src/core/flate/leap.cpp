#include "core/flate/leap.hpp"

#include <numeric>

#include "core/base/parallel.hpp"
#include "core/flate/block_finder.hpp"
#include "core/hash/crc.hpp"

namespace dsverify::flate {
namespace {

constexpr size_t kMostOverExpected = 8;
// A unit from here on stands for a byte of the window that a stretch has started with.
constexpr char16_t kFirstPlaceholder = 256;

const std::u16string& window_of_placeholders() {
  static const std::u16string window = [] {
    std::u16string units(kLargestWindow, 0);
    std::iota(units.begin(), units.end(), kFirstPlaceholder);
    return units;
  }();
  return window;
}

bool has_placeholders(std::u16string_view units) {
  return std::any_of(units.rbegin(), units.rend(), [](char16_t unit) { return unit >= kFirstPlaceholder; });
}

// A place in the input: a seam, and then the bytes from `offset` on.
struct Place {
  // The seam of the first place lies before the input, so bits are counted from the byte before it.
  uint64_t bit() const { return 8 * (offset + 1) - seam.count; }

  Seam seam;
  uint64_t offset = 0;
};

// Whole blocks, inflated without the window before them.
class Stretch {
 public:
  void add(std::u16string_view units) {
    uncertain_ += units;
    bytes_.resize(uncertain_.size());
  }
  void add(Bytes known) { bytes_ += known; }

  void reserve(size_t size) { bytes_.reserve(size); }
  size_t size() const { return bytes_.size(); }
  bool is_mostly_uncertain() const { return 2 * uncertain_.size() > size(); }

  // Fills in the bytes from `begin` on, given the window before the stretch, and returns them.
  Bytes resolve(Bytes window, size_t begin) {
    if (begin >= uncertain_.size()) return Bytes(bytes_).substr(begin);
    std::string meanings(kFirstPlaceholder, '\0');
    std::iota(meanings.begin(), meanings.end(), '\0');
    meanings += window;
    const std::u16string_view units = std::u16string_view(uncertain_).substr(begin);
    std::transform(units.begin(), units.end(), &bytes_[begin],
                   [table = meanings.data()](char16_t unit) { return table[unit]; });
    uncertain_.resize(begin);
    return Bytes(bytes_).substr(begin);
  }

  Leap::Output finish(Bytes window) {
    const uint32_t crc32 = hash::crc32(0, resolve(window, 0));
    return {std::move(bytes_), crc32};
  }

  Place end;

 private:
  std::string bytes_;
  std::u16string uncertain_;  // the start of `bytes_`, with its placeholders
};

class Leaper {
 public:
  Leaper(Seam seam, std::span<const Bytes> pieces, size_t expected_output)
      : pieces_(pieces), expected_output_(expected_output) {
    for (const Bytes piece : pieces) offsets_.push_back(offsets_.back() + piece.size());
    find_starts({seam});
  }

  // Those that follow each other from the first place on.
  std::vector<Stretch> inflate_all() const {
    std::vector<std::optional<Stretch>> guessed(starts_.size() - 1);
    parallel::for_each_index(guessed.size(),
                             [&](size_t i) { guessed[i] = inflate(starts_[i].place, starts_[i + 1].bits); });
    std::vector<Stretch> joined;
    for (size_t i = 0; i < guessed.size(); ++i) {
      if (i != 0 && !starts_[i].bits.is_at(joined.back().end.bit()))
        guessed[i] = inflate(joined.back().end, starts_[i + 1].bits);
      if (!guessed[i]) break;
      joined.push_back(std::move(*guessed[i]));
    }
    return joined;
  }

 private:
  struct Start {
    Place place;
    BlockStart bits;  // as Place::bit() counts them
  };

  void find_starts(Place first) {
    std::vector<std::optional<BlockStart>> found(pieces_.size());
    parallel::for_each_index(pieces_.size() - 1,
                             [&](size_t i) { found[i + 1] = find_block(pieces_[i + 1]); });
    starts_ = {{first, {}}};
    for (size_t i = 0; i < found.size(); ++i) {
      if (!found[i]) continue;
      Bytes rest = pieces_[i].substr(found[i]->last / 8);
      const Seam seam = Seam::take(rest, found[i]->last % 8);
      const Place place{seam, offsets_[i + 1] - rest.size()};
      starts_.push_back({place, {place.bit() - (found[i]->last - found[i]->first), place.bit()}});
    }
  }

  // The rest of the piece that has this byte.
  Bytes input_from(uint64_t offset) const {
    const auto piece = static_cast<size_t>(std::ranges::upper_bound(offsets_, offset) - offsets_.begin()) - 1;
    return piece < pieces_.size() ? pieces_[piece].substr(offset - offsets_[piece]) : Bytes();
  }

  // To the first seam that is not before `goal`.
  std::optional<Stretch> inflate(Place start, BlockStart goal) const {
    Stretch stretch;
    stretch.end = start;
    stretch.reserve(expected_output_ + expected_output_ / 4);
    WideInflater wide;
    wide.resume(start.seam, window_of_placeholders());
    while (has_placeholders(wide.window())) {
      if (stretch.end.bit() >= goal.first) return stretch;
      if (!add_block(wide, stretch)) return std::nullopt;
    }
    // Once a whole window is known, so is all that follows.
    Inflater narrow;
    narrow.resume(stretch.end.seam, std::string(wide.window().begin(), wide.window().end()));
    while (stretch.end.bit() < goal.first) {
      if (!add_block(narrow, stretch)) return std::nullopt;
    }
    return stretch;
  }

  // False unless it comes to another seam.
  bool add_block(auto& inflater, Stretch& stretch) const {
    for (;;) {
      const Bytes given = input_from(stretch.end.offset);
      Bytes input = given;
      const auto [status, output] = inflater.inflate_block(input);
      if (given.empty() || status == Status::kDone || status == Status::kInvalid ||
          stretch.size() > kMostOverExpected * expected_output_)
        return false;
      stretch.add(output);
      stretch.end = {inflater.seam().value_or(Seam{}), stretch.end.offset + given.size() - input.size()};
      if (inflater.seam()) return true;
    }
  }

  std::span<const Bytes> pieces_;
  size_t expected_output_;
  std::vector<uint64_t> offsets_{0};
  std::vector<Start> starts_;
};

}  // namespace

Leap leap(Inflater& inflater, std::span<const Bytes> pieces, size_t expected_output) {
  std::vector<Stretch> stretches = Leaper(inflater.seam().value(), pieces, expected_output).inflate_all();
  if (stretches.empty()) return {};
  const bool uncertain =
      2 * std::ranges::count_if(stretches, &Stretch::is_mostly_uncertain) > std::ssize(stretches);
  // Each window depends on the one before. All else can be filled in side by side.
  std::vector<std::string> windows = {std::string(inflater.window())};
  for (Stretch& stretch : stretches) {
    const size_t own = std::min(stretch.size(), kLargestWindow);
    windows.push_back(
        windows.back().substr(own).append(stretch.resolve(windows.back(), stretch.size() - own)));
  }
  Leap leap{stretches.back().end.offset, uncertain, std::vector<Leap::Output>(stretches.size())};
  parallel::for_each_index(stretches.size(),
                           [&](size_t i) { leap.outputs[i] = stretches[i].finish(windows[i]); });
  inflater.resume(stretches.back().end.seam, windows.back());
  return leap;
}

}  // namespace dsverify::flate
