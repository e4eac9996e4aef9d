#include "cli/arguments.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "cli/help.hpp"
#include "cli/job.hpp"
#include "cli/quantities.hpp"
#include "core/base/text.hpp"
#include "dsverify/dsverify.hpp"
#include "integrity/remote/address.hpp"
#include "meaning/model/description.hpp"

namespace dsverify::cli {
namespace {

constexpr const char* kSourceForms =
    "A path, [user@]host:path, http(s)://..., s3://... or hf://datasets/OWNER/NAME";

// An unset shell variable must not quietly switch an option off.
std::string not_empty(const std::string& value) { return value.empty() ? "the value is empty" : ""; }

CLI::Option* add_text(CLI::App& app, const std::string& names, std::string& value, const std::string& type,
                      const std::string& help) {
  return app.add_option(names, value, help)->type_name(type)->check(not_empty);
}

void add_repeatable(CLI::App& app, const std::string& names, std::vector<std::string>& values,
                    const std::string& type, const std::string& help) {
  app.add_option(names, values, help + " (repeatable)")
      ->type_name(type)
      ->allow_extra_args(false)
      ->check(not_empty);
}

// `type` names the value in the help, and `example` shows it in a complaint.
template <class Field, class Parse>
CLI::Option* add_parsed(CLI::App& app, const std::string& name, Field& field, Parse parse,
                        const std::string& type, const std::string& example, const std::string& help) {
  const auto store = [&field, parse, name, example](const std::string& text) {
    const auto value = parse(text);
    if (!value)
      throw CLI::ValidationError(name + " takes a value such as " + example + ", not '" + text + "'");
    field = *value;
  };
  return app.add_option_function<std::string>(name, store, help)->type_name(type);
}

void add_memory_options(CLI::App& app, MemoryOptions& options) {
  add_parsed(app, "--batch", options.batch, parse_number<uint64_t>, "N", "64",
             "Plan memory for this batch (default: all samples)");
  add_parsed(app, "--resize", options.resize, parse_resolution, "WxH", "416x416",
             "Default: the size of the largest sample");
  add_parsed(app, "--dtype", options.dtype, parse_dtype, "TYPE", "uint8, float16 or float32",
             "uint8, float16 or float32 (default)");
  add_parsed(app, "--gpu-memory", options.gpu_memory, parse_size, "SIZE", "512MiB or 8GB",
             "What the batch has to fit in");
  add_parsed(app, "--activation-factor", options.activation_factor, parse_number<double>, "F", "50",
             "Add F times the inputs for the model");
  add_text(app, "--model", options.model, "FILE", "Plan a step of training this Darknet cfg");
  add_parsed(app, "--subdivisions", options.subdivisions, parse_number<uint64_t>, "N", "16",
             "In place of the cfg's own");
}

void add_output_options(CLI::App& app, Arguments& arguments) {
  app.add_flag("--json", arguments.json, "Report as one JSON object");
  app.add_flag("-q,--quiet", arguments.quiet, "Print nothing on a pass");
}

void add_tmp_dir(CLI::App& app, Options& options) {
  add_text(app, "--tmp-dir", options.tmp_dir, "DIR",
           "Scratch space for sorting records (default: $TMPDIR or /tmp)");
}

void add_common(CLI::App& app, Options& options, Arguments& arguments) {
  app.add_flag("--strict", options.strict, "Fail on warnings too");
  add_repeatable(app, "--ignore", options.ignore, "CODE", "Turn findings with this code into notes");
  app.add_flag("--direct", options.direct, "Bypass the page cache: read the drive, not memory");
  add_text(app, "--list-bad", arguments.list_bad, "FILE",
           "Write every bad record and file there, as JSON Lines");
  add_output_options(app, arguments);
  app.add_option("--progress", arguments.progress, "Show a progress bar on stderr")
      ->check(CLI::IsMember({"auto", "always", "never"}));
  app.add_option("--threads", options.threads, "Default: the CPUs allowed, and more while storage is slow")
      ->check(CLI::Range(1, 1024));
  add_tmp_dir(app, options);
}

void add_description(CLI::App& app, Options& options, const std::string& remark = "") {
  add_text(app, "--description", options.description, "FILE",
           "The dataset's structure (default: its dsverify.yaml)" + remark);
}

void add_sample_rules(CLI::App& app, Options& options, const std::string& remark) {
  add_description(app, options, remark);
  add_parsed(app, "--classes", options.classes, parse_number<uint64_t>, "N", "1000",
             "Labels must be below N" + remark);
  add_parsed(app, "--shape", options.shape, model::parse_shape, "CxHxW", "'3x*x*'",
             "Images must have this shape, where * is any" + remark);
}

void add_decode_options(CLI::App& app, Options& options) {
  app.add_flag("--decode", options.decode, "Load every sample, and name those that fail");
  add_sample_rules(app, options, "; implies --decode");
  app.add_flag("--no-leaks", options.no_leaks,
               "No picture may be in two splits, even resized; implies --decode");
}

void add_html(CLI::App& app, Arguments& arguments) {
  add_text(app, "--html", arguments.html, "FILE",
           "Write the report as one page, with samples and their labels");
}

void add_check_options(CLI::App& app, Arguments& arguments) {
  CheckOptions& options = arguments.check;
  add_text(app, "--manifest", options.manifest, "FILE", "A manifest, or a SHA256SUMS or MD5SUMS list");
  app.add_flag("--no-manifest", options.no_manifest,
               "Use no manifest, and accept what can be checked without");
  app.add_flag("--quick", options.quick, "Sizes and headers only: finds truncation in milliseconds");
  app.add_flag("--records", options.records, "Walk databases and hash each record even if their pages match");
  app.add_option_function<std::string>(
         "--hash",
         [&](const std::string& name) { options.hash = name == "xxh3" ? Hash::kXxh3 : Hash::kSha256; },
         "xxh3 is faster, and enough for accidents")
      ->check(CLI::IsMember({"sha256", "xxh3"}));
  add_decode_options(app, options);
  CLI::Option* gpu =
      app.add_flag("--gpu", options.gpu, "Take every sample into GPU memory; implies --decode");
  add_parsed(app, "--device", options.device, parse_number<int>, "N", "0", "Which GPU (default: 0)")
      ->needs(gpu);
  add_memory_options(app, options.memory);
  add_repeatable(app, "--expect-id", arguments.expected_ids, "ID",
                 "Fail unless the dataset has this id; once, or for each dataset");
  add_repeatable(app, "--expect-manifest", arguments.expected_manifests, "SHA256",
                 "Fail unless the manifest file has this digest; likewise");
  add_text(app, "--signers", options.signers, "FILE",
           "Fail unless one of these SSH keys has signed the manifest");
  add_repeatable(app, "--only", options.only, "GLOB", "Check only the paths that match");
  add_parsed(app, "--sample", options.sample, parse_percent, "P%", "5%",
             "Check only this share of extents and files");
  add_parsed(app, "--seed", options.seed, parse_number<uint64_t>, "N", "1", "Choose the same sample again");
  add_parsed(app, "--max-age", options.max_age, parse_duration, "TIME", "7d, 12h or 30m",
             "How long a cached pass holds (default: 7d)");
  app.add_flag("--fail-fast", options.fail_fast, "Stop at the first error");
  add_common(app, options, arguments);
}

struct Operands {
  const char* name = "DATASET";
  const char* help = "A database, a folder or a file";
  int count = 1;  // zero: any number
};

Operands operands_of(Command command) {
  if (command == Command::kList) return {.help = "A manifest, or a dataset that has one"};
  if (command == Command::kDiff)
    return {"VERSION", "The old and the new: manifests, or datasets that have one", 2};
  if (command == Command::kMerge) return {"REPORT", "The output of `check --shard I/N --json`", 0};
  return {.count = command == Command::kCheck || command == Command::kRun ? 0 : 1};
}

CLI::Option* add_operands(CLI::App& app, const Operands& operands, std::vector<std::string>& values) {
  CLI::Option* option =
      app.add_option(operands.name, values, operands.help)->required()->type_name("")->check(not_empty);
  return operands.count == 0 ? option : option->expected(operands.count);
}

CLI::App& add_command(CLI::App& app, Arguments& arguments, Command command, const std::string& name,
                      const std::string& help) {
  CLI::App& added = *app.add_subcommand(name, help);
  added.callback([&arguments, command] { arguments.command = command; });
  if (command == Command::kSync)
    add_operands(added, {"SOURCE", kSourceForms}, arguments.sources)->allow_extra_args(false);
  add_operands(added, operands_of(command), arguments.datasets);
  return added;
}

CLI::Option* add_discard(CLI::App& app, bool& discard) {
  return app.add_flag("--discard", discard, "Keep nothing of what is replaced, so that it cannot be undone");
}

void define_recovery(CLI::App& app, Arguments& arguments) {
  CLI::App& repair = add_command(app, arguments, Command::kRepair, "repair",
                                 "Mend a dataset from other copies, or make a verified copy");
  add_repeatable(repair, "--from", arguments.repair.from, "COPY",
                 "A copy to take pieces from, which may be damaged too");
  add_text(repair, "--manifest", arguments.repair.manifest, "FILE",
           "Default: the dataset's, or the copy's if the dataset is empty");
  repair.add_flag("--dry-run", arguments.repair.dry_run, "Say what would be written");
  add_discard(repair, arguments.repair.discard);
  add_common(repair, arguments.repair, arguments);

  CLI::App& sync = add_command(app, arguments, Command::kSync, "sync",
                               "Make a dataset the source's version, fetching only what it lacks");
  add_text(sync, "--manifest", arguments.sync.manifest, "FILE", "Default: the source's own");
  add_text(sync, "--expect-id", arguments.sync.expect_id, "ID",
           "Change nothing unless the source has this id");
  add_text(sync, "--expect-manifest", arguments.sync.expect_manifest, "SHA256",
           "Or unless its manifest file has this digest");
  add_text(sync, "--signers", arguments.sync.signers, "FILE",
           "Or unless one of these SSH keys has signed it");
  sync.add_flag("--dry-run", arguments.sync.dry_run, "Say what would be fetched");
  add_discard(sync, arguments.sync.discard);
  add_common(sync, arguments.sync, arguments);

  CLI::App& undo = add_command(app, arguments, Command::kUndo, "undo",
                               "Put back what the latest sync, repair or run --from has replaced");
  undo.add_flag("--dry-run", arguments.undo.dry_run, "Say what would be put back");
  undo.add_flag("--discard", arguments.undo.discard, "Delete all that is kept, and put nothing back");
  add_common(undo, arguments.undo, arguments);

  CLI::App& salvage = add_command(app, arguments, Command::kSalvage, "salvage",
                                  "Write a new database of the records that a damaged one still has");
  add_text(salvage, "-o,--output", arguments.salvage.output, "NEW", "Where to write it")->required();
  add_text(salvage, "--manifest", arguments.salvage.manifest, "FILE", "Keep only the records that match it");
  salvage.add_flag("--no-manifest", arguments.salvage.no_manifest, "Use none, and keep what looks right");
  salvage.add_flag("--keep-keys", arguments.salvage.keep_keys, "Leave every key and the index as they were");
  add_description(salvage, arguments.salvage);
  add_common(salvage, arguments.salvage, arguments);
}

CLI::Option* add_list_of_changes(CLI::App& app, Arguments& arguments) {
  return add_text(app, "--list", arguments.list_changes, "FILE", "Write every change there, as JSON Lines");
}

void define_versions(CLI::App& app, Arguments& arguments) {
  CLI::App& diff = add_command(app, arguments, Command::kDiff, "diff",
                               "Say what differs between two versions, from their manifests");
  add_list_of_changes(diff, arguments);
  add_output_options(diff, arguments);
  add_tmp_dir(diff, arguments.diff);

  CLI::App& clean = add_command(app, arguments, Command::kClean, "clean",
                                "Take out the samples that fail --decode, and mend what named them");
  add_text(clean, "--quarantine", arguments.clean.quarantine, "DIR",
           "Where the originals go; copying it back undoes the work")
      ->required();
  clean.add_flag("--dry-run", arguments.clean.dry_run, "Only show the plan");
  add_sample_rules(clean, arguments.clean, "");
  clean.add_flag("--no-leaks", arguments.clean.no_leaks,
                 "Also take out the training samples that another split has");
  add_text(clean, "--sign", arguments.clean.sign, "KEY", "Sign the updated manifest with this SSH key");
  add_common(clean, arguments.clean, arguments);
}

void define(CLI::App& app, Arguments& arguments) {
  app.set_version_flag("--version", "dsverify " + std::string(version()));
  app.require_subcommand(1);

  CLI::App& manifest = add_command(app, arguments, Command::kManifest, "manifest",
                                   "Check a dataset where it was made, and write its manifest");
  add_text(manifest, "-o,--output", arguments.manifest.output, "FILE", "Default: where `check` looks for it");
  manifest.add_flag("--overwrite", arguments.manifest.overwrite, "Replace an existing manifest");
  CLI::Option* update = manifest.add_flag("--update", arguments.manifest.update,
                                          "Replace it, reading only what is new or has changed");
  add_list_of_changes(manifest, arguments)->needs(update);
  add_repeatable(manifest, "--exclude", arguments.manifest.exclude, "GLOB",
                 "Leave paths out, now and in every check");
  add_repeatable(manifest, "--include", arguments.manifest.include, "GLOB",
                 "Take in version control's folders or trainers' caches");
  add_text(manifest, "--sign", arguments.manifest.sign, "KEY", "Sign it with this SSH key");
  add_decode_options(manifest, arguments.manifest);
  add_common(manifest, arguments.manifest, arguments);

  CLI::App& check = add_command(app, arguments, Command::kCheck, "check", "Verify a dataset, or several");
  check.add_flag("--cached", arguments.check.cached, "Accept an earlier pass if nothing has changed");
  add_parsed(check, "--shard", arguments.check.shard, parse_shard, "I/N|auto", "0/4, or auto",
             "Check one part, for `merge`");
  add_text(check, "--resend", arguments.resend, "FILE",
           "List the files to copy again, for rsync --files-from --from0");
  add_html(check, arguments);
  add_check_options(check, arguments);

  add_command(app, arguments, Command::kList, "list",
              "Print the SHA-256 and name of each record and file in a manifest")
      .add_flag("--records", arguments.list.records,
                "Also print the records of containers, such as tar shards");
  CLI::App& inspect = add_command(app, arguments, Command::kInspect, "inspect",
                                  "Show what a dataset holds: formats, shapes, labels and duplicates");
  add_memory_options(inspect, arguments.inspect.memory);
  add_description(inspect, arguments.inspect);
  add_html(inspect, arguments);
  add_common(inspect, arguments.inspect, arguments);

  CLI::App& describe = add_command(app, arguments, Command::kDescribe, "describe",
                                   "Print which files are samples, and what goes with each");
  describe.add_flag("--write", arguments.describe.write,
                    "Save it as the dataset's dsverify.yaml, unless it has one");
  add_description(describe, arguments.describe);
  add_tmp_dir(describe, arguments.describe);

  CLI::App& run = add_command(app, arguments, Command::kRun, "run",
                              "Check, and on a pass become the command: run DATASET... -- COMMAND [ARG]...");
  run.add_flag("--no-cache", arguments.no_cache, "Check again, even after a recent pass");
  add_repeatable(run, "--from", arguments.sources, "SOURCE",
                 "Sync the dataset from here first; once for each");
  add_discard(run, arguments.check.discard)->needs("--from");
  const auto refuse = [](const std::string&) -> void {
    throw CLI::ValidationError("run takes no --shard: a part is no ground to start training");
  };
  run.add_option_function<std::string>("--shard", refuse)->group("");
  add_check_options(run, arguments);
  run.add_flag("--watch", arguments.watch,
               "Start after the survey, check beside the command, and end it on damage")
      ->excludes("--list-bad");
  add_parsed(run, "--grace", arguments.grace, parse_duration, "TIME", "20s or 5m",
             "How long it then has from SIGTERM to SIGKILL (default: 20s)")
      ->needs("--watch");

  add_output_options(add_command(app, arguments, Command::kMerge, "merge",
                                 "Join the JSON reports of shards into one verdict"),
                     arguments);
  define_recovery(app, arguments);
  define_versions(app, arguments);
  arrange_help(app);
}

void validate_counts(const Arguments& arguments) {
  const size_t datasets = arguments.datasets.size();
  for (const auto& [flag, pins] : {std::pair{"--expect-id", &arguments.expected_ids},
                                   {"--expect-manifest", &arguments.expected_manifests}}) {
    if (pins->size() > 1 && pins->size() != datasets)
      throw CLI::ValidationError(std::string(flag) +
                                 " is given once for all datasets, or once for each, in their order");
  }
  if (!arguments.sources.empty() && arguments.sources.size() != datasets)
    throw CLI::ValidationError("--from is given once for each dataset, in their order");
  if (datasets > 1 && (arguments.check.shard || !arguments.resend.empty() || !arguments.html.empty()))
    throw CLI::ValidationError("--shard, --resend and --html take one dataset");
}

}  // namespace

std::variant<Arguments, int> parse(std::vector<std::string> words, std::ostream& out, std::ostream& err) {
  Arguments arguments;
  const bool run = !words.empty() && words[0] == "run";
  if (const auto dashes = std::find(words.begin(), words.end(), "--"); run && dashes != words.end()) {
    arguments.job.assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
  }
  CLI::App app("Verifies image datasets, shards and LMDB databases before training starts.", "dsverify");
  define(app, arguments);
  if (words.empty()) {
    err << app.help();
    return kUsageExit;
  }
  try {
    std::reverse(words.begin(), words.end());
    app.parse(words);
    validate_counts(arguments);
    if (run && arguments.job.empty())
      throw CLI::ValidationError("run needs a command: run DATASET... -- COMMAND [ARG]...");
  } catch (const CLI::Success& request) {
    return app.exit(request, out, err);
  } catch (const UsageError& error) {
    err << "dsverify: " << error.what() << "\n";
    return kUsageExit;
  } catch (const CLI::ParseError& error) {
    std::vector<std::string> unknown = app.remaining(true);
    std::erase(unknown, "--");
    const std::string command =
        app.get_subcommands().empty() ? "" : app.get_subcommands()[0]->get_name() + " ";
    err << "dsverify: "
        << printable(unknown.empty() ? error.what()
                                     : "unexpected argument: " + remote::without_secrets(unknown[0]))
        << "\nTry: dsverify " << command << "--help\n";
    return kUsageExit + (run ? kRunExitBase : 0);
  }
  return arguments;
}

}  // namespace dsverify::cli
