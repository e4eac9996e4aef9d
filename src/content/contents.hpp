// The judge of a dataset's contents: it picks the decoder for each file and container.
#pragma once

#include "content/file_decoding.hpp"
#include "verify/covered.hpp"
#include "verify/judge.hpp"

namespace dsverify::content {

class Contents final : public verify::Judge {
 public:
  Contents(Run& run, Decoding& decoding, const verify::Inventory& inventory, Scope scope)
      : run_(run),
        decoding_(decoding),
        inventory_(inventory),
        scope_(std::move(scope)),
        files_(run, decoding, inventory, scope_) {}

  bool decodes_records() const override { return decoding_.asked; }
  std::unique_ptr<verify::RecordJudge> judge_of(const verify::Subject& subject) override;
  bool wants(const verify::Item& item) const override { return files_.wants(item); }
  void judge_file(const verify::Item& item, Bytes content, verify::Verdicts& findings) override {
    files_.decode(item, content, findings);
  }

  // Reports what only the whole dataset shows, given all that the other phases covered.
  void conclude(const verify::Covered& covered);

 private:
  Run& run_;
  Decoding& decoding_;
  const verify::Inventory& inventory_;
  Scope scope_;
  FileDecoder files_;
};

}  // namespace dsverify::content
