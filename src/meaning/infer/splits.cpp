#include "meaning/infer/splits.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/io/path.hpp"
#include "formats/container/formats.hpp"
#include "formats/media/sample/shard_names.hpp"
#include "meaning/infer/places.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::infer {

using namespace model;

namespace {

// A split in the making.
struct Draft {
  // Those of one kind, from all of its links.
  struct Parts {
    Link link;
    std::string folder;  // as a pattern
    bool are_beside = false;
  };

  Bytes purpose;
  std::string folder{};  // of its samples, as a pattern
  Affix affix{};
  std::set<Bytes> endings{};
  size_t samples = 0;
  std::set<Bytes> members{};
  std::map<std::tuple<std::string, Affix, Bytes>, Parts> parts{};
  std::set<std::pair<const Link*, std::string>> links{};
  std::vector<Part> documents{};
  bool has_chosen_samples = false;
};

Pattern pattern_of(const std::string& folder, const Affix& affix, const std::string& ending) {
  return Pattern(
      io::join(folder, Pattern::escape(affix.before) + "{id}" + Pattern::escape(affix.after) + ending));
}

// Such as train-*-of-00064.tar.
std::string pattern_of_family(Bytes first, Bytes last, size_t size) {
  if (size == 1) return Pattern::escape(first);
  const Bytes name = io::name_of(first);
  Bytes start =
      name.substr(0, static_cast<size_t>(std::ranges::mismatch(name, io::name_of(last)).in1 - name.begin()));
  start = start.substr(0, start.find_last_not_of("0123456789") + 1);
  const Bytes ending = name.substr(std::min(name.find('.', start.size()), name.size()));
  return io::join(Pattern::escape(io::folder_of(first)),
                  Pattern::escape(start) + "*" + Pattern::escape(last.ends_with(ending) ? ending : ""));
}

class Drafter {
 public:
  Drafter(Items& items, const LinkFinder& finder, Conventions conventions,
          const std::vector<Document*>& documents)
      : items_(items),
        finder_(finder),
        conventions_(conventions),
        links_(finder.links()),
        places_(items, finder, links_),
        draft_of_folder_(items.folders().size()) {
    const auto has_classes = [&](const Link& link) {
      const Convention* convention = link.votes.winner(conventions);
      return convention != nullptr && convention->numbers_classes;
    };
    folders_may_be_classes_ = std::ranges::none_of(links_, has_classes) &&
                              std::ranges::none_of(documents, [](const Document* document) {
                                return document->annotations.labels_objects && document->leads_anywhere();
                              });
    add_samples();
    for (const Document* document : documents) add_document(*document);
  }

  void finish(const std::vector<Split>& settled, Description& description) const {
    // Samples that have no parts share one split, however many patterns they need.
    std::map<Bytes, Split> plain;
    std::vector<std::pair<Bytes, Split>> splits;
    for (const auto& [key, draft] : drafts_) {
      Split split = split_of_draft(draft);
      if (split.parts.empty()) {
        plain[draft.purpose].samples.insert(plain[draft.purpose].samples.end(), split.samples.begin(),
                                            split.samples.end());
        if (!split.evidence.empty()) plain[draft.purpose].evidence = split.evidence;
      } else {
        splits.emplace_back(draft.purpose, std::move(split));
      }
    }
    for (const Split& split : settled) splits.emplace_back(split.purpose(), split);
    add_containers(plain);
    splits.insert(splits.end(), plain.begin(), plain.end());
    std::ranges::stable_sort(
        splits, {}, [](const auto& each) { return std::pair(each.first != "train", each.first == "test"); });
    std::map<Bytes, size_t> uses;
    for (auto& [purpose, split] : splits) {
      split.name = purpose.empty() ? kNoSplit : purpose;
      if (++uses[purpose] > 1) split.name += fmt::format("/{}", uses[purpose]);
      description.splits.push_back(std::move(split));
    }
  }

 private:
  void add_samples() {
    std::vector<std::pair<const Folder*, Place>> placed;
    std::map<std::string, std::set<Bytes>> members;
    for (const Folder& folder : items_.folders()) {
      std::optional<Place> place = places_.of(folder);
      if (!place) continue;
      if (!place->member.empty()) members[place->pattern_for(place->root, "*")].insert(place->member);
      placed.emplace_back(&folder, std::move(*place));
    }
    for (const auto& [folder, place] : placed) {
      const bool is_one_of_many =
          !place.member.empty() && members[place.pattern_for(place.root, "*")].size() > 1;
      // One folder beside images that have parts is more likely another part than a class.
      const bool is_class = place.is_class && folders_may_be_classes_ && (is_one_of_many || links_.empty());
      const Bytes wildcard = is_class ? "{class}" : is_one_of_many ? "{group}" : "";
      add_folder(*folder, place, wildcard);
    }
  }

