#include "operations/recover/edit/databases.hpp"

#include "core/base/text.hpp"
#include "core/io/path.hpp"
#include "formats/container/formats.hpp"
#include "formats/container/lmdb/names.hpp"
#include "formats/media/sample/impostor.hpp"
#include "meaning/content/database_judge.hpp"
#include "meaning/conventions/lines.hpp"
#include "meaning/infer/sequences.hpp"
#include "meaning/infer/vocabulary.hpp"
#include "operations/recover/edit/rewriting.hpp"

namespace dsverify::recover {
namespace {

// Null unless it is sound. No value is read.
std::optional<container::Walk> walk_keys(const Run& run, const io::Source& file) {
  const container::Survey survey = container::format_named(lmdb::kFormatName)->survey(file, std::nullopt);
  if (survey.access != container::Access::kRecords || has_damage(survey.notes.causes())) return std::nullopt;
  container::Walk walk = survey.container->walk(file, container::WalkPlan::for_keys(run.runtime.kernel));
  if (!walk.sound || file.failure() || has_damage(walk.notes.causes()) || walk.notes.has(Cause::kKeyOrder))
    return std::nullopt;
  return walk;
}

// For each tree, a digest of its keys.
std::vector<hash::Sha256> digests_of_keys(const container::Walk& walk) {
  std::vector<hash::Sha256> digests;
  container::RecordCursor cursor(*walk.records);
  for (uint32_t tree = 0; tree < walk.trees.size(); ++tree) {
    manifest::RecordsDigest digest;
    for (; cursor.in_tree(tree); cursor.next()) digest.add_record(cursor.key(), {});
    digests.push_back(digest.finish());
  }
  return digests;
}

// For each tree, with the keys of the trees that have the very same keys as one that loses some.
std::vector<KeySet> keys_by_tree(const container::Walk& walk, const DroppedKeys& dropped) {
  const std::vector<hash::Sha256> digests =
      walk.trees.size() > 1 ? digests_of_keys(walk) : std::vector<hash::Sha256>(1);
  std::vector<KeySet> keys(walk.trees.size());
  for (size_t from = 0; from < walk.trees.size(); ++from) {
    const auto own = dropped.find(walk.trees[from].name);
    for (size_t to = 0; own != dropped.end() && to < walk.trees.size(); ++to) {
      if (digests[to] == digests[from] &&
          !infer::are_of_two_splits(walk.trees[to].name, walk.trees[from].name))
        keys[to].insert(own->second.begin(), own->second.end());
    }
  }
  return keys;
}

// For keys that are not closed up: a binary integer, or a number with or without an extension.
bool leaves_gaps(const KeySet& dropped) {
  const Bytes key = dropped.empty() ? Bytes() : Bytes(*dropped.begin());
  const bool is_binary =
      (key.size() == sizeof(uint32_t) || key.size() == sizeof(uint64_t)) && key.find('\0') != Bytes::npos;
  return is_binary || (key.find('.') != Bytes::npos && parse_number<uint64_t>(io::without_extension(key)));
}

// A sound database, and what is to become of each of its records.
class DatabaseRewrite {
 public:
  DatabaseRewrite(Run& run, const io::Source& file, container::Walk walk,
                  const conventions::MetaInfo& meta_info, const DroppedKeys& dropped, Reindexing::Keys keys)
      : file_(file),
        walk_(std::move(walk)),
        dropped_(keys_by_tree(walk_, dropped)),
        reindexing_(run, file, walk_, meta_info, dropped_[0], keys) {}

  bool is_possible() const { return reindexing_.succeeded(); }

  uint64_t count_dropped() const {
    uint64_t count = 0;
    for (container::RecordCursor cursor(*walk_.records); !cursor.done(); cursor.next())
      count += new_key(cursor.tree(), cursor.key()) ? 0U : 1U;
    return count;
  }
  KeySet keys_cut() const {
    KeySet keys;
    for (container::RecordCursor cursor(*walk_.records); cursor.in_tree(0); cursor.next()) {
      if (!new_key(0, cursor.key())) keys.emplace(cursor.key());
    }
    return keys;
  }
  uint64_t samples_renumbered() const { return reindexing_.samples_renumbered(); }

  // `account` is what decoding has made of it.
  std::optional<Finding> doubt(const Account& account, const DescribedKeys& described) const {
    const std::string& path = account.path;
    std::vector<std::string> keys;
    std::set<uint32_t> trees;
    for (container::RecordCursor cursor(*walk_.records); !cursor.done(); cursor.next()) {
      trees.insert(cursor.tree());
      if (!reindexing_.explains(cursor.key())) keys.emplace_back(cursor.key());
    }
    if (trees.size() > 1)
      return Finding{Cause::kUnsureGuess, path, "its tree " + walk_.trees[*trees.rbegin()].name};
    if (reindexing_.closes_gaps()) {
      if (!keys.empty()) return Finding{Cause::kLabelsMayShift, path, "its key " + keys.front()};
      // With no index to say so, two series of images may be two classes, and not the parts of one sample.
      const bool takes_other_images = described.is_guessed && !changes_index() &&
                                      account.decoded > reindexing_.samples_before() &&
                                      count_dropped() > dropped_[0].size();
      return takes_other_images ? std::optional(Finding{Cause::kUnsureGuess, path, "one series of its keys"})
                                : std::nullopt;
    }
    const size_t explained = std::erase_if(keys, described.is_explained);
    if (account.not_decoded > explained || keys.size() > account.decoded + account.failed)
      return Finding{Cause::kLabelsMayShift, path, "what it holds besides images"};
    if (!described.is_guessed) return std::nullopt;
    const KeySet& going = dropped_[*trees.begin()];
    const infer::Sequences sequences(keys, going);
    if (const std::optional<Finding> split = sequences.pairs_split())
      return Finding{Cause::kLabelsMayShift, path, "its key " + split->detail};
    // No loader counts through keys that a list names, or that are the paths of images.
    const bool is_named = described.naming == Reindexing::Keys::kNamedElsewhere;
    const bool are_paths = !going.empty() && sample::has_image_extension(*going.begin());
    if (!is_named && (leaves_gaps(going) || (!are_paths && sequences.gap_left({}))))
      return Finding{Cause::kGapInNumbers, path};
    return std::nullopt;
  }

