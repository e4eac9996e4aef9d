#include <fmt/format.h>

#include <filesystem>

#include "commands/frame.hpp"
#include "commands/validation.hpp"
#include "core/io/atomic_file.hpp"
#include "integrity/dataset/manifests.hpp"
#include "meaning/content/structure.hpp"

namespace dsverify {
namespace commands {
namespace {

// So many of the files that nothing reads are named.
constexpr size_t kMostUnreadShown = 20;

// A guess that some samples do not fit becomes an error once it is declared, so its evidence has the count.
void count_samples_with_parts(content::Structure& structure) {
  std::map<const model::Part*, size_t> lacking;
  for (const content::Pairing& pairing : structure.relations().pairings)
    lacking[pairing.part] = pairing.lone_samples.size();
  for (model::Split& split : structure.description.splits) {
    const size_t samples = structure.relations().samples_of(split).size();
    for (model::Part& part : split.parts) {
      if (!part.is_document() && part.basis != model::Basis::kDeclared)
        part.evidence += fmt::format(" {} of the {} samples have one.", samples - lacking[&part], samples);
    }
  }
}

std::string text_of(content::Structure& structure) {
  count_samples_with_parts(structure);
  std::vector<std::string> unread;
  for (const model::Item* item : structure.unread()) {
    const bool is_shown_as_part = structure.relations().claim_on(*item).owner != nullptr;
    if (!is_shown_as_part && unread.size() < kMostUnreadShown)
      unread.push_back(structure.tree.items.path_of(*item));
  }
  return model::write_description(structure.description, unread);
}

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
    const std::string& text = draft.report.description.emplace(commands::text_of(structure));
    // It gives no verdict on any file.
    run.ledger.close();
    if (options.write && run.findings.clean())
      commands::save(run.dataset.on_disk(model::kDescriptionName), text);
  };
  return commands::run_command(dataset, options, body, Dataset::reach);
}

}  // namespace dsverify
