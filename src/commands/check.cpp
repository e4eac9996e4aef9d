#include <algorithm>
#include <random>

#include "content/gpu_phase.hpp"
#include "jobs/cache.hpp"
#include "jobs/fingerprint.hpp"
#include "verify/describe.hpp"
#include "verify/plain_files.hpp"

namespace dsverify {
namespace verify {
namespace {

// As the report gives ids. Empty if none was asked for.
std::string expected_id(const CheckOptions& options) {
  if (options.expect_id.empty()) return "";
  const std::string id = ascii_lower(options.expect_id);
  const std::string hex = id.starts_with("sha256:") ? id.substr(7) : id;
  if (from_hex(hex).value_or("").size() != sizeof(hash::Sha256)) {
    throw UsageError("--expect-id takes sha256: and 64 hex digits, as `dsverify manifest` prints them");
  }
  return "sha256:" + hex;
}

void validate(const CheckOptions& options) {
  if (options.no_manifest && !options.manifest.empty())
    throw UsageError("--manifest and --no-manifest exclude each other");
  if (options.quick && options.records) throw UsageError("--quick and --records exclude each other");
  if (options.quick && (options.decode || options.classes || options.gpu))
    throw UsageError("--quick reads no sample, so it cannot decode them");
  if (options.memory.any() && !options.gpu)
    throw UsageError("planning a batch takes --gpu, or `dsverify inspect`");
  if (options.sample && !(*options.sample > 0 && *options.sample <= 100))
    throw UsageError("--sample takes more than 0% and at most 100%");
  if (options.seed && !options.sample) throw UsageError("--seed needs --sample");
  if (options.sample && options.quick) throw UsageError("--quick and --sample exclude each other");
  if (options.shard && (options.shard->index >= options.shard->count || options.shard->count > 1'000'000))
    throw UsageError("--shard takes I/N, with I from 0 to N - 1 and N up to 1,000,000");
  if (options.device < 0) throw UsageError("--device counts from 0");
  verify::validate(options.memory);
  if (!expected_id(options).empty() && options.no_manifest &&
      (options.quick || !options.only.empty() || !Portion(options).whole())) {
    throw UsageError(
        "without a manifest, --expect-id has to read everything: drop --quick, --only, --sample and --shard");
  }
}

Manifests find_manifests(Operation& operation, const CheckOptions& options) {
  Manifests manifests = options.no_manifest ? Manifests() : find_main_manifest(operation, options.manifest);
  list_dataset(operation, manifests, options.manifest);
  const Manifest* main = manifests.empty() ? nullptr : &manifests.back();
  if (main != nullptr && main->reader)
    operation.report.dataset_id = hash::labelled(main->contents().dataset_id);
  // A pinned id speaks for one manifest, which others must not overrule.
  const bool pinned = !options.expect_id.empty();
  if (!options.no_manifest && options.manifest.empty() && !pinned) add_nested_manifests(operation, manifests);
  operation.report.own_manifest =
      manifests.size() == 1 && manifests[0].path == operation.dataset.default_manifest();

  Coverage& coverage = operation.report.coverage;
  for (const Manifest& manifest : manifests) {
    const std::vector<std::string>& ignored = manifest.contents().ignored;
    coverage.ignored.insert(coverage.ignored.end(), ignored.begin(), ignored.end());
    if (manifest.failed) continue;
    coverage.manifest = true;
    if (options.quick) continue;
    coverage.hash = manifest.list.md5                                ? "md5"
                    : options.hash == Hash::kXxh3 && manifest.reader ? "xxh3"
                                                                     : "sha256";
  }
  return manifests;
}

void report_ungoverned(Operation& operation, const Manifests& manifests, const Inventory& inventory) {
  if (inventory.ungoverned.empty()) return;
  Finding finding{Cause::kNoManifest};
  if (!manifests.empty()) {
    finding.count = inventory.ungoverned.size();
    finding.total = inventory.files;
    for (size_t i = 0; i < std::min(kMaxExamples, inventory.ungoverned.size()); ++i) {
      finding.examples.push_back({"", std::string(inventory.ungoverned[i]->path)});
    }
  }
  operation.findings.add(finding);
}

void compare_id(Operation& operation, const std::string& id, const CheckOptions& options) {
  if (id == expected_id(options)) return;
  operation.findings.add(
      {.cause = Cause::kIdMismatch, .detail = id, .examples = {{"", expected_id(options)}}});
}

void divide(Operation& operation, const CheckOptions& options, const Manifests& manifests,
            const Databases& databases) {
  if (options.sample) {
    operation.limited_by("sample");
    operation.report.coverage.sample = {*options.sample, options.seed.value_or(0)};
  }
  if (!options.shard) return;
  operation.limited_by("shard");
  // Another shard may have the samples, so that is for merge to say.
  operation.decoding.must_find_samples = false;
  operation.report.shard = {*options.shard, fingerprint_manifests(manifests), fingerprint_options(options),
                            fingerprint_copy(operation.dataset, databases, false), operation.decoding.asked};
}

void check(Operation& operation, const CheckOptions& options, Cache* cache) {
  operation.portion = Portion(options);
  const Manifests manifests = find_manifests(operation, options);
  Inventory inventory = take_inventory(operation, manifests,
                                       {options.only, !options.quick && !options.fail_fast, !options.quick});
  if (!options.no_manifest) report_ungoverned(operation, manifests, inventory);
  if (!options.only.empty()) operation.limited_by("only");
  const std::optional<std::string>& listed_id = operation.report.dataset_id;
  if (!options.expect_id.empty() && listed_id) compare_id(operation, *listed_id, options);
  if (!options.expect_id.empty() && !listed_id && operation.report.coverage.manifest) {
    throw UsageError("a list of checksums has no dataset id for --expect-id");
  }

  Databases databases = survey_databases(operation, inventory);
  divide(operation, options, manifests, databases);
  if (cache != nullptr) operation.recalled = cache->recall(operation, manifests, databases);
  if (operation.recalled) return;
  if (!options.expect_id.empty() && options.no_manifest) {
    const manifest::Contents contents = describe_dataset(operation, inventory, databases, nullptr);
    if (operation.findings.clean()) compare_id(operation, hash::labelled(contents.dataset_id), options);
    return;
  }
  const bool survey_failed =
      std::any_of(databases.begin(), databases.end(), std::mem_fn(&Database::survey_found_errors));
  const auto stop = [&] {
    if (!options.quick && !(options.fail_fast && (survey_failed || operation.findings.damaged())))
      return false;
    operation.limited_by(options.quick ? "quick" : "fail-fast");
    return true;
  };
  for (Database& database : databases) {
    if (stop()) {
      database.conclude_from_survey();
    } else {
      database.check(options);
    }
  }
  if ((options.quick || !inventory.plain_files.empty()) && !stop())
    check_plain_files(operation, inventory, options);
}

}  // namespace

Report check_with(const std::string& dataset, const CheckOptions& given, const DeviceOpener& open) {
  validate(given);
  CheckOptions options = given;
  if (options.sample && !options.seed) options.seed = std::random_device()() % 1'000'000;
  // A GPU's state is no part of an entry, and a new seed would never be asked for again.
  const bool cacheable = options.cached && !options.gpu && options.seed == given.seed;
  Cache cache(options);
  Report report = Operation::run(dataset, options, [&](Operation& operation) {
    std::optional<GpuPhase> gpu;
    if (options.gpu) gpu.emplace(operation, options, open);
    check(operation, options, cacheable ? &cache : nullptr);
    if (gpu) gpu->conclude();
  });
  cache.remember(report);
  return report;
}

}  // namespace verify

Report check(const std::string& dataset, const CheckOptions& options) {
  return verify::check_with(dataset, options, gpu::open_cuda_device);
}

}  // namespace dsverify
