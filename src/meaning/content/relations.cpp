#include "meaning/content/relations.hpp"

#include <algorithm>
#include <unordered_set>

#include "core/base/text.hpp"
#include "core/io/path.hpp"
#include "dsverify/dsverify.hpp"

namespace dsverify::content {

using namespace model;

namespace {

// What a document says outweighs any pattern.
constexpr size_t kWeightOfReference = UINT16_MAX;

// Tells which sample a path is of: by its id, and by its class or group if both sides have one. It is a hash
// of 64 bits, of which two in ten million samples are alike once in 300,000 datasets.
class Keys {
 public:
  Keys(const Split& split, const Part& part)
      : split_(split),
        has_folder_(part.path.has_folder() && std::ranges::all_of(split.samples, &Pattern::has_folder)) {}

  uint64_t of(const Pattern::Match& match) const {
    return std::hash<Bytes>()(match.id) ^ (has_folder_ ? 3 * std::hash<Bytes>()(match.folder) : 0);
  }

  std::optional<uint64_t> of_sample(Bytes path) const {
    std::optional<std::pair<size_t, uint64_t>> heaviest;
    for (const Pattern& pattern : split_.samples) {
      const std::optional<Pattern::Match> match = pattern.match(path);
      if (match && (!heaviest || pattern.weight() > heaviest->first))
        heaviest = {pattern.weight(), of(*match)};
    }
    return heaviest ? std::optional(heaviest->second) : std::nullopt;
  }

