#include "meaning/infer/roots.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/io/path.hpp"
#include "meaning/infer/readings.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::infer {

using namespace model;

namespace {

constexpr size_t kMostPathsPolled = 50'000;

// Finds what paths mean under one root.
class Finder {
 public:
  Finder(Items& items, const Root& root) : items_(items), root_(root) {}

  // Under a root with wildcards, it is a pattern.
  std::string path_of(Bytes name) const {
    name = stripped(name);
    const Bytes start = root_.folder.is_plain() ? root_.folder.start() : root_.folder.text();
    return name.starts_with('/') ? std::string(name) : normal_path(io::join(start, name));
  }

  Item* find(Bytes name) {
    if (root_.folder.is_plain()) return find_at(path_of(name));
    name = stripped(name);
    Item* found = nullptr;
    for (const Bytes folder : folders_to_try(name)) {
      Item* item = find_at(io::join(folder, name));
      if (item == nullptr || item == found || item->is_other ||
          says(folder.substr(std::min(folder.size(), root_.folder.start().size())), sense::kCopies))
        continue;
      if (found != nullptr) rival = folder;
      if (found != nullptr) break;
      found = item;
    }
    return found;
  }

  std::string rival;  // a second folder in which some path was met

 private:
  Bytes stripped(Bytes name) const {
    for (unsigned i = 0; i < root_.strip; ++i) name.remove_prefix(name.find('/') + 1);
    return name;
  }

  Item* find_at(Bytes path) const {
    const Folder* folder = items_.folder_at(io::folder_of(path));
    return folder != nullptr ? items_.find_named(*folder, io::name_of(path)) : nullptr;
  }

  // Those that match the root: of the items with this name, or if they are many, of all.
  const std::vector<Bytes>& folders_to_try(Bytes name) {
    constexpr size_t kFewAlike = 64;
    const std::span<Item* const> alike = items_.like(io::name_of(name));
    if (alike.size() > kFewAlike) {
      if (std::exchange(has_all_, true)) return all_;
      for (const Folder& folder : items_.folders()) {
        if (root_.folder.match(folder.path)) all_.push_back(folder.path);
      }
      return all_;
    }
    some_.clear();
    for (const Item* item : alike) {
      Bytes folder = items_.folder_of(*item).path;
      for (size_t i = 1; i < count_names(name); ++i) folder = io::folder_of(folder);
      if (root_.folder.match(folder)) some_.push_back(folder);
    }
    return some_;
  }

  Items& items_;
  const Root& root_;
  std::vector<Bytes> some_;
  std::vector<Bytes> all_;
  bool has_all_ = false;
};

// The root with * for each name in which `other` differs from `first`, which the root matches. Null unless
// those names are of one sort, as two classes are, and as images/ and rejected/ are not.
std::optional<std::string> widened(Bytes root, Bytes first, Bytes other) {
  if (count_names(first) != count_names(other)) {
    Bytes top = io::folder_of(first);
    while (!top.empty() && !io::relative_to(top, other)) top = io::folder_of(top);
    const bool are_cousins = !top.empty() && !io::relative_to(first, other);
    return are_cousins ? std::optional(Pattern::escape(top) + "/**") : std::nullopt;
  }
  std::string wider;
  for (; !first.empty();
       root = io::folder_of(root), first = io::folder_of(first), other = io::folder_of(other)) {
    const auto sort_of = [](Bytes path) {
      return std::pair(says(io::name_of(path), sense::kImages), says_only(io::name_of(path), sense::kSplit));
    };
    const bool differs = io::name_of(first) != io::name_of(other);
    if (differs && sort_of(first) != sort_of(other)) return std::nullopt;
    wider = io::join(differs ? "*" : io::name_of(root), wider);
  }
  return wider;
}

class RootSearch {
 public:
  RootSearch(Items& items, const ItemReader& reader, Bytes path, const ReferenceSet& set,
             Resolution& resolution, Resolution::Group& group)
      : items_(items),
        reader_(reader),
        set_(set),
        resolution_(resolution),
        group_(group),
        paths_{.document = path, .split = group.split, .are_masks = set.has_masks()} {
    for (const size_t member : spread_of(group.members, kMostPathsPolled)) {
      if (!name_of(member).empty()) paths_.names.push_back(name_of(member));
    }
  }

