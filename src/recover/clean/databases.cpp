#include "recover/clean/databases.hpp"

#include "annotation/editing.hpp"
#include "annotation/lists.hpp"
#include "base/text.hpp"
#include "container/formats.hpp"
#include "container/lmdb/names.hpp"
#include "content/database_judge.hpp"
#include "content/loader/catalogue.hpp"
#include "io/path.hpp"
#include "recover/writing.hpp"
#include "sample/folders.hpp"

namespace dsverify::recover {
namespace {

// Null unless it is sound. No value is read.
std::optional<container::Walk> walk_keys(const Run& run, const io::Source& file) {
  const container::Survey survey = container::format_named(lmdb::kFormatName)->survey(file, std::nullopt);
  if (survey.access != container::Access::kRecords || has_damage(survey.notes.causes())) return std::nullopt;
  container::Walk walk =
      survey.container->walk(file, {.kernel = run.runtime.kernel, .wanted = [](uint64_t) { return false; }});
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

// Splits and numbered shards have the same keys by chance.
bool are_named_as_twins(Bytes one, Bytes other) {
  const auto without_digits = [](Bytes name) {
    std::string letters(name);
    std::erase_if(letters, is_digit);
    return letters;
  };
  return sample::split_of(one) == sample::split_of(other) && without_digits(one) != without_digits(other);
}

// For each tree, with the keys of the trees that it runs beside.
std::vector<KeySet> keys_by_tree(const container::Walk& walk, const DroppedKeys& dropped) {
  const std::vector<hash::Sha256> digests =
      walk.trees.size() > 1 ? digests_of_keys(walk) : std::vector<hash::Sha256>(1);
  std::vector<KeySet> keys(walk.trees.size());
  for (size_t from = 0; from < walk.trees.size(); ++from) {
    const auto own = dropped.find(walk.trees[from].name);
    for (size_t to = 0; own != dropped.end() && to < walk.trees.size(); ++to) {
      if (to == from ||
          (digests[to] == digests[from] && are_named_as_twins(walk.trees[to].name, walk.trees[from].name)))
        keys[to].insert(own->second.begin(), own->second.end());
    }
  }
  return keys;
}

// A binary integer, or a number in a named tree.
bool leaves_gaps(const DroppedKeys& dropped) {
  return std::any_of(dropped.begin(), dropped.end(), [](const auto& tree) {
    const Bytes key = tree.second.empty() ? Bytes() : Bytes(*tree.second.begin());
    const bool is_binary =
        (key.size() == sizeof(uint32_t) || key.size() == sizeof(uint64_t)) && key.find('\0') != Bytes::npos;
    return is_binary || (!tree.first.empty() && parse_number<uint64_t>(key));
  });
}

// A sound database, and what is to become of each of its records.
class DatabaseRewrite {
 public:
  DatabaseRewrite(Run& run, const io::Source& file, container::Walk walk, const sample::MetaInfo& meta_info,
                  const DroppedKeys& dropped, Reindexing::Keys keys)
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
  bool changes_index() const { return !reindexing_.new_values().empty(); }

  void write(io::AtomicFile& out) const {
    write_database(file_, walk_,
                   {[this](uint32_t tree, Bytes key) { return new_key(tree, key); }, reindexing_.new_values(),
                    [&](uint32_t, Bytes) { throw io::Error(io::Error::Access::kWrite, out.path(), EIO); }},
                   out);
  }

 private:
  std::optional<std::string> new_key(uint32_t tree, Bytes key) const {
    if (tree == 0) return reindexing_.new_key(key);
    return dropped_[tree].contains(key) ? std::nullopt : std::optional<std::string>(key);
  }

  const io::Source& file_;
  container::Walk walk_;
  std::vector<KeySet> dropped_;
  Reindexing reindexing_;
};

void plan_meta_info(Run& run, const std::string& database, const KeySet& keys, ContainerPlan& plan) {
  const std::string path = io::join(io::folder_of(database), sample::kMetaInfoName);
  const std::string text = io::read_start(run.dataset.on_disk(path), annotation::kLargestList);
  const annotation::Rows rows = rows_of_meta_info(text, keys);
  if (rows.empty()) return;
  const auto write = [splices = annotation::lines_without(text, rows)](
                         const io::File& file, io::AtomicFile& out) { write_spliced(file, splices, out); };
  plan.steps.push_back({{path, true, rows.size()}, write});
}

}  // namespace

ContainerPlan plan_database(Run& run, const std::string& path, const DroppedKeys& dropped,
                            Reindexing::Keys keys) {
  if (container::format_named(lmdb::kFormatName)->in_use(run.dataset.on_disk(path))) return {Reason::kInUse};
  const io::File file(run.dataset.on_disk(path), run.runtime.io);
  std::optional<container::Walk> walk = walk_keys(run, file);
  if (!walk) return {Reason::kDamagedContainer};
  const sample::MetaInfo meta_info = content::read_meta_info_beside(run, path);
  const DatabaseRewrite rewrite(run, file, std::move(*walk), meta_info, dropped, keys);
  if (!rewrite.is_possible()) return {Reason::kIndexNotMendable};

  // It is walked again then, so that the keys of only one database are held at a time.
  const auto write = [&run, path, dropped, keys](const io::File& original, io::AtomicFile& out) {
    std::optional<container::Walk> again = walk_keys(run, original);
    if (!again) throw io::Error(io::Error::Access::kRead, path, EIO);
    DatabaseRewrite(run, original, std::move(*again), content::read_meta_info_beside(run, path), dropped,
                    keys)
        .write(out);
  };
  ContainerPlan plan{.leaves_gaps = leaves_gaps(dropped)};
  const uint64_t records = rewrite.count_dropped();
  if (records != 0 || rewrite.changes_index()) plan.steps.push_back({{path, true, records}, write});
  if (!meta_info.empty() && dropped.contains("")) plan_meta_info(run, path, dropped.at(""), plan);
  return plan;
}

std::vector<std::string> twins_of(Run& run, const std::string& path,
                                  const std::vector<DatabaseSummary>& databases) {
  const auto keys_of = [&](const std::string& database) {
    const std::optional<container::Walk> walk =
        walk_keys(run, io::File(run.dataset.on_disk(database), run.runtime.io));
    return walk ? digests_of_keys(*walk) : std::vector<hash::Sha256>();
  };
  const auto own = std::find_if(databases.begin(), databases.end(),
                                [&](const DatabaseSummary& each) { return each.path == path; });
  const Bytes folder = content::folder_for_container(path);
  std::vector<std::string> twins;
  for (const DatabaseSummary& other : databases) {
    const Bytes its_folder = content::folder_for_container(other.path);
    if (own != databases.end() && other.records == own->records &&
        io::folder_of(its_folder) == io::folder_of(folder) &&
        are_named_as_twins(io::name_of(its_folder), io::name_of(folder)) &&
        keys_of(other.path) == keys_of(path))
      twins.push_back(other.path);
  }
  return twins;
}

}  // namespace dsverify::recover
