#include "operations/reading/holdings.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include "dsverify/dsverify.hpp"

namespace dsverify::reading {
namespace {

using container::RecordCursor;
using container::RecordState;

constexpr const char* kWhatOpens = "a reader takes an LMDB database, a folder or an uncompressed tar archive";

// Gathers keys that come in order, for an index and a version of their own.
class Gathering {
 public:
  explicit Gathering(const Run& run) : writer_(run.runtime.io.tmp_dir, sizeof(Facts)) {}

  void add(Bytes key, const Facts& facts) {
    if (last_key_ == key)
      throw UsageError(
          fmt::format("two records are called '{}', so a key does not say which is meant", printable(key)));
    last_key_ = key;
    writer_.add(key, raw_bytes(facts));
    version_.add_record(key, facts.has_digest ? facts.digest : hash::sha256(raw_bytes(facts)));
  }

  Holdings finish(std::function<std::unique_ptr<Store>()> open_store, bool has_every_key = true) {
    return {writer_.finish(), std::move(open_store), to_hex(view(version_.finish())), has_every_key};
  }

 private:
  KeyIndexWriter writer_;
  manifest::RecordsDigest version_;
  std::optional<std::string> last_key_;
};

// A database has no digest of its bytes, so it is no file of a folder.
Holdings holdings_of_folder(Run& run, const Manifests& manifests) {
  Gathering gathering(run);
  manifests.for_each_entry_in_order([&](const Manifest& manifest, const manifest::Entry& file, Bytes path) {
    if (file.database() == nullptr)
      gathering.add(path, {.digest = file.digest, .size = file.size, .digest_kind = manifest.kind_of(file)});
  });
  const auto open_store = std::bind_front(open_folder, run.dataset.root);
  if (!manifests.empty()) return gathering.finish(open_store);

  list_dataset(run, manifests, "");
  const io::Listing& listing = run.dataset.listing;
  for (const File& file : listing.files)
    gathering.add(file.path.text(), {.size = file.stamp.size, .has_digest = false});
  const auto hides_files = [](const auto& oddity) {
    return oddity.kind == io::Listing::Oddity::Kind::kUnreadable;
  };
  return gathering.finish(open_store, std::ranges::none_of(listing.oddities, hides_files));
}

// Works for the trees of a manifest and for those of a walk.
template <class Tree>
uint32_t place_of_tree(const std::vector<Tree>& trees, const std::string& name, bool main_is_empty) {
  const auto found = std::ranges::find(trees, name, &Tree::name);
  if (found == trees.end() || (name.empty() && main_is_empty && trees.size() > 1)) {
    std::string names;
    for (const Tree& tree : trees) names += tree.name.empty() ? "" : " '" + printable(tree.name) + "'";
    throw UsageError(names.empty() ? "it has no named databases"
                                   : "choose one of its named databases:" + names);
  }
  if ((found->flags & lmdb::tree_flag::kDupSort) != 0)
    throw UsageError("its keys can each have several values (DUPSORT), so it is no mapping");
  return static_cast<uint32_t>(found - trees.begin());
}

// The manifest stays open, so that one which takes its place changes nothing.
KeyIndex::ReadRange hold_open(const std::string& path) {
  const auto file = std::make_shared<io::Descriptor>(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!*file) throw manifest::Unreadable(errno);
  return [file](uint64_t offset, uint64_t size) {
    std::string bytes(size, '\0');
    const auto [got, error] = file->read_at(offset, bytes, size);
    if (error != 0) throw manifest::Unreadable(error);
    bytes.resize(got);
    return bytes;
  };
}

// One file of records.
class ContainerHoldings {
 public:
  ContainerHoldings(Run& run, std::string path, std::string tree)
      : run_(run), path_(std::move(path)), on_disk_(run.dataset.on_disk(path_)), tree_(std::move(tree)) {}

