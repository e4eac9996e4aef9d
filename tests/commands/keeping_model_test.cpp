// Random histories of two datasets, held to two properties: every byte that was only in a dataset can be
// brought back, and every sample that survives has the label that it had.
#include <fmt/format.h>

#include <random>

#include "support/failing_io.hpp"
#include "support/labelled.hpp"
#include "support/outcome.hpp"
#include "support/samples.hpp"

namespace dsverify::test {
namespace {

constexpr size_t kImagesInPool = 9;
constexpr size_t kBytesInPart = 512 * kKiB;

// With large images a database has several extents, and is patched in place.
const Strings& pool_of_images(bool large) {
  const auto make = [](uint64_t side) {
    Strings images;
    for (size_t id = 0; id < kImagesInPool; ++id) images.push_back(jpeg(id, {3, side, side}));
    return images;
  };
  static const Strings small_ones = make(8);
  static const Strings large_ones = make(440);
  return large ? large_ones : small_ones;
}

// A file's path, and the number and the hash of one of its extents.
using Parts = std::set<std::tuple<std::string, size_t, size_t>>;

// The manifest counts, since it may be the only one. Nothing else of dsverify's does.
Parts parts_below(const fs::path& root, bool as_copied = false) {
  Parts parts;
  if (!fs::exists(root)) return parts;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root)) {
    const std::string name = entry.path().filename();
    const bool is_own = name != "dsverify.manifest" && name.find("dsverify") != Bytes::npos;
    if (is_own || name == "lock.mdb" || !entry.is_regular_file()) continue;
    std::string content = read_file(entry);
    // A sync copies a database's pages, and nothing that follows them.
    if (as_copied && name == "data.mdb") content.resize(round_down(content.size(), Anatomy::kPage));
    for (size_t at = 0; at < content.size(); at += kBytesInPart)
      parts.emplace(entry.path().lexically_relative(root), at / kBytesInPart,
                    std::hash<Bytes>()(Bytes(content).substr(at, kBytesInPart)));
  }
  return parts;
}

struct Side {
  std::string manifest() const {
    return fs::exists(root / "dsverify.manifest") ? read_file(root / "dsverify.manifest") : "";
  }

  fs::path root;
  size_t layout = 0;
  Parts owed{};                        // they were only here, and a command has taken them away
  std::set<std::string> installed{};   // the manifests that sync has brought from the other side
  std::set<std::string> on_the_way{};  // those of them that a stopped command was working on
};

struct Tally {
  uint64_t cleaned = 0;
  uint64_t refused = 0;
  uint64_t brought_back = 0;
  uint64_t stopped = 0;
};

class History {
 public:
  History(uint64_t seed, Tally& tally) : random_(seed), tally_(tally), pool_(pool_of_images(one_in(12))) {
    sides_[0] = {dir_ / "a/set", below(count_of_layouts())};
    sides_[1] = {dir_ / "b/set", one_in(5) ? below(count_of_layouts()) : sides_[0].layout};
  }

  const std::string& log() const { return log_; }

  void play() {
    rewrite(sides_[0]);
    publish(sides_[0]);
    one_in(4) ? rewrite(sides_[1]) : fetch(sides_[1], sides_[0]);
    for (size_t moves = 3 + below(7); moves > 0 && !testing::Test::HasFailure(); --moves) {
      const size_t which = below(2);
      move(sides_.at(which), sides_.at(1 - which));
    }
    for (Side& side : sides_) bring_all_back(side);
  }

 private:
  size_t below(size_t end) { return random_() % end; }
  bool one_in(size_t count) { return below(count) == 0; }
  void say(const Side& side, const std::string& what) {
    log_ += fmt::format("{}: {}\n", side.root.parent_path().filename().native(), what);
  }

  template <class Options>
  static Options quietly() {
    return with<Options>(&dsverify::Options::threads, 1);
  }
  static bool passes(const Side& side) {
    return dsverify::check(side.root, quietly<CheckOptions>()).verdict == Verdict::kOk;
  }

  void move(Side& side, Side& other) {
    if (!fs::exists(side.root)) return fetch(side, other);
    switch (below(12)) {
      case 0: return rewrite(side);
      case 1:
      case 2: return rewrite(side), publish(side);
      case 3: return scribble(side);
      case 4: return publish(side);
      case 5: return mend(side, other);
      case 6: return take_back(side);
      case 7:
      case 8: return take_out_bad_samples(side);
      default: return fetch(side, other);
    }
  }

