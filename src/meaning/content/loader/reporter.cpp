#include "meaning/content/loader/reporter.hpp"

namespace dsverify::content {

Reporter::Reporter(Run& run, const verify::Inventory& inventory) : run_(run) {
  for (const verify::Item& item : inventory.plain_files) manifests_.insert(item.manifest);
  for (const auto& [item, format] : inventory.containers) manifests_.insert(item.manifest);
  manifests_.erase(nullptr);
}

bool Reporter::is_excused(Bytes path, Cause cause) const {
  return std::any_of(manifests_.begin(), manifests_.end(), [&](const Manifest* manifest) {
    return manifest->ignores(cause) && (manifest->scope.path == path || manifest->scope.contains(path));
  });
}

void Reporter::add(Finding finding) {
  const bool excused = is_excused(finding.path, finding.cause);
  run_.findings.add(std::move(finding), excused);
}

void Reporter::add(const Location& location, Cause cause, const Remark& remark,
                   std::optional<Overlay> overlay) {
  if (!location.key) {
    Finding finding = finding_with(cause, location.path, remark);
    if (overlay) finding.overlays.push_back(std::move(*overlay));
    return add(std::move(finding));
  }
  FileFindings& findings =
      containers_.try_emplace(location.path, run_.findings, location.path, run_.runtime.io.tmp_dir)
          .first->second;
  if (is_excused(location.path, cause)) findings.excuse(cause);
  findings.blame(cause, location.database, *location.key, 1, remark);
}

void Reporter::list(const Location& location, Cause cause) {
  if (run_.findings.severity(cause, is_excused(location.path, cause)) == Severity::kError)
    run_.findings.list({location.path, cause, location.database, location.key});
}

std::set<std::string> Reporter::finish() {
  for (auto& [path, findings] : containers_) findings.commit();
  return std::move(conventions_);
}

std::vector<Finding> findings_of(const annotation::Flaws& flaws, Bytes path,
                                 const std::function<std::string(const annotation::Flaw&)>& image_of) {
  std::vector<Finding> findings;
  for (const auto& [cause, group] : flaws.by_cause()) {
    // A flaw of the whole file has no subject.
    const bool of_whole = group.first[0].subject.empty();
    Finding& finding =
        findings.emplace_back(finding_with(cause, path, of_whole ? group.first[0].remark : Remark{}));
    for (const annotation::Flaw& flaw : group.first) {
      if (!of_whole) add_example(finding, flaw.subject, flaw.remark);
      if (std::string image = image_of(flaw); !image.empty())
        finding.overlays.push_back({std::move(image), flaw.box});
    }
    if (!of_whole) finding.count = group.count;
  }
  return findings;
}

}  // namespace dsverify::content
