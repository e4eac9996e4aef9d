#include "formats/container/opening.hpp"

#include <algorithm>

#include "core/io/path.hpp"
#include "formats/container/ranges.hpp"
#include "formats/media/sample/impostor.hpp"

namespace dsverify::container {

Opening read_opening(const io::Source& file, uint64_t size, Unpacker unpack) {
  RangeStream stored(file, 0, file.size(), std::max(size, 4 * kKiB));
  const std::unique_ptr<Stream> plain = unpack(stored);
  if (!plain) return {std::string(stored.take(size).bytes)};
  std::string bytes(plain->take(size).bytes);
  const bool fails = bytes.size() < size && plain->ending().kind != Ending::Kind::kWhole;
  return {.bytes = std::move(bytes), .compressed = true, .stream_fails = fails};
}

bool name_ends_in(Bytes path, std::initializer_list<Bytes> endings) {
  // It is asked of every member of an archive, for every format.
  const auto is_its_ending = [&](Bytes ending) {
    return path.size() >= ending.size() &&
           std::equal(ending.rbegin(), ending.rend(), path.rbegin(), [](char wanted, char given) {
             return given == wanted || (given >= 'A' && given <= 'Z' && given - 'A' == wanted - 'a');
           });
  };
  return std::ranges::any_of(endings, is_its_ending) && !io::name_of(path).starts_with("._");
}

std::optional<Reason> impostor_in(const io::Source& file) {
  return sample::impostor(file.read(0, 64 * kKiB).bytes());
}

Survey survey_of_wrong_format(const io::Source& file, Bytes what) {
  const std::optional<Reason> impostor = impostor_in(file);
  return survey_of_fault(
      finding_with(Cause::kWrongFormat, "",
                   impostor ? Remark{*impostor} : Remark{Reason::kNotOfFormat, std::string(what)}));
}

Survey survey_of_fault(const Finding& fault) {
  Survey survey;
  survey.notes.replace(fault);
  return survey;
}

Survey survey_of_records(const io::Source& file, std::unique_ptr<Container> container, bool seekable) {
  return {.access = Access::kRecords,
          .covered = file.size(),
          .seekable = seekable,
          .container = std::move(container)};
}

}  // namespace dsverify::container
