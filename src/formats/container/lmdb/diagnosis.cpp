#include "formats/container/lmdb/diagnosis.hpp"

namespace dsverify::lmdb {
namespace {

// Where the zeros that end the first `length` bytes begin.
uint64_t start_of_zeros(const io::Source& file, uint64_t length) {
  while (length > 0) {
    const uint64_t begin = round_down(length - 1, kMiB);
    const io::Chunk chunk = file.read(begin, length - begin);
    if (!chunk.whole()) return length;
    if (!all_zero(chunk.bytes())) return begin + chunk.bytes().find_last_not_of('\0') + 1;
    length = begin;
  }
  return 0;
}

}  // namespace

Finding finding_of(Cause cause, const Faults& faults) {
  return {.cause = cause,
          .detail = std::string(faults.first.rule),
          .expected = faults.first.expected,
          .actual = faults.first.actual,
          .page = faults.first.page,
          .faults = faults.count};
}

void note_faults(Notes& notes, Cause cause, const Faults& faults) {
  if (faults) notes.replace(finding_of(cause, faults));
}

void diagnose(const io::Source& file, const Head& head, Walk& walk) {
  if (walk.cut)
    walk.notes.replace({.cause = Cause::kTruncated, .expected = head.used_length(), .actual = file.size()});
  note_faults(walk.notes, Cause::kKeyOrder, walk.key_order);
  Faults faults = head.faults;
  faults.add(walk.structure);
  if (!faults) return;

  // Values may be zeros. Only a header that should be among them proves the tail to be damage.
  const uint64_t length = head.covered(file.size());
  const uint64_t zeros = start_of_zeros(file, length);
  if (length - zeros < head.page_size || faults.first.page < zeros / head.page_size)
    return note_faults(walk.notes, Cause::kStructure, faults);
  Finding tail = finding_of(Cause::kZeroedTail, faults);
  tail.offset = zeros;
  tail.length = length - zeros;
  walk.notes.replace(tail);
  walk.damage.broken = Cause::kZeroedTail;
  walk.damage.zeros_from = zeros;
}

}  // namespace dsverify::lmdb
