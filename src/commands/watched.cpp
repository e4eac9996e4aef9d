#include "commands/watched.hpp"

#include <algorithm>

#include "commands/frame.hpp"
#include "commands/validation.hpp"
#include "core/io/path.hpp"
#include "formats/media/sample/impostor.hpp"
#include "integrity/remote/address.hpp"

namespace dsverify::commands {
namespace {

// Each file of a dataset is held against each glob, so after more changes it is cheaper to check them all.
constexpr size_t kMostGlobs = 100;

CheckOptions survey_of(CheckOptions options) {
  options.quick = true;
  options.decode = options.no_leaks = options.records = options.cached = false;
  options.classes = options.seed = std::nullopt;
  options.shape.reset();
  options.sample.reset();
  options.description.clear();
  if (options.no_manifest) options.expect_id.clear();
  // The full check tells whether a database that was written anew has the same records.
  if (options.strict) options.ignore.emplace_back(code(Cause::kMetaDiffers));
  return options;
}

CheckOptions reading_every_byte(CheckOptions options) {
  options.quick = false;
  options.sample.reset();
  options.seed.reset();
  return options;
}

bool is_governed(Bytes path, const Report& report) {
  return std::ranges::any_of(report.versions, [&](const auto& version) {
    return version.first == path || io::relative_to(version.first, path).has_value();
  });
}

}  // namespace

Watched::Watched(const std::string& dataset, CheckOptions options, bool is_staged,
                 const std::function<Report(const CheckOptions&)>& admit)
    : options_(std::move(options)) {
  validate_common(options_);
  validate(options_);
  if (remote::Address::parse(dataset)) throw UsageError("--watch takes a dataset on this machine");
  if (options_.gpu)
    throw UsageError("--gpu and --watch exclude each other, since the job needs the GPU's memory");

  CheckOptions survey = survey_of(options_);
  survey.on_file = [&](Bytes path) {
    // Staging may check twice, and each listing is in order.
    if (!files_.empty() && path <= files_.back()) files_.clear();
    files_.emplace_back(path);
  };
  admission_ = admit(survey);
  place_ = Dataset::of_path(admission_.dataset);
  options_.on_truncation = {};
  if (is_staged) options_.manifest.clear();
}

bool Watched::was_there(Bytes path) const { return std::binary_search(files_.begin(), files_.end(), path); }

// With no manifest, the dataset is what was there at the start. A newer file is the job's, and may be half
// written.
bool Watched::cares_for(Bytes path) const {
  return (options_.only.empty() || io::matches_any(options_.only, path)) &&
         (!options_.no_manifest || was_there(path));
}

void Watched::distrust_earlier_reads() {
  options_ = reading_every_byte(options_);
  options_.cached = false;
}

Report Watched::check_in_full(Monitor& monitor) const { return checked(options_, monitor); }

// A check cannot miss a file that no manifest lists, as when the manifest has gone with it. If there never
// was one, only samples count, since other files may be the job's to remove.
Report Watched::survey(const std::vector<std::string>& lost, Monitor& monitor) const {
  CheckOptions options = survey_of(options_);
  options.threads = 1;
  Report report = checked(options, monitor);
  std::vector<std::string> missed;
  for (const std::string& path : lost) {
    if (!was_there(path) || !cares_for(path) || is_governed(path, report)) continue;
    const bool was_data = is_governed(path, admission_) || sample::has_image_extension(path) ||
                          container::promised_format(path) != nullptr;
    // A server that fails for a moment has not lost it.
    if (was_data && !io::Stamp::of(place_.on_disk(path)) && errno == ENOENT) missed.push_back(path);
  }
  if (missed.empty()) return report;
  Report loss = report_of(Cause::kFileMissing, missed);
  return loss.verdict == Verdict::kOk ? report : loss;
}

Report Watched::recheck(const std::set<std::string>& paths, Monitor& monitor) const {
  CheckOptions options = reading_every_byte(options_);
  const bool needs_every_file = options.no_leaks || (options.no_manifest && !options.expect_id.empty());
  if (needs_every_file || paths.size() > kMostGlobs) return checked(options, monitor);
  options.only.clear();
  for (const std::string& path : paths) options.only.push_back(io::glob_of(path));
  // Some of the paths may be excluded, or gone again.
  if (options.strict) options.ignore.emplace_back(code(Cause::kGlobUnmatched));
  return checked(options, monitor);
}

// Data that changes together with its manifest passes a check, so the manifests are held to those of the
// start.
Report Watched::checked(CheckOptions options, Monitor& monitor) const {
  options.monitor = &monitor;
  if (options.no_manifest) options.passes_over = [&](Bytes path) { return !was_there(path); };
  Report report = check(admission_.dataset, options);
  std::vector<std::string> renewed;
  for (const auto& [part, version] : report.versions) {
    const auto at_start = admission_.versions.find(part);
    if (at_start != admission_.versions.end() && at_start->second != version) renewed.push_back(part);
  }
  if (renewed.empty()) return report;
  Report renewal = report_of(Cause::kOtherVersion, renewed);
  return renewal.verdict == Verdict::kOk ? report : renewal;
}

// It is a pass if the user has asked to ignore that cause.
Report Watched::report_of(Cause cause, const std::vector<std::string>& paths) const {
  const auto add_each = [&](Run& run, Draft& draft) {
    for (const std::string& path : paths) run.findings.add({cause, path});
    draft.abandon();
  };
  return run_command(
      admission_.dataset, {.ignore = options_.ignore}, add_each,
      [&](const std::string& /*path*/, io::Context& /*context*/) { return place_.unlisted(); });
}

}  // namespace dsverify::commands