  // The user chooses other samples, and writes only what differs.
  void rewrite(Side& side) {
    std::vector<LabelledSample> samples;
    for (size_t id = 0; id < kImagesInPool; ++id) {
      if (id < 3 || !one_in(4)) samples.push_back({id, one_in(7) ? first_half(pool_[id]) : pool_[id]});
    }
    say(side, fmt::format("{} samples in layout {}", samples.size(), side.layout));
    const bool is_sound = fs::exists(side.root) && passes(side);
    const LabelledFiles wanted = lay_out(side.layout, samples);
    fs::create_directories(side.root);
    for (const auto& [path, content] : files_below(side.root)) {
      const bool stays = wanted.files.contains(path) ||
                         (is_sound && wanted.databases.contains(fs::path(path).parent_path()));
      if (stays || path.find("dsverify") != Bytes::npos) continue;
      fs::remove(side.root / path);
      for (fs::path folder = fs::path(path).parent_path();
           !folder.empty() && fs::is_empty(side.root / folder); folder = folder.parent_path())
        fs::remove(side.root / folder);
    }
    for (const auto& [path, content] : wanted.files) {
      if (!fs::exists(side.root / path) || read_file(side.root / path) != content)
        write(side.root / path, content);
    }
    for (const auto& [folder, records] : wanted.databases) commit(side.root / folder, records);
  }

  // Each edit gets a time of its own, as those of a person do.
  void write(const fs::path& path, const std::string& content) {
    write_file(path, content);
    fs::last_write_time(path, fs::file_time_type::clock::now() - std::chrono::seconds(1000 - ++edits_));
  }

  static void commit(const fs::path& folder, const Records& records) {
    const Records old = fs::exists(folder / "data.mdb") ? read_database(folder) : Records();
    Environment(folder).commit([&](Transaction& txn) {
      for (const auto& [name, value] : old) {
        if (!records.contains(name)) txn.erase(txn.tree(), name);
      }
      for (const auto& [name, value] : records) {
        if (!old.contains(name) || old.at(name) != value) txn.put(name, value);
      }
    });
  }

  // An edit or damage, which look the same.
  void scribble(Side& side) {
    Records files = files_below(side.root);
    std::erase_if(files, [](const auto& file) {
      return file.first.find("dsverify") != Bytes::npos || file.first.ends_with("lock.mdb") ||
             file.second.empty();
    });
    if (files.empty() || one_in(5)) {
      say(side, "writes README.md");
      return write(side.root / "README.md", std::to_string(random_()));
    }
    auto [path, content] = *std::next(files.begin(), static_cast<ptrdiff_t>(below(files.size())));
    const size_t how = below(6);
    say(side, fmt::format("spoils {} in way {}", path, how));
    is_spoilt_ = true;
    if (how == 0) return void(fs::remove(side.root / path));
    if (how == 5)
      return fs::rename(side.root / path, side.root / ("moved-" + fs::path(path).filename().native()));
    if (how == 1) content.resize(below(content.size()));
    if (how == 2) content += "more";
    if (how > 2) ++content[below(content.size())];
    write(side.root / path, content);
  }

  void publish(Side& side) {
    auto options = quietly<ManifestOptions>();
    (side.manifest().empty() || one_in(4) ? options.overwrite : options.update) = true;
    const Report report = write_manifest(side.root, options);
    say(side, fmt::format("manifest{}: {}", options.update ? " --update" : "",
                          report.manifest_written ? "written" : "refused"));
    if (report.manifest_written) remember_version(side);
  }

  void remember_version(const Side& side) { versions_[side.manifest()].merge(parts_below(side.root, true)); }

  // Runs a command to its end, or until a kill or a full disk. Null if it was stopped.
  std::optional<Report> attempt(const Side& side, const std::string& name,
                                const std::function<Report()>& command) {
    std::optional<Report> report;
    const uint64_t steps = one_in(2) ? below(16) : below(48);
    const size_t fate = below(8);
    if (fate < 2 ? kill_after_steps(steps, command) : fate == 2 && fill_disk_after_steps(steps, command)) {
      say(side, fmt::format("{} is stopped after {} steps by fate {}", name, steps, fate));
      ++tally_.stopped;
      return std::nullopt;
    }
    if (fate <= 2) {
      say(side, name + " outlives its fate");
      return std::nullopt;
    }
    report = command();
    say(side, name + "\n" + to_text(*report));
    return report;
  }

