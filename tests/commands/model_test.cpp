// Random trees, changes and commands, with a plain model as the judge. The worst faults lie between features.
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "support/outcome.hpp"
#include "support/random_tree.hpp"

namespace dsverify::test {
namespace {

using nlohmann::json;

struct Request {
  bool has(const std::string& flag) const { return std::count(flags.begin(), flags.end(), flag) != 0; }

  Question question;
  std::string manifest{};  // the path of the chosen one
  Strings flags{};
};

// What merged shards and one check must agree on.
json essence_of(json report) {
  for (const char* field : {"bytes_read", "phases", "cached"}) report["coverage"].erase(field);
  return report;
}

class Round {
 public:
  explicit Round(uint64_t seed) : tree_(dir_.path(), seed) {}

  void play() {
    for (size_t count = 1 + tree_.below(3); count > 0; --count) make_manifest_somewhere();
    const Snapshot source = tree_.now;
    Request request = any_request();
    if (tree_.one_in(8)) {
      request.flags.emplace_back("--cached");
      ask(request);
    }
    for (size_t count = tree_.below(4); count > 0; --count) {
      tree_.change();
      if (tree_.one_in(6)) make_manifest_somewhere();
    }
    if (!is_still_possible(request) || !request.has("--cached")) request = any_request();
    ask(request);
    if (tree_.one_in(3)) compare_shards(any_request());
    EXPECT_TRUE(Snapshot::of(tree_.root) == tree_.now) << "a check has changed the dataset";
    if (tree_.one_in(3)) repair_from(source);
  }

  std::string history() const {
    std::string text = log_;
    for (const auto& [path, content] : tree_.now.files)
      text += fmt::format("{} {}{}\n", path, content.size(), tree_.is_pristine(path) ? "" : " *");
    return text;
  }

 private:
  std::string on_disk(const std::string& path) const { return path.empty() ? tree_.root : tree_.root / path; }

  CommandResult dsverify(const Strings& words) {
    CommandResult result = command(words);
    log_ += fmt::format("$ {}\n{:.1500}{:.1500}\n", fmt::join(words, " "), result.out, result.err);
    return result;
  }

  std::string any_target() {
    return tree_.one_in(2) ? "" : tree_.one_in(6) ? tree_.any_file() : tree_.any_folder();
  }

  void make_manifest_somewhere() {
    const std::string target = any_target();
    const bool folder = fs::is_directory(on_disk(target));
    const std::string exclude = folder && tree_.one_in(4) ? tree_.one_of({"*.log", "1.jpg"}) : "";
    Strings words = {"manifest", on_disk(target), "--overwrite", "--json"};
    if (!exclude.empty()) words.insert(words.end(), {"--exclude", exclude});
    // Beside its folder, where it could be taken for the parent's.
    const bool beside = folder && tree_.one_in(5);
    if (beside) words.insert(words.end(), {"-o", on_disk(target) + ".manifest"});
    if (beside && fs::exists(words.back())) return;
    const CommandResult result = dsverify(words);
    if (result.exit_code != 0) return expect_reason_to_refuse(target, exclude);
    const std::string path = json::parse(result.out)["manifest_written"];
    model_.learn(read_file(path), tree_.now, target, exclude);
    if (beside) made_beside_[target] = read_file(path);
    tree_.look_again();
  }

  void expect_reason_to_refuse(const std::string& target, const std::string& exclude) const {
    bool has_files = false;
    for (const auto& [path, content] : tree_.now.files) {
      if (!lies_in(path, target) || is_manifest_path(path) || matches(path, exclude)) continue;
      if (!tree_.is_pristine(path)) return;
      has_files = true;
    }
    EXPECT_FALSE(has_files) << "manifest has refused sound data";
  }

  bool is_still_possible(const Request& request) const {
    const bool has_manifest =
        request.manifest.empty() ||
        (fs::exists(request.manifest) && read_file(request.manifest) == request.question.chosen);
    return has_manifest && fs::exists(on_disk(request.question.target));
  }