  std::optional<Holdings> as_listed(const Manifest& manifest, const manifest::Entry& entry) {
    if (!entry.container || entry.container->opaque)
      throw UsageError(fmt::format("its manifest lists no records of it, and {}", kWhatOpens));
    const container::Format& format = require_readable(container::format_named(entry.container->format));
    std::vector<manifest::Tree> trees = manifest.reader->trees(*entry.container);
    manifest::Tree& tree = trees.at(place_of_tree(trees, tree_, !trees.empty() && trees[0].blocks.empty()));
    if (container::is_database(&format)) {
      return Holdings{KeyIndex(hold_open(manifest.path), std::move(tree.blocks), sizeof(hash::Sha256)),
                      opener(format), to_hex(view(entry.digest))};
    }
    // A manifest does not say where members lie.
    const io::Opened opened = run_.dataset.open(path_, run_.runtime.io);
    if (!opened.file && opened.error != ENOENT)
      throw io::Error(io::Error::Access::kRead, path_, opened.error);
    const std::optional<container::Walk> walk = opened.file ? walk_keys(format, *opened.file) : std::nullopt;
    const container::Records none(run_.runtime.io.tmp_dir);
    RecordCursor found(walk ? *walk->records : none);
    Gathering gathering(run_);
    for (manifest::RecordReader listed(*manifest.reader, tree); !listed.done(); listed.next()) {
      while (!found.done() && (found.key() < listed.key() || !is_record(found.state()))) found.next();
      Facts facts =
          !found.done() && found.key() == listed.key() ? facts_of(found) : Facts{.was_found = false};
      facts.digest = from_raw_bytes<hash::Sha256>(listed.digest());
      facts.has_digest = true;
      gathering.add(listed.key(), facts);
    }
    return gathering.finish(opener(format));
  }

  std::optional<Holdings> as_found() {
    const io::LocalFile file(on_disk_, run_.runtime.io);
    const container::Format& format = require_readable(container::recognised_format(path_, file));
    const std::optional<container::Walk> walk = walk_keys(format, file);
    if (!walk) return report_unreadable(format.survey(file, std::nullopt).notes);
    RecordCursor cursor(*walk->records);
    const uint32_t tree = place_of_tree(walk->trees, tree_, !cursor.in_tree(0));
    Gathering gathering(run_);
    for (; !cursor.done(); cursor.next()) {
      if (cursor.tree() != tree || !is_record(cursor.state())) continue;
      Facts facts = container::is_database(&format) ? Facts{.has_digest = false} : facts_of(cursor);
      if (facts.offset != container::kNotStored)
        facts.digest = hash::sha256(file.read(facts.offset - kMemberHeaderSize, kMemberHeaderSize).bytes());
      gathering.add(cursor.key(), facts);
    }
    return gathering.finish(opener(format), walk->sound && !file.failure());
  }

 private:
  static const container::Format& require_readable(const container::Format* format) {
    if (format == nullptr || (!container::is_database(format) && format->holds != container::Holds::kShard))
      throw UsageError(kWhatOpens);
    return *format;
  }

  static bool is_record(const RecordState& state) {
    return state.kind != RecordState::Kind::kGap && state.kind != RecordState::Kind::kTrusted;
  }

  static Facts facts_of(const RecordCursor& member) {
    const RecordState& state = member.state();
    if (state.offset == container::kNotStored)
      throw UsageError(
          fmt::format("'{}' is compressed or sparse, and {}", printable(member.key()), kWhatOpens));
    return {.offset = state.offset,
            .size = state.size,
            .has_digest = false,
            .was_found = state.kind != RecordState::Kind::kLost};
  }

  std::optional<container::Walk> walk_keys(const container::Format& format, const io::Source& file) const {
    const container::Survey survey = format.survey(file, std::nullopt);
    if (survey.access != container::Access::kRecords) return std::nullopt;
    if (!survey.seekable) throw UsageError(fmt::format("it is compressed, and {}", kWhatOpens));
    return survey.container->walk(file, container::WalkPlan::for_keys(run_.runtime.kernel));
  }

  std::nullopt_t report_unreadable(const Notes& notes) {
    for (const Cause cause : notes.causes()) {
      Finding finding = notes.at(cause);
      finding.path = path_;
      run_.findings.add(std::move(finding));
    }
    if (run_.findings.clean()) throw UsageError(kWhatOpens);
    return std::nullopt;
  }

  std::function<std::unique_ptr<Store>()> opener(const container::Format& format) const {
    if (container::is_database(&format)) return std::bind_front(open_database, on_disk_, tree_);
    return std::bind_front(open_archive, on_disk_);
  }

  Run& run_;
  std::string path_;
  std::string on_disk_;
  std::string tree_;
};

}  // namespace

std::optional<Holdings> find_holdings(Run& run, const Manifests& manifests, const std::string& tree) {
  const Dataset& dataset = run.dataset;
  const std::string path =
      dataset.single_file.empty() ? std::string(container::kDataFileName) : dataset.single_file;
  if (const manifest::Entry* entry = manifests.entry_of(path))
    return ContainerHoldings(run, path, tree).as_listed(*manifests.governor(path), *entry);
  if (!dataset.has(path)) {
    if (!tree.empty()) throw UsageError("it is a folder of files, and has no named databases");
    return holdings_of_folder(run, manifests);
  }
  if (manifests.empty()) return ContainerHoldings(run, path, tree).as_found();
  run.findings.add({.cause = Cause::kNoManifest, .count = 1, .total = 1, .examples = {{"", path}}});
  return std::nullopt;
}

}  // namespace dsverify::reading
