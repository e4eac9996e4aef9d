// Takes the findings about a dataset's structure, whose items may be files or records.
#pragma once

#include "core/findings/file_findings.hpp"
#include "meaning/content/decoding.hpp"
#include "meaning/content/scope.hpp"
#include "meaning/content/structure.hpp"

namespace dsverify::content {

// Not thread-safe. A finding is excused if the manifest's source was let off it.
class Reporter {
 public:
  Reporter(Run& run, const verify::Inventory& inventory, Tree& tree);

  // For one about a folder, or about many items.
  void add(Finding finding);
  // Its path is filled in. That of a member has the archive's in front, as if that were a folder.
  void add_at(const Location& location, Finding finding);
  // For a sample. The records of a container make one finding for each cause.
  void blame(const Location& location, Cause cause, const Remark& remark);
  // One finding for each cause. `image_of` gives the image of a flaw, or null.
  void add_flaws(const model::Item& item, const model::Flaws& flaws, std::optional<uint64_t> classes,
                 const std::function<const model::Item*(const model::Flaw&)>& image_of);
  // Puts it on the list of bad items, for an error that is counted with another item.
  void list(const Location& location, Cause cause);
  // Says on the verdict line that annotations of this convention were checked.
  void credit(Bytes convention) { conventions_.emplace(convention); }
  void mark(const model::Item& item, Marks marks);

  // Whether --ignore, now or in the manifest, has the cause at this path.
  bool is_ignored(Bytes path, Cause cause) const;
  // If so, that is its finding, and nothing is said of what it holds.
  bool is_damaged(const model::Item& item) const;
  // Whether a manifest has already missed the file.
  bool is_missed(const std::string& path) const { return inventory_.missing.contains(path); }

  // Returns the conventions.
  std::set<std::string> finish();

 private:
  bool is_excused(Bytes path, Cause cause) const;

  Run& run_;
  const verify::Inventory& inventory_;
  Tree& tree_;
  std::set<const Manifest*> manifests_;
  std::map<std::string, FileFindings> containers_;
  std::set<std::string> conventions_;
};

// What each check of a structure is given.
struct Checking {
  Tree& tree;
  const model::Description& description;
  const Relations& relations;
  Decoding& decoding;
  const Scope& scope;
  Reporter& reporter;

  std::string path_of(const model::Item& item) const { return tree.items.path_of(item); }
  // Of several shards of a check, only the one that was shown a sample reports on it.
  static bool answers_for(const model::Item& item) {
    return item.is_seen || (item.is_selected && !item.is_record && !item.is_image());
  }
  // Warns if annotations give the image another size than it has, or have boxes that reach outside it. Says
  // whether they fit.
  bool compare_size(const model::Item& image, std::optional<model::Size> stated, model::Size reach,
                    const std::string& annotations) const;
};

}  // namespace dsverify::content
