#include "cli/command.hpp"

#include <filesystem>
#include <sstream>

#include "cli/arguments.hpp"
#include "cli/job.hpp"
#include "cli/listing.hpp"
#include "cli/progress.hpp"
#include "cli/side_files.hpp"
#include "commands/job.hpp"
#include "core/report/text.hpp"
#include "dsverify/dsverify.hpp"
#include "integrity/remote/address.hpp"

namespace dsverify::cli {
namespace {

int exit_code_of(const Report& report) {
  if (report.verdict != Verdict::kOk)
    return report.verdict == Verdict::kDamaged ? kDamagedExit : kUnverifiedExit;
  const bool versions_differ =
      report.changes && !report.changes->old_version.empty() && report.changes->counts.total() != 0;
  return versions_differ ? kDamagedExit : 0;
}

std::string pin_of(size_t dataset, const std::vector<std::string>& pins) {
  return pins.empty() ? "" : pins[std::min(dataset, pins.size() - 1)];
}

class Invocation {
 public:
  Invocation(Arguments arguments, const Stream& out, const Stream& err, Monitor& monitor, Observers observers)
      : arguments_(std::move(arguments)),
        out_(arguments_.command == Command::kRun ? err : out),
        err_(err),
        monitor_(monitor),
        observers_(std::move(observers)),
        side_files_(arguments_) {}

  int run() {
    arguments_.check.profiles = !arguments_.html.empty();
    if (side_files_.wants_changes()) {
      arguments_.diff.on_change = [this](const Change& change) { side_files_.add(change); };
      arguments_.manifest.on_change = arguments_.diff.on_change;
    }
    int exit_code = dispatch();
    const auto lost = [&](const std::string& what) {
      err_.stream << "dsverify: could not write " << what << "\n";
      if (exit_code == 0) exit_code = kUnverifiedExit;
    };
    for (const std::string& path : side_files_.close()) lost(printable(path));
    if (!out_.stream.flush() && arguments_.command != Command::kRun) lost("to standard output");
    return exit_code;
  }

  // For a `run` that has passed.
  Outcome take_job() {
    Outcome outcome{.job = arguments_.job, .dataset_ids = dataset_ids(), .locks = std::move(locks_)};
    if (arguments_.watch)
      outcome.guarding = {std::move(watched_), arguments_.grace, arguments_.json, arguments_.quiet};
    return outcome;
  }

 private:
  // For DSVERIFY_DATASET_ID. Empty if none of the datasets has one, or Linux would refuse so long a variable.
  std::string dataset_ids() const {
    std::string ids;
    for (const std::optional<std::string>& id : ids_) ids += (ids.empty() ? "" : " ") + id.value_or("-");
    constexpr size_t kMostIds = 1000;
    return ids_.size() <= kMostIds && ids.find("sha256") != std::string::npos ? ids : "";
  }

  int dispatch() {
    const std::string& dataset = arguments_.datasets.front();
    switch (arguments_.command) {
      case Command::kManifest:
        return report(arguments_.manifest, [&] { return write_manifest(dataset, arguments_.manifest); });
      case Command::kCheck: return check_all();
      case Command::kInspect:
        return report(arguments_.inspect, [&] { return inspect(dataset, arguments_.inspect); });
      case Command::kMerge: return report(arguments_.check, [&] { return merge(arguments_.datasets); });
      case Command::kRepair:
        return report(arguments_.repair, [&] { return repair(dataset, arguments_.repair); });
      case Command::kSync:
        return report(arguments_.sync,
                      [&] { return sync(arguments_.sources.front(), dataset, arguments_.sync); });
      case Command::kUndo: return report(arguments_.undo, [&] { return undo(dataset, arguments_.undo); });
      case Command::kSalvage:
        return report(arguments_.salvage, [&] { return salvage(dataset, arguments_.salvage); });
      case Command::kDiff:
        return report(arguments_.diff,
                      [&] { return diff(dataset, arguments_.datasets[1], arguments_.diff); });
      case Command::kClean: return report(arguments_.clean, [&] { return clean(dataset, arguments_.clean); });
      case Command::kDescribe: return print_description(dataset);
      case Command::kList: return list_items(dataset);
      case Command::kRun: break;
    }
    return check_before_job();
  }

  int check_all() {
    CheckOptions& options = arguments_.check;
    const std::vector<std::string>& datasets = arguments_.datasets;
    int worst = 0;
    for (size_t i = 0; i < datasets.size() && !(worst == kDamagedExit && options.fail_fast); ++i) {
      options.expect_id = pin_of(i, arguments_.expected_ids);
      options.expect_manifest = pin_of(i, arguments_.expected_manifests);
      if (datasets.size() > 1) dataset_ = remote::without_secrets(datasets[i]);
      const int exit_code = report(options, [&] {
        return arguments_.command == Command::kRun ? admit(i, options) : check(datasets[i], options);
      });
      worst = exit_code == kDamagedExit || worst == kDamagedExit ? kDamagedExit : std::max(worst, exit_code);
    }
    if (arguments_.command == Command::kCheck) sum_up(worst, "");
    return worst;
  }

