#include "meaning/content/contents.hpp"

#include "formats/media/sample/impostor.hpp"
#include "formats/media/sample/layouts.hpp"
#include "formats/media/sample/shard_index.hpp"
#include "meaning/content/database_judge.hpp"
#include "meaning/content/loader/checks.hpp"
#include "meaning/content/member_judge.hpp"
#include "meaning/content/profiler.hpp"
#include "meaning/content/row_judge.hpp"
#include "meaning/content/shard_indexes.hpp"

namespace dsverify::content {

Contents::Contents(Run& run, Decoding& decoding, const verify::Inventory& inventory, Scope scope)
    : run_(run),
      decoding_(decoding),
      inventory_(inventory),
      scope_(std::move(scope)),
      files_(run, decoding, scope_) {
  if (decoding.asked) loader_ = std::make_unique<LoaderChecks>(run, decoding, inventory, scope_);
  if (decoding.classes) decoding.keep = std::max(decoding.keep, sample::Keep::kValues);
  if (decoding.no_leaks && decoding.profiler == nullptr) {
    profiler_ = std::make_unique<Profiler>(run.runtime.io.tmp_dir);
    decoding.profiler = profiler_.get();
    decoding.keep = std::max(decoding.keep, sample::Keep::kFingerprint);
  }
  // An index is read by whichever shard has what it describes.
  for (const verify::Item& item : inventory.plain_files) {
    const Bytes name = item.file->path.name();
    if (name == sample::kMetaInfoName || sample::shard_index_kind(name))
      run.ledger.mark(*item.file, mark::kShared);
  }
}

Contents::~Contents() = default;

void Contents::prepare() {
  if (loader_) loader_->prepare();
}

bool Contents::wants(const verify::Item& item) const {
  return files_.wants(item) || (loader_ && loader_->wants(*item.file));
}

void Contents::judge_file(const verify::Item& item, Bytes content, verify::Verdicts& findings) {
  if (run_.runtime.io.monitor.cancel) throw Cancelled();
  files_.wants(item) ? files_.decode(item, content, findings) : loader_->judge(*item.file, content);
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
  covered += files_.covered();
  if (loader_) covered += {.annotations = loader_->conclude()};
  const Shards shards{run_, inventory_, scope_, decoding_.asked};
  IndexOutcome outcome = check_shard_indexes(shards, covered);
  check_shard_families(shards, outcome.spoken_for);
  untested_totals_ = std::move(outcome.untested_totals);
  decoding_.conclude(run_.findings, covered);
}

Removal Contents::trace_removal(const BadItems& bad) { return loader_->trace_removal(bad); }

}  // namespace dsverify::content
