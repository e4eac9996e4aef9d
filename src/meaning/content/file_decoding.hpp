// Loads image files, those that have a loader, and under --decode NumPy arrays.
#pragma once

#include "integrity/dataset/run.hpp"
#include "meaning/content/decoding.hpp"
#include "meaning/content/scope.hpp"

namespace dsverify::content {

class FileDecoder {
 public:
  FileDecoder(Run& run, Decoding& decoding, const Scope& scope, const container::Stores& stores)
      : run_(run), decoding_(decoding), scope_(scope), stores_(stores) {}

  bool wants(const verify::Item& item) const;
  // Both are thread-safe. The second is for an item that has a loader.
  void decode(const verify::Item& item, Bytes content, verify::Verdicts& findings);
  void load(const verify::Item& item, const io::Source& file, verify::Verdicts& findings);
  verify::Covered conclude() const;

 private:
  Run& run_;
  Decoding& decoding_;
  const Scope& scope_;
  const container::Stores& stores_;
  verify::Loaded loaded_;
};

}  // namespace dsverify::content
