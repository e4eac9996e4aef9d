#include "verify/operation.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>

#include "base/parallel.hpp"
#include "findings/causes.hpp"
#include "report/reasons.hpp"

namespace dsverify {
namespace verify {
namespace {

constexpr unsigned kMaxThreads = 1024;
// A drive or a network is as fast as it can be only with many requests in flight, however few the CPUs.
constexpr unsigned kSlowReaders = 24;
constexpr std::array<Bytes, 6> kPhaseNames = {"survey", "sweep", "walk", "layout", "decode", "gpu"};

std::string setting(const std::string& option, const char* variable, const char* fallback) {
  if (!option.empty()) return option;
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0' ? value : fallback;
}

// Each may hold a file open.
unsigned slow_readers() {
  rlimit descriptors{};
  ::getrlimit(RLIMIT_NOFILE, &descriptors);
  return static_cast<unsigned>(std::min<rlim_t>(kSlowReaders, descriptors.rlim_cur / 8));
}

hash::Kernel kernel_for(const Options& options) {
  const std::string name = setting(options.sha256_kernel, "DSVERIFY_SHA256", "auto");
  try {
    return hash::choose_kernel(name);
  } catch (const std::invalid_argument& error) {
    throw UsageError("DSVERIFY_SHA256 asks for '" + printable(name) + "', but " + error.what());
  }
}

void validate(const Options& options) {
  if (options.threads > kMaxThreads)
    throw UsageError("--threads takes at most " + std::to_string(kMaxThreads));
  if (options.classes == 0U) throw UsageError("--classes takes at least 1");
  for (const std::string& code : options.ignore) {
    if (!can_be_ignored(code)) {
      throw UsageError("--ignore takes the code of an error or a warning, and '" + printable(code) +
                       "' is neither");
    }
  }
}

Finding failure_of(const io::Error& error) {
  if (error.access() == io::Error::Access::kRead) return read_failure(error.path(), error.code().value());
  const Cause cause = error.access() == io::Error::Access::kWrite ? Cause::kCannotWrite : Cause::kCannotSpill;
  return {cause, error.path(), error.code().message()};
}

}  // namespace

Operation::Operation(const Options& given)
    : options(given),
      threads(given.threads != 0 ? given.threads : parallel::available_cpus()),
      io{given.monitor != nullptr ? *given.monitor : own_monitor_, given.direct,
         setting(given.tmp_dir, "TMPDIR", "/tmp"), given.threads != 0 ? 0 : slow_readers()},
      kernel(kernel_for(given)),
      findings(given, io.tmp_dir),
      decoding(given) {}

Report Operation::run(const std::string& path, const Options& options,
                      const std::function<void(Operation&)>& body,
                      const std::function<Dataset(const std::string&)>& locate) {
  validate(options);
  const auto start = std::chrono::steady_clock::now();
  Operation operation(options);
  const uint64_t read_before = operation.io.monitor.bytes_read;
  operation.io.on_direct_refused = [&] { operation.findings.add({Cause::kCacheNotBypassed}); };
  Report& report = operation.report;
  report.coverage.ignored = options.ignore;
  const auto guarded = [&](const parallel::Task& task) {
    try {
      return task();
    } catch (const io::Error& error) {
      operation.findings.add(failure_of(error));
    } catch (const std::bad_alloc&) {
      operation.findings.add({.cause = Cause::kOutOfResources, .reason = Reason::kOutOfMemory});
    } catch (const std::length_error& error) {
      operation.findings.add({Cause::kOutOfResources, "", error.what()});
    }
    report.coverage.complete = false;
  };
  guarded([&] {
    operation.dataset = locate(path);
    parallel::with_threads(operation.threads, operation.io.slow_readers, [&] { body(operation); });
    operation.decoding.conclude(operation.findings, report.coverage);
  });
  guarded([&] { operation.findings.deliver_bad_items(); });

  operation.findings.conclude(report);
  for (Finding& finding : report.findings) report::put_into_words(finding);
  report.coverage.phases = operation.phases();
  if (operation.recalled) report = std::move(*operation.recalled);
  report.dataset = path;
  report.coverage.bytes_read = operation.io.monitor.bytes_read - read_before;
  std::vector<std::string>& ignored = report.coverage.ignored;
  std::sort(ignored.begin(), ignored.end());
  ignored.erase(std::unique(ignored.begin(), ignored.end()), ignored.end());
  report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return std::move(report);
}

void Operation::ran(Phase phase) { phases_ |= 1U << static_cast<unsigned>(phase); }

std::vector<std::string> Operation::phases() const {
  std::vector<std::string> names;
  for (size_t i = 0; i < kPhaseNames.size(); ++i) {
    if ((phases_ >> i & 1U) != 0) names.emplace_back(kPhaseNames[i]);
  }
  return names;
}

void Operation::limited_by(const std::string& reason) {
  std::vector<std::string>& reasons = report.coverage.limited_by;
  report.coverage.complete = false;
  if (std::find(reasons.begin(), reasons.end(), reason) == reasons.end()) reasons.push_back(reason);
}

}  // namespace verify

std::string_view version() { return DSVERIFY_VERSION; }

}  // namespace dsverify
