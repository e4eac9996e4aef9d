// The files that a dataset should hold.
#pragma once

#include "integrity/verify/covered.hpp"
#include "integrity/verify/inventory.hpp"

namespace dsverify::recover {

// A file that a manifest lists. Its `file` is null if it is absent.
struct Target : verify::Item {
  std::string listed() const { return manifest->to_dataset(expected->path); }
  // As it is here, which may be another Unicode form.
  std::string path() const { return file != nullptr ? file->path.text() : listed(); }
  // How many of its bytes the manifest covers.
  uint64_t length() const { return expected->pages ? expected->pages->covered : expected->size; }
};

// Null unless it is a database.
const container::Format* database_format(const Target& target);

// That of the listed file at this path. Null unless it is a database.
const container::Format* database_at(Run& run, Bytes path);

// The dataset is listed.
std::vector<Target> targets_of(const Dataset& dataset, const Manifests& manifests);
// Takes out those in a folder of version control that is there already, and says so.
void leave_out_version_control(Run& run, std::vector<Target>& targets);
verify::Covered extent_of(const std::vector<Target>& targets);

// Of small files. One that is absent, or cannot be read, differs too.
std::vector<const Target*> differing_files(Run& run, const std::vector<const Target*>& targets,
                                           const std::function<const File*(size_t)>& file_of);

// One at a time, so that a disk sees one stream; unless it is the calls that take the time.
void for_each_large_file(size_t count, const std::function<void(size_t)>& body);

// Of a large file. If `only` is not empty, no other extents are compared.
bool matches_by_extents(Run& run, const Target& target, std::vector<bool> only = {});
// Whether it should be a database, and is one that has been written to or rebuilt.
bool is_other_data(Run& run, const Target& target);

// `place` is where a file is on disk, and `database` its format if it is one.
std::optional<Reason> objection_to_patching(const container::Format* database, const std::string& place);

// Lists the dataset again, and reports what copying cannot mend, such as an image that does not belong.
void report_what_is_left(Run& run, const Manifests& manifests, const std::string& chosen, Coverage& coverage);

}  // namespace dsverify::recover
