#include "support/outcome.hpp"

#include <sys/wait.h>

#include <cstdlib>
#include <sstream>

#include "cli/command.hpp"
#include "core/report/phrases.hpp"

namespace dsverify::test {

Outcome capture(Options& options, const std::function<Report()>& operation) {
  Outcome outcome;
  options.on_bad_item = [&](const BadItem& item) {
    const std::string tree = item.database.empty() ? "" : std::string(item.database) + "/";
    outcome.bad.push_back(std::string(code(item.cause)) + " " + tree +
                          std::string(item.key.value_or(item.path)));
  };
  outcome.report = operation();
  for (const Finding& finding : outcome.report.findings) {
    outcome.findings.push_back(std::string(report::name_of(finding.severity)) + " " +
                               std::string(code(finding.cause)));
  }
  outcome.text = to_text(outcome.report);
  return outcome;
}

Outcome check(const fs::path& dataset, CheckOptions options) {
  return capture(options, [&] { return dsverify::check(dataset.string(), options); });
}

Outcome check_bare(const fs::path& dataset, CheckOptions options) {
  options.no_manifest = true;
  return check(dataset, std::move(options));
}

Outcome try_manifest(const fs::path& dataset, ManifestOptions options) {
  return capture(options, [&] { return write_manifest(dataset.string(), options); });
}

Outcome make_manifest(const fs::path& dataset, const ManifestOptions& options) {
  Outcome outcome = try_manifest(dataset, options);
  EXPECT_TRUE(outcome.report.manifest_written) << outcome.text;
  return outcome;
}

Strings each(const std::string& code, const Strings& names) {
  Strings lines;
  for (const std::string& name : names) lines.emplace_back(code).append(" ").append(name);
  return lines;
}

unsigned rounds() {
  const char* given = std::getenv("DSVERIFY_TEST_ROUNDS");
  return given != nullptr ? static_cast<unsigned>(std::stoul(given)) : 1;
}

CommandResult command(const Strings& words) {
  Monitor monitor;
  const cli::Captured done = cli::execute_captured(words, monitor);
  return {done.exit_code, done.out, done.err};
}

CommandResult shell(const std::string& script, const Strings& arguments) {
  const TempDir dir;
  write_file(dir / "script",
             "export XDG_CACHE_HOME=$PWD\ndsverify=" + report::shell_word(DSVERIFY_COMMAND) + "\n" + script);
  std::string line = "cd " + report::shell_word(dir.path().string()) + " && bash script";
  for (const std::string& argument : arguments) line += " " + report::shell_word(argument);
  const int status = std::system((line + " >out 2>err").c_str());
  return {WEXITSTATUS(status), read_file(dir / "out"), read_file(dir / "err")};
}

}  // namespace dsverify::test
