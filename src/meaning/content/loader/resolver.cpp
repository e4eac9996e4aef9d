#include "meaning/content/loader/resolver.hpp"

#include <cmath>
#include <filesystem>

#include "formats/media/sample/folders.hpp"
#include "meaning/annotation/names.hpp"

namespace dsverify::content {
namespace {

using annotation::Reference;
using annotation::ReferenceSet;

constexpr size_t kReferencesTried = 200;
// A name such as 0001.jpg may be in thousands of folders.
constexpr size_t kMostVotes = 50'000;

// What a reading's share of the votes is multiplied by.
constexpr double kForEachFolderUp = 0.6;
constexpr double kForEachFolderDown = 0.92;
constexpr double kForDroppingFolders = 0.9;
constexpr double kForOtherSplitOrRole = 0.5;
constexpr double kForSharedWord = 1.25;
constexpr double kForRecords = 0.1;
// Splits are often numbered alike, and masks named as their images are. So a reading that leads there has to
// meet nearly all.
constexpr double kNearlyAll = 0.9;

size_t count_folders(Bytes path) {
  return path.empty() ? 0 : static_cast<size_t>(std::count(path.begin(), path.end(), '/')) + 1;
}

// A reference's path is what remains after its first folders, below a prefix.
struct Reading {
  std::string dropped;  // with a slash at its end. Of other references, as many folders are dropped.
  std::string prefix;
  std::string container{};
  std::string key_start{};  // what the container's keys have before their first folder

  std::string path_of(Bytes name) const {
    for (auto slashes = std::count(dropped.begin(), dropped.end(), '/'); slashes != 0; --slashes)
      name.remove_prefix(name.find('/') + 1);
    const std::string path = name.starts_with('/') ? std::string(name) : io::join(prefix, name);
    return path.find("./") == Bytes::npos ? path : std::filesystem::path(path).lexically_normal().native();
  }

  Location location_of(const std::string& path) const {
    if (container.empty()) return {path};
    return {container, "",
            key_start + std::string(io::relative_to(folder_for_container(container), path).value_or(path))};
  }

  bool operator<(const Reading& other) const {
    return std::tie(dropped, prefix) < std::tie(other.dropped, other.prefix);
  }
};

// It keeps all the folders that the two have in common, from the last.
Reading reading_between(Bytes name, const Catalogue::Folder& folder) {
  Bytes written = name.substr(0, name.rfind('/') + 1);
  Bytes found = folder.path;
  while (written.size() > 1 && !found.empty()) {
    const Bytes last = io::name_of(written.substr(0, written.size() - 1));
    if (ascii_lower(last) != ascii_lower(io::name_of(found))) break;
    written.remove_suffix(last.size() + 1);
    found = io::folder_of(found);
  }
  return {std::string(written), std::string(found), folder.container,
          folder.key_prefix.substr(0, folder.key_prefix.find_first_not_of("./"))};
}

class GroupResolver {
 public:
  GroupResolver(Catalogue& catalogue, const Dataset& dataset, Bytes path, const ReferenceSet& set,
                Bytes split, const std::vector<size_t>& members)
      : catalogue_(catalogue), dataset_(dataset), path_(path), set_(set), split_(split), members_(members) {}

  Resolution::Group resolve(std::vector<Catalogue::Entry*>& targets) const {
    Resolution::Group group{split_, members_.size()};
    const std::optional<Reading> reading = set_.folder ? Reading{"", *set_.folder} : choose_reading();
    if (!reading) return group;
    if (const Bytes there = sample::split_of(reading->prefix); !split_.empty() && there != split_)
      group.found_in_split = there;
    bool any_in_other_case = false;
    for (const size_t member : members_) {
      const Bytes name = name_of(member);
      const std::string path = reading->path_of(name);
      targets[member] = catalogue_.find(path);
      if (targets[member] == nullptr && set_.trust == annotation::Trust::kGuessed)
        targets[member] = find_anywhere(name);
      if (name.empty() || targets[member] != nullptr || dataset_.finds_on_disk(dataset_.on_disk(path)) ||
          exists_as_written(name)) {
        ++group.met;
        continue;
      }
      any_in_other_case = any_in_other_case || catalogue_.find_near(path) != nullptr;
      group.unmet.push_back({member, reading->location_of(path), path});
    }
    if (group.met == 0 && !any_in_other_case) group.unmet.clear();
    if (!set_.column.empty() && !set_.folder) look_in_other_folders(group, targets);
    return group;
  }

