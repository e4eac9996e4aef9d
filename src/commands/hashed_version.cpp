#include "commands/hashed_version.hpp"

#include "commands/write_manifest.hpp"
#include "core/io/folders.hpp"
#include "core/io/scratch_folder.hpp"
#include "operations/recover/journal/change.hpp"
#include "operations/recover/journal/manifests.hpp"
#include "operations/recover/transfer/gathering.hpp"
#include "operations/recover/transfer/origin.hpp"

namespace dsverify::commands {
namespace {

// Empty unless a sync from the same commit has installed it.
Manifests installed_version(Run& run, const Dataset& source) {
  if (!io::Stamp::of(run.dataset.default_manifest())) return {};
  const std::optional<recover::Origin> origin = recover::Origin::of(run.dataset, recover::Installed(run));
  if (!origin || !origin->is_at(source)) return {};
  recover::Visit visit(run.runtime, run.dataset.unlisted());
  Manifests own = recover::find_version(visit.run, run.dataset, "", {});
  // Another sync may have come between the two looks.
  return recover::fingerprint_of(own) == origin->version ? std::move(own) : Manifests();
}

// A manifest would leave them out, and so a sync does.
Manifest hashes_without_by_products(Run& run, const Dataset& source) {
  Finding left_out{Cause::kByProducts};
  Manifest hashes = published_hashes(source, [&](Bytes path) {
    const bool is_data = !source.single_file.empty() || !is_by_product(path);
    if (!is_data) add_example(left_out, std::string(path));
    return is_data;
  });
  if (left_out.count) run.findings.add(left_out);
  if (hashes.entries().empty())
    throw io::Error(io::Error::Access::kRead, source.on_disk(source.single_file), ENOENT);
  return hashes;
}

// A dry run fetches nothing to make a manifest of, so it plans by the hashes themselves.
Version foreseen_version(Run& run, const Dataset& source, Manifest hashes, SyncSummary& summary) {
  const recover::Gathering gathering(run, source, hashes);
  if (!gathering.require_room()) return {};
  summary.bytes_fetched = gathering.bytes_to_fetch();
  Version version{.manifests = {}, .fetched = gathering.moves()};
  hashes.scope.path = run.dataset.single_file;
  version.manifests.add(std::move(hashes));
  return version;
}

// The links lie in a folder that the user has never heard of.
bool write_manifest_of_links(Run& run, const Dataset& links, const Dataset& source, const Manifest& hashes,
                             const SyncOptions& options) try {
  Run there{run.runtime, run.findings, links.unlisted()};
  return write_manifest_held_to(there, hashes, options.ignore);
} catch (const UsageError& error) {
  std::string message = error.what();
  if (const size_t at = message.find(links.root); at != std::string::npos)
    message.replace(at, links.root.size(), printable(source.root));
  throw UsageError(message);
}

}  // namespace

Version version_by_hashes(Run& run, const Dataset& source, const SyncOptions& options,
                          jobs::DatasetLock& lock, SyncSummary& summary) {
  if (Manifests own = installed_version(run, source); !own.empty()) return {std::move(own)};
  Manifest hashes = hashes_without_by_products(run, source);
  if (options.dry_run) return foreseen_version(run, source, std::move(hashes), summary);

  io::make_folders(run.dataset.root);
  lock = jobs::DatasetLock(run.dataset);
  lock.become(jobs::DatasetLock::Role::kWriter, &run.runtime.io.monitor);
  if (!recover::finish_earlier_work(run)) return {};
  // The ranks of a job start together, and only the first has anything to fetch.
  if (Manifests own = installed_version(run, source); !own.empty()) return {std::move(own)};

  recover::Gathering gathering(run, source, hashes);
  if (!gathering.fetch(summary)) return {};
  const io::ScratchFolder folder(run.runtime.io.tmp_dir);
  const Dataset links = gathering.lay_out_in(folder.path());
  if (!write_manifest_of_links(run, links, source, hashes, options)) return {};
  return {recover::find_version(run, links, "", {}), gathering.moves()};
}

}  // namespace dsverify::commands