  // Whatever the command takes away is owed, unless it is of a version that came from the other side.
  std::optional<Report> watched(Side& side, const std::string& name, const std::function<Report()>& command) {
    Parts gone = parts_below(side.root);
    std::set<std::string> followed = side.on_the_way;
    if (side.installed.contains(side.manifest())) followed.insert(side.manifest());
    std::optional<Report> report = attempt(side, name, command);
    settle(side, std::move(gone), followed);
    if (!report) side.on_the_way.merge(followed);
    if (report && report->verdict == Verdict::kOk) side.on_the_way.clear();
    return report;
  }

  void settle(Side& side, Parts before, const std::set<std::string>& followed) {
    for (const std::string& manifest : followed) {
      for (const auto& part : versions_[manifest]) before.erase(part);
    }
    side.owed.merge(before);
    // Bytes that were only moved are still there.
    std::set<size_t> present;
    for (const auto& [path, extent, hash] : parts_below(side.root)) present.insert(hash);
    std::erase_if(side.owed, [&](const auto& part) { return present.contains(std::get<2>(part)); });
  }

  void fetch(Side& side, const Side& source) {
    if (!fs::exists(source.root)) return;
    const bool as_run = one_in(3);
    const std::string version = source.manifest();
    const bool is_another = !version.empty() && version != side.manifest();
    const Parts before = parts_below(side.root);
    const bool was_settled = fs::exists(side.root) && side.on_the_way.empty() && !was_stopped_;
    const std::optional<Report> report = watched(side, as_run ? "run --from" : "sync", [&] {
      return as_run ? stage(source.root, side.root, quietly<CheckOptions>())
                    : sync(source.root, side.root, quietly<SyncOptions>());
    });
    if (is_another && (!report || side.manifest() == version)) side.installed.insert(version);
    if (is_another && !report) side.on_the_way.insert(version);
    was_stopped_ = was_stopped_ || !report;
    if (!report || report->verdict != Verdict::kOk) return;

    EXPECT_EQ(side.manifest(), version);
    EXPECT_TRUE(passes(side));
    const bool keeps_manifest = to_text(*report).find("dsverify.manifest\n") != Bytes::npos;
    if (was_settled && has(*report, Cause::kReplaced) && (!is_another || keeps_manifest) && one_in(2))
      expect_exact_undo(side, before);
  }

  static bool has(const Report& report, Cause cause) {
    return std::any_of(report.findings.begin(), report.findings.end(),
                       [&](const Finding& each) { return each.cause == cause; });
  }

  // The very same files have the very same labels.
  void expect_exact_undo(Side& side, const Parts& before) {
    const Report report = undo_once(side, {});
    EXPECT_EQ(report.verdict, Verdict::kOk);
    EXPECT_TRUE(parts_below(side.root) == before) << "the undo is not exact";
  }

  void mend(Side& side, const Side& copy) {
    if (!fs::exists(copy.root)) return;
    auto options = quietly<RepairOptions>();
    options.from = {copy.root};
    const std::optional<Report> report = watched(side, "repair", [&] { return repair(side.root, options); });
    was_stopped_ = was_stopped_ || !report;
    EXPECT_TRUE(!report || report->verdict != Verdict::kOk || passes(side));
  }

  void take_back(Side& side) {
    was_stopped_ =
        !watched(side, "undo", [&] { return undo(side.root, quietly<UndoOptions>()); }) || was_stopped_;
    is_spoilt_ = true;
  }

  Report undo_once(Side& side, Strings ignored) {
    Parts before = parts_below(side.root);
    std::set<std::string> followed = std::exchange(side.on_the_way, {});
    if (side.installed.contains(side.manifest())) followed.insert(side.manifest());
    auto options = quietly<UndoOptions>();
    options.ignore = std::move(ignored);
    Report report = undo(side.root, options);
    say(side, "undo\n" + to_text(report));
    settle(side, std::move(before), followed);
    return report;
  }

  Labelling labels_of_sound_images(const Side& side) const {
    Labelling labels = load_labels(side.root);
    std::erase_if(labels,
                  [&](const auto& each) { return std::count(pool_.begin(), pool_.end(), each.first) == 0; });
    return labels;
  }

