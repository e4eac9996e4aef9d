#include "formats/container/arrays/arrays.hpp"

#include "formats/container/opening.hpp"

namespace dsverify::arrays {

container::Survey survey_of_length(const io::Source& file, uint64_t promised) {
  if (file.size() >= promised) return {};
  Finding cut = finding_with(
      Cause::kContainerCut, "",
      Remark::of(Reason::kUnlikeHeader, {std::to_string(file.size()), std::to_string(promised)}));
  cut.expected = promised;
  cut.actual = file.size();
  return container::survey_of_fault(cut);
}

container::Survey survey_of_cut_header() {
  return container::survey_of_fault(
      finding_with(Cause::kContainerCut, "", {Reason::kCutInMember, "its header"}));
}

container::Survey survey_of_broken_rule(const char* rule) {
  return container::survey_of_fault({.cause = Cause::kContainerBroken, .detail = rule});
}

}  // namespace dsverify::arrays
