#include "meaning/infer/documents.hpp"

#include <algorithm>
#include <unordered_set>

#include "core/base/text.hpp"
#include "core/io/path.hpp"
#include "meaning/infer/roots.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::infer {

using namespace model;

namespace {

// Numbers tell divisions apart only in a folder where one split has files with different numbers.
void name_divisions(const Documents::Declarations& documents) {
  const auto digits_of = [](const Document* document) {
    std::string digits(io::name_of(document->path));
    std::erase_if(digits, [](char c) { return !is_digit(c); });
    return digits;
  };
  std::map<std::pair<Bytes, Bytes>, std::string> first_digits;
  std::set<Bytes> numbered_folders;
  for (const auto& [document, part] : documents) {
    const std::pair key(io::folder_of(document->path), split_of(io::name_of(document->path)));
    if (!key.second.empty() &&
        first_digits.try_emplace(key, digits_of(document)).first->second != digits_of(document))
      numbered_folders.insert(key.first);
  }
  for (const auto& [document, part] : documents) {
    document->division = io::folder_of(document->path);
    if (numbered_folders.contains(document->division)) document->division += digits_of(document);
  }
}

// Splits are often numbered alike, so the references of one that is absent are met by another's images. But
// a split may also have been carved out of another's folder, whose own documents then leave those out.
void settle_borrowing(const Documents::Declarations& documents) {
  const auto has_lender = [](const auto& each) {
    return each.first->leads_anywhere() &&
           std::ranges::any_of(each.first->resolutions[0].groups,
                               [](const Resolution::Group& group) { return !group.lender.empty(); });
  };
  if (std::none_of(documents.begin(), documents.end(), has_lender)) return;
  std::map<std::pair<Bytes, Bytes>, std::unordered_set<const Item*>> named;  // by division and split
  for (const auto& [document, part] : documents) {
    if (document->resolutions.empty()) continue;
    const Resolution& resolution = document->resolutions[0];
    for (const Resolution::Group& group : resolution.groups) {
      for (const size_t member : group.members)
        named[{document->division, group.split}].insert(resolution.targets[member]);
    }
  }
  for (const auto& [document, part] : documents) {
    if (document->resolutions.empty()) continue;
    Resolution& resolution = document->resolutions[0];
    for (Resolution::Group& group : resolution.groups) {
      if (group.lender.empty() || !group.root) continue;
      const std::unordered_set<const Item*>& lenders = named[{document->division, group.lender}];
      const bool are_all_the_lenders = std::ranges::all_of(group.members, [&](size_t member) {
        return resolution.targets[member] == nullptr || lenders.contains(resolution.targets[member]);
      });
      if (are_all_the_lenders) group.warning = {Reason::kOtherSplitsImages, std::string(group.lender)};
      const bool is_carved_out = !lenders.empty() && !are_all_the_lenders;
      // Only the lender's own documents can show that a training split was carved out of it.
      if (!is_carved_out && (group.split == "train" || !is_nearly_all(group.met(), group.members.size())))
        give_up(group, resolution);
    }
  }
}

}  // namespace

bool Resolution::leads_anywhere() const {
  return std::any_of(groups.begin(), groups.end(), [](const Group& group) { return group.root.has_value(); });
}

Document* Documents::find(Bytes path) {
  const std::lock_guard lock(mutex_);
  const auto found = by_path_.find(path);
  return found != by_path_.end() ? &found->second : nullptr;
}

Input Documents::input_for(Bytes path, const io::Source& file, Bytes start, const Part* declared) const {
  return {.path = path,
          .file = file,
          .start = start,
          .items = items_,
          .reader = reader_,
          .classes = classes_,
          .is_declared = declared != nullptr,
          .column = declared != nullptr ? Bytes(declared->column) : Bytes(),
          .has_header = declared != nullptr && declared->header};
}

void Documents::show_labels(const Item& item, const Document& document, const LabelSink& sink) {
  reader_.read(item, [&](const io::Source& file) {
    const io::Chunk start = file.read(0, kStartOfText);
    Input input =
        input_for(document.path, file, start.bytes(), document.declared ? &*document.declared : nullptr);
    input.sink = &sink;
    document.convention->read_document(input);
  });
}

Document* Documents::read(const Item& item, const Part* declared) {
  const std::string extension = io::extension_of(item.name);
  std::vector<const Convention*> candidates;
  std::copy_if(conventions_.begin(), conventions_.end(), std::back_inserter(candidates),
               [&](const Convention* each) {
                 if (declared != nullptr) return each == declared->convention;
                 return !extension.empty() && std::ranges::count(each->document_extensions, extension) != 0;
               });
  if (candidates.empty() || !item.is_selected) return nullptr;
  const std::string path = items_.path_of(item);
  if (Document* known = find(path)) return known;

  std::optional<Document> document;
  if (declared != nullptr)
    document = {path, declared->convention, only_flaw(Cause::kSkipped, {Reason::kUnreadMember})};
  reader_.read(item, [&](const io::Source& file) {
    const io::Chunk start = file.read(0, kStartOfText);
    const Input input = input_for(path, file, start.bytes(), declared);
    if (declared != nullptr) {
      const std::optional<Reason> why = why_unreadable(input.start);
      document->annotations =
          only_flaw(Cause::kBadAnnotation,
                    why ? Remark{*why} : Remark{Reason::kNotAsDeclared, std::string(candidates[0]->name)});
    }
    for (const Convention* convention : candidates) {
      if (std::optional<Annotations> annotations = convention->read_document(input))
        return void(document = {path, convention, std::move(*annotations)});
    }
  });
  if (!document) return nullptr;
  if (declared != nullptr) document->declared = *declared;
  const std::lock_guard lock(mutex_);
  return &by_path_.emplace(path, std::move(*document)).first->second;
}

void Documents::resolve(const Declarations& documents) {
  name_divisions(documents);
  for (const auto& [document, part] : documents) {
    document->resolutions.clear();
    bool are_all_splits_there = false;
    for (const ReferenceSet& set : document->annotations.sets) {
      const bool is_first = document->resolutions.empty();
      document->resolutions.push_back(find_targets(items_, reader_, document->path, set,
                                                   is_first ? part : nullptr, are_all_splits_there));
      are_all_splits_there =
          std::ranges::all_of(document->resolutions[0].groups,
                              [](const Resolution::Group& group) { return group.root.has_value(); });
    }
  }
  settle_borrowing(documents);
  const auto is_poorly_met = [](const Resolution::Group& group) {
    return 2 * group.met() < group.members.size();
  };
  are_poorly_met_ = std::any_of(documents.begin(), documents.end(), [&](const auto& each) {
    const Document& document = *each.first;
    return !document.resolutions.empty() && !document.annotations.sets[0].folder &&
           std::ranges::any_of(document.resolutions[0].groups, is_poorly_met);
  });
}

}  // namespace dsverify::infer