  void add_folder(const Folder& folder, const Place& place, Bytes wildcard) {
    const std::string root = place.pattern_for(place.root, wildcard);
    Draft& draft = drafts_.try_emplace({root, ""}, Draft{place.split, root}).first->second;
    draft_of_folder_[static_cast<size_t>(&folder - items_.folders().data())] = &draft;
    if (wildcard == "{class}") draft.members.insert(place.member);
    for (const Item& item : items_.in(folder)) {
      if (!item.is_image() || finder_.is_taken(item)) continue;
      draft.endings.insert(ending_of(item));
      ++draft.samples;
    }
    for (const Link* link : place.links) {
      const std::string its_folder = place.pattern_for(
          io::join(link->part_root, io::relative_to(link->sample_root, place.root).value_or("")), wildcard);
      if (!draft.links.emplace(link, its_folder).second) continue;
      if (draft.affix.empty()) draft.affix = link->of_samples;
      const Bytes own_ending = link->kind == Link::Kind::kUnknown ? *link->endings.begin() : "";
      const auto [known, is_new] =
          draft.parts.try_emplace({its_folder, link->of_parts, own_ending},
                                  Draft::Parts{{link->kind}, its_folder, its_folder == root});
      Link& merged = known->second.link;
      merged = {.kind = link->kind,
                .sample_root = link->sample_root,
                .of_samples = link->of_samples,
                .of_parts = link->of_parts,
                .endings = std::move(merged.endings),
                .is_optional = link->is_optional,
                .indices = link->indices,
                .votes = std::move(merged.votes)};
      merged.endings.insert(link->endings.begin(), link->endings.end());
      merged.votes.add(link->votes);
    }
  }

  Draft* draft_of(const Item* item) const {
    return item != nullptr ? draft_of_folder_[item->folder] : nullptr;
  }

  // That of the first sample that it names or chooses. If it has none, it gets a split of its own.
  Draft& draft_for(const Document& document) {
    if (!document.resolutions.empty()) {
      const std::vector<Item*>& targets = document.resolutions[0].targets;
      const auto first =
          std::ranges::find_if(targets, [&](const Item* item) { return draft_of(item) != nullptr; });
      if (first != targets.end()) return *draft_of(*first);
    }
    for (const Selection& selection : document.annotations.selections) {
      const Folder* top = selection.place ? items_.folder_at(*selection.place) : nullptr;
      for (const Item& item : top != nullptr ? items_.below(*top) : std::span<Item>()) {
        if (draft_of(&item) != nullptr) return *draft_of(&item);
      }
    }
    const Bytes purpose = split_of_document(document.path);
    return drafts_.try_emplace({"", std::string(purpose) + "/"}, Draft{purpose}).first->second;
  }

  void add_document(const Document& document) {
    Draft& draft = draft_for(document);
    Part part{.is = Part::Is::kConvention,
              .convention = document.convention,
              .path = Pattern(Pattern::escape(document.path)),
              .optional = true,
              .basis = Basis::kGuessed,
              .evidence = document.resolutions.empty() ? "" : "None of its images is here."};
    if (document.leads_anywhere()) {
      const Resolution& resolution = document.resolutions[0];
      const auto first =
          std::ranges::find_if(resolution.groups, [](const auto& group) { return group.root.has_value(); });
      const auto starts_there = [&](const Resolution::Group& group) {
        return group.root && group.root->folder.text() == first->root->folder.text() &&
               group.root->strip == first->root->strip;
      };
      if (std::ranges::all_of(resolution.groups, starts_there)) part.root = first->root;
      part.basis = first->basis;
      part.evidence = first->evidence;
      std::vector<const Item*> named;
      std::ranges::copy_if(resolution.targets, std::back_inserter(named), [&](const Item* item) {
        return draft_of(item) == &draft && item->is_image() && !finder_.is_taken(*item);
      });
      std::ranges::sort(named);
      part.optional =
          !part.root || draft.samples == 0 ||
          static_cast<size_t>(std::unique(named.begin(), named.end()) - named.begin()) != draft.samples;
      draft.has_chosen_samples = draft.has_chosen_samples || document.annotations.chooses_samples;
    }
    draft.documents.push_back(std::move(part));
  }

