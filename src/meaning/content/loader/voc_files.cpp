#include "meaning/content/loader/voc_files.hpp"

#include "meaning/annotation/voc.hpp"
#include "meaning/content/profiler.hpp"

namespace dsverify::content {

bool VocFiles::wants(const File& file) {
  const Bytes name = file.path.name();
  return io::extension_of(name) == "xml" && !name.starts_with("._") &&
         file.stamp.size <= annotation::kLargestVocFile;
}

Catalogue::Entry* VocFiles::image_of(Bytes path) const {
  for (const std::string& stem : annotation::images_of_voc_file(path)) {
    if (Catalogue::Entry* image = context_.catalogue.find(stem); image != nullptr && image->is_sample)
      return image;
  }
  return nullptr;
}

void VocFiles::judge(const File& file, Bytes content) {
  const std::string path = file.path.text();
  const annotation::VocFile voc = annotation::read_voc_file(content);
  Catalogue::Entry* image = image_of(path);
  const bool needed = needed_.contains(&file);
  // Other XML may lie beside an image, but what a failed copy has left there was probably VOC's.
  if (!voc.is_voc && !needed && (image == nullptr || !annotation::why_unreadable(content))) return;
  context_.run.ledger.mark(file, mark::kUnderstood);
  const auto path_of_image = [&](const annotation::Flaw& flaw) {
    return image != nullptr && flaw.box ? context_.catalogue.path_of(*image) : "";
  };

  const std::lock_guard lock(mutex_);
  ++files_;
  if (image == nullptr && !needed) without_image_.insert(path);
  for (Finding& finding : findings_of(voc.flaws, path, path_of_image)) {
    if (finding.cause == Cause::kBadAnnotation && !needed) finding.cause = Cause::kBadSpareAnnotation;
    context_.reporter.add(std::move(finding));
  }
  if (image != nullptr && voc.stated) sizes_.push_back({&file, image, *voc.stated});
  for (const std::string& label : voc.labels) ++labels_[label];
}

void VocFiles::conclude(bool has_class_folders) {
  if (files_ == 0) return;
  context_.reporter.credit(annotation::kVoc);
  const bool whole = context_.scope.is_whole();
  // If many have none, they are for images that were not downloaded.
  if (whole && !without_image_.empty() && 4 * without_image_.size() < files_) {
    Finding finding = finding_with(Cause::kOddLayout, io::folder_of(*without_image_.begin()),
                                   {Reason::kAnnotationsWithoutImage});
    for (const std::string& path : without_image_) add_example(finding, path);
    context_.reporter.add(std::move(finding));
  }
  std::vector<Catalogue::Entry*> images;
  for (const StatedSize& stated : sizes_) images.push_back(stated.image);
  if (!whole) context_.catalogue.learn_sizes(std::move(images));
  for (const auto& [file, image, size] : sizes_) {
    if (!image->has_size() || image->upright() == size) continue;
    context_.reporter.add(context_.catalogue.location_of(*image), Cause::kStatedSize,
                          complaint_about_size(*image, size, file->path.text()));
  }

  if (!labels_.empty()) context_.decoding.note_labels();
  const std::optional<uint64_t> classes = context_.decoding.classes;
  if (classes && labels_.size() > *classes) {
    // The rarest are the likeliest to be misspelt.
    std::multimap<uint64_t, std::string> by_count;
    for (const auto& [label, count] : labels_) by_count.emplace(count, label);
    Finding finding{.cause = Cause::kTooManyNames, .expected = classes};
    for (const auto& [count, label] : by_count) add_example(finding, label);
    context_.reporter.add(std::move(finding));
  }
  if (Profiler* profiler = context_.decoding.profiler) {
    profiler->add_layout(annotation::kVoc);
    for (const auto& [label, count] : labels_) {
      if (!has_class_folders) profiler->add_label(label, count);
    }
  }
}

}  // namespace dsverify::content
