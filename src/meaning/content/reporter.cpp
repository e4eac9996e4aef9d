#include "meaning/content/reporter.hpp"

#include <algorithm>

namespace dsverify::content {

using namespace model;

Reporter::Reporter(Run& run, const verify::Inventory& inventory, Tree& tree)
    : run_(run), inventory_(inventory), tree_(tree) {
  for (const verify::Item& item : inventory.plain_files) manifests_.insert(item.manifest);
  for (const auto& [item, format] : inventory.containers) manifests_.insert(item.manifest);
  manifests_.erase(nullptr);
}

bool Reporter::is_excused(Bytes path, Cause cause) const {
  return std::any_of(manifests_.begin(), manifests_.end(), [&](const Manifest* manifest) {
    return manifest->ignores(cause) && (manifest->scope.path == path || manifest->scope.contains(path));
  });
}

bool Reporter::is_ignored(Bytes path, Cause cause) const {
  return run_.findings.severity(cause, is_excused(path, cause)) == Severity::kNote;
}

bool Reporter::is_damaged(const Item& item) const {
  return !item.is_record &&
         (run_.ledger.marks_of(tree_.file_of(item).path.text()) & (mark::kFailed | mark::kUnverified)) != 0;
}

void Reporter::mark(const Item& item, Marks marks) {
  if (!item.is_record) run_.ledger.mark(tree_.file_of(item), marks);
}

void Reporter::add(Finding finding) {
  const bool excused = is_excused(finding.path, finding.cause);
  run_.findings.add(std::move(finding), excused);
}

void Reporter::add_at(const Location& location, Finding finding) {
  finding.path = location.key ? path_of_record(location.path, *location.key) : location.path;
  if (!location.key) return add(std::move(finding));
  finding.severity = run_.findings.severity(finding.cause, is_excused(location.path, finding.cause));
  run_.ledger.mark(location.path, marks_of(finding.cause, finding.severity));
  list(location, finding.cause);
  run_.findings.restore(std::move(finding));
}

void Reporter::blame(const Location& location, Cause cause, const Remark& remark) {
  if (!location.key) return add(finding_with(cause, location.path, remark));
  FileFindings& findings =
      containers_.try_emplace(location.path, run_.findings, location.path, run_.runtime.io.tmp_dir)
          .first->second;
  if (is_excused(location.path, cause)) findings.excuse(cause);
  findings.blame(cause, location.database, *location.key, 1, remark);
}

void Reporter::add_flaws(const Item& item, const Flaws& flaws, std::optional<uint64_t> classes,
                         const std::function<const Item*(const Flaw&)>& image_of) {
  for (const auto& [cause, group] : flaws.by_cause()) {
    // A flaw of the whole file has no subject.
    const bool of_whole = group.count == 1 && group.first[0].subject.empty();
    Finding finding = finding_with(cause, "", of_whole ? group.first[0].remark : Remark{});
    for (const Flaw& flaw : group.first) {
      if (!of_whole) add_example(finding, flaw.subject.empty() ? "the file" : flaw.subject, flaw.remark);
      if (const Item* image = image_of(flaw))
        finding.overlays.push_back({tree_.items.path_of(*image), flaw.box});
    }
    if (!of_whole) finding.count = group.count;
    if (cause == Cause::kListedLabel || cause == Cause::kLabelRange) finding.expected = classes;
    add_at(tree_.location_of(item), std::move(finding));
  }
}

void Reporter::list(const Location& location, Cause cause) {
  if (run_.findings.severity(cause, is_excused(location.path, cause)) == Severity::kError)
    run_.findings.list({location.path, cause, location.database, location.key});
}

std::set<std::string> Reporter::finish() {
  for (auto& [path, findings] : containers_) findings.commit();
  return std::move(conventions_);
}

bool Checking::compare_size(const Item& image, std::optional<Size> stated, Size reach,
                            const std::string& annotations) const {
  const Size size = image.upright();
  const bool overhangs =
      reach != Size{} &&
      flaw_of_box({0, 0, static_cast<double>(reach.width), static_cast<double>(reach.height)}, size);
  if (!image.has_size() || (stated ? stated == size : !overhangs)) return true;
  const Reason why = !stated                ? Reason::kBoxesReach
                     : image.size == stated ? Reason::kRotatedSize
                                            : Reason::kStatedSize;
  reporter.blame(tree.location_of(image), Cause::kStatedSize,
                 Remark::of(why, {annotations, stated.value_or(reach).text(), size.text(),
                                  std::to_string(image.orientation)}));
  return false;
}

}  // namespace dsverify::content