  void follow(const Root& root, Basis basis, std::string evidence) {
    group_.root = root;
    group_.basis = basis;
    group_.evidence = std::move(evidence);
    group_.unmet.clear();
    Finder finder(items_, root);
    for (const size_t member : group_.members) {
      const Bytes name = name_of(member);
      resolution_.targets[member] = name.empty() ? nullptr : finder.find(name);
      if (name.empty() || resolution_.targets[member] != nullptr) continue;
      std::string path = finder.path_of(name);
      if (!reader_.is_on_disk(path) && !(name.starts_with('/') && reader_.is_on_disk(std::string(name))))
        group_.unmet.push_back({member, std::move(path)});
    }
    if (!finder.rival.empty()) group_.rival = finder.rival;
  }

  void guess() {
    const std::vector<Reading> readings = readings_of(items_, reader_, paths_);
    if (readings.empty() || (readings[0].met == 0 && !readings[0].is_as_written)) return look_outside();
    const Reading& first = readings[0];
    is_as_written_ = first.is_as_written;
    const Root root = widen({Pattern(Pattern::escape(first.folder)), first.strip}, readings);
    follow(root, Basis::kGuessed, "");
    const bool keeps_folders = static_cast<size_t>(std::ranges::count(paths_.names[0], '/')) > first.strip;
    const bool is_outdone = note_rivals(root, readings);
    const bool is_plain_reading = set_.names == ReferenceSet::Names::kStated || keeps_folders ||
                                  first.folder == io::folder_of(paths_.document);
    if (first.is_as_written || (is_plain_reading && set_.names >= ReferenceSet::Names::kFiles &&
                                !is_outdone && root.folder.is_plain() && !first.is_unlikely))
      group_.basis = Basis::kStated;
    group_.evidence = first.is_as_written ? "Its paths name folders that are there."
                                          : fmt::format("{} of its {} names were found there.", group_.met(),
                                                        group_.members.size());
    if (const Bytes there = split_of(first.folder);
        first.is_unlikely && !group_.split.empty() && there != group_.split)
      group_.lender = there;
    if (!keeps_folders && first.strip != 0 && is_relative(paths_.names[0]))
      group_.warning =
          Remark::of(Reason::kOtherFolder, {std::string(io::folder_of(paths_.names[0])),
                                            root.folder.text().empty() ? "." : root.folder.text()});
    if (group_.basis == Basis::kGuessed && !is_borne_out(first)) give_up(group_, resolution_);
  }

  bool is_as_written() const { return is_as_written_; }

  // Whether nothing is there, not even in another letter case or with another extension.
  bool is_absent() const {
    return group_.met() == 0 && std::ranges::none_of(spread_of(group_.unmet, kFew), [&](const auto& unmet) {
             return items_.find_near(unmet.path) != nullptr;
           });
  }

 private:
  static constexpr size_t kFew = 200;

  Bytes name_of(size_t member) const { return set_.references[member].name; }
  static bool is_relative(Bytes path) { return !path.starts_with('/') && path.find(":/") == Bytes::npos; }

  void look_outside() {
    const Root beside{Pattern(Pattern::escape(io::folder_of(paths_.document)))};
    const auto is_there = [&](Bytes name) {
      return reader_.is_on_disk(Finder(items_, beside).path_of(name));
    };
    if (std::ranges::any_of(spread_of(paths_.names, kFew), is_there))
      follow(beside, Basis::kStated, "Its paths lead out of the dataset.");
  }

  // Names may be spread over the folders of classes or of parts. A folder that repeats names which are met
  // already is a twin, and makes up for no loss.
  Root widen(Root root, const std::vector<Reading>& readings) const {
    constexpr int kMostSteps = 4;
    const Reading& first = readings[0];
    for (int step = 0; step < kMostSteps && readings.size() > 1 && !first.is_as_written; ++step) {
      ListedPaths unmet{paths_.document, paths_.split, paths_.are_masks};
      std::ranges::copy_if(
          paths_.names, std::back_inserter(unmet.names),
          [finder = Finder(items_, root)](Bytes name) mutable { return finder.find(name) == nullptr; });
      std::map<Bytes, size_t> newly_met;
      for (const Reading& reading : readings_of(items_, reader_, unmet)) {
        if (reading.strip == first.strip) newly_met[reading.folder] = reading.met;
      }
      std::optional<std::string> best;
      for (const Reading& other : readings) {
        const size_t repeated = other.met - std::min(other.met, newly_met[other.folder]);
        if (other.strip != first.strip || other.is_unlikely ||
            2 * repeated >= std::min(other.met, paths_.names.size() - unmet.names.size()))
          continue;
        const std::optional<std::string> wider = widened(root.folder.text(), first.folder, other.folder);
        if (wider && wider != root.folder.text() &&
            (!best || std::ranges::count(*wider, '*') < std::ranges::count(*best, '*')))
          best = wider;
      }
      if (!best || std::ranges::count(*best, '*') > kMostSteps) break;
      root.folder = Pattern(*best);
      if (best->ends_with("**")) break;
    }
    return root;
  }

