#include <filesystem>
#include <random>

#include "container/lmdb/writer.hpp"
#include "content/contents.hpp"
#include "io/atomic_file.hpp"
#include "io/path.hpp"
#include "recover/finds.hpp"
#include "verify/inventory.hpp"

namespace dsverify {
namespace recover {
namespace {

namespace fs = std::filesystem;
using State = lmdb::Head::State;
using verify::Operation;

// What was begun is removed, unless it has been given its name.
class Partial {
 public:
  explicit Partial(const fs::path& output)
      : path(output.parent_path() /
             (std::string(io::AtomicFile::kPartialMark) + std::to_string(std::random_device()()))) {}
  Partial(const Partial&) = delete;
  Partial& operator=(const Partial&) = delete;
  ~Partial() { ::unlink(path.c_str()); }

  const fs::path path;
};

verify::Item only_database(Operation& operation, const verify::Manifests& manifests) {
  std::map<std::string, verify::Item> found;
  for (const verify::Manifest& manifest : manifests) {
    for (const manifest::Entry& entry : manifest.contents().files) {
      const std::optional<std::string> path = entry.database ? manifest.to_dataset(entry.path) : std::nullopt;
      const verify::File* file = path ? operation.dataset.listing.find(*path) : nullptr;
      if (file != nullptr) found.emplace(file->path, verify::Item{file, &entry, &manifest});
    }
  }
  for (const verify::File& file : operation.dataset.listing.files) {
    if (!operation.dataset.single_file.empty() || verify::is_database(operation.dataset, file, operation.io))
      found.emplace(file.path, verify::Item{&file});
  }
  if (found.size() != 1)
    throw UsageError("salvage takes one database, and this dataset has " + std::to_string(found.size()));
  return found.begin()->second;
}

fs::path checked_output(const verify::Dataset& dataset, const std::string& given) {
  std::error_code ignored;
  fs::path output = fs::weakly_canonical(fs::absolute(given, ignored), ignored);
  if (!output.has_filename()) output = output.parent_path();
  if (fs::exists(fs::symlink_status(output, ignored)) &&
      !(dataset.single_file.empty() && fs::is_directory(output, ignored) && fs::is_empty(output, ignored)))
    throw UsageError(printable(given) + " exists, and salvage replaces nothing");
  if (dataset.single_file.empty() &&
      io::relative_to(fs::canonical(dataset.root, ignored).native(), output.native()))
    throw UsageError("-o lies inside the dataset, which salvage leaves untouched");
  return output;
}

// If both metas are gone, the manifest knows the format; failing that, it is most likely this machine's.
lmdb::Head head_of(const io::File& file, const manifest::Database* expected) {
  lmdb::Head head = lmdb::read_head(file);
  if (head.state == State::kOpaque || (expected != nullptr && expected->opaque))
    throw UsageError("the records of an encrypted database, or one of an unknown version, cannot be read");
  if (head.state == State::kWalkable) return head;
  head.format = expected != nullptr ? expected->format : lmdb::Format{};
  head.page_size = expected != nullptr ? std::clamp(std::bit_floor(expected->page_size), 256U, 65536U) : 4096;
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

void warn_of_index(Operation& operation, const std::string& original, const std::string& salvaged) {
  const io::File file(salvaged, operation.io);
  container::WalkPlan plan{.kernel = operation.kernel, .wanted = [](uint64_t) { return false; }};
  const verify::Contents contents(operation, original, plan);
  FileFindings layout(operation.findings, original, operation.io.tmp_dir);
  contents.conclude_layout(file, lmdb::walk(file, lmdb::read_head(file), plan), layout);
  for (const Cause cause : {Cause::kPromisedKey, Cause::kIndexAbsent, Cause::kIndexCorrupt}) {
    if (const Finding* finding = layout.find(cause))
      operation.findings.add({Cause::kIndexOutdated, original, finding->detail});
  }
}

void publish(const fs::path& partial, const fs::path& output, bool as_folder) {
  std::error_code error;
  if (as_folder) fs::create_directory(output, error);
  if (!error) fs::rename(partial, as_folder ? output / verify::kDataFileName : output, error);
  if (error) throw io::Error(io::Error::Access::kWrite, output, error.value());
}

void salvage(Operation& operation, const SalvageOptions& options) {
  const fs::path output = checked_output(operation.dataset, options.output);
  verify::Manifests manifests =
      options.no_manifest ? verify::Manifests() : verify::find_main_manifest(operation, options.manifest);
  if (!operation.findings.clean()) return;
  verify::list_dataset(operation, manifests, options.manifest);
  if (!options.no_manifest && options.manifest.empty()) verify::add_nested_manifests(operation, manifests);
  const verify::Item item = only_database(operation, manifests);
  const std::string path(item.file->path);
  const manifest::Database* expected = item.expected != nullptr ? item.expected->database.get() : nullptr;
  const io::File file(operation.dataset.on_disk(path), operation.io);
  const lmdb::Head head = head_of(file, expected);
  operation.ran(verify::Phase::kWalk);
  operation.plan(3 * file.size());

  FileFindings findings(operation.findings, path, operation.io.tmp_dir);
  const DamagedDatabase damaged{operation, file, head, findings};
  Finds finds(operation.io.tmp_dir);
  if (expected == nullptr) {
    find_unproven(damaged, finds);
    findings.note(finds.due && !head.faults && finds.count <= *finds.due ? Cause::kUnproven
                                                                         : Cause::kLossUnknown);
  } else if (!verify::consult(operation, item.manifest->path,
                              [&] { find_proven(damaged, *item.manifest->reader, *expected, finds); })) {
    return;
  } else if (!head.faults && head.meta.commit > expected->meta.commit) {
    findings.note(Cause::kLaterCommitsDropped);
  }

  std::error_code ignored;
  fs::create_directories(output.parent_path(), ignored);
  const Partial partial(output);
  const uint64_t written = finds.count == 0 ? 0 : write(damaged, finds, partial.path);
  if (file.changed()) return operation.findings.add({Cause::kChanged, path});
  if (written < finds.due.value_or(0) || written == 0) {
    Finding& lost = findings.note(Cause::kNotSalvaged);
    lost.total = finds.due;
    lost.actual = written;
  }
  findings.commit();
  operation.report.coverage = {.manifest = expected != nullptr,
                               .hash = expected != nullptr ? "sha256" : "",
                               .files = 1,
                               .records = written};
  if (written == 0) return;
  warn_of_index(operation, path, partial.path);
  publish(partial.path, output, io::name_of(path) == verify::kDataFileName);
  operation.report.salvaged = options.output;
}

}  // namespace
}  // namespace recover

Report salvage(const std::string& dataset, const SalvageOptions& options) {
  if (options.output.empty()) throw UsageError("salvage needs -o NEW");
  if (options.no_manifest && !options.manifest.empty())
    throw UsageError("--manifest and --no-manifest exclude each other");
  return verify::Operation::run(dataset, options,
                                [&](verify::Operation& operation) { recover::salvage(operation, options); });
}

}  // namespace dsverify
