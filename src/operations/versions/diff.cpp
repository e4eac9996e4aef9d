#include "operations/versions/diff.hpp"

#include <algorithm>

#include "core/io/path.hpp"
#include "core/io/sorter.hpp"
#include "operations/versions/listed_records.hpp"

namespace dsverify::versions {
namespace {

using Kind = Change::Kind;

// The files of one version, in order of path.
class Version {
 public:
  explicit Version(const Manifests& manifests) {
    manifests.for_each_entry_in_order([&](const Manifest& manifest, const manifest::Entry& entry,
                                          const std::string&) { files_.emplace_back(&manifest, &entry); });
  }

  uint32_t size() const { return static_cast<uint32_t>(files_.size()); }
  const manifest::Entry& entry(uint32_t file) const { return *files_[file].second; }
  const manifest::Reader& reader(uint32_t file) const { return *files_[file].first->reader; }
  std::string path(uint32_t file) const {
    return alias_.value_or(files_[file].first->to_dataset(entry(file).path));
  }
  bool has_records(uint32_t file) const { return lists_records(reader(file), entry(file)); }
  ListedRecords records(uint32_t file) const { return {reader(file), *entry(file).container}; }

  // The name of a dataset that is one file is no part of it.
  bool is_nameless() const { return size() == 1 && entry(0).path.empty(); }
  void call_its_file(std::string path) { alias_ = std::move(path); }

 private:
  std::vector<std::pair<const Manifest*, const manifest::Entry*>> files_;
  std::optional<std::string> alias_;
};

// Counts changes, and puts them in order for whoever wants each.
class Tally {
 public:
  Tally(const Runtime& runtime, const std::function<void(const Change&)>& on_change)
      : monitor_(runtime.io.monitor), on_change_(on_change), sorted_(runtime.io.tmp_dir) {}

  void add(const Change& change) {
    constexpr std::array kCounts = {&ChangeCounts::added, &ChangeCounts::removed, &ChangeCounts::changed,
                                    &ChangeCounts::moved};
    if (monitor_.cancel) throw Cancelled();
    const auto count = kCounts.at(static_cast<size_t>(change.kind));
    ++(changes_.counts.*count);
    ++(changes_.by_place[std::string(change.key ? change.path : io::folder_of(change.path))].*count);
    if (!on_change_) return;
    batch_.add(change.path, change.key ? 1 : 0, change.database, change.key.value_or(""), change.kind,
               change.from);
    sorted_.add_if_full(batch_);
  }

  Changes finish() {
    sorted_.add(std::move(batch_));
    for (auto cursor = sorted_.cursor(); !cursor.done(); cursor.next()) {
      const auto& [path, is_record, tree, key, kind, from] = cursor.entry();
      on_change_({kind, path, tree, is_record != 0 ? std::optional(key) : std::nullopt, from});
    }
    return std::move(changes_);
  }

 private:
  // The path, whether a record is meant, its tree and key, the kind, and where it came from.
  using Sorted = io::Sorter<std::string, uint8_t, std::string, Bytes, Kind, Bytes>;

  const Monitor& monitor_;
  const std::function<void(const Change&)>& on_change_;
  Changes changes_;
  Sorted sorted_;
  Sorted::Batch batch_;
};

class Comparison {
 public:
  Comparison(const Runtime& runtime, const Version& old_version, const Version& new_version, Tally& tally)
      : old_(old_version), new_(new_version), tally_(tally), lone_records_(runtime.io.tmp_dir) {}

  void run() {
    match_paths();
    // Label files are often alike, so one that has kept its name is the likelier to be the one that moved.
    match_moved_files(
        [](const Version& version, uint32_t file) { return std::string(io::name_of(version.path(file))); });
    match_moved_files([](const Version& version, uint32_t file) {
      return version.entry(file).size != 0 ? std::optional<std::string>("") : std::nullopt;
    });
    for (const uint32_t file : only_old_) add_lone_file(Side::kOld, file);
    for (const uint32_t file : only_new_) add_lone_file(Side::kNew, file);
    match_moved_records();
  }

 private:
  enum class Side : uint8_t { kOld, kNew };
  // A record that one version has in a file and the other does not: its tree, key and digest, and that file.
  using LoneRecords = io::Sorter<std::string, Bytes, hash::Sha256, Side, uint32_t>;
  // What two files need in common, beyond their digest, to be one that has moved. Null if it cannot be told.
  using Likeness = std::optional<std::string>(const Version&, uint32_t file);

  void match_paths() {
    uint32_t was = 0;
    for (uint32_t now = 0; now < new_.size(); ++now) {
      const std::string path = new_.path(now);
      while (was < old_.size() && old_.path(was) < path) only_old_.push_back(was++);
      if (was < old_.size() && old_.path(was) == path) {
        compare_files(was++, now);
      } else {
        only_new_.push_back(now);
      }
    }
    while (was < old_.size()) only_old_.push_back(was++);
  }

  void compare_files(uint32_t was, uint32_t now) {
    if (old_.entry(was).digest == new_.entry(now).digest) return;
    const bool by_records = old_.has_records(was) && new_.has_records(now);
    if (!by_records || !compare_records(was, now)) tally_.add({Kind::kChanged, new_.path(now)});
  }

