#include "operations/recover/edit/archive_doubts.hpp"

#include <algorithm>
#include <unordered_set>

#include "core/io/path.hpp"
#include "formats/container/formats.hpp"
#include "formats/media/sample/members.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::recover {

using infer::Paths;

namespace {

// The members of a shard that are named after its images, as captions and labels are.
class Sidecars {
 public:
  // What it is given has to outlast it.
  Sidecars(const std::vector<std::string>& samples, const std::vector<std::string>& others) {
    for (const Bytes path : samples) {
      if (stems_.insert(up_to_first_dot(path)).second) ++samples_by_folder_[io::folder_of(path)];
    }
    // These are for such names as 3.jpg.json and cat.0.txt.
    for (const Bytes path : samples) stems_.insert({path, io::without_extension(path)});
    for (const Bytes other : others) {
      if (const std::optional<Bytes> stem = stem_in(other)) ++counts_[ending_of(other, *stem)];
    }
  }

  // At least half of the samples in its folder have to have such a member, and more than one, since any
  // member may share one sample's name.
  bool has_owner(Bytes other) const {
    const std::optional<Bytes> stem = stem_in(other);
    const uint64_t count = stem ? counts_.at(ending_of(other, *stem)) : 0;
    return count > 1 && 2 * count >= samples_by_folder_.at(io::folder_of(other));
  }

  // Whether it has no sample, but ends as the sidecars in its folder do.
  bool has_usual_ending(Bytes other) const {
    const auto count = counts_.find(ending_of(other, up_to_first_dot(other)));
    return count != counts_.end() && count->second > 1 && !stem_in(other);
  }

 private:
  static Bytes up_to_first_dot(Bytes path) { return path.substr(0, path.find('.', path.rfind('/') + 1)); }
  static std::pair<Bytes, Bytes> ending_of(Bytes path, Bytes stem) {
    return {io::folder_of(path), path.substr(stem.size())};
  }

  std::optional<Bytes> stem_in(Bytes other) const {
    for (Bytes stem = other; io::without_extension(stem) != stem;) {
      stem = io::without_extension(stem);
      if (stems_.contains(stem)) return stem;
    }
    return std::nullopt;
  }

  std::unordered_set<Bytes> stems_;
  std::unordered_map<Bytes, uint64_t> samples_by_folder_;
  std::map<std::pair<Bytes, Bytes>, uint64_t> counts_;  // by folder and ending
};

// A sound image goes with a bad member of its stem. But where few stems have an image with its ending, they
// are only names with a dot in them, such as "shot 10.15.jpg", and no samples of WebDataset's.
std::optional<Bytes> unrelated_image_among(const Paths& going, const Paths& bad,
                                           const std::vector<std::string>& images) {
  const auto ending_of = [](Bytes member) {
    return member.substr(sample::stem_of_member(member).value_or("").size());
  };
  std::map<Bytes, uint64_t> endings;
  std::set<Bytes> stems;
  for (const Bytes image : images) {
    ++endings[ending_of(image)];
    stems.insert(sample::stem_of_member(image).value_or(image));
  }
  for (const Bytes image : images) {
    const uint64_t alike = endings[ending_of(image)];
    if (going.contains(image) && !bad.contains(image) && (alike < 2 || 2 * alike < stems.size()))
      return image;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Finding> doubt_about_shard(const std::string& path, std::vector<std::string> members,
                                         const Paths& bad, const Paths& going) {
  const auto in_archive = [&](Cause cause, Bytes member) {
    return Finding{cause, path, "its member " + std::string(member)};
  };
  std::set<Bytes> folders;
  for (const Bytes member : bad) folders.insert(io::folder_of(member));
  for (const Bytes member : going) {
    if (!folders.contains(io::folder_of(member)) && !infer::is_label_free(member))
      return in_archive(Cause::kUnsureGuess, member);
  }
  std::vector<std::string> samples;
  std::vector<std::string> others;
  const bool has_images = std::any_of(members.begin(), members.end(), container::is_named_as_sample);
  for (std::string& member : members) {
    const bool is_sample =
        has_images ? container::is_named_as_sample(member) : infer::is_numbered_array(member);
    if (!infer::is_label_free(member)) (is_sample ? samples : others).push_back(std::move(member));
  }
  if (const std::optional<Bytes> image = unrelated_image_among(going, bad, samples))
    return in_archive(Cause::kUnsureGuess, *image);
  const Sidecars sidecars(samples, others);
  for (const std::string& member : others) {
    // What is left of a sample that has lost its image has no owner.
    const bool is_remnant = going.contains(member) && sidecars.has_usual_ending(member);
    if (!sidecars.has_owner(member) && !is_remnant && samples.size() != 1)
      return in_archive(Cause::kLabelsMayShift, member);
  }
  const infer::Sequences sequences(samples, going);
  if (const std::optional<Finding> split = sequences.pairs_split())
    return in_archive(Cause::kLabelsMayShift, split->detail);
  // In a folder for each sample, nothing is left of one that goes.
  const std::optional<Finding> emptied = others.empty() ? sequences.folder_emptied() : std::nullopt;
  return emptied ? std::optional(Finding{Cause::kFolderWouldEmpty, io::join(path, emptied->path)})
                 : std::nullopt;
}

}  // namespace dsverify::recover
