// Loads image files, and under --decode NumPy arrays.
#pragma once

#include "integrity/dataset/run.hpp"
#include "meaning/content/decoding.hpp"
#include "meaning/content/scope.hpp"

namespace dsverify::content {

class FileDecoder {
 public:
  FileDecoder(Run& run, Decoding& decoding, const Scope& scope)
      : run_(run), decoding_(decoding), scope_(scope) {}

  bool wants(const verify::Item& item) const;
  // Thread-safe.
  void decode(const verify::Item& item, Bytes content, verify::Verdicts& findings);
  verify::Covered covered() const { return {.decoded = loaded_.decoded, .not_decoded = loaded_.not_decoded}; }

 private:
  Run& run_;
  Decoding& decoding_;
  const Scope& scope_;
  verify::Loaded loaded_;
};

}  // namespace dsverify::content
