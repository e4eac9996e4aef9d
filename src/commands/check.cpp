#include "commands/check.hpp"

#include <algorithm>
#include <random>

#include "commands/frame.hpp"
#include "commands/validation.hpp"
#include "integrity/verify/check_subjects.hpp"
#include "integrity/verify/describe.hpp"
#include "integrity/verify/recompute.hpp"
#include "integrity/verify/small_files.hpp"
#include "meaning/content/contents.hpp"
#include "meaning/conventions/yolo/yolo.hpp"
#include "operations/jobs/cache.hpp"
#include "operations/jobs/fingerprint.hpp"
#include "operations/jobs/shard_notes.hpp"

namespace dsverify {
namespace commands {
namespace {

using verify::Covered;
using verify::Inventory;
using verify::Limit;

bool is_refused_by_pin(const Manifests& manifests) {
  const Cause cause = manifests.empty() ? Cause{} : manifests.front().failure.value_or(Finding{}).cause;
  return cause == Cause::kOtherManifest || cause == Cause::kBadSignature ||
         cause == Cause::kSignatureUnchecked;
}

void describe_manifests(const Manifests& manifests, const CheckOptions& options, Coverage& coverage) {
  for (const Manifest& manifest : manifests) {
    const std::vector<std::string>& ignored = manifest.contents().ignored;
    coverage.ignored.insert(coverage.ignored.end(), ignored.begin(), ignored.end());
    if (manifest.failure) continue;
    coverage.manifest = true;
    if (!manifest.prefix.empty())
      coverage.listed_elsewhere += manifest.contents().files.size() - manifest.entries().size();
    if (options.quick) continue;
    coverage.hash = manifest.list.md5                                ? "md5"
                    : options.hash == Hash::kXxh3 && manifest.reader ? "xxh3"
                                                                     : "sha256";
  }
}

Manifests find_manifests(Run& run, const CheckOptions& options, Report& report) {
  const Opening opening{.pin = expected_manifest(options), .signers = options.signers};
  Manifests manifests =
      options.no_manifest ? Manifests() : find_main_manifest(run, options.manifest, opening);
  if (is_refused_by_pin(manifests)) return manifests;
  // A pin speaks for one manifest, which others must not overrule.
  const bool pinned = !options.expect_id.empty() || opening.is_pinned();
  if (manifests.empty() && !options.no_manifest && !pinned) {
    if (std::optional<Manifest> download = find_hub_download(run)) manifests.add(std::move(*download));
  }
  list_dataset(run, manifests, options.manifest);
  if (options.passes_over)
    std::erase_if(run.dataset.listing.files,
                  [&](const File& file) { return options.passes_over(file.path.text()); });
  const Manifest* main = manifests.empty() ? nullptr : &manifests.front();
  bool id_holds = main != nullptr && main->reader;
  if (!options.no_manifest && options.manifest.empty() && !pinned) {
    if (!add_nested_manifests(run, manifests)) id_holds = false;
    if (main != nullptr && main->path == run.dataset.default_manifest()) warn_if_above_disagrees(run, *main);
  }
  if (id_holds) report.dataset_id = hash::labelled(main->contents().dataset_id);
  if (main != nullptr && !main->signer.empty()) report.signed_by = main->signer;
  report.own_manifest = manifests.size() == 1 && manifests.front().path == run.dataset.default_manifest();

  for (const Manifest& manifest : manifests) {
    if (!manifest.failure)
      report.versions[manifest.scope.path] =
          to_hex(manifest.reader ? view(manifest.contents().dataset_id) : view(manifest.checksum));
  }

  describe_manifests(manifests, options, report.coverage);
  return manifests;
}

void report_ungoverned(Run& run, const Manifests& manifests, const Inventory& inventory) {
  if (inventory.ungoverned.empty()) return;
  Finding finding{Cause::kNoManifest};
  for (const File* file : inventory.ungoverned) {
    if (finding.detail.empty() && file->path.folder().empty() &&
        manifest::is_name_of_checksum_list(file->path.name()))
      finding.detail = run.dataset.on_disk(file->path.name());
  }
  if (!manifests.empty()) {
    finding.count = inventory.ungoverned.size();
    finding.total = inventory.files;
    for (size_t i = 0; i < std::min(kMaxExamples, inventory.ungoverned.size()); ++i) {
      finding.examples.push_back({"", inventory.ungoverned[i]->path.text()});
    }
  }
  run.findings.add(finding);
}

Inventory take_inventory(Run& run, const Manifests& manifests, const CheckOptions& options, bool decodes) {
  Inventory inventory = verify::take_inventory(
      run, manifests,
      {.only = options.only,
       .trace_moves = !options.quick && !options.fail_fast,
       .names_damage = !options.quick,
       .decodes = decodes,
       .compares_all = !options.quick && !options.sample && !options.shard && options.only.empty(),
       .skips_files = options.quick || options.sample,
       .is_cache = conventions::yolo::is_cache_of_pixels});
  if (!options.no_manifest) report_ungoverned(run, manifests, inventory);
  return inventory;
}

void compare_listed_id(Run& run, const Manifests& manifests, const CheckOptions& options,
                       const Report& report) {
  if (options.expect_id.empty()) return;
  // Of its entries: the id that a manifest states could have been copied from another.
  if (report.dataset_id)
    hold_to_id(run, hash::labelled(manifest::dataset_id(manifests.front().contents().files)),
               expected_id(options));
  else if (report.coverage.manifest)
    throw UsageError("a list of checksums has no dataset id for --expect-id");
}

Covered limits_of(const CheckOptions& options) {
  Covered covered;
  if (!options.only.empty()) covered.limits.insert(Limit::kOnly);
  if (options.sample) covered.limits.insert(Limit::kSample);
  if (options.shard) covered.limits.insert(Limit::kShard);
  if (options.quick) covered.limits.insert(Limit::kQuick);
  return covered;
}

// Without a manifest, the id has to be computed.
Covered compute_and_compare_id(Run& run, const Inventory& inventory, verify::Surveyed& surveyed,
                               verify::Judge& judge, const CheckOptions& options) {
  const verify::Description description = verify::describe(run, inventory, surveyed, judge, nullptr);
  if (run.findings.clean())
    hold_to_id(run, hash::labelled(description.contents.dataset_id), expected_id(options));
  return description.covered;
}

bool proves_id(const CheckOptions& options) {
  return options.records && !options.expect_id.empty() && !options.sample;
}

Covered read_and_compare(Run& run, const Inventory& inventory, verify::Surveyed& surveyed,
                         verify::Judge& judge, const CheckOptions& options) {
  verify::StopPolicy stop(run.findings, options);
  if (surveyed.found_errors) stop.foresee_error();
  Covered covered = verify::check_subjects(run, surveyed.databases, judge, options, stop);
  if (options.quick) {
    std::erase_if(surveyed.small_files,
                  [&](uint32_t place) { return !verify::must_be_read(inventory.plain_files[place]); });
  }
  covered += verify::check_small_files(run, inventory.plain_files, std::move(surveyed.small_files), judge,
                                       options.hash, stop);
  covered += verify::check_subjects(run, surveyed.others, judge, options, stop);
  if (proves_id(options) && run.findings.clean()) {
    verify::recompute_digests(run, surveyed.databases);
    verify::recompute_digests(run, surveyed.others);
  }
  return covered += stop.covered();
}

// A healthy copy needs none of its manifest's records, but naming or mending damage later does. They cost
// little beside all the data, and more than a check of a part should.
void read_rest_of_manifests(Run& run, const Manifests& manifests, const CheckOptions& options) {
  if (options.shard && options.shard->index != 0) return;
  const bool reads_all_data = !options.quick && !options.sample && options.only.empty();
  for (const Manifest& manifest : manifests) {
    if (options.strict || (reads_all_data && manifest.prefix.empty()))
      warn_if_damaged_elsewhere(run, manifest);
  }
}

bool has_become_another_version(const Run& run, const Manifests& manifests, const CheckOptions& options) {
  if (run.dataset.was_replaced()) return true;
  if (run.findings.clean() || !options.manifest.empty()) return false;
  return std::any_of(manifests.begin(), manifests.end(),
                     [&](const Manifest& manifest) { return was_superseded(manifest, run.dataset); });
}

// The files of one version were held to the manifest of another, which proves nothing of either.
void withdraw_results(Run& run, Draft& draft, const CheckOptions& options) {
  run.findings.withdraw_all();
  run.ledger.open(run.dataset.listing);
  draft.covered = limits_of(options);
  run.findings.add({Cause::kChanged});
}

void check(Run& run, Draft& draft, const CheckOptions& options, jobs::Cache* cache,
           const profile::DeviceOpener& open) {
  Report& report = draft.report;
  Covered& covered = draft.covered = limits_of(options);
  const verify::Portion portion(options);
  const bool computes_id = options.no_manifest && !options.expect_id.empty();
  content::Decoding decoding(options);
  // Another shard may have the samples, so that is for merge to say.
  decoding.must_find_samples = !options.shard;
  decoding.model = options.memory.model;
  std::optional<profile::GpuPhase> gpu;
  if (options.gpu) gpu.emplace(run, decoding, options, open);
  profile::Profiler profiler;
  if (options.profiles && decoding.asked && decoding.profiler == nullptr) decoding.profiler = &profiler;

  draft.decodes = decoding.asked;
  if (cache != nullptr) jobs::Cache::prepare(run);

  const Manifests manifests = find_manifests(run, options, report);
  if (is_refused_by_pin(manifests)) return draft.abandon();
  const Inventory inventory = take_inventory(run, manifests, options, decoding.asked);
  covered += inventory.covered();
  compare_listed_id(run, manifests, options, report);
  std::optional<jobs::ShardNotes> notes;
  if (options.shard) notes.emplace(run, options);

  content::Contents contents(
      run, decoding, inventory,
      {.unlisted_too = !computes_id, .quick = options.quick, .only = options.only, .portion = portion});
  verify::Surveyed surveyed = verify::survey(run, inventory, contents, portion);
  if (options.sample) report.coverage.sample = {*options.sample, options.seed.value_or(0)};
  if (options.shard) {
    report.shard = {
        *options.shard, jobs::fingerprint_manifests(manifests), jobs::fingerprint_options(options),
        jobs::fingerprint_copy(run.dataset, surveyed.databases, jobs::Across::kHosts), decoding.asked};
  }
  if (cache != nullptr) draft.recalled = cache->recall(run, manifests, surveyed.databases);
  if (draft.recalled) return draft.recalled->versions.swap(report.versions);

  contents.prepare();

  if (computes_id) {
    report.coverage.hash = "sha256";
    covered += compute_and_compare_id(run, inventory, surveyed, contents, options);
  } else {
    covered += read_and_compare(run, inventory, surveyed, contents, options);
  }
  contents.conclude(covered);
  if (gpu) covered += gpu->conclude(report);
  if (options.profiles && decoding.asked && covered.limits.empty())
    report.profile_for_page = decoding.profiler->profile();
  read_rest_of_manifests(run, manifests, options);
  if (!run.findings.clean()) verify::report_unfinished_work(run);
  if (has_become_another_version(run, manifests, options)) withdraw_results(run, draft, options);
  if (cache != nullptr && run.ledger.drifted()) cache->remember_nothing();
  if (cache != nullptr && *run.dataset.relies_on_unlisted) cache->share_only_with_those_waiting();
  if (notes && report.shard)
    report.shard->details = notes->finish(covered, decoding, contents.untested_totals());
}

}  // namespace

Report check_with(const std::string& dataset, const CheckOptions& given, const profile::DeviceOpener& open) {
  validate(given);
  CheckOptions options = given;
  if (proves_id(options)) options.hash = Hash::kSha256;
  if (options.sample && !options.seed) options.seed = std::random_device()() % 1'000'000;
  // A GPU's state, or a server's, is no part of an entry, and a new seed would never be asked for again.
  const bool cacheable = options.cached && !options.gpu && options.seed == given.seed;
  jobs::Cache cache(options);
  Report report = run_command(
      dataset, options,
      [&](Run& run, Draft& draft) {
        check(run, draft, options, cacheable && !run.dataset.remote ? &cache : nullptr, open);
      },
      Dataset::reach);
  cache.remember(report);
  // merge needs the findings of a shard that could not start, too.
  if (options.shard && !report.shard) report.shard.emplace().part = *options.shard;
  return report;
}

}  // namespace commands

Report check(const std::string& dataset, const CheckOptions& options) {
  return commands::check_with(dataset, options, gpu::open_cuda_device);
}

}  // namespace dsverify
