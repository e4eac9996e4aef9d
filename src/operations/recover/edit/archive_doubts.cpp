#include "operations/recover/edit/archive_doubts.hpp"

#include <algorithm>

#include "core/io/path.hpp"
#include "formats/media/sample/impostor.hpp"
#include "formats/media/sample/members.hpp"
#include "operations/recover/edit/unexplained.hpp"

namespace dsverify::recover {
namespace {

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

std::optional<Finding> doubt_about_archive(const std::string& path, std::vector<std::string> members,
                                           const Paths& bad, const Paths& going) {
  const auto in_archive = [&](Cause cause, Bytes member) {
    return Finding{cause, path, "its member " + std::string(member)};
  };
  std::set<Bytes> folders;
  for (const Bytes member : bad) folders.insert(io::folder_of(member));
  for (const Bytes member : going) {
    if (!folders.contains(io::folder_of(member)) && !is_label_free(member))
      return in_archive(Cause::kUnsureGuess, member);
  }
  std::vector<std::string> samples;
  std::vector<std::string> others;
  const bool has_images = std::any_of(members.begin(), members.end(), sample::has_image_extension);
  for (std::string& member : members) {
    const bool is_sample = has_images ? sample::has_image_extension(member) : is_numbered_array(member);
    if (!is_label_free(Bytes(member))) (is_sample ? samples : others).push_back(std::move(member));
  }
  if (const std::optional<Bytes> image = unrelated_image_among(going, bad, samples))
    return in_archive(Cause::kUnsureGuess, *image);
  const Sidecars sidecars(samples, others, Sidecars::Stem::kToFirstDot);
  for (const std::string& member : others) {
    // What is left of a sample that has lost its image has no owner.
    const bool is_remnant = going.contains(member) && sidecars.has_usual_ending(member);
    if (!sidecars.owner_of(member) && !is_remnant && samples.size() != 1)
      return in_archive(Cause::kLabelsMayShift, member);
  }
  const Sequences sequences(samples, going);
  if (const std::optional<Finding> split = sequences.pairs_split())
    return in_archive(Cause::kLabelsMayShift, split->detail);
  // In a folder for each sample, nothing is left of one that goes.
  const std::optional<Finding> emptied = others.empty() ? sequences.folder_emptied() : std::nullopt;
  return emptied ? std::optional(Finding{Cause::kFolderWouldEmpty, io::join(path, emptied->path)})
                 : std::nullopt;
}

}  // namespace dsverify::recover