  // A dataset that passes is in use from then on.
  Report admit(size_t index, const CheckOptions& options) {
    const std::string& dataset = arguments_.datasets[index];
    const std::string source = arguments_.sources.empty() ? "" : arguments_.sources[index];
    const auto admit_with = [&](const CheckOptions& chosen) {
      commands::Admission admission = commands::admit_for_job(source, dataset, chosen);
      for (io::Descriptor& file : admission.locks) locks_.push_back(kept_for_job(std::move(file)));
      return std::move(admission.report);
    };
    if (!arguments_.watch) return admit_with(options);
    return watched_.emplace_back(dataset, options, !source.empty(), admit_with).admission();
  }

  int check_before_job() {
    arguments_.check.fail_fast = true;
    arguments_.check.cached = !arguments_.no_cache;
    const int worst = check_all();
    std::error_code ignored;
    if (worst == 0 && !arguments_.quiet)
      err_.stream << shared_memory_warning(std::filesystem::space("/dev/shm", ignored));
    sum_up(worst, ": the command was not started");
    return worst;
  }

  // So that the last line is the verdict on all the datasets.
  void sum_up(int exit_code, std::string_view if_failed) {
    if (arguments_.datasets.size() == 1 || arguments_.json || (exit_code == 0 && arguments_.quiet)) return;
    const char* verdict = exit_code == 0 ? "OK" : exit_code == kDamagedExit ? "DAMAGED" : "UNVERIFIED";
    out_.stream << verdict << "  " << arguments_.datasets.size() << " datasets"
                << (exit_code == 0 ? "" : if_failed) << "\n";
  }

  int list_items(const std::string& target) {
    const Report result = list(target, arguments_.list, [&](const ListedItem& item) {
      if (monitor_.cancel) throw Cancelled();
      out_.stream << listing_line(item, out_.terminal) << '\n';
    });
    for (const Finding& finding : result.findings) err_.stream << to_headline(finding, err_.colour);
    return exit_code_of(result);
  }

  int print_description(const std::string& dataset) {
    arguments_.describe.monitor = &monitor_;
    const Report result = describe(dataset, arguments_.describe);
    out_.stream << result.description.value_or("");
    for (const Finding& finding : result.findings) err_.stream << to_headline(finding, err_.colour);
    return exit_code_of(result);
  }

  // Runs `operation`, which uses `options`, with a progress bar, and prints its report.
  int report(Options& options, const std::function<Report()>& operation) {
    monitor_.bytes_read = 0;
    monitor_.bytes_planned = 0;
    std::optional<ProgressBar> bar;
    if (arguments_.progress == "always" ||
        (arguments_.progress == "auto" && err_.terminal && !arguments_.quiet)) {
      bar.emplace(monitor_, err_);
    }
    // The first cut is printed at once. The report then carries on from that line.
    std::string early;
    options.monitor = &monitor_;
    options.on_file = observers_.on_file;
    options.on_truncation = [&](const Finding& finding) {
      if (!early.empty() || (arguments_.json && (arguments_.quiet || &out_ == &err_))) return;
      const Stream& to = arguments_.json ? err_ : out_;
      early = to_headline(finding, to.colour);
      if (bar) return bar->interject(to.stream, early);
      to.stream << early << std::flush;
    };
    if (side_files_.wants_bad_items() || observers_.on_bad_item) {
      options.on_bad_item = [&](BadItem item) {
        item.dataset = dataset_;
        side_files_.add(item);
        if (observers_.on_bad_item) observers_.on_bad_item(item);
      };
    }
    const Report result = operation();
    bar.reset();
    ids_.push_back(result.dataset_id);

    if (arguments_.json) {
      // In one write, since the ranks of a job may share the stream.
      out_.stream << to_json(result) + '\n';
    } else if (!arguments_.quiet || exit_code_of(result) != 0) {
      const std::string text = to_text(result, out_.colour);
      out_.stream << text.substr(text.starts_with(early) ? early.size() : 0);
    } else {
      out_.stream << report::notes_of_keeping(result, out_.colour);
    }
    side_files_.add(result, options);
    return exit_code_of(result);
  }

  Arguments arguments_;
  const Stream& out_;
  const Stream& err_;
  Monitor& monitor_;
  Observers observers_;
  SideFiles side_files_;
  std::string dataset_;  // the one being checked, if there are several
  std::vector<std::optional<std::string>> ids_;
  std::vector<io::Descriptor> locks_;
  std::vector<commands::Watched> watched_;
};

}  // namespace

Outcome execute(const std::vector<std::string>& words, const Stream& out, const Stream& err, Monitor& monitor,
                const Observers& observers) {
  const std::variant<Arguments, int> parsed = parse(words, out.stream, err.stream);
  if (const int* exit_code = std::get_if<int>(&parsed)) return {*exit_code};
  const auto& arguments = std::get<Arguments>(parsed);
  int exit_code = kUsageExit;
  const bool is_run = arguments.command == Command::kRun;
  try {
    Invocation invocation(arguments, out, err, monitor, observers);
    exit_code = invocation.run();
    if (is_run && exit_code == 0) return invocation.take_job();
  } catch (const UsageError& error) {
    err.stream << "dsverify: " << error.what() << "\n";
  }
  return {exit_code + (is_run ? kRunExitBase : 0)};
}

Captured execute_captured(const std::vector<std::string>& words, Monitor& monitor,
                          const Observers& observers) {
  std::ostringstream out;
  std::ostringstream err;
  const int exit_code = execute(words, {out}, {err}, monitor, observers).exit_code;
  return {exit_code, out.str(), err.str()};
}

}  // namespace dsverify::cli
