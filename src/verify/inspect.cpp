#include "verify/describe.hpp"
#include "verify/plain_files.hpp"
#include "verify/profiler.hpp"

namespace dsverify {
namespace verify {
namespace {

void inspect(Operation& operation) {
  Profiler profiler(operation.io.tmp_dir);
  Decoding& decoding = operation.decoding;
  decoding.asked = true;
  decoding.must_find_samples = false;
  decoding.keep = sample::Keep::kFingerprint;
  decoding.profiler = &profiler;

  list_dataset(operation, find_main_source(operation, ""), "");
  const Inventory inventory = take_inventory(operation, {}, {.decodes_unlisted = true});
  const CheckOptions plain;
  for (Database& database : survey_databases(operation, inventory)) database.check(plain);
  check_plain_files(operation, inventory, plain);
  operation.report.profile = profiler.finish();
}

}  // namespace
}  // namespace verify

Report inspect(const std::string& dataset, const InspectOptions& options) {
  return verify::Operation::run(dataset, options, verify::inspect);
}

}  // namespace dsverify