  bool changes_index() const { return !reindexing_.new_values().empty(); }

  void write(io::AtomicFile& out) const {
    write_database(file_, walk_,
                   {[this](uint32_t tree, Bytes key) { return new_key(tree, key); }, reindexing_.new_values(),
                    [&](uint32_t, Bytes) { throw io::Error(io::Error::Access::kWrite, out.path(), EIO); }},
                   out);
  }

 private:
  bool follows_main_tree(uint32_t tree) const {
    return tree == 0 || (!dropped_[0].empty() && dropped_[tree] == dropped_[0]);
  }

  std::optional<std::string> new_key(uint32_t tree, Bytes key) const {
    if (follows_main_tree(tree)) return reindexing_.new_key(key);
    return dropped_[tree].contains(key) ? std::nullopt : std::optional<std::string>(key);
  }

  const io::Source& file_;
  container::Walk walk_;
  std::vector<KeySet> dropped_;
  Reindexing reindexing_;
};

void plan_meta_info(Run& run, const std::string& database, const KeySet& keys, ContainerPlan& plan) {
  const std::string path = io::join(io::folder_of(database), conventions::kMetaInfoName);
  const std::string text = io::read_start(run.dataset.on_disk(path), model::kLargestList);
  const model::Rows rows = rows_of_meta_info(text, keys);
  if (rows.empty()) return;
  const auto write = [splices = conventions::lines_without(text, rows)](
                         const io::File& file, io::AtomicFile& out) { write_spliced(file, splices, out); };
  plan.steps.push_back(rewrite_step(path, rows.size(), write));
}

}  // namespace

ContainerPlan plan_database(Run& run, const Account& account, const DroppedKeys& dropped,
                            const DescribedKeys& described) {
  const std::string& path = account.path;
  const Reindexing::Keys keys = described.naming;
  if (container::format_named(lmdb::kFormatName)->in_use(run.dataset.on_disk(path))) return {Reason::kInUse};
  const io::LocalFile file(run.dataset.on_disk(path), run.runtime.io);
  std::optional<container::Walk> walk = walk_keys(run, file);
  if (!walk) return {Reason::kDamagedContainer};
  const conventions::MetaInfo meta_info = content::read_meta_info_beside(run, path);
  const DatabaseRewrite rewrite(run, file, std::move(*walk), meta_info, dropped, keys);
  if (!rewrite.is_possible())
    return {keys == Reindexing::Keys::kNamedElsewhere ? Reason::kKeysNamed : Reason::kIndexNotMendable};

  // It is walked again then, so that the keys of only one database are held at a time.
  const auto write = [&run, path, dropped, keys](const io::File& original, io::AtomicFile& out) {
    std::optional<container::Walk> again = walk_keys(run, original);
    if (!again) throw io::Error(io::Error::Access::kRead, path, EIO);
    DatabaseRewrite(run, original, std::move(*again), content::read_meta_info_beside(run, path), dropped,
                    keys)
        .write(out);
  };
  ContainerPlan plan{.keys_cut = rewrite.keys_cut()};
  if (account.records != 0) plan.doubt = rewrite.doubt(account, described);
  const uint64_t records = rewrite.count_dropped();
  if (records != 0 || rewrite.changes_index())
    plan.steps.push_back({.step = {.path = path,
                                   .rewritten = true,
                                   .entries = records,
                                   .renumbered = rewrite.samples_renumbered() != 0},
                          .write = write});
  if (!meta_info.keys.empty() && dropped.contains("")) plan_meta_info(run, path, dropped.at(""), plan);
  return plan;
}

std::vector<std::vector<std::string>> databases_with_same_keys(Run& run,
                                                               const std::vector<DatabaseSummary>& databases,
                                                               const std::set<std::string>& wanted) {
  std::map<uint64_t, std::vector<std::string>> by_size;
  for (const DatabaseSummary& database : databases)
    by_size[database.records.value_or(0)].push_back(database.path);
  std::map<std::vector<hash::Sha256>, std::vector<std::string>> by_keys;
  for (const auto& [records, paths] : by_size) {
    const auto is_wanted = [&](const std::string& path) { return wanted.contains(path); };
    if (paths.size() == 1 || std::none_of(paths.begin(), paths.end(), is_wanted)) continue;
    for (const std::string& path : paths) {
      if (const std::optional<container::Walk> walk =
              walk_keys(run, io::LocalFile(run.dataset.on_disk(path), run.runtime.io)))
        by_keys[digests_of_keys(*walk)].push_back(path);
    }
  }
  std::vector<std::vector<std::string>> groups;
  groups.reserve(by_keys.size());
  for (auto& [keys, paths] : by_keys) groups.push_back(std::move(paths));
  return groups;
}

}  // namespace dsverify::recover
