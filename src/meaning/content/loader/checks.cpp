#include "meaning/content/loader/checks.hpp"

#include "meaning/annotation/read.hpp"
#include "meaning/content/loader/class_folders.hpp"
#include "meaning/content/profiler.hpp"

namespace dsverify::content {

void LoaderChecks::prepare() {
  std::vector<const File*> candidates;
  bool has_xml = false;
  for (const verify::Item& item : context_.inventory.plain_files) {
    has_xml = has_xml || VocFiles::wants(*item.file);
    if (!wants(*item.file) && annotation::may_list_images(item.file->path.name()))
      candidates.push_back(item.file);
    configs_.read(*item.file);
  }
  references_.read(candidates);

  // The catalogue takes 40 bytes for each sample, so it holds only what something may refer to.
  const bool paired_containers = may_have_partner_containers(context_.inventory);
  if (references_.empty() && configs_.empty() && !has_xml && !paired_containers &&
      !may_have_partner_files(context_.run.dataset.listing))
    return;
  context_.catalogue.add_files();
  const bool wants_records = references_.resolve_all();
  if ((wants_records || paired_containers) && !context_.inventory.containers.empty()) {
    context_.catalogue.add_records(context_.inventory);
    references_.resolve_all();
  }
  context_.decoding.catalogue = &context_.catalogue;

  // What a list has paired is not paired again by its folder.
  pairings_ = references_.pairings();
  mark_partners(pairings_);
  for (Pairing& pairing : find_pairings(context_.catalogue)) {
    if (pairing.pairs.empty() || pairing.pairs[0].partner->role == Catalogue::Entry::Role::kPrimary)
      pairings_.push_back(std::move(pairing));
  }
  mark_partners(pairings_);
  configs_.apply(references_, boxes_);
  voc_.set_needed(references_.needed_files());
  if (context_.scope.earlier != nullptr) read_again_what_changes_affect(*context_.scope.earlier);
}

void LoaderChecks::read_again_what_changes_affect(verify::Earlier& earlier) {
  const io::Listing& listing = context_.run.dataset.listing;
  // These say which labels are allowed, and which files of labels are needed.
  const bool rules_changed = std::any_of(listing.files.begin(), listing.files.end(), [&](const File& file) {
    const std::string extension = io::extension_of(file.path.name());
    return earlier.entry_of(file) == nullptr &&
           (extension == "yaml" || extension == "yml" || file.path.text().find("ImageSets/") != Bytes::npos);
  });
  for (const File& file : listing.files) {
    const File* image = boxes_.image_of(file);
    const bool image_changed = image != nullptr && earlier.entry_of(*image) == nullptr;
    if (image_changed || (rules_changed && wants(file))) earlier.read_again(file);
  }
  read_changed_pairs_again(context_, pairings_, earlier);
}

void LoaderChecks::judge(const File& file, Bytes content) {
  boxes_.wants(file) ? boxes_.judge(file, content) : voc_.judge(file, content);
}

void LoaderChecks::report_leaks() {
  const auto on_leak = [&](const Profiler::Leak& leak) {
    const std::string split(leak.split);
    const std::string other_split(leak.other_split);
    context_.reporter.add(leak.location, Cause::kSplitOverlap,
                          leak.location == leak.other
                              ? Remark::of(Reason::kInTwoSplits, {other_split, split})
                              : Remark::of(Reason::kSameAs, {split, other_split, name_of(leak.other)}));
  };
  const auto on_original = [&](const Location& original) {
    context_.reporter.list(original, Cause::kSplitOverlap);
  };
  if (!context_.decoding.profiler->find_leaks(on_leak, on_original))
    context_.reporter.add({Cause::kNoSplits});
}

std::set<std::string> LoaderChecks::conclude() {
  const bool has_boxes = boxes_.conclude(references_.has_image_list());

  const bool folders_may_be_classes = !has_boxes && !references_.labels_objects();
  const bool has_class_folders = folders_may_be_classes && check_class_folders(context_);
  voc_.conclude(has_class_folders);
  configs_.conclude(has_boxes);
  references_.conclude(has_class_folders);
  check_pairings(context_, pairings_);
  if (context_.decoding.no_leaks) report_leaks();
  return context_.reporter.finish();
}

}  // namespace dsverify::content
