#include "commands/frame.hpp"

#include <algorithm>
#include <chrono>

#include "commands/validation.hpp"
#include "core/base/machine.hpp"
#include "core/base/parallel.hpp"
#include "core/report/phrases.hpp"
#include "core/report/reasons.hpp"
#include "formats/media/decode/route.hpp"
#include "integrity/remote/address.hpp"
#include "meaning/model/description.hpp"
#include "operations/jobs/revocation.hpp"

namespace dsverify {
namespace commands {
namespace {

hash::Kernel kernel_for(const Options& options) {
  const std::string name = first_set({options.sha256_kernel, variable("DSVERIFY_SHA256"), "auto"});
  try {
    return hash::choose_kernel(name);
  } catch (const std::invalid_argument& error) {
    throw UsageError("DSVERIFY_SHA256 asks for '" + printable(name) + "', but " + error.what());
  }
}

void require_known_route() {
  try {
    decode::chosen_route();
  } catch (const std::invalid_argument& error) {
    throw UsageError(error.what());
  }
}

Finding failure_of(const io::Error& error) {
  if (error.access() == io::Error::Access::kRead) return read_failure(error.path(), error.code().value());
  const Cause cause = error.access() == io::Error::Access::kWrite ? Cause::kCannotWrite : Cause::kCannotSpill;
  return {cause, error.path(), error.code().message()};
}

std::string sample_flags_of(const Options& options) {
  std::string flags = options.classes ? " --classes " + std::to_string(*options.classes) : "";
  if (options.shape) flags += " --shape '" + model::text_of(*options.shape) + "'";
  if (!options.description.empty()) flags += " --description " + report::shell_word(options.description);
  return flags;
}

// Says whether the task ran to its end.
bool guarded(Findings& findings, const parallel::Task& task) {
  try {
    task();
    return true;
  } catch (const io::Error& error) {
    findings.add(failure_of(error));
  } catch (const io::Unreachable& error) {
    findings.add({Cause::kUnreachable, "", error.what()});
  } catch (const std::bad_alloc&) {
    findings.add({.cause = Cause::kOutOfResources, .reason = Reason::kOutOfMemory});
  } catch (const std::length_error& error) {
    findings.add({Cause::kOutOfResources, "", error.what()});
  }
  return false;
}

// No command says "ok" of more than the ledger shows.
void account_for_all(const Run& run, Draft& draft) {
  States records;
  for (Account account : draft.covered.accounts) {
    account.marks = run.ledger.marks_of(account.path);
    records += states_of_records(account);
  }
  const States files = run.ledger.count(draft.decodes, [](Marks) { return true; });
  const std::optional<Finding> unexplained = apply_states(files, records, draft.report.coverage);
  if (unexplained && run.findings.clean()) run.findings.add(*unexplained);
}

Report conclude(const Run& run, Draft draft) {
  if (draft.recalled) return std::move(*draft.recalled);
  draft.covered.fill_in(draft.report);
  if (run.ledger.is_open()) account_for_all(run, draft);
  draft.report.findings = run.findings.shown();
  draft.report.verdict = run.findings.verdict();
  for (Finding& finding : draft.report.findings) report::put_into_words(finding);
  std::vector<std::string>& ignored = draft.report.coverage.ignored;
  std::sort(ignored.begin(), ignored.end());
  ignored.erase(std::unique(ignored.begin(), ignored.end()), ignored.end());
  return std::move(draft.report);
}

}  // namespace

bool hold_to_id(Run& run, const std::string& found, const std::string& expected) {
  if (found == expected) return true;
  run.findings.add({.cause = Cause::kIdMismatch, .detail = found, .examples = {{"", expected}}});
  return false;
}

Report run_command(const std::string& path, const Options& options,
                   const std::function<void(Run&, Draft&)>& body, const Locate& locate) {
  validate_common(options);
  const auto start = std::chrono::steady_clock::now();
  require_known_route();
  Monitor own_monitor;
  Monitor& monitor = options.monitor != nullptr ? *options.monitor : own_monitor;
  const uint64_t read_before = monitor.bytes_read;
  const parallel::Threads threads = threads_to_use(options.threads);
  Runtime runtime{.threads = threads.usual,
                  .io = {monitor, options.direct, first_set({options.tmp_dir, variable("TMPDIR"), "/tmp"})},
                  .kernel = kernel_for(options)};
  Findings findings(options, runtime.io.tmp_dir);
  runtime.io.on_direct_refused = [&] { findings.add({Cause::kCacheNotBypassed}); };

  Run run{runtime, findings};
  findings.on_finding = [&](const Finding& finding) {
    run.ledger.mark(finding.path, marks_of(finding.cause, finding.severity));
  };
  Draft draft;
  draft.report.coverage.ignored = options.ignore;
  const bool ran = guarded(findings, [&] {
    run.dataset = locate(path, runtime.io);
    if (options.direct && io::FileSystem::of(run.dataset.root).ignores_direct) runtime.io.on_direct_refused();
    parallel::with_threads(threads, [&] { body(run, draft); });
  });
  const bool delivered = guarded(findings, [&] { findings.deliver_bad_items(); });
  for (size_t i = 0; options.on_link && i < run.dataset.listing.links.size(); ++i)
    options.on_link(run.dataset.on_disk(run.dataset.listing.links[i].text()));
  for (size_t i = 0; options.on_file && i < run.dataset.listing.files.size(); ++i)
    options.on_file(run.dataset.listing.files[i].path.text());

  const bool abandoned = draft.abandoned;
  Report report = conclude(run, std::move(draft));
  if (!ran || !delivered || abandoned) report.coverage.complete = false;
  if (report.verdict != Verdict::kOk && !report.coverage.cached) jobs::revoke_passes(run.dataset);
  report.dataset = remote::without_secrets(path);
  report.is_remote = run.dataset.remote != nullptr;
  report.sample_flags = sample_flags_of(options);
  report.coverage.bytes_read = monitor.bytes_read - read_before;
  report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return report;
}

}  // namespace commands

std::string_view version() { return DSVERIFY_VERSION; }

}  // namespace dsverify
