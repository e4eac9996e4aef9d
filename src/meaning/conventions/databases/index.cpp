#include "meaning/conventions/databases/index.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "formats/media/sample/atoms.hpp"

namespace dsverify::conventions {
namespace {

using Kind = sample::Atom::Kind;

constexpr std::array kScanners = {sample::scan_json, sample::scan_pickle, sample::scan_msgpack};

bool is_flat(const sample::Scan& scan) { return scan.whole && !scan.has_map && !scan.has_object; }

}  // namespace

std::optional<uint64_t> read_count(Bytes value) {
  if (const auto count = parse_number<uint64_t>(trimmed(value))) return count;
  for (const auto scan_with : kScanners) {
    size_t atoms = 0;
    std::optional<uint64_t> count;
    const sample::Scan scan = scan_with(value, [&](const sample::Atom& atom) {
      ++atoms;
      count = atom.kind == Kind::kInteger && atom.integer >= 0
                  ? std::optional(static_cast<uint64_t>(atom.integer))
                  : parse_number<uint64_t>(atom.bytes);
    });
    if (is_flat(scan) && !scan.has_list && atoms == 1) return count;
  }
  return std::nullopt;
}

bool read_key_list(Bytes value, const std::function<void(Bytes)>& on_key) {
  for (const auto scan_with : kScanners) {
    unsigned kinds = 0;
    const sample::Scan scan =
        scan_with(value, [&](const sample::Atom& atom) { kinds |= 1U << static_cast<unsigned>(atom.kind); });
    // Pairs of a name and a length, say, are no keys.
    if (!is_flat(scan) || !scan.has_list || std::popcount(kinds) > 1 ||
        kinds == 1U << static_cast<unsigned>(Kind::kOther))
      continue;
    scan_with(value, [&](const sample::Atom& atom) {
      on_key(atom.kind == Kind::kInteger ? Bytes(std::to_string(atom.integer)) : atom.bytes);
    });
    return true;
  }
  return false;
}

bool is_damaged_index(Bytes value) {
  // A raw integer can be all zeros.
  const bool junk = value.empty() || (value.size() > sizeof(uint64_t) && all_zero(value));
  if (junk) return true;
  if (sample::starts_as_pickle(value)) return !sample::scan_pickle(value, [](const sample::Atom&) {}).whole;
  return std::any_of(kScanners.begin(), kScanners.end(), [&](const auto scan_with) {
    bool has_keys = false;
    const sample::Scan scan =
        scan_with(value, [&](const sample::Atom& atom) { has_keys = has_keys || !atom.bytes.empty(); });
    return scan_with != sample::scan_pickle && scan.has_list && has_keys && !scan.whole;
  });
}

}  // namespace dsverify::conventions
