#include "content/gpu_phase.hpp"
#include "content/profiler.hpp"
#include "gpu/plan.hpp"
#include "verify/describe.hpp"
#include "verify/plain_files.hpp"

namespace dsverify {
namespace verify {
namespace {

void inspect(Operation& operation, const InspectOptions& options) {
  Profiler profiler(operation.io.tmp_dir);
  Decoding& decoding = operation.decoding;
  decoding.asked = true;
  decoding.must_find_samples = false;
  decoding.keep = sample::Keep::kFingerprint;
  decoding.profiler = &profiler;

  list_dataset(operation, find_main_manifest(operation, ""), "");
  const Inventory inventory = take_inventory(operation, {}, {.decodes_unlisted = true});
  const CheckOptions plain;
  for (Database& database : survey_databases(operation, inventory)) database.check(plain);
  check_plain_files(operation, inventory, plain);
  operation.report.memory =
      gpu::plan_memory(operation.report.profile.emplace(profiler.finish()), options.memory);
}

}  // namespace
}  // namespace verify

Report inspect(const std::string& dataset, const InspectOptions& options) {
  verify::validate(options.memory);
  return verify::Operation::run(dataset, options,
                                [&](verify::Operation& operation) { verify::inspect(operation, options); });
}

}  // namespace dsverify
