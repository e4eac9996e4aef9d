// LMDB as a format: what its meta pages tell, alone and beside the manifest's.
#include "formats/container/lmdb/database.hpp"

#include "core/io/path.hpp"
#include "formats/container/lmdb/diagnosis.hpp"
#include "formats/container/lmdb/liblmdb.hpp"
#include "formats/container/lmdb/names.hpp"
#include "formats/container/lmdb/page.hpp"
#include "formats/container/lmdb/repair.hpp"
#include "formats/media/sample/impostor.hpp"

namespace dsverify::lmdb {
namespace {

using container::Access;
using container::Listed;
using container::Survey;
using State = Head::State;

Remark writer_of(const Format& format) {
  if (format == Format{kVersion10, sizeof(size_t), std::endian::native}) return {Reason::kLmdb10Writer};
  return Remark::of(
      format.order == std::endian::little ? Reason::kLittleEndianWriter : Reason::kBigEndianWriter,
      {format.is_10() ? "1.0" : "0.9", std::to_string(8 * format.word_size)});
}

bool compacted(const Meta& meta) {
  return meta.commit == 1 && meta.free.root == kNoPage && meta.main.root == meta.last_page;
}

class Database final : public container::Container {
 public:
  Database(const io::Source& file, const std::optional<Listed>& listed)
      : head_(read_head(file)), is_listed_(listed.has_value()), listed_(listed.value_or(Listed{})) {
    if (is_listed_) was_ = listed_.header;
  }

  Survey survey(const io::Source& file) {
    Survey survey{.version = head_.raw};
    if (file.failure()) return survey;
    if (head_.state == State::kNotLmdb) {
      const io::Chunk start = file.read(0, 64 * kKiB);
      survey.notes.note(Cause::kNotLmdb).reason = sample::impostor(start.bytes()).value_or(Reason::kNone);
      return survey;
    }
    survey_length(file, survey.notes);
    note_faults(survey.notes, Cause::kStructure, head_.faults);
    if (head_.state == State::kCut || head_.state == State::kBroken) return survey;

    survey.access = head_.state == State::kOpaque ? Access::kBytes : Access::kRecords;
    survey.covered = head_.covered(file.size());
    survey.claimed = head_.used_length();
    survey.page_size = head_.page_size;
    survey.header = Header{head_.format, head_.page_size, head_.meta};
    survey.as_listed = same_meta();
    if (is_listed_ && !same_commit()) survey.commits = {was_.meta.commit, head_.meta.commit};
    survey_readability(survey.notes);
    return survey;
  }

  container::Walk walk(const io::Source& file, const WalkPlan& plan) const override {
    Walk walk = lmdb::walk(file, head_, plan);
    diagnose(file, head_, walk);
    if (walk.sound && !file.failure()) {
      if (walk.record_count == 0 && walk.counted_all) walk.notes.note(Cause::kEmptyDatabase);
      if (!cut_) remark_on_whole(file, walk);
    }
    return {std::move(static_cast<container::Walk&>(walk))};
  }

  // As much as can be said of a differing meta without a walk.
  Notes judge_quickly(const io::Source& /*file*/) const override {
    Notes notes;
    if (!is_listed_ || same_meta()) return notes;
    const uint64_t listed = was_.meta.main.entries;
    const uint64_t found = head_.meta.main.entries;
    if (!listed_.has_records || head_.state == State::kOpaque) {
      notes.note(Cause::kPagesCorrupt);
    } else if (same_commit() && !head_.meta.laid_out_unlike(was_.meta)) {
      note_faults(notes, Cause::kStructure, changed_fields());
    } else if (found != listed && !head_.meta.main.has(tree_flag::kDupSort)) {
      notes.note(found < listed ? Cause::kRecordMissing : Cause::kRecordExtra).count =
          std::max(found, listed) - std::min(found, listed);
    } else {
      notes.note(Cause::kMetaDiffers);
    }
    return notes;
  }

  std::vector<std::string> first_keys(const io::Source& file) const override {
    uint64_t number = head_.meta.main.root;
    for (unsigned depth = 0; depth < kMaxDepth && number < file.size() / head_.page_size; ++depth) {
      const io::Chunk page = file.read(number * head_.page_size, head_.page_size);
      if (!page.readable(number * head_.page_size, head_.page_size)) break;
      const std::optional<PageKind> kind = kind_of(PageHeader::read(head_.format, page.bytes()));
      std::vector<Node> nodes;
      Faults unreported;
      if (!kind || kind == PageKind::kPacked ||
          !read_nodes(head_.format, page.bytes(), *kind, 0, number, nodes, unreported) || nodes.empty())
        break;
      number = nodes[0].number;
      if (kind == PageKind::kBranch) continue;
      std::vector<std::string> keys(nodes.size());
      std::ranges::transform(nodes, keys.begin(), &Node::key);
      return keys;
    }
    return {};
  }

