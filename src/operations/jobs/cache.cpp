// An entry is named after the check: host, user, dataset and options. It holds a line with
// the state of the files and the time, one that says whether a pass lasts, and then the report.
#include "operations/jobs/cache.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/utsname.h>

#include <filesystem>
#include <thread>

#include "core/base/machine.hpp"
#include "core/base/text.hpp"
#include "core/io/path.hpp"
#include "core/report/json_reader.hpp"
#include "operations/jobs/cache_folder.hpp"
#include "operations/jobs/fingerprint.hpp"
#include "operations/jobs/mappings.hpp"
#include "operations/jobs/revocation.hpp"

namespace dsverify::jobs {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Clock = std::chrono::system_clock;

constexpr Bytes kLasting = "lasting";
constexpr Bytes kOnlyForWaiters = "only for those waiting";

void let_times_settle(const io::Listing& listing) {
  Clock::duration wait{};
  const Clock::duration now = Clock::now().time_since_epoch();
  for (const File& file : listing.files) {
    const Clock::duration tick = tick_of(file.stamp);
    const auto changed = std::chrono::nanoseconds(std::max<int64_t>(file.stamp.changed_ns, 0));
    if (changed < now + tick) wait = std::max(wait, std::min(tick, changed + tick - now));
  }
  std::this_thread::sleep_for(wait);
}

}  // namespace

void Cache::prepare(Run& run) {
  run.runtime.io.fresh_times = io::FileSystem::of(run.dataset.root).caches_attributes;
  make_mapped_writes_show(run.runtime.io);
}

std::optional<Report> Cache::recall(Run& run, const Manifests& manifests,
                                    std::span<const verify::Subject> databases) {
  std::error_code error;
  const std::string dataset = fs::canonical(run.dataset.on_disk(run.dataset.single_file), error);
  const fs::path folder = cache_folder_for(run.dataset);
  const std::optional<std::string> tokens = folder.empty() ? std::nullopt : tokens_of(run.dataset);
  if (!tokens) return std::nullopt;

  utsname host{};
  ::uname(&host);
  const Shard shard = options_.shard.value_or(Shard{0, 0});
  entry_ = entry_path(folder,
                      fmt::format("{} {} {} {}/{} {}", host.nodename, ::geteuid(),
                                  fingerprint_options(options_), shard.index, shard.count, dataset),
                      ".pass");
  state_ = fingerprint_manifests(manifests) + fingerprint_copy(run.dataset, databases, Across::kRuns) +
           fingerprint_findings(run.findings.shown()) + *tokens;
  lasts_ = has_change_times(run.dataset);
  for (const io::FileSystem& system : run.dataset.file_systems()) lasts_ = lasts_ && !system.in_memory;
  // A file of records is held to the index beside it, which is then no part of the dataset.
  if (!run.dataset.single_file.empty()) {
    const fs::path index = fs::path(run.dataset.on_disk(run.dataset.single_file)).replace_extension(".idx");
    state_ += to_hex(raw_bytes(io::Stamp::of(index).value_or(io::Stamp{})));
  }
  // A manifest's own checksum says what it should hold, not that it still does.
  for (const Manifest& manifest : manifests)
    state_ = to_hex(
        view(hash::xxh128(state_.append(raw_bytes(io::Stamp::of(manifest.path).value_or(io::Stamp{}))))));

  std::optional<Report> report = usable_report(false);
  if (!report) report = usable_report(lock(run.runtime.io.monitor));
  if (report) {
    entry_.clear();
  } else {
    let_times_settle(run.dataset.listing);
    // Afresh, since a write that followed an earlier flush within one tick has not shown.
    make_mapped_writes_show(run.runtime.io);
  }
  return report;
}

// Returns whether it had to wait. The kernel releases the lock of a process that is killed.
bool Cache::lock(const Monitor& monitor) {
  // A check that holds back a job must not wait for one that gives way to every job.
  const std::string path = entry_ + (is_idle() ? ".idle.lock" : ".lock");
  lock_ = io::Descriptor(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW, 0600));
  bool waited = false;
  for (; lock_ && ::flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; waited = true) {
    if (monitor.cancel) throw Cancelled();
    std::this_thread::sleep_for(10ms);
  }
  return waited;
}

std::optional<Report> Cache::usable_report(bool waited) const {
  try {
    const std::string content = read_entry(entry_).value_or("");
    const std::vector<Line> lines = lines_of(content);
    if (lines.size() != 3 || !lines[0].text.starts_with(state_)) return std::nullopt;
    const Clock::time_point made{
        Clock::duration(parse_number<int64_t>(lines[0].text.substr(state_.size())).value_or(0))};
    Report report = report::read_reports(lines[2].text).at(0);
    const auto age = std::chrono::duration<double>(Clock::now() - made);
    const std::vector<std::string>& limits = report.coverage.limited_by;
    const bool stopped_early = std::count(limits.begin(), limits.end(), "fail-fast") != 0;
    // A failure serves only those that waited for it, and only if it says all that they would.
    const bool shared = waited && made >= started_;
    const bool usable = report.verdict == Verdict::kOk
                            ? shared || (lines[1].text == kLasting && age >= 0s && age < options_.max_age)
                            : shared && !options_.on_bad_item && (options_.fail_fast || !stopped_early);
    report.coverage.cached = true;
    return usable ? std::optional(std::move(report)) : std::nullopt;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

void Cache::remember(const Report& report) const {
  if (entry_.empty()) return;
  write_entry(entry_, fmt::format("\n{}{}\n{}\n{}\n", state_, Clock::now().time_since_epoch().count(),
                                  lasts_ ? kLasting : kOnlyForWaiters, report::to_lossless_json(report)));
}

}  // namespace dsverify::jobs
