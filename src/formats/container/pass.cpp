#include "formats/container/pass.hpp"

#include "core/findings/findings.hpp"

namespace dsverify::container {

Pass::Pass(const io::Source& file, const WalkPlan& plan)
    : file_(file),
      plan_(plan),
      records_(std::make_unique<Records>(file.context().tmp_dir)),
      swept_early_(plan.extents.size()) {}

void Pass::sweep(const io::Chunk& chunk, uint64_t begin, uint64_t end, std::vector<hash::Job> riders) const {
  begin = std::max(begin, chunk.begin());
  end = std::min(end, chunk.end());
  if (begin >= end) return plan_.kernel.run(riders);
  hash::hash_extents(plan_.kernel, plan_.extent_algorithms, begin, chunk.slice(begin, end - begin),
                     plan_.extents.subspan(begin / hash::kExtentSize), std::move(riders));
}

void Pass::sweep_early(const io::Chunk& chunk) {
  sweep(chunk, chunk.begin(), std::min(chunk.begin() + hash::kExtentSize, plan_.extents_length));
  swept_early_[chunk.begin() / hash::kExtentSize] = 1;
}

void Pass::hand_over(Walk& walk) {
  walk.records = std::move(records_);
  walk.record_count = record_count_;
  if (const std::optional<io::Gap> gap = file_.failure())
    walk.damage.unreadable = read_failure("", *gap).cause;
}

Walk Pass::finish_one_tree() {
  Walk walk;
  hand_over(walk);
  walk.trees = {{.entries = walk.record_count, .repeats_keys = true}};
  return walk;
}

void Batch::add_record(uint32_t tree, Bytes key, const RecordState& state) {
  records_.add(tree, key, state, "");
  ++record_count_;
}

void Batch::add_range(uint32_t tree, Bytes low, Bytes high, const RecordState& state) {
  records_.add(tree, low, state, high);
}

std::vector<hash::Job> Batch::hash_jobs() {
  std::vector<hash::Job> jobs;
  if (!pass_.plan_.hash_records) return jobs;
  jobs.reserve(values_.size());
  for (size_t i = 0; i < values_.size(); ++i) jobs.push_back({values_[i].bytes, &states_[i].digest});
  return jobs;
}

void Batch::deliver() {
  size_t bytes = 0;
  for (const Value& value : values_) bytes += sizeof value.tree + value.key.size() + sizeof(RecordState);
  records_.reserve(values_.size(), bytes);
  for (size_t i = 0; i < values_.size(); ++i) add_record(values_[i].tree, values_[i].key, states_[i]);
  if (!visited_.empty()) pass_.plan_.visit(visited_);
  pass_.records_->add(std::move(records_));
  pass_.record_count_ += record_count_;
}

void Batch::hash_and_deliver() {
  if (std::vector<hash::Job> jobs = hash_jobs(); !jobs.empty()) pass_.plan_.kernel.run(jobs);
  deliver();
}

}  // namespace dsverify::container
