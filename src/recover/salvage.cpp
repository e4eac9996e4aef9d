#include <filesystem>

#include "container/lmdb/writer.hpp"
#include "content/database_judge.hpp"
#include "content/layout.hpp"
#include "io/atomic_file.hpp"
#include "io/path.hpp"
#include "recover/finds.hpp"
#include "recover/recover.hpp"
#include "verify/inventory.hpp"

namespace dsverify::recover {
namespace {

namespace fs = std::filesystem;
using State = lmdb::Head::State;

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

lmdb::Header header_of(const manifest::Container& database) {
  return std::any_cast<lmdb::Header>(database.header);
}

// If both metas are gone, the manifest knows the format; failing that, it is most likely this machine's.
lmdb::Head head_of(const io::File& file, const manifest::Container* expected) {
  lmdb::Head head = lmdb::read_head(file);
  if (head.state == State::kOpaque || (expected != nullptr && expected->opaque))
    throw UsageError("the records of an encrypted database, or one of an unknown version, cannot be read");
  if (head.state == State::kWalkable) return head;
  const lmdb::Header listed = expected != nullptr ? header_of(*expected) : lmdb::Header{{}, 4096, {}};
  head.format = listed.format;
  head.page_size = std::clamp(std::bit_floor(listed.page_size), 256U, 65536U);
  head.meta.last_page = std::max(file.size() / head.page_size, lmdb::kFirstDataPage);
  return head;
}

// Returns how many records were written.
uint64_t write(const DamagedDatabase& damaged, Finds& finds, const std::string& path) {
  finds.records.add(std::move(finds.batch));
  lmdb::Writer writer(path, finds.bytes, finds.count, finds.trees.size());
  uint64_t written = 0;
  container::RecordCursor cursor(finds.records);
  for (uint32_t tree = 0; tree < finds.trees.size(); ++tree) {
    writer.open_tree(finds.trees[tree].name, finds.trees[tree].flags);
    for (; cursor.in_tree(tree); cursor.next()) {
      const io::Chunk value = damaged.file.read(cursor.state().offset, cursor.state().size);
      if (value.whole() && writer.put(cursor.key(), value.bytes())) {
        ++written;
      } else {
        damaged.findings.blame(Cause::kNotSalvaged, finds.trees[tree].name, cursor.key());
      }
    }
  }
  writer.finish();
  return written;
}

void warn_of_index(Run& run, const std::string& original, const std::string& salvaged) {
  const io::File file(salvaged, run.runtime.io);
  const container::WalkPlan plan{.kernel = run.runtime.kernel, .wanted = [](uint64_t) { return false; }};
  FileFindings layout(run.findings, original, run.runtime.io.tmp_dir);
  content::check_layout(file, lmdb::walk(file, lmdb::read_head(file), plan),
                        content::read_meta_info_beside(run, original), layout);
  for (const Cause cause : {Cause::kPromisedKey, Cause::kIndexAbsent, Cause::kIndexCorrupt}) {
    if (const Finding* finding = layout.find(cause))
      run.findings.add({Cause::kIndexOutdated, original, finding->detail});
  }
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
  const io::File file(run.dataset.on_disk(path), run.runtime.io);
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
  } else if (!head.faults && head.meta.commit > header_of(*expected).meta.commit) {
    findings.note(Cause::kLaterCommitsDropped);
  }

  std::error_code ignored;
  fs::create_directories(output.parent_path(), ignored);
  io::remove_abandoned_partials(output.parent_path());
  io::AtomicFile salvaged(fs::is_directory(output, ignored) ? output / container::kDataFileName : output);
  uint64_t written = 0;
  try {
    if (finds.count != 0) written = write(damaged, finds, salvaged.temporary_name());
  } catch (const io::Error& error) {
    if (error.path() != salvaged.temporary_name()) throw;
    throw io::Error(error.access(), options.output, error.code().value());
  }
  if (file.changed()) {
    run.findings.add({Cause::kChanged, path});
    return covered;
  }
  if (written < finds.due.value_or(0) || written == 0) {
    Finding& lost = findings.note(Cause::kNotSalvaged);
    lost.total = finds.due;
    lost.actual = written;
  }
  findings.commit();
  report.coverage.manifest = expected != nullptr;
  report.coverage.hash = expected != nullptr ? "sha256" : "";
  covered.records = written;
  if (written == 0) return covered;
  warn_of_index(run, path, salvaged.temporary_name());
  covered.phases.insert(verify::Phase::kLayout);
  publish(salvaged, output, path);
  report.salvaged = options.output;
  return covered;
}

}  // namespace dsverify::recover