  Request any_request() {
    Request request{{any_target()}};
    if (!made_beside_.empty() && tree_.one_in(2)) {
      const auto& [target, manifest] = *made_beside_.begin();
      const Request chosen{{.target = target, .chosen = manifest, .chosen_of = target},
                           on_disk(target) + ".manifest"};
      if (is_still_possible(chosen)) request = chosen;
    }
    Question& question = request.question;
    question.no_manifest = request.manifest.empty() && tree_.one_in(8);
    if (fs::is_directory(on_disk(question.target)) && tree_.one_in(5))
      question.only = tree_.one_of({"train", "cat", "*.jpg", "*.tar"});
    for (const char* flag : {"--records", "--decode", "--hash=xxh3", "--threads=5"}) {
      if (tree_.one_in(4)) request.flags.emplace_back(flag);
    }
    return request;
  }

  Strings words_for(const std::string& name, const Request& request) const {
    Strings words = {name, on_disk(request.question.target), "--json"};
    words.insert(words.end(), request.flags.begin(), request.flags.end());
    if (!request.manifest.empty()) words.insert(words.end(), {"--manifest", request.manifest});
    if (!request.question.only.empty()) words.insert(words.end(), {"--only", request.question.only});
    if (request.question.no_manifest) words.emplace_back("--no-manifest");
    return words;
  }

  PathSet read_bad_list(const std::string& target) const {
    const fs::path base = fs::is_directory(on_disk(target)) ? target : parent_of(target);
    PathSet paths;
    std::istringstream lines(read_file(dir_ / "bad"));
    for (std::string line; std::getline(lines, line);)
      paths.insert(base / json::parse(line)["path"].get<std::string>());
    return paths;
  }

  void ask(const Request& request) {
    const bool as_run = request.has("--cached") && tree_.one_in(2);
    Strings words = words_for(as_run ? "run" : "check", request);
    if (as_run) std::erase(words, "--cached");
    words.insert(words.end(), {"-q", "--list-bad", dir_ / "bad"});
    const bool sampled = !request.has("--cached") && tree_.one_in(10);
    const bool stops = as_run || tree_.one_in(8);
    if (sampled)
      words.emplace_back(request.has("--records") || request.has("--decode") ? "--sample=50%" : "--quick");
    if (stops) words.emplace_back("--fail-fast");
    if (as_run) words.insert(words.end(), {"--", "true"});
    const CommandResult result = dsverify(words);
    const json report = json::parse(as_run ? result.err : result.out);
    EXPECT_EQ(result.exit_code == 0, report["verdict"] == "ok");

    const Expectation expected = model_.expect(tree_.now, request.question);
    const PathSet named = read_bad_list(request.question.target);
    expect_no_false_alarm(request, expected, named, report);
    expect_honest_states(expected, report["coverage"]);
    if (!sampled) expect_no_false_pass(request, expected, report);
    for (const std::string& path : expected.bad)
      EXPECT_TRUE(sampled || stops || named.contains(path)) << path << " is not named";
  }

  static void expect_no_false_pass(const Request& request, const Expectation& expected, const json& report) {
    const bool all_compared = expected.ungoverned.empty() || request.question.no_manifest;
    EXPECT_TRUE(expected.bad.empty() || report["verdict"] == "damaged");
    EXPECT_TRUE((all_compared && expected.considered != 0) || report["verdict"] != "ok");
  }

  // A file that was damaged before its manifest was made, or has none, may fail by its own rules.
  void expect_no_false_alarm(const Request& request, const Expectation& expected, const PathSet& named,
                             const json& report) const {
    for (const std::string& path : named) {
      const bool judged = request.has("--decode") || expected.ungoverned.contains(path);
      EXPECT_TRUE(expected.bad.contains(path) || (judged && !tree_.is_pristine(path))) << path << " is named";
    }
    const bool all_compared = expected.ungoverned.empty() || request.question.no_manifest;
    if (!named.empty() || !all_compared || expected.considered == 0) return;
    for (const json& finding : report["findings"])
      EXPECT_TRUE(finding["severity"] == "warning" || finding["code"] == "nothing-decoded") << finding;
  }