 private:
  Bytes name_of(size_t member) const { return set_.references[member].name; }

  bool exists_as_written(Bytes name) const {
    return !name.empty() &&
           dataset_.finds_on_disk(name.starts_with('/')
                                      ? std::string(name)
                                      : dataset_.on_disk(io::join(io::folder_of(path_), name)));
  }

  Catalogue::Entry* find_anywhere(Bytes name, const std::set<uint32_t>& barred_folders = {}) const {
    if (name.find('/') != Bytes::npos) return nullptr;
    for (Catalogue::Entry& entry : catalogue_.like(name)) {
      if (catalogue_.answers_to(entry, name) && !barred_folders.contains(entry.folder)) return &entry;
    }
    return nullptr;
  }

  // Those of masks or of another split that repeat names which have been met.
  std::set<uint32_t> folders_named_alike(const std::vector<Catalogue::Entry*>& targets) const {
    std::set<uint32_t> folders;
    for (size_t i = 0; i < members_.size(); i += divide_up(members_.size(), kReferencesTried)) {
      const Catalogue::Entry* met = targets[members_[i]];
      if (met == nullptr) continue;
      const Bytes own_split = sample::split_of(catalogue_.folder_of(*met).path);
      for (const Catalogue::Entry& entry : catalogue_.like(met->name)) {
        const Bytes folder = catalogue_.folder_of(entry).path;
        if (entry.folder != met->folder &&
            (sample::split_of(folder) != own_split || annotation::names_a_mask(folder) != set_.has_masks()))
          folders.insert(entry.folder);
      }
    }
    return folders;
  }

  // A table has no loader of its own, and its images may be spread over folders for parts or for classes.
  void look_in_other_folders(Resolution::Group& group, std::vector<Catalogue::Entry*>& targets) const {
    if (group.unmet.empty()) return;
    const std::set<uint32_t> barred = folders_named_alike(targets);
    const auto elsewhere = [&](const Resolution::Unmet& unmet) {
      return find_anywhere(name_of(unmet.reference), barred);
    };
    const auto spread = static_cast<size_t>(std::count_if(group.unmet.begin(), group.unmet.end(), elsewhere));
    if (4 * spread < group.size) return;
    group.met += std::erase_if(group.unmet, [&](const Resolution::Unmet& unmet) {
      return (targets[unmet.reference] = elsewhere(unmet)) != nullptr;
    });
  }

  bool meets_all_tried(const Reading& reading, size_t step) const {
    for (size_t i = 0; i < members_.size(); i += step) {
      if (catalogue_.find(reading.path_of(name_of(members_[i]))) == nullptr) return false;
    }
    return true;
  }

  bool any_tried_lies_outside(size_t step) const {
    for (size_t i = 0; i < members_.size(); i += step) {
      if (exists_as_written(name_of(members_[i]))) return true;
    }
    return false;
  }

  std::optional<Reading> choose_reading() const {
    const size_t step = divide_up(members_.size(), kReferencesTried);
    const Reading as_written{"", std::string(io::folder_of(path_))};
    if (meets_all_tried(as_written, step)) return as_written;
    std::map<Reading, size_t> votes;
    size_t tried = 0;
    for (size_t i = 0, cast = 0; i < members_.size() && cast < kMostVotes; i += step, ++tried) {
      const Bytes name = name_of(members_[i]);
      const std::string lower = ascii_lower(io::name_of(name));
      for (const Catalogue::Entry& entry : catalogue_.like(io::name_of(name))) {
        if (!catalogue_.answers_to(entry, io::name_of(name)) && ascii_lower(entry.name) != lower) continue;
        ++votes[reading_between(name, catalogue_.folder_of(entry))];
        ++cast;
      }
    }
    std::optional<Reading> best;
    double highest = 0;
    for (const auto& [reading, count] : votes) {
      const double score = score_of(reading, static_cast<double>(count) / static_cast<double>(tried));
      if (score > highest) std::tie(best, highest) = std::pair(reading, score);
    }
    return !best && any_tried_lies_outside(step) ? as_written : best;
  }

