#include "cli/command.hpp"

#include <filesystem>
#include <ostream>

#include "cli/arguments.hpp"
#include "cli/job.hpp"
#include "cli/output_file.hpp"
#include "cli/progress.hpp"
#include "dsverify/dsverify.hpp"
#include "remote/address.hpp"

namespace dsverify::cli {
namespace {

int exit_code_of(const Report& report) {
  if (report.verdict != Verdict::kOk)
    return report.verdict == Verdict::kDamaged ? kDamagedExit : kUnverifiedExit;
  const bool versions_differ =
      report.changes && !report.changes->old_version.empty() && report.changes->counts.total() != 0;
  return versions_differ ? kDamagedExit : 0;
}

// As sha256sum writes it, so that `sha256sum --check` reads it back.
std::string checksum_line(const ListedItem& item) {
  std::string name;
  for (const char c : item.path)
    name += c == '\n' ? "\\n" : c == '\r' ? "\\r" : c == '\\' ? "\\\\" : std::string(1, c);
  return (name == item.path ? "" : "\\") + std::string(item.sha256) + "  " + name;
}

std::string listing_line(const ListedItem& item, bool terminal) {
  if (!item.key)
    return terminal ? std::string(item.sha256) + "  " + printable(item.path) : checksum_line(item);
  return std::string(item.sha256) + "  " + (item.path.empty() ? "" : printable(item.path) + ":") +
         (item.database.empty() ? "" : printable(item.database) + "/") + printable(*item.key);
}

std::string pin_of(size_t dataset, const std::vector<std::string>& pins) {
  return pins.empty() ? "" : pins[std::min(dataset, pins.size() - 1)];
}

Inputs inputs_of(const Arguments& arguments) {
  Inputs inputs{arguments.datasets, ""};
  for (const std::string& chosen : {arguments.check.manifest, arguments.repair.manifest,
                                    arguments.salvage.manifest, arguments.sync.manifest}) {
    if (!chosen.empty()) inputs.manifest = chosen;
  }
  for (const std::vector<std::string>* more : {&arguments.repair.from, &arguments.sources})
    inputs.datasets.insert(inputs.datasets.end(), more->begin(), more->end());
  return inputs;
}

// From the datasets that the command is going to write, which may not exist yet.
void require_list_apart(const Arguments& arguments) {
  std::vector<std::string> written =
      arguments.sources.empty() ? std::vector<std::string>() : arguments.datasets;
  if (!arguments.salvage.output.empty()) written.push_back(arguments.salvage.output);
  const auto normal = [](const std::string& path) {
    return (std::filesystem::absolute(path) / "").lexically_normal().native();
  };
  for (const std::string& dataset : written) {
    if (!arguments.list_bad.empty() && normal(arguments.list_bad).starts_with(normal(dataset)))
      throw UsageError("--list-bad would write into " + printable(dataset));
  }
}

// A page of more would be slow to open.
constexpr size_t kMostBadItemsInHtml = 5'000;

class Invocation {
 public:
  Invocation(Arguments arguments, const Stream& out, const Stream& err, Monitor& monitor)
      : arguments_(std::move(arguments)),
        out_(arguments_.command == Command::kRun ? err : out),
        err_(err),
        monitor_(monitor) {}

  int run() {
    const Inputs inputs = inputs_of(arguments_);
    require_list_apart(arguments_);
    if (!arguments_.list_bad.empty()) bad_list_.emplace("--list-bad", arguments_.list_bad, inputs, "{\"path");
    if (!arguments_.resend.empty()) resend_.emplace("--resend", arguments_.resend, inputs, "");
    if (!arguments_.html.empty())
      html_.emplace("--html", arguments_.html, inputs, "<!doctype html>\n<html lang=en><meta");
    if (!arguments_.list_changes.empty()) {
      change_list_.emplace("--list", arguments_.list_changes, inputs, "{\"change");
      arguments_.diff.on_change = [this](const Change& change) {
        change_list_->stream() << to_json(change) << '\n';
      };
      arguments_.manifest.on_change = arguments_.diff.on_change;
    }
    int exit_code = dispatch();
    const auto lost = [&](const std::string& what) {
      err_.stream << "dsverify: could not write " << what << "\n";
      if (exit_code == 0) exit_code = kUnverifiedExit;
    };
    for (std::optional<OutputFile>* output : {&bad_list_, &change_list_, &resend_, &html_}) {
      if (*output && !(*output)->close()) lost(printable((*output)->path()));
    }
    if (!out_.stream.flush() && arguments_.command != Command::kRun) lost("to standard output");
    return exit_code;
  }

