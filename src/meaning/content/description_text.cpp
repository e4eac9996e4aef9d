#include "meaning/content/description_text.hpp"

#include <fmt/format.h>

namespace dsverify::content {
namespace {

// So many of the files that nothing reads are named.
constexpr size_t kMostUnreadShown = 20;

// A guess that some samples do not fit becomes an error once it is declared, so its evidence has the count.
void count_samples_with_parts(Structure& structure) {
  std::map<const model::Part*, size_t> lacking;
  for (const Pairing& pairing : structure.relations().pairings)
    lacking[pairing.part] = pairing.lone_samples.size();
  for (model::Split& split : structure.description.splits) {
    const size_t samples = structure.relations().samples_of(split).size();
    for (model::Part& part : split.parts) {
      if (!part.is_document() && part.basis != model::Basis::kDeclared)
        part.evidence += fmt::format(" {} of the {} samples have one.", samples - lacking[&part], samples);
    }
  }
}

}  // namespace

std::string description_text(Structure& structure) {
  count_samples_with_parts(structure);
  std::vector<std::string> unread;
  for (const model::Item* item : structure.unread()) {
    const bool is_shown_as_part = structure.relations().claim_on(*item).owner != nullptr;
    if (!is_shown_as_part && unread.size() < kMostUnreadShown)
      unread.push_back(structure.tree.items.path_of(*item));
  }
  return model::write_description(structure.description, unread);
}

}  // namespace dsverify::content
