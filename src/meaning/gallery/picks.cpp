#include "meaning/gallery/picks.hpp"

#include <algorithm>

#include "formats/container/formats.hpp"
#include "formats/media/sample/impostor.hpp"
#include "formats/media/sample/members.hpp"
#include "meaning/conventions/databases/layouts.hpp"

namespace dsverify::gallery {

using model::Item;

namespace {

constexpr size_t kMostNamed = 24;
constexpr size_t kMostInSplit = 400;
constexpr size_t kMostContainersInSplit = 4;
// So much of a container other than a database is read, from its start, unless the report names a record in
// it.
constexpr uint64_t kStartOfArchive = 256 * kMiB;

bool may_be_sample(const container::Format& format, Bytes key) {
  if (format.holds == container::Holds::kRows) return true;
  if (format.holds == container::Holds::kValues)
    return !conventions::is_bookkeeping(key) && !conventions::is_key_of_text(key) &&
           !key.ends_with(conventions::kEndOfShapeKey);
  return (sample::has_image_extension(key) || key.ends_with(".npy")) && sample::stem_of_member(key);
}

class Picker {
 public:
  Picker(const Browsing& browsing, const Report& report)
      : browsing_(browsing), tree_(browsing.structure.tree), report_(report) {}

  Picks pick() {
    for (const Finding& finding : report_.findings) {
      if (finding.severity != Severity::kNote && code(finding.cause) != code(Cause::kSplitOverlap))
        pick_named(finding);
    }
    for (const Picks::Named& each : picks_.named) needed_whole_.insert(each.location.path);
    for (const Leak& leak : report_.leaks) needed_whole_.insert({leak.location.path, leak.original.path});

    std::map<std::vector<std::string>, std::vector<const Item*>> samples;
    std::map<std::vector<std::string>, std::vector<const Item*>> containers;
    for (const Item& item : tree_.items.all()) {
      if (browsing_.is_sample(item)) samples[browsing_.splits_of(item)].push_back(&item);
      if (item.kind == Item::Kind::kContainer && !item.is_open && !item.is_other)
        containers[browsing_.splits_of(item)].push_back(&item);
    }
    for (const auto& [splits, all] : samples) {
      for (const Item* sample : evenly_picked(all, kMostInSplit)) add_to_spread(tree_.location_of(*sample));
    }
    for (const auto& [splits, all] : containers) {
      const std::vector<const Item*> some = evenly_picked(all, kMostContainersInSplit);
      if (some.size() < all.size()) picks_.has_every_record = false;
      for (const Item* each : some)
        pick_records(tree_.file_of(*each).path.text(), kMostInSplit / some.size());
    }
    return std::move(picks_);
  }

 private:
  void add_to_spread(Location location) {
    picks_.spread[browsing_.split_of(location)].push_back(std::move(location));
  }

  // An example is a key, or else a path.
  void pick_named(const Finding& finding) {
    for (const Overlay& overlay : finding.overlays)
      name(tree_.location_of(overlay.image), finding, overlay.box);
    const Item* own = tree_.find({finding.path});
    const bool is_container = own != nullptr && own->kind == Item::Kind::kContainer;
    if (!is_container) name(tree_.location_of(finding.path), finding);
    for (const Example& example : finding.examples)
      name(is_container ? Location{finding.path, example.database, example.name}
                        : tree_.location_of(example.name),
           finding);
  }

  void name(Location location, const Finding& finding, std::optional<Box> box = {}) {
    const Item* item = tree_.find(location);
    if (item == nullptr || picks_.named.size() == kMostNamed) return;
    const Item* owner = browsing_.structure.relations().claim_on(*item).owner;
    if (owner != nullptr) location = tree_.location_of(*owner);
    const bool is_record = item->kind == Item::Kind::kContainer && location.key;
    if ((is_record || owner != nullptr || item->is_image() || browsing_.is_sample(*item)) &&
        std::ranges::count(picks_.named, location, &Picks::Named::location) == 0)
      picks_.named.push_back({std::move(location), &finding, box});
  }

  void pick_records(const std::string& path, uint64_t wanted) {
    const auto [file, error] = browsing_.run.dataset.open(path, browsing_.run.runtime.io);
    const container::Format* format = file ? container::recognised_format(path, *file) : nullptr;
    if (format == nullptr) return;
    const container::Survey survey = format->survey(*file, std::nullopt);
    if (survey.access != container::Access::kRecords) return;
    if (picks_.class_names.empty()) picks_.class_names = survey.container->class_names();
    container::WalkPlan plan = container::WalkPlan::for_keys(browsing_.run.runtime.kernel);
    plan.lists_unread_rows = true;
    if (!container::is_database(format) && file->size() > kStartOfArchive) {
      plan.last_offset = kStartOfArchive;
      picks_.has_every_record = false;
      if (!needed_whole_.contains(path)) picks_.last_offsets[path] = kStartOfArchive;
    }
    const container::Walk walk = survey.container->walk(*file, plan);
    uint64_t count = 0;
    for_each_sample(*format, walk, [&](const container::RecordCursor&) { ++count; });
    if (count > wanted) picks_.has_every_record = false;
    uint64_t index = 0;
    for_each_sample(*format, walk, [&](const container::RecordCursor& cursor) {
      if (index * wanted / count != (index + 1) * wanted / count)
        add_to_spread({path, walk.trees[cursor.tree()].name, std::string(cursor.key())});
      ++index;
    });
  }

  // The members of a shard that share a stem count once.
  static void for_each_sample(const container::Format& format, const container::Walk& walk,
                              const std::function<void(const container::RecordCursor&)>& visit) {
    std::optional<std::string> latest;
    for (container::RecordCursor cursor(*walk.records); !cursor.done(); cursor.next()) {
      if (cursor.state().kind == container::RecordState::Kind::kGap || !may_be_sample(format, cursor.key()))
        continue;
      const Bytes sample = content::key_of_sample(format, cursor.key());
      if (std::exchange(latest, sample) != sample) visit(cursor);
    }
  }

  const Browsing& browsing_;
  content::Tree& tree_;
  const Report& report_;
  std::set<std::string> needed_whole_;
  Picks picks_;
};

}  // namespace

Picks Picks::of(const Browsing& browsing, const Report& report) { return Picker(browsing, report).pick(); }

}  // namespace dsverify::gallery
