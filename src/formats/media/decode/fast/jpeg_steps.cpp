#include "formats/media/decode/fast/jpeg_steps.hpp"

#include <algorithm>
#include <deque>

namespace dsverify::decode::fast {
namespace {

constexpr size_t kTableSize = size_t{1} << StepTables::kBits;
// A step may take another symbol only if those before it cannot have ended the block. So there are tables for
// several distances from the end: in each, all symbols but the last advance by no more than this.
constexpr std::array<unsigned, 3> kLeads = {15, 3, 0};
// The first table is for the DC coefficient.
constexpr size_t kTablesOfCodes = 1 + kLeads.size();
// A step ends at most a whole block after the last coefficient.
constexpr size_t kPlacesOfBlock = size_t{2} * kCoefficients;

// Enough for grey and the usual samplings.
constexpr size_t kMostRemembered = 4;

Step step_of(unsigned symbol, unsigned length, bool is_dc) {
  const RunAndSize ac(symbol);
  const unsigned advance = is_dc ? 1 : ac.ends_block() ? kCoefficients : ac.run + 1;
  return {static_cast<uint8_t>(length + ac.size), static_cast<uint8_t>(advance)};
}

// Fills the steps that start with `before`. They differ in the bits that it leaves, which start
// with a code of `next`, and go on with those of `ac`.
void fill_steps(std::span<Step> steps, Step before, const JpegCode& next, const JpegCode& ac, unsigned lead) {
  const bool is_dc = &next != &ac;
  const unsigned room = StepTables::kBits - before.bits;
  size_t at = 0;
  for (unsigned length = 1; length <= room; ++length) {
    for (unsigned rank = next.code.first_rank(length); rank < next.code.first_rank(length + 1); ++rank) {
      const Step own = step_of(next.symbol(rank), length, is_dc);
      const Step step{static_cast<uint8_t>(before.bits + own.bits),
                      static_cast<uint8_t>(before.advance + own.advance)};
      const std::span<Step> with_code = steps.subspan(at, size_t{1} << (room - length));
      at += with_code.size();
      if (own.bits >= room || step.advance > lead) {
        std::fill(with_code.begin(), with_code.end(), step.bits <= Step::kMostBits ? step : before);
        continue;
      }
      // What follows is the same for every value of the coefficient.
      size_t filled = size_t{1} << (room - own.bits);
      fill_steps(with_code.first(filled), step, ac, ac, lead);
      for (; filled < with_code.size(); filled *= 2)
        std::copy_n(with_code.data(), filled, &with_code[filled]);
    }
  }
  std::fill(steps.begin() + static_cast<ptrdiff_t>(at), steps.end(), before);
}

void append_tables(std::string& source, const Scan::Block& block) {
  for (const HuffmanTable& table : {block.dc, block.ac}) {
    append(source, static_cast<uint16_t>(table.counts.size() + table.symbols.size()));
    source.append(table.counts).append(table.symbols);
  }
}

size_t table_at(size_t coefficient) {
  if (coefficient == 0) return 0;
  size_t table = 1;
  while (coefficient + kLeads[table - 1] >= kCoefficients) ++table;
  return table;
}

}  // namespace

const StepTables* StepTables::of(std::span<const Scan::Block> mcu, bool is_short) {
  struct Recent {
    std::string source;
    std::unique_ptr<StepTables> tables{};
  };
  thread_local std::deque<Recent> recent;
  std::string source;
  for (const Scan::Block& block : mcu) append_tables(source, block);
  auto found =
      std::find_if(recent.begin(), recent.end(), [&](const Recent& each) { return each.source == source; });
  if (found == recent.end()) {
    if (recent.size() == kMostRemembered) recent.pop_front();
    found = recent.insert(recent.end(), Recent{std::move(source)});
    if (is_short) return nullptr;
  }
  if (found->tables == nullptr) {
    auto tables = std::make_unique<StepTables>();
    if (tables->build(mcu)) found->tables = std::move(tables);
  }
  return found->tables.get();
}

bool StepTables::build(std::span<const Scan::Block> mcu) {
  std::vector<std::string> sources;
  std::vector<size_t> codes_of_blocks;
  for (const Scan::Block& block : mcu) {
    std::string source;
    append_tables(source, block);
    codes_of_blocks.push_back(
        static_cast<size_t>(std::find(sources.begin(), sources.end(), source) - sources.begin()));
    if (codes_of_blocks.back() < sources.size()) continue;
    std::optional<JpegCode> dc = JpegCode::of(block.dc, true);
    std::optional<JpegCode> ac = JpegCode::of(block.ac, false);
    if (!dc || !ac) return false;
    sources.push_back(source);
    add_steps(codes_.emplace_back(Codes{std::move(*dc), std::move(*ac)}));
  }
  // Nothing then shows which block of the MCU a walk is in, and nothing depends on it.
  if (codes_.size() == 1) codes_of_blocks.resize(1);
  add_places(codes_of_blocks);
  return true;
}

void StepTables::add_steps(const Codes& codes) {
  const size_t first = (codes_.size() - 1) * kTablesOfCodes;
  steps_.resize((first + kTablesOfCodes) * kTableSize);
  const auto table = [&](size_t number) {
    return std::span(steps_).subspan((first + number) * kTableSize, kTableSize);
  };
  fill_steps(table(0), {}, codes.dc, codes.ac, kLeads.front());
  for (size_t i = 0; i < kLeads.size(); ++i) fill_steps(table(1 + i), {}, codes.ac, codes.ac, kLeads[i]);
}

void StepTables::add_places(const std::vector<size_t>& codes_of_blocks) {
  const auto place = [&](size_t block, size_t coefficient) {
    return Place{
        static_cast<uint16_t>((codes_of_blocks[block] * kTablesOfCodes + table_at(coefficient)) * kTableSize),
        static_cast<uint16_t>(block * kPlacesOfBlock + coefficient), coefficient == 0 ? 1U : 0U};
  };
  places_.reserve(codes_of_blocks.size() * kPlacesOfBlock);
  for (size_t block = 0; block < codes_of_blocks.size(); ++block) {
    for (size_t coefficient = 0; coefficient < kCoefficients; ++coefficient)
      places_.push_back(place(block, coefficient));
    places_.resize((block + 1) * kPlacesOfBlock, place((block + 1) % codes_of_blocks.size(), 0));
  }
}

Step StepTables::long_step(const Place& place, uint64_t window) const {
  const Codes& codes = codes_[place.table / kTableSize / kTablesOfCodes];
  const bool is_dc = place.starts_block != 0;
  const JpegCode& next = is_dc ? codes.dc : codes.ac;
  const auto [length, rank] = next.code.match(static_cast<uint32_t>(window >> 48));
  return length == 0 ? Step{} : step_of(next.symbol(rank), length, is_dc);
}

}  // namespace dsverify::decode::fast