  Finding explain_difference(const container::Walk& walk) const override {
    if (same_meta()) {
      // In an order that cannot be checked, a changed separator would pass for unused space.
      const bool order_proven =
          !walk.notes.has(Cause::kKeyOrder) &&
          std::all_of(walk.trees.begin(), walk.trees.end(), std::mem_fn(&container::Tree::order_known));
      return {order_proven ? Cause::kUnusedSpaceDiffers : Cause::kOrderUnproven};
    }
    const bool rebuilt = head_.meta.laid_out_unlike(was_.meta) && !walk.notes.has(Cause::kLeakedPages);
    if (same_commit() && !rebuilt) return finding_of(Cause::kStructure, changed_fields());
    return {compacted(head_.meta) ? Cause::kCompacted : Cause::kRewritten};
  }

  std::string read_version(const io::Source& file) const override { return read_head(file).raw; }

 private:
  bool same_commit() const {
    return is_listed_ && was_.format == head_.format && was_.page_size == head_.page_size &&
           was_.meta.commit == head_.meta.commit;
  }
  bool same_meta() const { return same_commit() && !changed_fields(); }
  Faults changed_fields() const { return compare_metas(head_.meta_page, was_.meta, head_.meta); }

  // If only the number of the last page is not the manifest's, the number is wrong and not the length.
  void correct_last_page() {
    const bool same_trees =
        same_commit() && head_.meta.main == was_.meta.main && head_.meta.free == was_.meta.free;
    if (!same_trees || head_.meta.last_page == was_.meta.last_page) return;
    head_.faults.add(changed_fields());
    head_.meta.last_page = was_.meta.last_page;
  }

  // The least that the file should hold. Reads the free tree if the file is short.
  uint64_t length_due(const io::Source& file) const {
    switch (head_.state) {
      case State::kCut:
        if (listed_.covered > file.size()) return listed_.covered;
        return std::max<uint64_t>(2 * std::min(head_.page_size, 65536U), 8 * kKiB);
      // Its free list cannot be read, so only the manifest can excuse a short file.
      case State::kOpaque: return same_meta() ? listed_.covered : head_.used_length();
      case State::kWalkable: return may_be_short(file) ? 0 : head_.used_length();
      case State::kNotLmdb:
      case State::kBroken: break;
    }
    return 0;
  }

  bool may_be_short(const io::Source& file) const {
    if (file.size() >= head_.used_length()) return false;
    const bool short_as_listed = same_meta() && file.size() >= listed_.covered && !listed_.cut_was_ignored;
    return short_as_listed || missing_pages_are_free(file, head_) || file.failure();
  }

  void survey_length(const io::Source& file, Notes& notes) {
    if (head_.state == State::kWalkable && file.size() < head_.used_length()) correct_last_page();
    const uint64_t due = length_due(file);
    cut_ = file.size() < due;
    if (cut_) notes.replace({.cause = Cause::kTruncated, .expected = due, .actual = file.size()});
  }

  void survey_readability(Notes& notes) const {
    if (head_.state == State::kOpaque) {
      const Remark unknown{Reason::kUnknownVersion, std::to_string(head_.format.version)};
      notes.note(Cause::kPagesOnly, head_.encrypted() ? Remark{Reason::kEncrypted} : unknown);
      return;
    }
    if (!is_native(head_.format)) notes.note(Cause::kForeignFormat, writer_of(head_.format));
    if (!head_.faults && head_.meta.main.root == kNoPage && head_.meta.main.entries == 0)
      notes.note(Cause::kEmptyDatabase);
  }

  // For a file that is sound and not cut, which liblmdb can safely be asked about.
  void remark_on_whole(const io::Source& file, Walk& walk) const {
    if (walk.leaked_pages != 0) walk.notes.note(Cause::kLeakedPages).actual = walk.leaked_pages;
    const std::optional<std::string> path = file.local_path();
    if (!path || !is_native(head_.format) || file.changed()) return;
    const Opinion opinion = ask_liblmdb(*path, head_);
    note_faults(walk.notes, Cause::kStructure, opinion.disagreements);
    if (opinion.refusal.empty()) return;
    walk.notes.note(opinion.out_of_resources ? Cause::kLiblmdbNotAsked : Cause::kRefusedByLiblmdb).detail =
        opinion.refusal;
  }

  Head head_;
  bool is_listed_;
  Listed listed_;
  Header was_;
  bool cut_ = false;
};

bool has_database_name(Bytes path) { return io::name_of(path) == kDataFileName || path.ends_with(".lmdb"); }

Survey survey_database(const io::Source& file, const std::optional<Listed>& listed) {
  auto database = std::make_unique<Database>(file, listed);
  Survey survey = database->survey(file);
  survey.container = std::move(database);
  return survey;
}

}  // namespace

constexpr container::Format kFormat{
    .name = kFormatName,
    .identity = container::Identity::kRecords,
    .holds = container::Holds::kValues,
    .promises = has_database_name,
    .claims = [](Bytes start, const io::Source&) { return start.size() >= kMagicSpan && has_magic(start); },
    .survey = survey_database,
    .in_use = is_open,
    .is_other_data = is_other_data};

}  // namespace dsverify::lmdb