  Part part_of(const Draft& draft, const Draft::Parts& parts) const {
    const Link& link = parts.link;
    // Its ids are the whole stems of samples whose pattern has less in its {id}.
    const Affix affix = link.of_samples.empty() ? Affix{link.of_parts.before + draft.affix.before,
                                                        draft.affix.after + link.of_parts.after}
                                                : link.of_parts;
    Part part{.path = pattern_of(parts.folder, affix,
                                 link.endings.size() == 1 ? Pattern::escape(*link.endings.begin()) : ".*"),
              .optional = link.is_optional || draft.has_chosen_samples,
              .indices = link.indices,
              .basis = Basis::kGuessed};
    const auto as = [&](Part::Is is, bool optional, std::string evidence) {
      part.is = is;
      part.optional = optional;
      part.evidence = "They are named after the samples, and " + std::move(evidence) + ".";
      return part;
    };
    if (link.kind == Link::Kind::kMasks)
      return as(Part::Is::kMask, part.optional, "their paths speak of masks");
    if (link.kind == Link::Kind::kScaled)
      return as(Part::Is::kImage, part.optional, "are in one ratio to them");
    if (link.kind == Link::Kind::kOtherTake) return as(Part::Is::kImage, part.optional, "share their masks");
    if (link.kind == Link::Kind::kFiles)
      return as(Part::Is::kFile, part.optional, "their paths speak of labels");
    part.convention = link.votes.winner(conventions_);
    if (part.convention != nullptr) {
      const bool optional = part.optional || !part.convention->labels_every_sample;
      if (link.of_parts.empty() && optional) part.basis = Basis::kStated;
      return as(Part::Is::kConvention, optional, fmt::format("read as {}", part.convention->title));
    }
    if (says(parts.folder, sense::kSensors) && !says(draft.folder, sense::kSensors))
      return as(Part::Is::kFile, part.optional, "their folder is a sensor's");
    // An ending such as _atr.txt says that the prose is something else.
    if (parts.are_beside && 2 * link.votes.captions > link.votes.texts &&
        !says(link.of_parts.before + link.of_parts.after, sense::kUnknown | sense::kLabels))
      return as(Part::Is::kFile, true, "read as captions");
    if (parts.are_beside && is_opened_anyway(link))
      return as(Part::Is::kFile, true, "are opened as a loader would");
    part.is = Part::Is::kFile;
    part.optional = false;
    part.is_unread = true;
    part.evidence = "They may be a part of the samples, but dsverify cannot tell what they say of them.";
    return part;
  }

  // An array or a clip is loaded, and so are the members of a sample in a tar archive.
  bool is_opened_anyway(const Link& link) const {
    const std::span<Item> own = items_.in(*items_.folder_at(link.sample_root));
    const auto is_of_clips = [](Bytes ending) { return !container::sample_ending_of(ending).empty(); };
    return link.endings.contains(".npy") || std::ranges::any_of(link.endings, is_of_clips) ||
           (own.back().is_record && link.endings.contains(".cls"));
  }

  Split split_of_draft(const Draft& draft) const {
    Split split;
    for (const Bytes ending : draft.endings)
      split.samples.push_back(pattern_of(draft.folder, draft.affix, Pattern::escape(ending)));
    if (!draft.members.empty()) split.evidence = "The folders that hold the images were taken for classes.";
    for (const auto& [key, parts] : draft.parts) split.parts.push_back(part_of(draft, parts));
    split.parts.insert(split.parts.end(), draft.documents.begin(), draft.documents.end());
    return split;
  }

  void add_containers(std::map<Bytes, Split>& plain) const {
    std::map<std::pair<Bytes, std::string>, std::vector<Bytes>> families;
    for (const Folder& folder : items_.folders()) {
      const Item* container = items_.container_at(folder);
      if (container != nullptr && !container->is_open && !container->is_other)
        families[{io::folder_of(folder.path), sample::pattern_of_shard(folder.path)}].push_back(folder.path);
    }
    for (const auto& [key, paths] : families)
      plain[places_.split_at(paths[0])].samples.emplace_back(
          io::join(pattern_of_family(paths[0], paths.back(), paths.size()), "{id}"));
  }

  Items& items_;
  const LinkFinder& finder_;
  Conventions conventions_;
  std::vector<Link> links_;
  Places places_;
  bool folders_may_be_classes_ = true;
  std::map<std::pair<std::string, std::string>, Draft> drafts_;  // by folder, or else by split
  std::vector<Draft*> draft_of_folder_;
};

}  // namespace

void add_splits(Items& items, const LinkFinder& links, Conventions conventions,
                const std::vector<Document*>& documents, const std::vector<Split>& settled,
                Description& description) {
  Drafter(items, links, conventions, documents).finish(settled, description);
}

}  // namespace dsverify::infer
