#include "operations/recover/edit/salvage.hpp"

#include <filesystem>

#include "core/base/text.hpp"
#include "core/io/atomic_file.hpp"
#include "core/io/path.hpp"
#include "integrity/verify/inventory.hpp"
#include "meaning/content/database_judge.hpp"
#include "meaning/content/structure.hpp"
#include "meaning/conventions/databases/census.hpp"
#include "meaning/conventions/databases/layout.hpp"
#include "meaning/conventions/lines.hpp"
#include "operations/recover/edit/finds.hpp"
#include "operations/recover/edit/reindexing.hpp"
#include "operations/recover/edit/rewriting.hpp"
#include "operations/recover/edit/unexplained.hpp"

namespace dsverify::recover {
namespace {

namespace fs = std::filesystem;

verify::Item only_database(Run& run, const Manifests& manifests) {
  std::map<std::string, verify::Item> found;
  manifests.for_each_entry(
      [&](const Manifest& manifest, const manifest::Entry& entry, const std::string& path) {
        const File* file = entry.database() != nullptr ? run.dataset.listing.find(path) : nullptr;
        if (file != nullptr) found.emplace(path, verify::Item{file, &entry, &manifest});
      });
  for (const File& file : run.dataset.listing.files) {
    const container::Format* format = format_of(run.dataset, file, run.runtime.io);
    // A database that has lost its start is in no format.
    if (container::is_database(format) || (format == nullptr && !run.dataset.single_file.empty()))
      found.emplace(file.path.text(), verify::Item{&file});
  }
  if (found.size() != 1)
    throw UsageError("salvage takes one database, and this dataset has " + std::to_string(found.size()));
  return found.begin()->second;
}

fs::path checked_output(const Dataset& dataset, const std::string& given) {
  std::error_code ignored;
  fs::path output = fs::weakly_canonical(fs::absolute(given, ignored), ignored);
  if (!output.has_filename()) output = output.parent_path();
  if (fs::is_directory(output, ignored)) io::remove_abandoned_partials(output);
  if (fs::exists(fs::symlink_status(output, ignored)) &&
      !(dataset.single_file.empty() && fs::is_directory(output, ignored) && fs::is_empty(output, ignored)))
    throw UsageError(printable(given) + " exists, and salvage replaces nothing");
  if (dataset.single_file.empty() &&
      io::relative_to(fs::canonical(dataset.root, ignored).native(), output.native()))
    throw UsageError("-o lies inside the dataset, which salvage leaves untouched");
  return output;
}

// If both metas are gone, the manifest knows the format; failing that, it is most likely this machine's.
lmdb::Head head_of(const io::File& file, const manifest::Container* expected) {
  lmdb::Head head = lmdb::read_head(file);
  if (head.state == lmdb::Head::State::kOpaque || (expected != nullptr && expected->opaque))
    throw UsageError("the records of an encrypted database, or one of an unknown version, cannot be read");
  if (head.state == lmdb::Head::State::kWalkable) return head;
  const lmdb::Header listed = expected != nullptr ? *expected->header : lmdb::Header{{}, 4096, {}};
  head.format = listed.format;
  head.page_size = std::clamp(std::bit_floor(listed.page_size), 256U, 65536U);
  head.meta.last_page = std::max(file.size() / head.page_size, lmdb::kFirstDataPage);
  return head;
}

// The key of the index that promises records which are gone, if one does.
std::optional<std::string> broken_index(const DamagedDatabase& damaged, const container::Walk& found,
                                        const conventions::MetaInfo& meta_info) {
  FileFindings layout(damaged.run.findings, "", damaged.run.runtime.io.tmp_dir);
  conventions::check_layout(damaged.file, found, meta_info, layout);
  for (const Cause cause : {Cause::kPromisedKey, Cause::kIndexAbsent, Cause::kIndexCorrupt}) {
    if (const Finding* finding = layout.find(cause)) return finding->detail;
  }
  return std::nullopt;
}

// A file in the dataset or beside it that may give labels by the keys or the positions of the records.
std::optional<Finding> possible_labels(Run& run, const SalvageOptions& options, const std::string& database,
                                       uint64_t records) {
  const model::Description description =
      content::load_description(run, {}, options.description).value_or(model::Description{});
  Dataset all = run.dataset.unlisted();
  all.list({}, {}, run.runtime.io);
  const Surroundings surroundings{.dataset = all,
                                  .description = description,
                                  .sizes = {records, records / 2, records / 3},  // a sample may have several
                                  .own_files = {options.description, options.output},
                                  .changed_container = database};
  Finding finding{Cause::kKeysKept, database};
  for (const File& file : all.listing.files) {
    const std::string path = file.path.text();
    if (path != database && file.path.name() != conventions::kMetaInfoName && !surroundings.explains(path))
      add_unexplained(finding, path, /*may_be_rows=*/false);
  }
  if (const std::optional<std::string> path = surroundings.first_unexplained_beside())
    add_unexplained(finding, *path, /*may_be_rows=*/false);
  return finding.count ? std::optional(finding) : std::nullopt;
}

// One of the database's own that may do so.
std::optional<Finding> key_left_behind(const container::Walk& found, const Reindexing& reindexing,
                                       const std::string& database) {
  if (found.trees.size() > 1)
    return Finding{Cause::kKeysKept, database, "its tree " + found.trees.back().name};
  std::optional<Finding> left;
  conventions::for_each_key(found, [&](Bytes key, const container::RecordCursor&) {
    if (!left && reindexing.samples_renumbered() != 0 && !reindexing.explains(key))
      left = {Cause::kKeysKept, database, "its key " + std::string(key)};
  });
  return left;
}

struct Written {
  uint64_t records = 0;
  uint64_t recovered = 0;  // also those that the new index has no use for
  bool keeps_index = false;
};

Written write(const DamagedDatabase& damaged, const container::Walk& found, const std::string& path,
              bool keep_keys, std::optional<Finding> labels, io::AtomicFile& out) {
  Run& run = damaged.run;
  const conventions::MetaInfo meta_info = content::read_meta_info_beside(run, path);
  const std::optional<std::string> index = broken_index(damaged, found, meta_info);
  const KeySet none;
  std::optional<Reindexing> reindexing;
  if (index && !keep_keys &&
      !reindexing.emplace(run, damaged.file, found, meta_info, none, Reindexing::Keys::kMayChange)
           .succeeded())
    reindexing.reset();

  // Whatever else it holds may be labels, which would then belong to other images.
  if (reindexing && !labels) labels = key_left_behind(found, *reindexing, path);
  const bool is_unsure =
      index && labels && !keep_keys && run.findings.severity(Cause::kUnexplained) == Severity::kError;
  if (is_unsure) {
    reindexing.reset();
    run.findings.add(*labels);
  }
  Written written{.keeps_index = keep_keys || is_unsure};
  uint64_t left_out = 0;
  DatabaseEdit edit;
  edit.new_key = [&](uint32_t tree, Bytes key) {
    std::optional<std::string> renamed =
        reindexing && tree == 0 ? reindexing->new_key(key) : std::string(key);
    left_out += renamed ? 0U : 1U;
    return renamed;
  };
  for (container::RecordCursor cursor(*found.records); !cursor.done(); cursor.next()) ++written.recovered;
  edit.on_lost = [&](uint32_t tree, Bytes key) {
    damaged.findings.blame(Cause::kNotSalvaged, found.trees[tree].name, key);
    --written.recovered;
  };
  if (reindexing) edit.new_values = reindexing->new_values();
  written.records = write_database(damaged.file, found, edit, out);
  if (index && !is_unsure)
    run.findings.add({.cause = reindexing ? Cause::kIndexMended : Cause::kIndexOutdated,
                      .path = path,
                      .detail = *index,
                      .count = reindexing ? std::optional(left_out) : std::nullopt,
                      .actual = reindexing && reindexing->samples_renumbered() != 0
                                    ? std::optional(reindexing->samples_renumbered())
                                    : std::nullopt});
  return written;
}

// Without the lines of the keys that are lost, unless the index is kept or is a pickle.
void write_meta_info(Run& run, const container::Walk& found, const std::string& database,
                     const fs::path& folder, bool keeps_index) {
  KeySet lost;
  const conventions::MetaInfo meta_info = content::read_meta_info_beside(run, database);
  if (meta_info.keys.empty()) return;
  for (const auto& [key, shape] : meta_info.keys) lost.insert(with_forward_slashes(key));
  if (keeps_index || meta_info.is_pickled()) lost.clear();
  conventions::for_each_key(
      found, [&](Bytes key, const container::RecordCursor&) { lost.erase(with_forward_slashes(key)); });
  const io::LocalFile original(run.dataset.on_disk(io::join(io::folder_of(database), meta_info.name)),
                               run.runtime.io);
  const io::Chunk text = original.read(0, original.size());
  io::AtomicFile mended(folder / meta_info.name);
  write_spliced(original, conventions::lines_without(text.bytes(), rows_of_meta_info(text.bytes(), lost)),
                mended);
  mended.commit();
}

// A database that was a folder becomes one.
void publish(io::AtomicFile& file, const fs::path& output, Bytes original) {
  const bool as_folder = io::name_of(original) == container::kDataFileName;
  std::error_code error;
  if (as_folder) fs::create_directory(output, error);
  if (error) throw io::Error(io::Error::Access::kWrite, output, error.value());
  file.redirect(as_folder ? output / container::kDataFileName : output);
  file.commit();
}

}  // namespace

verify::Covered salvage(Run& run, const SalvageOptions& options, Report& report) {
  const fs::path output = checked_output(run.dataset, options.output);
  Manifests manifests = options.no_manifest ? Manifests() : find_main_manifest(run, options.manifest);
  if (!run.findings.clean()) return {};
  list_dataset(run, manifests, options.manifest);
  if (!options.no_manifest && options.manifest.empty()) add_nested_manifests(run, manifests);
  const verify::Item item = only_database(run, manifests);
  const std::string path = item.file->path.text();
  const manifest::Container* expected = item.expected != nullptr ? item.expected->database() : nullptr;
  const io::LocalFile file(run.dataset.on_disk(path), run.runtime.io);
  const lmdb::Head head = head_of(file, expected);
  verify::Covered covered{.phases = {verify::Phase::kWalk}, .files = 1};
  run.runtime.plan(3 * file.size());

  FileFindings findings(run.findings, path, run.runtime.io.tmp_dir);
  const DamagedDatabase damaged{run, file, head, findings};
  Finds finds(run.runtime.io.tmp_dir);
  if (expected == nullptr) {
    find_unproven(damaged, finds);
    findings.note(finds.due && !head.faults && finds.count <= *finds.due ? Cause::kUnproven
                                                                         : Cause::kLossUnknown);
  } else if (!consult(run, item.manifest->path,
                      [&] { find_proven(damaged, *item.manifest->reader, *expected, finds); })) {
    return covered;
  } else if (!head.faults && head.meta.commit > expected->header->meta.commit) {
    findings.note(Cause::kLaterCommitsDropped);
  }

  const std::optional<Finding> labels = possible_labels(run, options, path, finds.due.value_or(finds.count));
  std::error_code ignored;
  fs::create_directories(output.parent_path(), ignored);
  io::remove_abandoned_partials(output.parent_path());
  io::AtomicFile salvaged(fs::is_directory(output, ignored) ? output / container::kDataFileName : output);
  const container::Walk found = finds.take_as_walk();
  Written written;
  try {
    if (finds.count != 0) written = write(damaged, found, path, options.keep_keys, labels, salvaged);
  } catch (const io::Error& error) {
    if (error.path() != salvaged.path()) throw;
    throw io::Error(error.access(), options.output, error.code().value());
  }
  if (file.changed()) {
    run.findings.add({Cause::kChanged, path});
    return covered;
  }
  if (written.recovered < finds.due.value_or(0) || written.recovered == 0) {
    Finding& lost = findings.note(Cause::kNotSalvaged);
    lost.total = finds.due;
    lost.actual = written.recovered;
  }
  findings.commit();
  report.coverage.manifest = expected != nullptr;
  report.coverage.hash = expected != nullptr ? "sha256" : "";
  covered.records = written.records;
  if (written.records == 0) return covered;

  covered.phases.insert(verify::Phase::kLayout);
  publish(salvaged, output, path);
  write_meta_info(run, found, path, output, written.keeps_index);
  report.salvaged = options.output;
  return covered;
}

}  // namespace dsverify::recover
