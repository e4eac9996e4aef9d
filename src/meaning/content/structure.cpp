#include "meaning/content/structure.hpp"

#include <algorithm>

#include "core/base/parallel.hpp"
#include "core/io/path.hpp"
#include "dsverify/dsverify.hpp"
#include "integrity/verify/file_reading.hpp"
#include "meaning/conventions/conventions.hpp"
#include "meaning/conventions/databases/meta_info.hpp"
#include "meaning/conventions/databases/name_sizes.hpp"
#include "meaning/conventions/shards/shard_index.hpp"
#include "meaning/infer/infer.hpp"
#include "meaning/infer/links.hpp"
#include "meaning/infer/vocabulary.hpp"
#include "meaning/model/yaml.hpp"

namespace dsverify::content {

using namespace model;

namespace {

// A container that the pattern takes as a whole need not be opened for it.
bool takes_whole(const Pattern& pattern, const Split& split, Bytes container) {
  return pattern.ends_plainly() ? pattern.match(container).has_value()
                                : split.parts.empty() && pattern.match(io::join(container, kAnyName));
}

// Those of the closed containers that lie in the innermost folder which the pattern's start names.
std::span<Item* const> containers_under(const Pattern& pattern, Items& items,
                                        const std::vector<Item*>& closed) {
  Bytes path = pattern.is_plain() ? pattern.start() : io::folder_of(pattern.start());
  while (items.folder_at(path) == nullptr) path = io::folder_of(path);
  const Folder& folder = *items.folder_at(path);
  const std::span<Item> below = pattern.is_plain() ? items.in(folder) : items.below(folder);
  return {std::ranges::lower_bound(closed, below.data()),
          std::ranges::lower_bound(closed, std::to_address(below.end()))};
}

std::vector<Item*> containers_reached_into(const Description& description, Tree& tree) {
  const std::vector<Item*> closed = tree.closed_containers();
  std::set<Item*> reached;
  std::set<Item*> whole;
  for (const Split& split : description.splits) {
    const auto follow = [&](const Pattern& pattern) {
      for (Item* container : containers_under(pattern, tree.items, closed)) {
        const Bytes path = tree.items.folder_of(*container).path;
        if (takes_whole(pattern, split, path)) whole.insert(container);
        if (pattern.reaches(path)) reached.insert(container);
      }
    };
    std::ranges::for_each(split.samples, follow);
    std::ranges::for_each(split.parts, follow, &Part::path);
  }
  std::vector<Item*> containers;
  std::ranges::set_difference(reached, whole, std::back_inserter(containers));
  return containers;
}

std::optional<Description> load_listed(Run& run, const verify::Inventory& inventory, const File& listed) {
  const std::string path = listed.path.text();
  std::string text;
  if (const auto failure = verify::with_file(
          run, listed, [&](const io::File& opened) { text = opened.read(0, kMostYamlNeeded).bytes(); })) {
    run.findings.add(*failure);
    return std::nullopt;
  }
  if ((run.ledger.marks_of(path) & mark::kFailed) != 0) return std::nullopt;
  const auto item = std::ranges::find(inventory.plain_files, &listed, &verify::Item::file);
  if (item != inventory.plain_files.end() && item->expected != nullptr && item->manifest->reader &&
      text.size() < kMostYamlNeeded && item->expected->xxh128 != hash::xxh128(text))
    return std::nullopt;
  run.ledger.mark(listed, mark::kUnderstood);
  return read_description(run.dataset.on_disk(path), text, conventions::kAll);
}

size_t count_samples_in(std::span<const Item> items) {
  return static_cast<size_t>(std::ranges::count_if(items, [](const Item& item) {
    return item.is_image() || (item.kind == Item::Kind::kContainer && !item.is_open);
  }));
}

}  // namespace

std::optional<Description> load_description(Run& run, const verify::Inventory& inventory,
                                            const std::string& file) {
  if (!file.empty()) return read_description(file, io::read_start(file, kMostYamlNeeded), conventions::kAll);
  const File* listed = run.dataset.listing.find(kDescriptionName);
  return listed != nullptr ? load_listed(run, inventory, *listed) : std::nullopt;
}

Structure::Structure(Run& run, const verify::Inventory& inventory, const std::optional<Description>& declared,
                     std::optional<uint64_t> classes)
    : tree(run, inventory), description(declared.value_or(Description{})), run_(run) {
  tree.items.set_aside(description.other);
  if (description.splits.empty()) {
    tree.open_exports(tree.closed_containers(), {});
    add_inner_descriptions(inventory, declared.has_value());
  } else {
    described_folders_.emplace_back("");
  }
  documents_.emplace(tree.items, tree, conventions::kAll, classes ? classes : description.classes);
  open_what_patterns_reach();
  open_partners();
  const Description given = description;
  // Records take memory, so the other containers are opened only if some document seems to mean them.
  if (!understand() && !tree.closed_containers().empty()) {
    tree.open_keys(tree.closed_containers());
    description = given;
    understand();
  }
  relations_.emplace(description, tree.items, *documents_);
}

// A dataset may be a folder of datasets, or an archive of one. The outermost description with splits governs.
void Structure::add_inner_descriptions(const verify::Inventory& inventory, bool has_own) {
  Items& items = tree.items;
  const size_t samples = count_samples_in(items.all());
  for (const Folder* next = items.folders().data(); next != std::to_address(items.folders().end());) {
    const Folder& folder = *next++;
    const Item* item = items.find(folder, kDescriptionName);
    if (item == nullptr || item->is_other || (folder.path.empty() && (has_own || !item->is_record))) continue;
    std::optional<Description> inner =
        item->is_record
            ? read_description(items.path_of(*item), tree.start_of(*item, kMostYamlNeeded), conventions::kAll)
            : load_listed(run_, inventory, tree.file_of(*item));
    if (!inner) continue;
    if (!has_own && count_samples_in(items.below(folder)) == samples) {
      description.classes = inner->classes;
      description.class_names = inner->class_names;
      description.shape = inner->shape;
    } else if (inner->classes || inner->shape) {
      run_.findings.add_for_files(
          finding_with(Cause::kSkipped, items.path_of(*item), {Reason::kBoundsOfAPart}), {});
    }
    if (!inner->splits.empty()) {
      described_folders_.emplace_back(Pattern::escape(folder.path));
      next = std::to_address(items.subtree(folder).end());
    }
    description.add(std::move(*inner), folder.path);
  }
}

void Structure::set_described_folders_aside() {
  std::vector<Pattern> aside = description.other;
  aside.insert(aside.end(), described_folders_.begin(), described_folders_.end());
  tree.items.set_aside(aside);
}

bool Structure::understand() {
  tree.items.set_aside(description.other);
  read_declared_documents();
  bool are_met = !documents_->are_poorly_met();
  if (described_folders_.empty() || !described_folders_[0].text().empty()) {
    set_described_folders_aside();
    Description inferred = infer::infer(tree.items, tree, *documents_);
    if (!description.classes) description.classes = inferred.classes;
    description.add(std::move(inferred), "");
    description.guessed = description.guessed || described_folders_.empty();
    are_met = are_met && !documents_->are_poorly_met();
    tree.items.set_aside(description.other);
  }
  return are_met;
}

void Structure::open_partners() {
  set_described_folders_aside();
  const std::vector<Item*> closed = tree.closed_containers();
  std::vector<Item*> partners = infer::containers_named_as_partners(tree.items);
  std::erase_if(partners, [&](Item* each) { return !std::ranges::binary_search(closed, each); });
  tree.open_keys(partners);
}

void Structure::open_what_patterns_reach() {
  tree.items.set_aside(description.other);
  std::set<Bytes> named;
  for (const Split& split : description.splits) {
    for (const Part& part : split.parts) named.insert(part.path.start());
  }
  tree.open_exports(containers_reached_into(description, tree), named);
  tree.open_keys(containers_reached_into(description, tree));
}

void Structure::read_declared_documents() {
  std::vector<std::pair<const Item*, const Part*>> named;
  for (const Split& split : description.splits) {
    for (const Part& part : split.parts) {
      if (part.is_document() && part.convention != nullptr)
        tree.items.for_each_match(part.path,
                                  [&](Item& item, Pattern::Match) { named.emplace_back(&item, &part); });
    }
  }
  infer::Documents::Declarations read(named.size());
  parallel::for_each_index(named.size(),
                           [&](size_t i) {
                             read[i] = {documents_->read(*named[i].first, named[i].second), named[i].second};
                           },
                           {.when_slow = io::kReadersOfASlowLink});
  std::erase_if(read, [](const auto& each) { return each.first == nullptr; });
  // A configuration may choose its images by a list, which the description need not name again.
  for (size_t i = 0; i < read.size(); ++i) {
    for (const Selection& selection : read[i].first->annotations.selections) {
      const Item* list = selection.place && documents_->find(*selection.place) == nullptr
                             ? tree.items.find(*selection.place)
                             : nullptr;
      if (infer::Document* document = list != nullptr ? documents_->read(*list) : nullptr)
        read.emplace_back(document, nullptr);
    }
  }
  documents_->resolve(read);
}

bool Structure::is_index_of_shards(const Item& item) const {
  return !item.is_record && conventions::shard_index_kind(item.name) &&
         (run_.ledger.marks_of(tree.file_of(item).path.text()) & mark::kUnderstood) != 0;
}

bool Structure::is_read_with_a_container(const Item& item) {
  if (item.is_record) return false;
  return (conventions::is_meta_info(item.name) &&
          tree.items.container_at(tree.items.folder_of(item)) != nullptr) ||
         is_index_of_shards(item) ||
         (item.name.ends_with(conventions::kEndOfNameSizes) &&
          (run_.ledger.marks_of(tree.file_of(item).path.text()) & mark::kUnderstood) != 0);
}

infer::Known Structure::known_of_samples() {
  const auto is_sample = [this](const Item& item) {
    return item.kind != Item::Kind::kContainer && relations_->claim_on(item).role == Claim::Role::kSample;
  };
  const auto count_entries = [this](const Item& item) {
    std::optional<uint64_t> entries;
    tree.read(item, [&](const io::Source& file) {
      const io::Chunk start = file.read(0, kStartOfText);
      const std::optional<Annotations> rows =
          file.size() <= 64 * kMiB
              ? conventions::kRows.read_document({item.name, file, start.bytes(), tree.items, tree})
              : std::nullopt;
      if (rows) entries = rows->positions;
    });
    return entries;
  };
  infer::Known known{.is_sample = is_sample, .count_entries = count_entries};
  for (const Split& split : description.splits) {
    const std::vector<Item*>& samples = relations_->samples_of(split);
    known.sizes.insert(samples.size());
    if (!std::ranges::all_of(split.parts, &Part::is_unread)) known.have_parts = true;
    const auto of_classes = std::ranges::find_if(split.samples, &Pattern::has_class);
    if (of_classes != split.samples.end() && !samples.empty() &&
        samples.front()->folder != samples.back()->folder)
      known.depth_of_classes = std::ranges::count(of_classes->start(), '/');
  }
  return known;
}

std::vector<const Item*> Structure::unread() {
  const infer::Known samples = known_of_samples();
  std::vector<const Item*> found;
  std::vector<const Item*> leftovers;
  for (const Item& item : tree.items.all()) {
    if (item.is_other || !item.is_selected || item.kind == Item::Kind::kField ||
        item.kind == Item::Kind::kContainer)
      continue;
    const Claim& claim = relations_->claim_on(item);
    const bool is_unread =
        claim.role == Claim::Role::kPart && claim.pairing != nullptr && claim.pairing->part->is_unread;
    // A pattern such as {id}.txt may have matched a file that turned out to be no labels.
    const bool is_foreign = claim.pairing != nullptr && claim.owner == nullptr && item.is_seen &&
                            !item.is_loaded && item.kind == Item::Kind::kData;
    if (is_unread && claim.owner != nullptr) {
      found.push_back(&item);
    } else if ((is_unread || is_foreign || claim.role == Claim::Role::kNone) &&
               !is_read_with_a_container(item)) {
      leftovers.push_back(&item);
    }
  }
  if (!leftovers.empty() && std::ranges::any_of(tree.items.all(), samples.is_sample))
    std::ranges::copy(infer::likely_annotations(tree.items, tree, leftovers, samples),
                      std::back_inserter(found));
  std::ranges::sort(found);
  return found;
}

}  // namespace dsverify::content