  // For DSVERIFY_DATASET_ID. Empty if none of the datasets has one, or Linux would refuse so long a variable.
  std::string dataset_ids() const {
    std::string ids;
    for (const std::optional<std::string>& id : ids_) ids += (ids.empty() ? "" : " ") + id.value_or("-");
    constexpr size_t kMostIds = 1000;
    return ids_.size() <= kMostIds && ids.find("sha256") != std::string::npos ? ids : "";
  }

 private:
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
      case Command::kSalvage:
        return report(arguments_.salvage, [&] { return salvage(dataset, arguments_.salvage); });
      case Command::kDiff:
        return report(arguments_.diff,
                      [&] { return diff(dataset, arguments_.datasets[1], arguments_.diff); });
      case Command::kClean: return report(arguments_.clean, [&] { return clean(dataset, arguments_.clean); });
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
        return arguments_.sources.empty() ? check(datasets[i], options)
                                          : stage(arguments_.sources[i], datasets[i], options);
      });
      worst = exit_code == kDamagedExit || worst == kDamagedExit ? kDamagedExit : std::max(worst, exit_code);
    }
    if (arguments_.command == Command::kCheck) sum_up(worst, "");
    return worst;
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

  void note_bad(BadItem item) {
    item.dataset = dataset_;
    if (html_ && ++bad_items_ <= kMostBadItemsInHtml) {
      const std::optional<std::string> key = item.key ? std::optional<std::string>(*item.key) : std::nullopt;
      bad_for_html_.push_back({{std::string(item.path), std::string(item.database), key}, item.cause});
    }
    if (bad_list_) bad_list_->stream() << to_json(item) << '\n';
    // The source has no copy of a file that does not belong.
    if (resend_ && item.cause != Cause::kFileExtra && item.path != last_resent_)
      resend_->stream() << (last_resent_ = item.path) << '\0';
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
    options.on_truncation = [&](const Finding& finding) {
      if (!early.empty() || (arguments_.json && (arguments_.quiet || &out_ == &err_))) return;
      const Stream& to = arguments_.json ? err_ : out_;
      early = to_headline(finding, to.colour);
      if (bar) return bar->interject(to.stream, early);
      to.stream << early << std::flush;
    };
    if (bad_list_ || resend_ || html_) options.on_bad_item = [&](const BadItem& item) { note_bad(item); };
    const Report result = operation();
    bar.reset();
    ids_.push_back(result.dataset_id);

    if (arguments_.json) {
      out_.stream << to_json(result) << '\n';
    } else if (!arguments_.quiet || exit_code_of(result) != 0) {
      const std::string text = to_text(result, out_.colour);
      out_.stream << text.substr(text.starts_with(early) ? early.size() : 0);
    }
    if (html_) {
      Gallery gallery = make_gallery(result, options);
      gallery.bad_items = std::move(bad_for_html_);
      gallery.bad_items_in_all = bad_items_;
      html_->stream() << to_html(result, gallery);
    }
    return exit_code_of(result);
  }

  Arguments arguments_;
  const Stream& out_;
  const Stream& err_;
  Monitor& monitor_;
  std::optional<OutputFile> bad_list_;
  std::optional<OutputFile> change_list_;
  std::optional<OutputFile> resend_;
  std::optional<OutputFile> html_;
  std::string last_resent_;
  std::string dataset_;  // the one being checked, if there are several
  std::vector<Gallery::Bad> bad_for_html_;
  uint64_t bad_items_ = 0;
  std::vector<std::optional<std::string>> ids_;
};

}  // namespace

Outcome execute(const std::vector<std::string>& words, const Stream& out, const Stream& err,
                Monitor& monitor) {
  const std::variant<Arguments, int> parsed = parse(words, out.stream, err.stream);
  if (const int* exit_code = std::get_if<int>(&parsed)) return {*exit_code};
  const auto& arguments = std::get<Arguments>(parsed);
  int exit_code = kUsageExit;
  Invocation invocation(arguments, out, err, monitor);
  try {
    exit_code = invocation.run();
  } catch (const UsageError& error) {
    err.stream << "dsverify: " << error.what() << "\n";
  }
  if (arguments.command != Command::kRun) return {exit_code};
  return exit_code == 0 ? Outcome{0, arguments.job, invocation.dataset_ids()}
                        : Outcome{kRunExitBase + exit_code};
}

}  // namespace dsverify::cli
