#include "meaning/content/contents.hpp"

#include "formats/media/sample/impostor.hpp"
#include "meaning/content/database_judge.hpp"
#include "meaning/content/description_check.hpp"
#include "meaning/content/member_judge.hpp"
#include "meaning/content/row_judge.hpp"
#include "meaning/content/shard_indexes.hpp"
#include "meaning/conventions/conventions.hpp"
#include "meaning/conventions/databases/layouts.hpp"
#include "meaning/conventions/shards/shard_index.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::content {

std::unique_ptr<verify::RecordJudge> judge_of_records(Run& run, Decoding& decoding,
                                                      const verify::Subject& subject, verify::Loaded& loaded,
                                                      bool is_partial) {
  if (subject.is_database())
    return std::make_unique<DatabaseJudge>(run, decoding, subject, loaded, is_partial);
  if (subject.format->holds == container::Holds::kRows)
    return std::make_unique<RowJudge>(run.runtime, decoding, subject, loaded);
  return std::make_unique<MemberJudge>(run.runtime, decoding, subject, loaded);
}

Contents::Contents(Run& run, Decoding& decoding, const verify::Inventory& inventory, Scope scope)
    : run_(run),
      decoding_(decoding),
      inventory_(inventory),
      scope_(std::move(scope)),
      files_(run, decoding, scope_, inventory.stores) {
  // A copy that matches its manifest passes a plain check, whatever its description says.
  const auto is_listed = [](const verify::Item& item) {
    return item.expected != nullptr && item.file->path.name() == model::kDescriptionName;
  };
  if (decoding.asked || std::ranges::none_of(inventory.plain_files, is_listed))
    declared_ = load_description(run, inventory, decoding.description_file);
  if (decoding.no_leaks || decoding.counts_duplicates) {
    decoding.originals = &originals_.emplace(run.runtime.io.tmp_dir);
    copies::Originals::ask_for_samples(decoding.keep);
  }
  // An index is read by whichever shard has what it describes.
  for (const verify::Item& item : inventory.plain_files) {
    const Bytes name = item.file->path.name();
    if (conventions::is_meta_info(name) || conventions::shard_index_kind(name))
      run.ledger.mark(*item.file, mark::kShared);
    if (name.starts_with("._") && item.expected == nullptr && (scope_.quick || !files_.wants(item)) &&
        infer::is_stray(item.file->path.text()))
      run.findings.add(finding_with(Cause::kStrayFile, item.file->path.text(), {Reason::kTakenForImage}));
  }
}

Contents::~Contents() = default;

void Contents::prepare() {
  if (!decoding_.asked) return;
  check_ = std::make_unique<DescriptionCheck>(run_, decoding_, inventory_, scope_, declared_);
  decoding_.described = check_.get();
  if (!decoding_.classes) decoding_.classes = structure().description.classes;
  if (!decoding_.shape) decoding_.shape = structure().description.shape;
  decoding_.keep.values = decoding_.classes.has_value();
}

Structure& Contents::structure() { return check_->structure; }

const LeakedFromTraining& Contents::leaked() const { return check_->leaked; }

bool Contents::wants(const verify::Item& item) const {
  if (files_.wants(item)) return true;
  if (check_ || !decoding_.asked) return check_ && check_->wants(*item.file);
  // The survey asks this of large files, before it is known what they are.
  const bool has_labels = std::ranges::count(conventions::kAll, io::extension_of(item.file->path.name()),
                                             &model::Convention::labels_extension) != 0;
  return (has_labels && item.file->stamp.size <= model::kLargestLabels) ||
         (declared_ && item.file->stamp.size <= verify::kLargestWholeFile);
}

void Contents::judge_file(const verify::Item& item, Bytes content, verify::Verdicts& findings) {
  if (run_.runtime.io.monitor.cancel) throw Cancelled();
  files_.decode(item, content, findings);
}

void Contents::judge_large_file(const verify::Item& item, const io::Source& file,
                                verify::Verdicts& findings) {
  files_.load(item, file, findings);
}

std::unique_ptr<verify::RecordJudge> Contents::judge_of(const verify::Subject& subject,
                                                        verify::Loaded& loaded) {
  return judge_of_records(run_, decoding_, subject, loaded,
                          declared_ && declared_->may_lack(folder_for_container(subject.path)));
}

std::optional<Finding> Contents::judge_start(const verify::Item& item, Bytes start) const {
  const Bytes name = item.file->path.name();
  if (!sample::may_be_image(name) || name.starts_with("._") || sample::is_no_image_after_all(name, start))
    return std::nullopt;
  const std::optional<Reason> what = sample::impostor_of_image(start);
  if (!what) return std::nullopt;
  return finding_with(Cause::kDecodeFailed, item.file->path.text(), {*what});
}

void Contents::conclude(verify::Covered& covered) {
  covered += files_.conclude();
  const Shards shards{run_, inventory_, scope_, decoding_.asked,
                      check_      ? &structure().description
                      : declared_ ? &*declared_
                                  : nullptr};
  IndexOutcome outcome = check_shard_indexes(shards, covered);
  check_shard_companions(shards, outcome.spoken_for);
  check_shard_families(shards, outcome.spoken_for);
  untested_totals_ = std::move(outcome.untested_totals);
  if (check_) covered += check_->conclude();
  decoding_.conclude(run_.findings, covered);
}

}  // namespace dsverify::content
