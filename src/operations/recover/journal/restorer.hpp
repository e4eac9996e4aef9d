// Turns a level of what is kept into the steps that put it back.
#pragma once

#include "integrity/dataset/run.hpp"
#include "operations/recover/journal/kept.hpp"
#include "operations/recover/journal/step.hpp"

namespace dsverify::recover {

// Its methods throw io::Error. The dataset is listed.
class Restorer {
 public:
  // It reads the dataset's files, and reports those that cannot be put back as they were.
  Restorer(Run& run, const Level& level);

  // For the paths that are not as they were, in the order in which they are taken.
  const std::vector<Step>& steps() const { return steps_; }
  // Whether every file will be as it was.
  bool is_exact() const { return is_exact_; }
  void stage() const;

 private:
  void plan(const KeptFile& kept);
  void plan_file(const KeptFile& kept, Step step);
  void require_free_paths() const;
  // Null if it is nowhere. It may be damaged.
  std::optional<io::Chunk> read_piece(const KeptFile& kept, uint64_t extent) const;
  void stage_file(const KeptFile& kept, const Step& step) const;

  Run& run_;
  const Level& level_;
  io::Opened bytes_;
  bool is_exact_ = true;
  std::vector<Step> steps_;
  std::map<std::string, const KeptFile*> files_;
};

}  // namespace dsverify::recover