  static void expect_honest_states(const Expectation& expected, const json& coverage) {
    const auto sum = [](const json& states) {
      uint64_t total = 0;
      for (const json& count : states) total += count.get<uint64_t>();
      return total;
    };
    EXPECT_EQ(sum(coverage["file_states"]), expected.files);
    EXPECT_EQ(sum(coverage["record_states"]), coverage["records"]);
    EXPECT_TRUE(coverage["file_states"]["left_out"] == 0 ||
                (!coverage["limited_by"].empty() && !coverage["complete"]));
    size_t right = 0;
    for (const auto& [path, content] : expected.promised) right += expected.bad.contains(path) ? 0U : 1U;
    EXPECT_LE(coverage["file_states"]["compared"], right);
  }

  void compare_shards(Request request) {
    request.question.only.clear();
    const Strings words = words_for("check", request);
    const size_t count = 2 + tree_.below(3);
    Strings merge = {"merge", "--json"};
    for (size_t i = 0; i < count; ++i) {
      Strings shard = words;
      shard.push_back(fmt::format("--shard={}/{}", i, count));
      write_file(merge.emplace_back(dir_ / std::to_string(i)), command(shard).out);
    }
    const json merged = essence_of(json::parse(dsverify(merge).out));
    const json whole = essence_of(json::parse(dsverify(words).out));
    EXPECT_EQ(json::diff(whole, merged), json::array());
  }

  // Whether the source has all that is wrong, and nothing forbids writing it.
  bool can_be_mended(const Expectation& expected, const Snapshot& source) const {
    return std::all_of(expected.bad.begin(), expected.bad.end(), [&](const std::string& path) {
      return expected.promised.contains(path) && source.files.contains(path) &&
             source.files.at(path) == expected.promised.at(path) && !tree_.is_behind_link(path);
    });
  }

  void repair_from(const Snapshot& source) {
    const Expectation expected = model_.expect(tree_.now, {});
    if (expected.promised.empty()) return;
    for (const auto& [path, content] : source.files) write_file(dir_ / "source" / path, content);
    const Snapshot before = tree_.now;
    const Snapshot linked = Snapshot::of(tree_.linked);
    const bool mendable = can_be_mended(expected, source);
    const CommandResult result = dsverify({"repair", tree_.root, "--from", dir_ / "source"});
    tree_.look_again();
    EXPECT_TRUE(result.exit_code != 0 || model_.expect(tree_.now, {}).bad.empty())
        << "repair has passed damage";
    EXPECT_TRUE(result.exit_code == 0 || !mendable || result.out.find("is other data") != std::string::npos);
    EXPECT_TRUE(Snapshot::of(dir_ / "source").files == source.files && Snapshot::of(tree_.linked) == linked);
    for (const auto& [path, content] : before.files) expect_kept(path, content, expected);
  }

  // Only what was wrong may change, and what is gone has been moved to where it was missing.
  void expect_kept(const std::string& path, const std::string& content, const Expectation& expected) const {
    const Records& files = tree_.now.files;
    if (files.contains(path)) {
      EXPECT_TRUE(files.at(path) == content ||
                  (expected.bad.contains(path) && expected.promised.contains(path)))
          << path << " has changed";
      return;
    }
    const auto has_it = [&](const std::string& other) {
      return files.contains(other) && files.at(other) == content;
    };
    EXPECT_TRUE(std::any_of(expected.bad.begin(), expected.bad.end(), has_it)) << path << " is lost";
  }

  TempDir dir_;
  CacheIn cache_{dir_ / "cache"};
  RandomTree tree_;
  Model model_;
  Records made_beside_;  // by folder
  std::string log_;
};

class WholeDatasets : public testing::TestWithParam<uint64_t> {};

constexpr uint64_t kStreams = 4;

TEST_P(WholeDatasets, AgreeWithTheModel) {
  for (uint64_t seed = GetParam(); seed < 400 * uint64_t{rounds()}; seed += kStreams) {
    Round round(seed);
    round.play();
    ASSERT_FALSE(HasFailure()) << "seed " << seed << "\n" << round.history();
  }
}

INSTANTIATE_TEST_SUITE_P(Model, WholeDatasets, testing::Range(uint64_t{0}, kStreams));

}  // namespace
}  // namespace dsverify::test