  double score_of(const Reading& reading, double share) const {
    const std::string example = reading.path_of(name_of(members_[0]));
    const Bytes split_there = sample::split_of(reading.prefix);
    const bool other_split = !split_.empty() && !split_there.empty() && split_there != split_;
    const bool other_role = !set_.has_masks() && annotation::names_a_mask(io::name_of(reading.prefix)) &&
                            reading.prefix != io::folder_of(path_);
    const bool on_the_images = set_.has_masks() && !annotation::names_a_mask(example) &&
                               annotation::kind_of_mask(example) == annotation::PartnerKind::kClassMask;
    if (other_split || other_role || on_the_images) share *= share >= kNearlyAll ? kForOtherSplitOrRole : 0;
    if (!reading.dropped.empty()) share *= kForDroppingFolders;
    if (!reading.container.empty()) share *= kForRecords;
    return share * std::pow(kForEachFolderUp, folders_up_to(reading.prefix)) *
           std::pow(kForEachFolderDown, count_folders(reading.prefix)) *
           std::pow(kForSharedWord, words_shared_with(reading.prefix));
  }

  // From the annotations to the folder that holds both. The first step is free, for annotations/ beside
  // images/.
  size_t folders_up_to(Bytes prefix) const {
    Bytes common = io::folder_of(path_);
    while (!common.empty() && common != prefix && !io::relative_to(common, prefix))
      common = io::folder_of(common);
    return std::max<size_t>(count_folders(io::folder_of(path_)) - count_folders(common), 1) - 1;
  }

  // As instances_val2017.json has with val2017/.
  size_t words_shared_with(Bytes prefix) const {
    const std::vector<std::string> ours = annotation::words_of(io::name_of(path_));
    const std::vector<std::string> theirs = annotation::words_of(io::name_of(prefix));
    const bool same_split = !split_.empty() && sample::split_of(prefix) == split_;
    return (same_split ? 1U : 0U) +
           static_cast<size_t>(std::count_if(ours.begin(), ours.end(), [&](const std::string& word) {
             return std::count(theirs.begin(), theirs.end(), word) != 0;
           }));
  }

  Catalogue& catalogue_;
  const Dataset& dataset_;
  Bytes path_;
  const ReferenceSet& set_;
  Bytes split_;
  const std::vector<size_t>& members_;
};

}  // namespace

Bytes split_of_annotations(Bytes path) {
  const Bytes name = io::name_of(path);
  return sample::split_of(name).empty() ? sample::split_of(io::folder_of(path))
                                        : annotation::sole_split(name);
}

Resolution resolve(Catalogue& catalogue, const Dataset& dataset, Bytes path, const ReferenceSet& set) {
  const Bytes own_split = split_of_annotations(path);
  std::map<Bytes, std::vector<size_t>> members;
  std::pair<Bytes, Bytes> latest;  // a folder, and its split
  for (size_t i = 0; i < set.references.size(); ++i) {
    const Reference& reference = set.references[i];
    const Bytes folder = io::folder_of(reference.name);
    if (folder != latest.first) latest = {folder, sample::split_of(folder)};
    // One split's file may reach into another's folder, and a class may be called "train".
    members[!reference.split.empty() ? reference.split
            : !own_split.empty()     ? own_split
                                     : latest.second]
        .push_back(i);
  }
  Resolution resolution{std::vector<Catalogue::Entry*>(set.references.size()), {}};
  for (const auto& [split, group] : members)
    resolution.groups.push_back(
        GroupResolver(catalogue, dataset, path, set, split, group).resolve(resolution.targets));
  return resolution;
}

bool is_poorly_met(const Resolution& resolution) {
  return std::any_of(resolution.groups.begin(), resolution.groups.end(), [](const Resolution::Group& group) {
    return static_cast<double>(group.met) < kForRecords * static_cast<double>(group.size);
  });
}

}  // namespace dsverify::content