 private:
  const Split& split_;
  bool has_folder_;
};

// Each run of digits counts as its number, and a folder's name ends before any longer one.
bool precedes_numerically(Bytes a, Bytes b) {
  const auto take_number = [](Bytes& text) {
    const Bytes digits = text.substr(0, text.find_first_not_of("0123456789"));
    text.remove_prefix(digits.size());
    const Bytes number = digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
    return std::pair(number.size(), number);
  };
  while (!a.empty() && !b.empty()) {
    if (is_digit(a[0]) && is_digit(b[0])) {
      if (const auto ours = take_number(a), theirs = take_number(b); ours != theirs) return ours < theirs;
      continue;
    }
    if (a[0] != b[0]) return a[0] == '/' || (b[0] != '/' && a.substr(0, 1) < b.substr(0, 1));
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
  return a.size() < b.size();
}

}  // namespace

std::string Pairing::place() const {
  return source != nullptr ? source->path : std::string(io::folder_of(part->path.start()));
}

Relations::Relations(const Description& description, Items& items, infer::Documents& documents)
    : description_(description),
      items_(items),
      documents_(documents),
      claims_(items.all().size()),
      matches_(description.splits.size()),
      samples_(description.splits.size()) {
  for (const Split& split : description.splits) claim_samples(split);
  for (const Split& split : description.splits) {
    for (const Part& part : split.parts) {
      if (part.is_document()) {
        cite(split, part);
        continue;
      }
      Pairing& pairing = pairings.emplace_back(Pairing{&split, &part});
      for_each_match(split, part.path, [&, weight = part.path.weight()](Item& item, Pattern::Match) {
        pairing.lone_parts.push_back(&item);
        if (!item.is_other && claim(item, Role::kPart, split, weight)) claim_of(item).pairing = &pairing;
      });
      pairing.matches_nothing = pairing.lone_parts.empty();
    }
  }
  const size_t by_ids = pairings.size();
  for (const Citation& citation : citations) follow_references(citation);
  for (const Split& split : description.splits) settle_samples(split);
  for (size_t i = 0; i < by_ids; ++i) pair_by_ids(pairings[i]);
  for (const Citation& citation : citations) follow_selections(citation);
  for (Pairing& pairing : pairings) {
    std::erase_if(pairing.lone_parts, [&](const Item* item) {
      return claim_on(*item).pairing != &pairing || claim_on(*item).owner != nullptr;
    });
    pairing.lone_parts.shrink_to_fit();
  }
}

bool Relations::claim(const Item& item, Role role, const Split& split, size_t weight) {
  Claim& held = claim_of(item);
  if (held.role != Role::kNone && held.weight >= weight) return false;
  held = {
      .split = &split, .weight = static_cast<uint16_t>(weight), .role = role, .is_listed = held.is_listed};
  return true;
}

void Relations::for_each_match(const Split& split, const Pattern& pattern,
                               const std::function<void(Item&, Pattern::Match)>& on_match) {
  bool any = false;
  items_.for_each_match(pattern, [&](Item& item, Pattern::Match match) {
    any = true;
    on_match(item, match);
  });
  if (!any) unmatched.emplace_back(&split, &pattern);
}

void Relations::claim_samples(const Split& split) {
  auto& matches = matches_[static_cast<size_t>(&split - description_.splits.data())];
  for (const Pattern& pattern : split.samples) {
    for_each_match(split, pattern, [&, weight = pattern.weight()](Item& item, Pattern::Match) {
      if (item.is_other || (item.kind == Item::Kind::kField && !pattern.ends_plainly())) return;
      claim(item, Role::kSample, split, weight);
      matches.emplace_back(&item, weight);
    });
  }
}

void Relations::cite(const Split& split, const Part& part) {
  for_each_match(split, part.path, [&](Item& item, Pattern::Match) {
    claim(item, Role::kDocument, split, kWeightOfReference);
    citations.push_back(
        {&split, &part, &item, part.convention != nullptr ? documents_.find(items_.path_of(item)) : nullptr});
  });
}

void Relations::add_pair(Pairing& pairing, Item& sample, Item& part) {
  pairing.pairs.push_back({&sample, &part});
  Claim& held = claim_of(part);
  if (held.role == Role::kSample || held.role == Role::kDocument ||
      (held.owner != nullptr && pairing.source == nullptr))
    return;
  held.role = Role::kPart;
  held.split = pairing.split;
  held.pairing = &pairing;
  held.owner = &sample;
}

void Relations::follow_references(const Citation& citation) {
  if (citation.document == nullptr || !citation.document->leads_anywhere()) return;
  const infer::Document& document = *citation.document;
  const std::vector<Item*>& images = document.resolutions[0].targets;
  for (Item* image : citation.split->samples.empty() ? images : std::vector<Item*>()) {
    if (image == nullptr) continue;
    claim(*image, Role::kSample, *citation.split, 0);
    matches_[static_cast<size_t>(citation.split - description_.splits.data())].emplace_back(
        image, claim_on(*image).weight);
  }
  for (size_t i = 1; i < document.resolutions.size(); ++i) {
    const ReferenceSet& set = document.annotations.sets[i];
    const std::vector<Item*>& targets = document.resolutions[i].targets;
    for (const Item* target : targets) {
      if (target != nullptr && set.role == ReferenceSet::Role::kFiles) claim_of(*target).is_listed = true;
    }
    if (!set.has_masks()) continue;
    const Part& part =
        implied_parts_.emplace_back(Part{.is = Part::Is::kMask,
                                         .path = Pattern(Pattern::escape(document.path)),
                                         .optional = true,
                                         .indices = set.role == ReferenceSet::Role::kClassMasks,
                                         .basis = Basis::kStated});
    Pairing& pairing = pairings.emplace_back(Pairing{citation.split, &part, &document});
    for (size_t place = 0; place < targets.size(); ++place) {
      Item* image = images[set.references[place].partner_of];
      if (targets[place] == nullptr || targets[place] == image) continue;
      claim(*targets[place], Role::kPart, *citation.split, kWeightOfReference);
      if (image != nullptr) add_pair(pairing, *image, *targets[place]);
    }
  }
}

void Relations::follow_selections(const Citation& citation) {
  if (citation.document == nullptr || citation.document->annotations.selections.empty()) return;
  const Convention& convention = *citation.document->convention;
  const Part& part = implied_parts_.emplace_back(Part{
      .is = Part::Is::kConvention, .convention = &convention, .optional = true, .basis = Basis::kStated});
  Pairing& pairing = pairings.emplace_back(Pairing{citation.split, &part, citation.document});
  const uint64_t classes = citation.document->annotations.bounds.its_classes;
  for (const Selection& selection : citation.document->annotations.selections) {
    for (Item* image : images_of(selection)) {
      if (citation.split->samples.empty()) claim(*image, Role::kSample, *citation.split, 0);
      Item* labels = items_.find(citation.document->annotations.loader->find_labels(items_, *image));
      const Pairing* earlier = labels != nullptr ? claim_on(*labels).pairing : nullptr;
      // Several configurations may share their data, and the one with the most classes then bounds it.
      if (labels != nullptr && (earlier == nullptr || earlier->source == nullptr ||
                                earlier->source->annotations.bounds.its_classes < classes))
        add_pair(pairing, *image, *labels);
    }
  }
}

void Relations::settle_samples(const Split& split) {
  const auto number = static_cast<size_t>(&split - description_.splits.data());
  std::vector<Item*>& samples = samples_[number];
  for (const auto& [item, weight] : std::exchange(matches_[number], {})) {
    if (claim_on(*item).role == Role::kSample && claim_on(*item).weight == weight) samples.push_back(item);
  }
  if (!std::ranges::is_sorted(samples)) std::ranges::sort(samples);
  samples.erase(std::unique(samples.begin(), samples.end()), samples.end());
}

// It starts with all of its items as lone parts.
void Relations::pair_by_ids(Pairing& pairing) {
  constexpr ptrdiff_t kMostWithOneId = 16;
  const Keys keys(*pairing.split, *pairing.part);
  std::vector<std::pair<uint64_t, Item*>> parts;
  parts.reserve(pairing.lone_parts.size());
  for (Item* item : pairing.lone_parts) {
    const std::string path = items_.path_of(*item);
    parts.emplace_back(keys.of(pairing.part->path.match(path).value_or(Pattern::Match{})), item);
  }
  std::ranges::sort(parts);
  pairing.pairs.reserve(parts.size());
  for (Item* sample : samples_of(*pairing.split)) {
    const std::optional<uint64_t> key = keys.of_sample(items_.path_of(*sample));
    if (!key) continue;
    const auto first =
        std::lower_bound(parts.begin(), parts.end(), std::pair<uint64_t, Item*>(*key, nullptr));
    const size_t before = pairing.pairs.size();
    for (auto each = first; each != parts.end() && each->first == key; ++each) {
      if (each - first > kMostWithOneId && claim_on(*each->second).owner != nullptr &&
          pairing.part->basis == Basis::kDeclared && claim_on(*each->second).owner->folder != sample->folder)
        throw UsageError(
            printable(pairing.part->path.text()) +
            " has the same ids in many folders. Write {group} for that folder, here and in `samples`");
      if (each->second != sample) add_pair(pairing, *sample, *each->second);
    }
    if (pairing.pairs.size() == before) pairing.lone_samples.push_back(sample);
  }
}

const std::vector<Item*>& Relations::samples_of(const Split& split) const {
  return samples_[static_cast<size_t>(&split - description_.splits.data())];
}

std::optional<std::vector<Item*>> Relations::samples_in_order(const Citation& rows) const {
  std::vector<std::pair<std::string, Item*>> named;
  for (Item* sample : samples_of(*rows.split)) named.emplace_back(items_.path_of(*sample), sample);
  std::ranges::sort(named);
  const auto numerically = [](const auto& a, const auto& b) {
    return precedes_numerically(a.first, b.first);
  };
  if (!rows.part->order && !std::is_sorted(named.begin(), named.end(), numerically)) return std::nullopt;
  if (rows.part->order == Part::Order::kNumeric) std::stable_sort(named.begin(), named.end(), numerically);
  std::vector<Item*> samples;
  samples.reserve(named.size());
  for (const auto& [path, sample] : named) samples.push_back(sample);
  return samples;
}

std::vector<Item*> Relations::images_of(const Selection& selection) const {
  std::vector<Item*> images;
  if (!selection.place) return images;
  if (const infer::Document* list = documents_.find(*selection.place);
      list != nullptr && list->leads_anywhere())
    std::ranges::copy_if(list->resolutions[0].targets, std::back_inserter(images),
                         [](const Item* item) { return item != nullptr; });
  const Folder* folder = items_.folder_at(*selection.place);
  for (Item& item : folder != nullptr ? items_.below(*folder) : std::span<Item>()) {
    if (item.is_image()) images.push_back(&item);
  }
  return images;
}

std::vector<Item*> Relations::parts_of_absent(const Pairing& pairing,
                                              const std::vector<std::string>& paths) const {
  if (pairing.lone_parts.empty() || paths.empty()) return {};
  const Keys keys(*pairing.split, *pairing.part);
  std::unordered_set<std::optional<uint64_t>> absent;
  for (const std::string& path : paths) absent.insert(keys.of_sample(path));
  std::vector<Item*> parts;
  std::ranges::copy_if(pairing.lone_parts, std::back_inserter(parts), [&](const Item* item) {
    const std::string path = items_.path_of(*item);
    return absent.contains(keys.of(pairing.part->path.match(path).value_or(Pattern::Match{})));
  });
  return parts;
}

}  // namespace dsverify::content