  // Says whether any differ. An archive that was packed again may have the same ones.
  bool compare_records(uint32_t was, uint32_t now) {
    const std::string path = new_.path(now);
    ListedRecords before = old_.records(was);
    ListedRecords after = new_.records(now);
    bool any = false;
    while (!before.done() || !after.done()) {
      const KeyDifference difference = pass_next_key(before, after);
      const auto& [tree, key, only_before, only_after] = difference;
      const size_t changed = std::min(only_before.size(), only_after.size());
      for (size_t i = 0; i < changed; ++i) tally_.add({Kind::kChanged, path, tree, key});
      for (size_t i = changed; i < only_before.size(); ++i)
        batch_.add(tree, key, only_before[i], Side::kOld, was);
      for (size_t i = changed; i < only_after.size(); ++i)
        batch_.add(tree, key, only_after[i], Side::kNew, now);
      lone_records_.add_if_full(batch_);
      any = any || !only_before.empty() || !only_after.empty();
    }
    return any;
  }

  void match_moved_files(const std::function<Likeness>& likeness) {
    if (only_old_.empty() || only_new_.empty()) return;
    const auto compare = [&](const Version& a, uint32_t in_a, const Version& b, uint32_t in_b) {
      const auto order = a.entry(in_a).digest <=> b.entry(in_b).digest;
      return std::is_neq(order) ? order : likeness(a, in_a) <=> likeness(b, in_b);
    };
    std::stable_sort(only_old_.begin(), only_old_.end(),
                     [&](uint32_t a, uint32_t b) { return std::is_lt(compare(old_, a, old_, b)); });
    std::stable_sort(only_new_.begin(), only_new_.end(),
                     [&](uint32_t a, uint32_t b) { return std::is_lt(compare(new_, a, new_, b)); });

    const std::vector<uint32_t> gone = std::exchange(only_old_, {});
    auto was = gone.begin();
    for (const uint32_t now : std::exchange(only_new_, {})) {
      while (was != gone.end() && std::is_lt(compare(old_, *was, new_, now))) only_old_.push_back(*was++);
      if (was != gone.end() && std::is_eq(compare(old_, *was, new_, now)) && likeness(new_, now)) {
        add_moved_file(*was++, now);
      } else {
        only_new_.push_back(now);
      }
    }
    only_old_.insert(only_old_.end(), was, gone.end());
  }

  void add_moved_file(uint32_t was, uint32_t now) {
    const std::string from = old_.path(was);
    const std::string path = new_.path(now);
    if (!new_.has_records(now)) return tally_.add({.kind = Kind::kMoved, .path = path, .from = from});
    for (ListedRecords records = new_.records(now); !records.done(); records.next())
      tally_.add({Kind::kMoved, path, records.tree(), records.key(), from});
  }

  void add_lone_file(Side side, uint32_t file) {
    const Version& version = side == Side::kOld ? old_ : new_;
    if (!version.has_records(file))
      return tally_.add({side == Side::kOld ? Kind::kRemoved : Kind::kAdded, version.path(file)});
    for (ListedRecords records = version.records(file); !records.done(); records.next()) {
      batch_.add(records.tree(), records.key(), records.digest(), side, file);
      lone_records_.add_if_full(batch_);
    }
  }

  // A record has moved if another file now has its key and its value. The value alone is not enough, since
  // labels repeat.
  void match_moved_records() {
    lone_records_.add(std::move(batch_));
    for (LoneRecords::Cursor cursor = lone_records_.cursor(); !cursor.done();) {
      const std::string tree = std::get<0>(cursor.entry());
      const std::string key(std::get<1>(cursor.entry()));
      const hash::Sha256 digest = std::get<2>(cursor.entry());
      std::deque<uint32_t> sources;
      for (; !cursor.done(); cursor.next()) {
        const auto& [its_tree, its_key, its_digest, side, file] = cursor.entry();
        if (its_key != key || its_digest != digest || its_tree != tree) break;
        if (side == Side::kOld) {
          sources.push_back(file);
        } else if (sources.empty()) {
          tally_.add({Kind::kAdded, new_.path(file), tree, key});
        } else {
          tally_.add({Kind::kMoved, new_.path(file), tree, key, old_.path(sources.front())});
          sources.pop_front();
        }
      }
      for (const uint32_t file : sources) tally_.add({Kind::kRemoved, old_.path(file), tree, key});
    }
  }

  const Version& old_;
  const Version& new_;
  Tally& tally_;
  std::vector<uint32_t> only_old_;
  std::vector<uint32_t> only_new_;
  LoneRecords lone_records_;
  LoneRecords::Batch batch_;
};

}  // namespace

Changes compare(const Runtime& runtime, const Manifests& old_version, const Manifests& new_version,
                const std::function<void(const Change&)>& on_change) {
  Version before(old_version);
  const Version after(new_version);
  if (before.size() == 1 && after.size() == 1 && (before.is_nameless() || after.is_nameless()))
    before.call_its_file(after.path(0));
  Tally tally(runtime, on_change);
  Comparison(runtime, before, after, tally).run();
  return tally.finish();
}

}  // namespace dsverify::versions
