#include <algorithm>

#include "commands/frame.hpp"
#include "commands/validation.hpp"
#include "operations/recover/edit/salvage.hpp"
#include "operations/recover/journal/kept.hpp"
#include "operations/recover/transfer/repair.hpp"
#include "operations/recover/transfer/undo.hpp"

namespace dsverify {

Report repair(const std::string& dataset, const RepairOptions& options) {
  if (options.from.empty()) throw UsageError("repair needs a copy to take pieces --from");
  commands::require_local("repair", dataset);

  return commands::run_command(
      dataset, options,
      [&](Run& run, commands::Draft& draft) {
        // What the cache holds is no proof of what the drive does.
        run.runtime.io.direct = true;
        draft.covered = recover::repair(run, options, draft.report);
      },
      [&](const std::string& path, io::Context& context) {
        return recover::locate_destination(path, options, context);
      });
}

Report undo(const std::string& dataset, const UndoOptions& options) {
  commands::require_local("undo", dataset);
  if (std::count(options.ignore.begin(), options.ignore.end(), code(Cause::kRepairRefused)) != 0)
    throw UsageError("an undo cannot --ignore " + std::string(code(Cause::kRepairRefused)));
  return commands::run_command(dataset, options, [&](Run& run, commands::Draft& draft) {
    draft.report.undo = {options.dry_run};
    try {
      recover::undo(run, options, *draft.report.undo);
    } catch (const io::Error& error) {
      if (error.access() != io::Error::Access::kWrite) throw;
      run.findings.add({Cause::kRepairStopped, "", error.path() + ": " + error.code().message()});
    }
    draft.report.undo->levels_left = recover::level_numbers(run.dataset).size();
  });
}

Report salvage(const std::string& dataset, const SalvageOptions& options) {
  if (options.output.empty()) throw UsageError("salvage needs -o NEW");
  commands::require_local("salvage", dataset);
  if (options.no_manifest && !options.manifest.empty())
    throw UsageError("--manifest and --no-manifest exclude each other");
  Report report = commands::run_command(dataset, options, [&](Run& run, commands::Draft& draft) {
    draft.covered = recover::salvage(run, options, draft.report);
  });
  if (!report.salvaged) return report;

  // The new database gets a manifest if it passes on its own. Records that no manifest has proved must load.
  ManifestOptions sealing;
  sealing.threads = options.threads;
  sealing.tmp_dir = options.tmp_dir;
  sealing.sha256_kernel = options.sha256_kernel;
  sealing.monitor = options.monitor;
  sealing.decode = !report.coverage.manifest;
  const std::string place = Dataset::locate(*report.salvaged).default_manifest();
  if (io::Stamp::of(place)) return report;
  const Report sealed = write_manifest(*report.salvaged, sealing);
  report.manifest_written = sealed.manifest_written;
  if (sealed.manifest_written) report.dataset_id = sealed.dataset_id;
  return report;
}

}  // namespace dsverify
