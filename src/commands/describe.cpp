#include <filesystem>

#include "commands/frame.hpp"
#include "commands/validation.hpp"
#include "core/io/atomic_file.hpp"
#include "integrity/dataset/manifests.hpp"
#include "meaning/content/description_text.hpp"

namespace dsverify {
namespace commands {
namespace {

void save(const std::string& path, Bytes text) {
  io::AtomicFile file(path);
  file.append(text);
  std::error_code ignored;
  if (std::filesystem::exists(std::filesystem::symlink_status(path, ignored)))
    throw UsageError(printable(path) +
                     " exists, and describe never writes over one. Edit it, or remove it first.");
  file.commit();
}

}  // namespace
}  // namespace commands

Report describe(const std::string& dataset, const DescribeOptions& options) {
  if (options.write) commands::require_local("describe --write", dataset);
  const auto body = [&](Run& run, commands::Draft& draft) {
    if (options.write && !run.dataset.single_file.empty())
      throw UsageError(
          "one file has no folder for a dsverify.yaml. Save the output of describe, and give it to "
          "--description.");
    list_dataset(run, find_main_manifest(run, ""), "");
    const verify::Inventory inventory = verify::take_inventory(run, {}, {});
    content::Structure structure(
        run, inventory, content::load_description(run, inventory, options.description), options.classes);
    const std::string& text = draft.report.description.emplace(content::description_text(structure));
    // It gives no verdict on any file.
    run.ledger.close();
    if (options.write && run.findings.clean())
      commands::save(run.dataset.on_disk(model::kDescriptionName), text);
  };
  return commands::run_command(dataset, options, body, Dataset::reach);
}

}  // namespace dsverify
