#include "meaning/content/loader/box_files.hpp"

#include "formats/media/sample/impostor.hpp"
#include "meaning/content/profiler.hpp"

namespace dsverify::content {

BoxFiles::BoxFiles(LoaderContext& context) : context_(context) {
  const io::Listing& listing = context.run.dataset.listing;
  if (std::none_of(listing.files.begin(), listing.files.end(),
                   [](const File& file) { return file.path.name().ends_with(".txt"); }))
    return;
  for (const File& file : listing.files) {
    if (!sample::has_image_extension(file.path.name())) continue;
    for (const std::string& path : sample::box_files_of(file.path.text())) {
      if (const File* boxes = listing.find(path)) files_[boxes].image = &file;
    }
  }
}

const File* BoxFiles::govern(const File& image, const File& config, const annotation::YoloConfig& content) {
  const File* boxes = context_.run.dataset.listing.find(sample::box_files_of(image.path.text()).back());
  if (boxes == nullptr) return nullptr;
  governed_ = true;
  // Several configurations may share their data.
  if (Owner& owner = files_[boxes]; owner.config == nullptr || content.classes > owner.classes)
    owner = {&image, &config, content.classes, content.numbers_in_pose};
  return boxes;
}

void BoxFiles::count_vote(const std::string& path, const sample::BoxFile& file) {
  ++(file.looks_like_boxes ? boxes_ : other_texts_);
  under_labels_ = under_labels_ || ("/" + path).find("/labels/") != Bytes::npos;
  sound_boxes_ = sound_boxes_ || !file.objects.empty();
}

// A shard or a sample may have none of the box files, or only the damaged ones.
void BoxFiles::poll_other_parts() {
  constexpr size_t kVoters = 64;
  const size_t step = divide_up(files_.size(), kVoters);
  size_t index = 0;
  for (const auto& voter : files_) {
    if (index++ % step != 0) continue;
    verify::with_file(context_.run, *voter.first, [&](const io::File& file) {
      const sample::BoxFile boxes = sample::read_boxes(file.read(0, kMiB).bytes());
      if (!boxes.blank) count_vote(voter.first->path.text(), boxes);
    });
  }
}

// Of its gravest fault.
std::optional<Finding> BoxFiles::finding_of(const sample::BoxFile& boxes, const std::string& path,
                                            const Owner& owner) {
  const auto finding = [&](Cause cause, const Remark& remark, const std::optional<Box>& box) {
    Finding made = finding_with(cause, path, remark);
    if (cause == Cause::kLabelRange) made.expected = context_.decoding.classes;
    made.overlays.push_back({owner.image->path.text(), box});
    return made;
  };
  if (!boxes.failure.empty())
    return finding(Cause::kDecodeFailed, {.detail = boxes.failure}, boxes.failed_box);
  for (const auto& [numbers, line] : boxes.first_line_by_numbers) {
    // Six are a box and a confidence, as a prediction has.
    if (owner.config != nullptr &&
        (owner.numbers_in_pose != 0 ? numbers != owner.numbers_in_pose : numbers == 6))
      return finding(Cause::kBadAnnotation,
                     Remark::of(Reason::kColumnCount,
                                {std::to_string(line), std::to_string(numbers), owner.config->path.text(),
                                 std::to_string(std::max<uint64_t>(owner.numbers_in_pose, 5))}),
                     std::nullopt);
  }
  for (const auto& [label, box] : boxes.objects) {
    if (const Remark complaint = context_.decoding.complaint_about({label}))
      return finding(Cause::kLabelRange, complaint, box);
    if (owner.config != nullptr && owner.classes != 0 && static_cast<uint64_t>(label) >= owner.classes)
      return finding(Cause::kUndeclaredLabel,
                     Remark::of(Reason::kLabelPastConfig, {std::to_string(label), owner.config->path.text(),
                                                           std::to_string(owner.classes)}),
                     box);
  }
  for (const auto& [label, box] : boxes.objects) {
    if (const std::optional<annotation::Flaw> flaw =
            box ? annotation::flaw_of_box(*box, std::nullopt) : std::nullopt)
      return finding(Cause::kOddAnnotation, flaw->remark, box);
  }
  return std::nullopt;
}

void BoxFiles::judge(const File& file, Bytes content) {
  const sample::BoxFile boxes = sample::read_boxes(content);
  if (boxes.failure.empty()) context_.run.ledger.mark(file, mark::kUnderstood);
  if (boxes.blank) return;
  const std::string path = file.path.text();
  const Owner& owner = files_.at(&file);
  std::optional<Finding> finding = finding_of(boxes, path, owner);

  const std::lock_guard lock(mutex_);
  for (const auto& [label, box] : boxes.objects) ++classes_[label];
  if (owner.config != nullptr) return finding ? context_.reporter.add(std::move(*finding)) : void();
  count_vote(path, boxes);
  if (finding) held_.push_back(std::move(*finding));
}

bool BoxFiles::conclude(bool listed) {
  if (!context_.scope.is_whole() && !governed_) poll_other_parts();
  // One caption in a thousand may be five numbers.
  const bool some_sound = sound_boxes_ && 10 * boxes_ >= other_texts_;
  const bool shaped_as_boxes = boxes_ > other_texts_;
  const bool are_boxes = some_sound || (shaped_as_boxes && (under_labels_ || listed));
  if (!are_boxes && !governed_) {
    if (held_.empty() || !(under_labels_ || shaped_as_boxes)) return false;
    // They may be sound in another format, such as KITTI's.
    const Finding& first = *std::min_element(
        held_.begin(), held_.end(), [](const Finding& a, const Finding& b) { return a.path < b.path; });
    context_.run.findings.add(finding_with(Cause::kForeignLabels, first.path, {first.reason, first.detail}));
    return true;
  }
  for (Finding& finding : held_) {
    if (are_boxes) context_.reporter.add(std::move(finding));
  }
  context_.reporter.credit(annotation::kYolo);
  if (Profiler* profiler = context_.decoding.profiler) {
    profiler->add_layout("Darknet or YOLO");
    for (const auto& [label, count] : classes_) profiler->add_label(std::to_string(label), count);
  }
  return true;
}

}  // namespace dsverify::content
