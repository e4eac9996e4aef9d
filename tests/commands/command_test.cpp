// The command line: exit codes, streams and what is printed on them.
#include <nlohmann/json.hpp>

#include "cli/arguments.hpp"
#include "cli/progress.hpp"
#include "core/base/text.hpp"
#include "core/report/phrases.hpp"
#include "support/databases.hpp"
#include "support/outcome.hpp"

namespace dsverify::test {
namespace {

using nlohmann::json;

class Command : public testing::Test {
 protected:
  Command() { make_manifest(db); }
  void corrupt() const { flip(db + "/data.mdb", Anatomy(db + "/data.mdb").run_of(key(3)) + 100); }

  TempDir dir;
  std::string db = write_database(dir / "db", numbered_records(10, 9000));
};

TEST_F(Command, ExitCodesFollowTheVerdict) {
  EXPECT_EQ(command({"check", db}).exit_code, 0);
  EXPECT_EQ(command({"check", dir / "absent"}).exit_code, 3);
  EXPECT_EQ(command({"check", db, "--manifest", dir / "absent"}).exit_code, 3);
  corrupt();
  EXPECT_EQ(command({"check", db}).exit_code, 1);
}

TEST_F(Command, BadUsageExits2AndSaysWhy) {
  const std::vector<std::pair<Strings, std::string>> cases = {
      {{}, "Usage"},
      {{"check"}, "DATASET"},
      {{"chekc", db}, "chekc"},
      {{"check", db, "--no-such-flag"}, "--no-such-flag"},
      {{"check", db, "--quick", "--records"}, "exclude each other"},
      {{"check", db, "--hash", "md4"}, "md4"},
      {{"check", db, "--threads", "0"}, "--threads"},
      {{"check", db, "--expect-id", ""}, "empty"},
      {{"check", db, "--expect-id", "sha256:12"}, "64 hex digits"},
      {{"check", db, "--ignore", "no-manifest"}, "no-manifest"},
      {{"check", db, "--list-bad", db + "/data.mdb"}, "would overwrite"},
      {{"check", db, "--list-bad", dir / "absent/bad"}, "cannot write"},
      {{"manifest", db}, "--overwrite"}};
  for (const auto& [words, reason] : cases) {
    const CommandResult result = command(words);
    EXPECT_EQ(result.exit_code, 2) << reason;
    EXPECT_THAT(result.err, HasSubstr(reason));
  }
  EXPECT_THAT(shell("DSVERIFY_DECODER=quick \"$dsverify\" check \"$1\"", {db}).err,
              HasSubstr("portable, reference"));
  EXPECT_EQ(shell("DSVERIFY_SHA256=sse9 \"$dsverify\" check \"$1\"", {db}).exit_code, 2);
}

TEST_F(Command, JsonHasTheContractsFields) {
  const uint64_t size = fs::file_size(db + "/data.mdb");
  fs::resize_file(db + "/data.mdb", size - 5000);
  const json report = json::parse(command({"check", db, "--json"}).out);
  EXPECT_EQ(report["schema"], 1);
  EXPECT_EQ(report["verdict"], "damaged");
  EXPECT_EQ(report["dataset_id"].get<std::string>().size(), 71U);
  json coverage = report["coverage"];
  EXPECT_GT(coverage["bytes_read"], 0);
  EXPECT_EQ(coverage["file_states"],
            json::parse(R"({"compared": 0, "decoded": 0, "walked": 0, "failed": 1, "ignored": 0,
      "unverified": 0, "unopened": 0, "excluded": 0, "left_out": 0})"));
  EXPECT_EQ(coverage["record_states"]["failed"], report["findings"][0]["count"]);
  for (const char* field : {"bytes_read", "file_states", "record_states"}) coverage.erase(field);
  EXPECT_EQ(coverage, json::parse(R"({"manifest": true, "complete": true, "limited_by": [], "cached": false,
      "phases": ["survey", "sweep", "walk"], "hash": "sha256", "ignored": [], "files": 1, "records": 10,
      "decoded": 0, "not_decoded": 0, "unopened": 0, "excluded": 0, "listed_elsewhere": 0,
      "annotations": [], "videos": 0})"));
  EXPECT_EQ(report["databases"][0]["page_size"], 4096);
  json finding = report["findings"][0];
  finding.erase("message");
  finding.erase("map");
  EXPECT_EQ(finding, (json{{"code", "truncated"},
                           {"severity", "error"},
                           {"path", "data.mdb"},
                           {"count", 1},
                           {"total", 10},
                           {"expected", size},
                           {"actual", size - 5000}}));
  EXPECT_TRUE(json::parse(command({"check", db, "--json", "--no-manifest"}).out)["dataset_id"].is_null());
}

TEST_F(Command, CutIsPrintedOnceAndTheVerdictLast) {
  fs::resize_file(db + "/data.mdb", 50'000);
  const std::string out = command({"check", db}).out;
  EXPECT_TRUE(out.starts_with("error: data.mdb is truncated")) << out;
  EXPECT_EQ(out.find("is truncated"), out.rfind("is truncated"));
  EXPECT_THAT(out, testing::ContainsRegex("\nDAMAGED  [^\n]*: 1 error; [^\n]*\n$"));
}

TEST_F(Command, KeysStayText) {
  Environment(db).commit([](Transaction& txn) {
    txn.put("\x1b[2J\xe2\x80\xae", "v");  // NOLINT(misc-misleading-bidirectional): that is the test
    txn.put(Bytes("\xff\0", 2), "v");
  });
  const CommandResult result = command({"check", db, "--list-bad", dir / "bad"});
  EXPECT_THAT(result.out, HasSubstr("\\x1b[2J\\xe2\\x80\\xae, \\xff\\x00"));
  EXPECT_EQ(read_file(dir / "bad"), R"({"path":"data.mdb","code":"record-extra","key":"\u001b[2J\u202e"})"
                                    "\n"
                                    R"({"path":"data.mdb","code":"record-extra","key_hex":"ff00"})"
                                    "\n");
}

TEST(SuggestedCommands, QuoteAnyPath) {
  for (const std::string path :
       {"plain/path", "it's $(here) `x`", "new\nline\\'", "\xff caf\xc3\xa9", "~", "a;b"}) {
    EXPECT_EQ(shell("printf %s " + report::shell_word(path)).out, path);
  }
  EXPECT_EQ(report::shell_word("--help"), "./--help");
}

TEST_F(Command, QuietSpeaksOnlyOfFailure) {
  EXPECT_EQ(command({"check", db, "--quiet"}).out, "");
  corrupt();
  EXPECT_THAT(command({"check", db, "--quiet"}).out, HasSubstr(key(3)));
}

TEST_F(Command, ProgressGoesToStderr) {
  EXPECT_EQ(command({"check", db}).err, "");
  EXPECT_THAT(command({"check", db, "--progress", "always"}).err, HasSubstr("100%"));
  EXPECT_EQ(cli::progress_line(5'000'000'000, 20'000'000'000, 2.0),
            "[#####               ]  25%  5.0 GB of 20.0 GB  2.5 GB/s  6.0 s left");
}

TEST_F(Command, ListGivesTheDigestsOfSha256sum) {
  write_database(dir / "small", {{"a key", "abc"}});
  EXPECT_EQ(command({"list", dir / "small"}).exit_code, 3);
  make_manifest(dir / "small");
  const std::string line = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad  a key\n";
  EXPECT_EQ(command({"list", dir / "small"}).out, line);
  EXPECT_EQ(command({"list", dir / "small/dsverify.manifest"}).out, line);
}

TEST_F(Command, RunBecomesTheJob) {
  const CommandResult result = shell(
      R"(echo $$; exec "$dsverify" run "$1" "$1" -- sh -c 'echo $$ "$@"; exit 42' sh --json -- "a b")", {db});
  const std::string pid = result.out.substr(0, result.out.find('\n'));
  EXPECT_EQ(result.exit_code, 42);
  EXPECT_EQ(result.out, pid + "\n" + pid + " --json -- a b\n");
  EXPECT_THAT(result.err, HasSubstr("OK  "));
}

TEST_F(Command, RunLeavesTheJobItsSignalsAndDescriptors) {
  // The last eight digits: glibc uses the signals above 31 for itself.
  // The locks that keep its dataset in use are numbered from 100.
  const std::string job =
      "sh -c 'grep -E \"Sig(Blk|Ign)\" /proc/self/status | cut -c 17-; ls /proc/self/fd | grep -v ^10.$'";
  EXPECT_EQ(shell("\"$dsverify\" run \"$1\" --records -- " + job, {db}).out, shell(job).out);
}

TEST_F(Command, RunHoldsTheJobBack) {
  const auto run = [&](const std::string& words) { return shell("\"$dsverify\" run " + words, {db}); };
  EXPECT_EQ(run("\"$1\" -- no-such-command").exit_code, 127);
  EXPECT_EQ(run("\"$1\"").exit_code, 122);
  EXPECT_EQ(run("\"$1\" absent -- echo ran").exit_code, 123);
  corrupt();
  const CommandResult result = run("absent \"$1\" -- echo ran");
  EXPECT_EQ(result.exit_code, 121);
  EXPECT_EQ(result.out, "");
}

TEST_F(Command, LostOutputIsNotAPass) {
  EXPECT_EQ(shell("\"$dsverify\" check \"$1\" --json >/dev/full", {db}).exit_code, 3);
}

TEST(Interruption, LeavesNoPartOfAManifest) {
  const TempDir dir;
  write_file(dir / "data/huge", "");
  fs::resize_file(dir / "data/huge", 200 * kGiB);
  for (const auto& [signal, exit_code] : {std::pair{"TERM", 143}, {"KILL", 137}}) {
    const std::string script =
        R"sh("$dsverify" manifest "$1" & until ls -l /proc/$!/fd | grep -q huge; do :; done
                                    kill -"$2" $!; wait $!)sh";
    EXPECT_EQ(shell(script, {dir / "data", signal}).exit_code, exit_code);
    EXPECT_FALSE(fs::exists(dir / "data/dsverify.manifest"));
  }
}

TEST(Help, EachCommandIsListedAndItsExampleParses) {
  const std::string help = command({"--help"}).out;
  size_t commands = 0;
  for (const Line& line : lines_of(help)) {
    if (!line.text.starts_with("  ") || line.text[2] == '-' || line.text[2] == ' ') continue;
    const std::string name(line.text.substr(2, line.text.find(' ', 2) - 2));
    const std::string own = command({name, "--help"}).out;
    std::istringstream example(
        own.substr(own.find("Example: dsverify " + name) + Bytes("Example: dsverify ").size()));
    std::ostringstream ignored;
    EXPECT_EQ(cli::parse({std::istream_iterator<std::string>(example), {}}, ignored, ignored).index(), 0U)
        << name;
    ++commands;
  }
  EXPECT_EQ(commands, 13U);
}

}  // namespace
}  // namespace dsverify::test