  // Says whether one meets more than the root does.
  bool note_rivals(const Root& root, const std::vector<Reading>& readings) {
    size_t met = 0;
    for (const Reading& reading : readings)
      met += reading.strip == root.strip && root.folder.match(reading.folder) ? reading.met : 0;
    bool is_outdone = false;
    for (const Reading& other : readings) {
      if (readings[0].is_as_written || other.is_unlikely || other.met < met ||
          root.folder.match(other.folder))
        continue;
      is_outdone = is_outdone || other.met > met;
      if (other.strip == root.strip && group_.rival.empty())
        group_.rival = other.folder.empty() ? "." : other.folder;
    }
    return is_outdone;
  }

  // A document that is named for a loader is believed on less, since its folder may hold other images too.
  bool is_borne_out(const Reading& reading) const {
    const bool is_for_a_loader = says(io::name_of(paths_.document), sense::kSplit | sense::kLabels);
    if (set_.names == ReferenceSet::Names::kStated ||
        (is_for_a_loader && set_.names != ReferenceSet::Names::kNumbers))
      return true;
    size_t images = 0;
    const Folder& top = *items_.folder_at(
        group_.root->folder.is_plain() ? reading.folder : io::folder_of(group_.root->folder.start()));
    for (const Folder& folder : items_.subtree(top))
      images += group_.root->folder.match(folder.path) ? folder.images : 0;
    return is_worth_a_guess(group_.met(), group_.members.size(), images);
  }

  Items& items_;
  const ItemReader& reader_;
  const ReferenceSet& set_;
  Resolution& resolution_;
  Resolution::Group& group_;
  ListedPaths paths_;
  bool is_as_written_ = false;
};

std::vector<Resolution::Group> groups_of(Bytes path, const ReferenceSet& set) {
  const Bytes own_split = split_of_document(path);
  std::map<Bytes, std::vector<size_t>> members;
  std::pair<Bytes, Bytes> latest;  // a folder, and its split
  for (size_t i = 0; i < set.references.size(); ++i) {
    const Reference& reference = set.references[i];
    // One split's file may reach into another's folder, and a class may be called "train".
    Bytes split = !reference.split.empty() ? reference.split : own_split;
    if (split.empty()) {
      const Bytes folder = io::folder_of(reference.name);
      if (folder != latest.first) latest = {folder, split_of(folder)};
      split = latest.second;
    }
    members[split].push_back(i);
  }
  std::vector<Resolution::Group> groups;
  groups.reserve(members.size());
  for (auto& [split, its_members] : members) groups.push_back({split, std::move(its_members)});
  return groups;
}

}  // namespace

void give_up(Resolution::Group& group, Resolution& resolution) {
  group.root.reset();
  group.unmet.clear();
  for (const size_t member : group.members) resolution.targets[member] = nullptr;
}

Resolution find_targets(Items& items, const ItemReader& reader, Bytes path, const ReferenceSet& set,
                        const Part* declared, bool are_their_samples_there) {
  Resolution resolution{std::vector<Item*>(set.references.size()), groups_of(path, set)};
  for (Resolution::Group& group : resolution.groups) {
    RootSearch search(items, reader, path, set, resolution, group);
    if (declared != nullptr && declared->root) {
      search.follow(*declared->root, Basis::kDeclared, "");
      continue;
    }
    set.folder ? search.follow({Pattern(Pattern::escape(*set.folder))}, Basis::kStated,
                               "Its format says where they lie.")
               : search.guess();
    // Partners whose folder is there as written have been lost, even if all have. A test set's are often
    // withheld.
    const bool are_due = are_their_samples_there && search.is_as_written() && group.split != "test";
    if (search.is_absent() && !are_due) give_up(group, resolution);
    if (declared == nullptr) continue;
    group.basis = Basis::kDeclared;
    if (!group.root && !declared->optional)
      search.follow({Pattern(Pattern::escape(set.folder.value_or(std::string(io::folder_of(path)))))},
                    Basis::kDeclared, "");
  }
  return resolution;
}

}  // namespace dsverify::infer
