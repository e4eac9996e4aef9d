#include "content/file_decoding.hpp"

#include "base/text.hpp"
#include "content/image_list.hpp"
#include "content/profiler.hpp"
#include "io/path.hpp"
#include "sample/folders.hpp"
#include "sample/impostor.hpp"
#include "sample/yolo.hpp"

namespace dsverify::content {
namespace {

using State = sample::Sample::State;

bool is_under_labels(const std::string& path) { return ("/" + path).find("/labels/") != Bytes::npos; }

bool is_array_file(const Item& item) {
  return io::extension_of(item.file->path.name()) == "npy" && !item.file->path.name().starts_with("._");
}

void add(Verdicts& findings, const Item& item, Finding finding) {
  const bool excused = item.ignores(finding.cause);
  findings.push_back({std::move(finding), excused});
}

}  // namespace

std::map<std::string, uint64_t> class_folders_of(const io::Listing& listing) {
  std::map<io::Path, uint64_t, io::InOrder> counts;
  for (const File& file : listing.files) {
    if (sample::has_image_extension(file.path.name())) ++counts[file.path.folder()];
  }
  std::map<std::string, uint64_t> images;
  for (const auto& [folder, count] : counts) images[folder.text()] = count;
  std::vector<std::string> empty;
  for (const io::Path folder : listing.folders) {
    if (std::string path = folder.text(); !listing.has_files_in(path)) empty.push_back(std::move(path));
  }
  return sample::class_folders(images, empty);
}

FileDecoder::FileDecoder(Run& run, Decoding& decoding, const verify::Inventory& inventory, const Scope& scope)
    : run_(run), decoding_(decoding), inventory_(inventory), scope_(scope) {
  if (!decoding.asked) return;
  const io::Listing& listing = run.dataset.listing;
  for (const File& file : listing.files) {
    if (!sample::has_image_extension(file.path.name())) continue;
    for (const std::string& path : sample::box_files_of(file.path.text())) {
      if (const File* boxes = listing.find(path)) box_files_.insert(boxes);
    }
  }
}

bool FileDecoder::wants(const Item& item) const {
  const bool asked = decoding_.asked;
  if (sample::has_image_extension(item.file->path.name()))
    return asked || (scope_.unlisted_too && item.expected == nullptr);
  if (is_array_file(item)) return asked;
  // Enough for a list of ten million images.
  return asked && io::extension_of(item.file->path.name()) == "txt" &&
         item.file->stamp.size <= verify::kLargestWholeFile;
}

void FileDecoder::decode(const Item& item, Bytes content, Verdicts& findings) {
  if (run_.runtime.io.monitor.cancel) throw Cancelled();
  if (box_files_.contains(item.file)) return read_box_file(item, content);
  if (sample::has_image_extension(item.file->path.name()) || is_array_file(item))
    return decode_image(item, content, findings);
  read_list(item, content, findings);
}

void FileDecoder::decode_image(const Item& item, Bytes content, Verdicts& findings) {
  const std::string path = item.file->path.text();
  sample::Sample sample = content.size() == item.file->stamp.size ? decoding_.loading.time([&] {
    return is_array_file(item) ? sample::load_array_file(content, decoding_.keep)
                               : sample::load_image_file(path, content, decoding_.keep);
  })
                                                                  : sample::Sample::too_large();
  if (sample.state == State::kFailed) {
    // The survey of an array that nothing lists has said as much.
    if (!is_array_file(item) || item.expected != nullptr)
      add(findings, item, finding_with(Cause::kDecodeFailed, path, sample.remark));
  } else if (sample.state != State::kLoaded) {
    ++loaded_.not_decoded;
    if (sample.state == State::kUnsupported)
      add(findings, item, finding_with(Cause::kNotDecoded, path, sample.why_unsupported()));
  } else if (sample.remark) {
    add(findings, item, finding_with(Cause::kOddSample, path, sample.remark));
  }
  if (sample.state == State::kLoaded) run_.ledger.mark(*item.file, mark::kDecoded);
  decoding_.accept(path, "", std::nullopt, sample, loaded_);
}

void FileDecoder::count_vote(const std::string& path, const sample::BoxFile& file) {
  ++(file.looks_like_boxes ? boxes_ : other_texts_);
  under_labels_ = under_labels_ || is_under_labels(path);
  sound_boxes_ = sound_boxes_ || !file.classes.empty();
}

// A shard or a sample may have none of the box files, or only the damaged ones.
void FileDecoder::poll_other_parts() {
  constexpr size_t kVoters = 64;
  const size_t step = divide_up(box_files_.size(), kVoters);
  size_t index = 0;
  for (const File* voter : box_files_) {
    if (index++ % step != 0) continue;
    verify::with_file(run_, *voter, [&](const io::File& file) {
      const sample::BoxFile boxes = sample::read_boxes(file.read(0, kMiB).bytes());
      if (!boxes.blank) count_vote(voter->path.text(), boxes);
    });
  }
}

void FileDecoder::read_box_file(const Item& item, Bytes content) {
  const sample::BoxFile file = sample::read_boxes(content);
  if (file.failure.empty()) run_.ledger.mark(*item.file, mark::kUnderstood);
  if (file.blank) return;
  const std::string path = item.file->path.text();
  const Remark complaint = decoding_.complaint_about(file.classes);
  const std::lock_guard lock(mutex_);
  count_vote(path, file);
  for (const int64_t label : file.classes) ++box_classes_[label];
  if (!file.failure.empty()) {
    add(box_findings_, item, {Cause::kDecodeFailed, path, file.failure});
  } else if (complaint) {
    add(box_findings_, item,
        {.cause = Cause::kLabelRange,
         .path = path,
         .detail = complaint.detail,
         .expected = decoding_.classes,
         .reason = complaint.reason});
  }
}

void FileDecoder::read_list(const Item& item, Bytes content, Verdicts& findings) {
  const std::string path = item.file->path.text();
  const Bytes split = sample::split_of(io::name_of(path));
  // An image that has no objects has an empty file of boxes, and may itself have been removed.
  if (!split.empty() && !is_under_labels(path)) {
    const std::optional<Reason> what = trimmed(content).empty() ? Reason::kEmpty : sample::impostor(content);
    if (what) return add(findings, item, finding_with(Cause::kSkipped, path, {*what}));
  }
  const std::vector<std::string> lines = sample::read_image_list(content);
  const ResolvedList list = resolve_image_list(run_.dataset, path, lines);
  // With a space, it may be a table that has the path in one column.
  if (list.present.empty() && !split.empty() && !lines.empty() &&
      lines[0].find_first_of(" \t,") == Bytes::npos) {
    add(findings, item, finding_with(Cause::kSkipped, path, {Reason::kForeignList}));
  }
  // Under another name, it may be a list of what was removed.
  if (list.present.empty() || (split.empty() && list.present.size() < list.absent.size())) return;
  run_.ledger.mark(*item.file, mark::kUnderstood);
  for (const std::string& absent : list.absent) {
    if (!inventory_.missing.contains(absent)) add(findings, item, {Cause::kListedImageMissing, absent, path});
  }
  if (Profiler* profiler = decoding_.profiler; profiler != nullptr && !split.empty())
    profiler->add_split(split, list.present);
  const std::lock_guard lock(mutex_);
  listed_ = true;
}

bool FileDecoder::conclude_boxes() {
  // One caption in a thousand may be five numbers.
  const bool some_sound = sound_boxes_ && 10 * boxes_ >= other_texts_;
  const bool shaped_as_boxes = boxes_ > other_texts_;
  if (!some_sound && !(shaped_as_boxes && (under_labels_ || listed_))) {
    if (box_findings_.empty() || !(under_labels_ || shaped_as_boxes)) return false;
    // They may be sound in another format, such as KITTI's.
    const auto by_path = [](const auto& a, const auto& b) { return a.finding.path < b.finding.path; };
    const Finding& first = std::min_element(box_findings_.begin(), box_findings_.end(), by_path)->finding;
    run_.findings.add(finding_with(Cause::kForeignLabels, first.path, {first.reason, first.detail}));
    return true;
  }
  for (auto& [finding, excused] : box_findings_) run_.findings.add(std::move(finding), excused);
  if (Profiler* profiler = decoding_.profiler) {
    profiler->add_layout("Darknet or YOLO");
    for (const auto& [label, count] : box_classes_) profiler->add_label(std::to_string(label), count);
  }
  return true;
}

void FileDecoder::conclude_class_folders() {
  std::map<std::string, int64_t> classes_in;
  for (const auto& [folder, count] : class_folders_of(run_.dataset.listing)) {
    ++classes_in[std::string(io::folder_of(folder))];
    if (decoding_.profiler != nullptr) decoding_.profiler->add_class_folder(folder, count);
  }
  for (const auto& [parent, count] : classes_in) {
    if (!decoding_.complaint_about({count - 1})) continue;
    run_.findings.add(
        {.cause = Cause::kTooManyClasses, .path = parent, .expected = decoding_.classes, .actual = count});
  }
}

verify::Covered FileDecoder::conclude() {
  if (!scope_.portion.whole()) poll_other_parts();
  if (decoding_.asked && !conclude_boxes()) conclude_class_folders();
  return {.decoded = loaded_.decoded, .not_decoded = loaded_.not_decoded};
}

}  // namespace dsverify::content
