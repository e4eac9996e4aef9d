// The library never prints or exits. Damage, and whatever prevents a verdict, are findings in the
// Report; the functions here throw only UsageError, Cancelled and what the caller's own callbacks do.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "dsverify/options.hpp"
#include "dsverify/reader.hpp"
#include "dsverify/render.hpp"
#include "dsverify/report.hpp"

namespace dsverify {

// The options are wrong, or contradict each other.
class UsageError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

std::string_view version();

// Checks a dataset where it was made and, if the verdict is ok, writes its manifest.
Report write_manifest(const std::string& dataset, const ManifestOptions& options = {});

// Reads a dataset and never writes to it.
Report check(const std::string& dataset, const CheckOptions& options = {});

// Loads every sample, as a check without a manifest does, and fills in the report's profile.
Report inspect(const std::string& dataset, const InspectOptions& options = {});

// Fills in the report's description, and with `write` saves it as the dataset's dsverify.yaml.
Report describe(const std::string& dataset, const DescribeOptions& options = {});

// Joins the JSON reports of shards. It passes only if they cover one copy completely.
Report merge(const std::vector<std::string>& report_paths);

// Writes what is wrong in a dataset, or all of one that is absent, from other copies. It keeps what it
// replaces.
Report repair(const std::string& dataset, const RepairOptions& options);

// Makes a dataset the source's version, and fetches only what it lacks. A source is a path, [user@]host:path,
// or an address in http://, https:// or s3://. So may be what check(), inspect(), diff() and list() are
// given.
Report sync(const std::string& source, const std::string& dataset, const SyncOptions& options = {});

// What `run --from` does: a sync, unless the dataset passes as the source's version already, and a check.
Report stage(const std::string& source, const std::string& dataset, const CheckOptions& options = {});

// Puts back what the latest sync(), stage() or repair() has kept.
Report undo(const std::string& dataset, const UndoOptions& options = {});

// Writes a new database of the records that can be recovered from a damaged one.
Report salvage(const std::string& dataset, const SalvageOptions& options);

// Takes out the samples that fail to decode, and mends what named them. The originals go to the quarantine.
Report clean(const std::string& dataset, const CleanOptions& options);

// Fills in the report's changes. Each version is a manifest, or a dataset that has one. No data is read.
Report diff(const std::string& old_version, const std::string& new_version, const DiffOptions& options = {});

// Reads a few samples of the dataset that a report is about, for to_html().
Gallery make_gallery(const Report& report, const Options& options = {});

// A file, or a record of a database or another container.
struct ListedItem {
  std::string_view sha256;  // in hex
  std::string_view path;    // empty for a record, if the dataset is that one database
  std::string_view database{};
  std::optional<std::string_view> key{};
};

// Passes on what a manifest lists, in order. `target` is a manifest, or a dataset that has one.
Report list(const std::string& target, const std::function<void(const ListedItem&)>& on_item);
Report list(const std::string& target, const ListOptions& options,
            const std::function<void(const ListedItem&)>& on_item);

}  // namespace dsverify
