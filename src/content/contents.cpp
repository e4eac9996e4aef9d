#include "content/contents.hpp"

#include "content/database_judge.hpp"
#include "content/member_judge.hpp"
#include "content/row_judge.hpp"
#include "content/shard_indexes.hpp"
#include "sample/impostor.hpp"
#include "sample/layouts.hpp"
#include "sample/shard_index.hpp"

namespace dsverify::content {

Contents::Contents(Run& run, Decoding& decoding, const verify::Inventory& inventory, Scope scope)
    : run_(run),
      decoding_(decoding),
      inventory_(inventory),
      scope_(std::move(scope)),
      files_(run, decoding, inventory, scope_) {
  // An index is read by whichever shard has what it describes.
  for (const verify::Item& item : inventory.plain_files) {
    const Bytes name = item.file->path.name();
    if (name == sample::kMetaInfoName || sample::shard_index_kind(name))
      run.ledger.mark(*item.file, mark::kShared);
  }
}

std::unique_ptr<verify::RecordJudge> Contents::judge_of(const verify::Subject& subject,
                                                        verify::Loaded& loaded) {
  if (subject.is_database()) return std::make_unique<DatabaseJudge>(run_, decoding_, subject, loaded);
  if (subject.format->holds == container::Holds::kRows)
    return std::make_unique<RowJudge>(run_.runtime, decoding_, subject, loaded);
  return std::make_unique<MemberJudge>(run_.runtime, decoding_, subject, loaded);
}

std::optional<Finding> Contents::judge_start(const verify::Item& item, Bytes start) const {
  const Bytes name = item.file->path.name();
  if (!sample::has_image_extension(name) || name.starts_with("._")) return std::nullopt;
  const std::optional<Reason> what = sample::impostor_of_image(start);
  if (!what) return std::nullopt;
  return finding_with(Cause::kDecodeFailed, item.file->path.text(), {*what});
}

void Contents::conclude(verify::Covered& covered) {
  if (!scope_.quick) covered += files_.conclude();
  const Shards shards{run_, inventory_, scope_, decoding_.asked};
  IndexOutcome outcome = check_shard_indexes(shards, covered);
  check_shard_families(shards, outcome.spoken_for);
  untested_totals_ = std::move(outcome.untested_totals);
  decoding_.conclude(run_.findings, covered);
}

}  // namespace dsverify::content
