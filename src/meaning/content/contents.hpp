// The judge of a dataset's contents: it picks the decoder for each file and container.
#pragma once

#include "core/findings/shard_details.hpp"
#include "integrity/verify/covered.hpp"
#include "integrity/verify/judge.hpp"
#include "meaning/content/file_decoding.hpp"
#include "meaning/model/description.hpp"

namespace dsverify::content {

class Structure;
struct LeakedFromTraining;

// `is_partial` says that a database may lack records that its index promises.
std::unique_ptr<verify::RecordJudge> judge_of_records(Run& run, Decoding& decoding,
                                                      const verify::Subject& subject, verify::Loaded& loaded,
                                                      bool is_partial);

class Contents final : public verify::Judge {
 public:
  // Throws UsageError if the description cannot be read.
  Contents(Run& run, Decoding& decoding, const verify::Inventory& inventory, Scope scope);

  ~Contents() override;

  bool decodes_records() const override { return decoding_.asked; }
  std::unique_ptr<verify::RecordJudge> judge_of(const verify::Subject& subject,
                                                verify::Loaded& loaded) override;
  bool wants(const verify::Item& item) const override;
  void judge_file(const verify::Item& item, Bytes content, verify::Verdicts& findings) override;
  void judge_large_file(const verify::Item& item, const io::Source& file,
                        verify::Verdicts& findings) override;

  std::optional<Finding> judge_start(const verify::Item& item, Bytes start) const override;

  // Before any file is judged.
  void prepare();
  // Reports what only the whole dataset shows, given all that the other phases covered, and adds its own
  // counts.
  void conclude(verify::Covered& covered);
  // The promises that it could not test, because other shards have some of the containers.
  const std::vector<PromisedTotal>& untested_totals() const { return untested_totals_; }

  // After prepare(), under --decode.
  Structure& structure();
  // After conclude().
  const LeakedFromTraining& leaked() const;

 private:
  Run& run_;
  Decoding& decoding_;
  const verify::Inventory& inventory_;
  Scope scope_;
  FileDecoder files_;
  std::optional<model::Description> declared_;
  std::unique_ptr<DescriptionCheck> check_;  // under --decode
  std::optional<copies::Originals> originals_;
  std::vector<PromisedTotal> untested_totals_;
};

}  // namespace dsverify::content
