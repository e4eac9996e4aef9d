// Takes the findings of the checks in this folder, which may be about files or about records.
#pragma once

#include <set>

#include "core/findings/file_findings.hpp"
#include "integrity/dataset/run.hpp"
#include "integrity/verify/inventory.hpp"
#include "meaning/annotation/annotations.hpp"

namespace dsverify::content {

// Not thread-safe.
class Reporter {
 public:
  Reporter(Run& run, const verify::Inventory& inventory);

  // It is excused if the manifest's source was.
  void add(Finding finding);
  // The records of a container make one finding for each cause. Only a file gets its overlay.
  void add(const Location& location, Cause cause, const Remark& remark, std::optional<Overlay> overlay = {});
  // Puts it on the list of bad items, for an error that is counted with another item.
  void list(const Location& location, Cause cause);
  // Says on the verdict line that annotations of this convention were checked.
  void credit(Bytes convention) { conventions_.emplace(convention); }
  // Returns the conventions.
  std::set<std::string> finish();

 private:
  bool is_excused(Bytes path, Cause cause) const;

  Run& run_;
  std::set<const Manifest*> manifests_;
  std::map<std::string, FileFindings> containers_;
  std::set<std::string> conventions_;
};

// One for each cause. `image_of` gives the path of a flaw's image, or nothing.
std::vector<Finding> findings_of(const annotation::Flaws& flaws, Bytes path,
                                 const std::function<std::string(const annotation::Flaw&)>& image_of);

}  // namespace dsverify::content
