#include "formats/media/sample/npy.hpp"

#include "formats/container/arrays/arrays.hpp"
#include "formats/container/opening.hpp"
#include "formats/media/sample/atoms.hpp"

namespace dsverify::arrays {
namespace {

using sample::NpyHeader;

// More arrays may follow the first, so a longer file passes.
container::Survey survey_npy(const io::Source& file, const std::optional<container::Listed>& /*listed*/) {
  const io::Chunk first = file.read(0, container::kGlimpseSize);
  const Bytes start = first.bytes();
  // numpy.load() also opens a pickle.
  if (sample::starts_as_pickle(start)) return {};
  if (start.empty() || !NpyHeader::kMagic.starts_with(start.substr(0, NpyHeader::kMagic.size())))
    return container::survey_of_wrong_format(file, "a NumPy array");
  if (start.size() < NpyHeader::kPreamble) return survey_of_cut_header();
  const uint64_t length = NpyHeader::length_in(start);
  if (length > NpyHeader::kLongest) return survey_of_broken_rule("its header is past the limit of 1 MiB");
  if (length > file.size()) return survey_of_cut_header();
  const auto header = length <= start.size() ? NpyHeader::parse(start.substr(0, length))
                                             : NpyHeader::parse(file.read(0, length).bytes());
  if (!header) return survey_of_broken_rule("its header is malformed");
  // A pickle ends with a full stop.
  if (!header->data_size && header->type.ends_with('O') && file.read(file.size() - 1, 1).bytes() != ".")
    return container::survey_of_fault(
        finding_with(Cause::kContainerCut, "", {Reason::kCutInMember, "its pickled objects"}));
  return survey_of_length(file, length + std::min(header->data_size.value_or(0), UINT64_MAX - length));
}

}  // namespace

constexpr container::Format kNpy{
    .name = "npy",
    .identity = container::Identity::kBytes,
    .holds = container::Holds::kNoRecords,
    .promises = [](Bytes path) { return container::name_ends_in(path, {".npy"}); },
    .claims = [](Bytes start, const io::Source&) { return start.starts_with(NpyHeader::kMagic); },
    .survey = survey_npy};

}  // namespace dsverify::arrays