  void take_out_bad_samples(Side& side) {
    if (side.manifest().empty() || !passes(side) || has_labels_out_of_step(side.root)) return;
    const Labelling labels = labels_of_sound_images(side);
    Parts before = parts_below(side.root);
    auto options = quietly<CleanOptions>();
    options.quarantine = dir_ / fmt::format("out/{}", ++edits_);
    const auto command = [&] { return clean(side.root, options); };
    std::optional<Report> report = attempt(side, "clean", command);
    if (!report) {
      // Until it is finished, no check passes a dataset whose labels have shifted.
      EXPECT_TRUE(!passes(side) || is_spoilt_ || labels_of_sound_images(side) == labels);
      if (fs::exists(options.quarantine) && one_in(3)) copy_back(options.quarantine, side);
      report = command();
      say(side, "clean again\n" + to_text(*report));
    }
    const Labelling after = labels_of_sound_images(side);
    EXPECT_TRUE(std::includes(labels.begin(), labels.end(), after.begin(), after.end()))
        << "a label has changed";
    EXPECT_TRUE(is_spoilt_ || after == labels) << "a sound sample has gone";
    const Parts now = parts_below(side.root);
    const bool has_changed = now != before;
    tally_.cleaned += has_changed ? 1U : 0U;
    tally_.refused += to_json(*report).find("clean-unsure") != Bytes::npos ? 1U : 0U;
    for (const Parts& somewhere : {now, parts_below(options.quarantine)}) {
      for (const auto& part : somewhere) before.erase(part);
    }
    EXPECT_TRUE(before.empty()) << "clean has lost part of " << std::get<0>(*before.begin());
    if (has_changed) remember_version(side);
  }

  void copy_back(const fs::path& quarantine, const Side& side) {
    say(side, "copies the quarantine back");
    for (const auto& [path, content] : files_below(quarantine)) {
      if (path.find(".dsverify-partial") == Bytes::npos) write(side.root / path, content);
    }
  }

  // What an undo replaces is kept in its turn, so each debt is watched for until it has been seen once.
  void bring_all_back(Side& side) {
    Parts unseen = side.owed;
    tally_.brought_back += unseen.size();
    constexpr int kMostUndos = 40;
    for (int undos = 0; undos < kMostUndos && !unseen.empty(); ++undos) {
      const bool is_refused = undo_once(side, {}).verdict != Verdict::kOk;
      if (is_refused && undo_once(side, {"undo-refused"}).verdict != Verdict::kOk) break;
      std::erase_if(unseen, [&](const auto& part) { return !side.owed.contains(part); });
    }
    EXPECT_TRUE(unseen.empty()) << std::get<0>(*unseen.begin()) << " cannot be brought back";
  }

  // Every command syncs its file system, which takes no time in memory.
  TempDir dir_{"/dev/shm"};
  std::mt19937_64 random_;
  Tally& tally_;
  const Strings& pool_;
  std::array<Side, 2> sides_;
  std::map<std::string, Parts> versions_;  // by their manifests
  int edits_ = 0;
  bool is_spoilt_ = false;  // files may have been published whose labels do not fit
  bool was_stopped_ = false;
  std::string log_;
};

class Keeping : public testing::TestWithParam<uint64_t> {};

constexpr uint64_t kStreamsOfHistories = 4;

TEST_P(Keeping, LosesNoByteAndShiftsNoLabel) {
  Tally tally;
  for (uint64_t seed = GetParam(); seed < 400 * uint64_t{rounds()}; seed += kStreamsOfHistories) {
    History history(seed, tally);
    history.play();
    ASSERT_FALSE(HasFailure()) << "seed " << seed << "\n" << history.log();
  }
  // The properties hold trivially of commands that do nothing.
  for (const auto& [name, count] : {std::pair{"cleaned", tally.cleaned},
                                    {"refused", tally.refused},
                                    {"brought_back", tally.brought_back},
                                    {"stopped", tally.stopped}}) {
    EXPECT_GT(count, 0U) << name;
    RecordProperty(name, std::to_string(count));
  }
}

INSTANTIATE_TEST_SUITE_P(Model, Keeping, testing::Range(uint64_t{0}, kStreamsOfHistories));

}  // namespace
}  // namespace dsverify::test
