#include "recover/recover.hpp"

#include "commands/frame.hpp"
#include "commands/validation.hpp"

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

Report salvage(const std::string& dataset, const SalvageOptions& options) {
  if (options.output.empty()) throw UsageError("salvage needs -o NEW");
  commands::require_local("salvage", dataset);
  if (options.no_manifest && !options.manifest.empty())
    throw UsageError("--manifest and --no-manifest exclude each other");
  return commands::run_command(dataset, options, [&](Run& run, commands::Draft& draft) {
    draft.covered = recover::salvage(run, options, draft.report);
  });
}

}  // namespace dsverify
