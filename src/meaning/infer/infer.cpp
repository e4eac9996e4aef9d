#include "meaning/infer/infer.hpp"

#include <algorithm>

#include "core/base/parallel.hpp"
#include "core/io/path.hpp"
#include "formats/container/formats.hpp"
#include "meaning/infer/cases.hpp"
#include "meaning/infer/links.hpp"
#include "meaning/infer/splits.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::infer {

using namespace model;

namespace {

// As removed.txt does. Its images are meant to be absent.
bool lists_what_is_left_out(const Document& document) {
  using namespace sense;
  const Bytes stem = io::without_extension(io::name_of(document.path));
  return !document.annotations.sets.empty() && says(stem, kLeftOut) &&
         says_only(stem, kLeftOut | kSplit | kImages | kFile | kId);
}

std::vector<Document*> read_documents(Items& items, const LinkFinder& links, Documents& documents,
                                      Description& description) {
  std::vector<const Item*> candidates;
  for (const Item& item : items.all()) {
    if (item.kind == Item::Kind::kData && !item.is_other && !links.is_taken(item))
      candidates.push_back(&item);
  }
  std::vector<Document*> read(candidates.size());
  parallel::for_each_index(candidates.size(), [&](size_t i) { read[i] = documents.read(*candidates[i]); },
                           {.when_slow = io::kReadersOfASlowLink});
  std::erase(read, nullptr);
  std::erase_if(read, [&](const Document* document) {
    if (!lists_what_is_left_out(*document)) return false;
    description.other.emplace_back(Pattern::escape(document->path));
    return true;
  });
  Documents::Declarations undeclared;
  for (Document* document : read) undeclared.emplace_back(document, nullptr);
  documents.resolve(undeclared);
  // A table whose ids match nothing only looked like one of images, unless it is named for a split.
  std::erase_if(read, [](const Document* document) {
    const std::vector<ReferenceSet>& sets = document->annotations.sets;
    if (sets.empty() || document->leads_anywhere()) return false;
    // The clips that frames were cut from are seldom kept with them.
    if (!sets[0].references.empty() && !container::sample_ending_of(sets[0].references[0].name).empty())
      return true;
    return sets[0].may_be_absent ||
           (sets[0].names < ReferenceSet::Names::kFiles && !says(io::name_of(document->path), sense::kSplit));
  });
  return read;
}

// What a document has paired is not paired again by its folder.
void take_listed_masks(const Document& document, LinkFinder& links) {
  for (size_t set = 1; set < document.resolutions.size(); ++set) {
    if (!document.annotations.sets[set].has_masks() || !document.leads_anywhere()) continue;
    const std::deque<Reference>& references = document.annotations.sets[set].references;
    for (size_t i = 0; i < references.size(); ++i) {
      const Item* mask = document.resolutions[set].targets[i];
      if (mask != nullptr && mask != document.resolutions[0].targets[references[i].partner_of])
        links.take(*mask);
    }
  }
}

}  // namespace

Description infer(Items& items, ItemReader& reader, Documents& documents) {
  Description description{.guessed = true};
  LinkFinder links(items, reader, documents);
  links.find_labels();
  const std::vector<Document*> read = read_documents(items, links, documents, description);
  for (const Document* document : read) take_listed_masks(*document, links);
  const std::vector<Split> of_cases = find_folders_of_cases(items, links);
  links.find_partners();
  add_splits(items, links, documents.conventions(), read, of_cases, description);
  const bool has_masks = std::ranges::count(links.links(), Link::Kind::kMasks, &Link::kind) != 0;
  for (const Document* document : read) {
    if (const uint64_t values = document->annotations.values_of_masks; values != 0 && has_masks)
      description.classes = std::max(values, description.classes.value_or(0));
  }
  return description;
}

}  // namespace dsverify::infer
