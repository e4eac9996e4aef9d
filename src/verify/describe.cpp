#include "verify/describe.hpp"

#include <algorithm>

#include "verify/plain_files.hpp"

namespace dsverify::verify {

Databases survey_databases(Operation& operation, const Inventory& inventory) {
  Databases databases;
  for (const Item& item : inventory.databases) databases.emplace_back(operation, item).survey();
  operation.plan(operation.portion.share_of(total_size(inventory.plain_files)));
  return databases;
}

manifest::Contents describe_dataset(Operation& operation, Inventory& inventory, Databases& databases,
                                    manifest::Writer* writer) {
  operation.report.coverage.hash = "sha256";
  std::vector<manifest::Entry> described;
  for (size_t i = 0; i < databases.size(); ++i) {
    manifest::Entry entry = databases[i].describe(writer);
    if (databases[i].recognised()) {
      described.push_back(std::move(entry));
    } else if (operation.findings.clean()) {
      // The user has chosen to ignore that it is no database.
      inventory.plain_files.push_back(inventory.databases[i]);
    }
  }
  manifest::Contents contents;
  std::vector<manifest::Entry>& files = contents.files = describe_plain_files(operation, inventory, writer);
  std::move(described.begin(), described.end(), std::back_inserter(files));
  std::sort(files.begin(), files.end(), [](const auto& a, const auto& b) { return a.path < b.path; });
  if (!operation.dataset.single_file.empty() && !files.empty()) files[0].path = {};
  contents.folders = operation.dataset.listing.folders;
  contents.dataset_id = manifest::dataset_id(files);
  return contents;
}

}  // namespace dsverify::verify
