#include "operations/reading/key_index.hpp"

#include <algorithm>

#include "operations/reading/fork_safe_lock.hpp"

namespace dsverify::reading {
namespace {

constexpr uint64_t kKeysPerRun = 128;
constexpr uint64_t kKeysPerBlock = 64 * kKeysPerRun;

}  // namespace

struct KeyIndex::Outline {
  struct Run {
    std::string first_key;
    size_t rest = 0;  // where its other keys start in `keys`
    hash::Xxh128 facts_checksum{};
  };

  manifest::Decoder keys_after_first(const Run& run) const {
    return manifest::Decoder(Bytes(keys).substr(run.rest));
  }

  std::string keys;  // each as it differs from the one before
  std::vector<Run> runs;
  uint64_t memory = 0;
};

KeyIndex::KeyIndex(ReadRange read, std::vector<manifest::RecordBlock> blocks, size_t facts_size,
                   uint64_t budget)
    : read_(std::move(read)),
      blocks_(std::move(blocks)),
      facts_size_(facts_size),
      budget_(budget),
      outlines_(blocks_.size()) {
  for (const manifest::RecordBlock& entry : blocks_) {
    if (entry.records == 0 || entry.block.size > manifest::kMaxBlockSize ||
        entry.records > entry.block.size / facts_size)
      throw manifest::Damaged("a block's size does not suit its records");
    ends_.push_back(size() + entry.records);
  }
}

std::string KeyIndex::key_at(uint64_t position) const {
  const auto block = static_cast<size_t>(std::ranges::upper_bound(ends_, position) - ends_.begin());
  const uint64_t in_block = position - (ends_[block] - blocks_[block].records);
  const std::shared_ptr<const Outline> outline = outline_of(block);
  const Outline::Run& run = outline->runs[in_block / kKeysPerRun];
  std::string key = run.first_key;
  manifest::Decoder keys = outline->keys_after_first(run);
  for (uint64_t steps = in_block % kKeysPerRun; steps > 0; --steps) keys.update(key);
  return key;
}

std::optional<std::string> KeyIndex::facts_of(Bytes key) const {
  const auto count_up_to_key = [&](const auto& parts) {
    const auto starts_by_key = [&](const auto& part) { return part.first_key <= key; };
    return static_cast<size_t>(std::partition_point(parts.begin(), parts.end(), starts_by_key) -
                               parts.begin());
  };
  const size_t blocks = count_up_to_key(blocks_);
  if (blocks == 0) return std::nullopt;
  const manifest::RecordBlock& entry = blocks_[blocks - 1];
  const std::shared_ptr<const Outline> outline = outline_of(blocks - 1);
  const size_t runs = count_up_to_key(outline->runs);
  if (runs == 0) return std::nullopt;
  const Outline::Run& run = outline->runs[runs - 1];
  const uint64_t first = (runs - 1) * kKeysPerRun;
  const uint64_t count = std::min(kKeysPerRun, entry.records - first);

  std::string found = run.first_key;
  manifest::Decoder keys = outline->keys_after_first(run);
  uint64_t in_run = 0;
  for (; found < key && in_run + 1 < count; ++in_run) keys.update(found);
  if (found != key) return std::nullopt;

  const std::string facts = read_(entry.block.offset + first * facts_size_, count * facts_size_);
  if (hash::xxh128(facts) != run.facts_checksum)
    throw manifest::Damaged("it has changed since it was opened");
  return facts.substr(in_run * facts_size_, facts_size_);
}

// Loaders shuffle, so no block is likelier to be needed than another, and one is chosen by chance to make
// room.
std::shared_ptr<const KeyIndex::Outline> KeyIndex::outline_of(size_t block) const {
  if (const auto lock = fork_safe_lock(); outlines_[block]) return outlines_[block];
  std::shared_ptr<const Outline> outline = read_outline(blocks_[block]);
  const auto lock = fork_safe_lock();
  if (outlines_[block]) return outline;
  while (!kept_.empty() && kept_bytes_ + outline->memory > budget_) {
    std::swap(kept_[chooser_() % kept_.size()], kept_.back());
    kept_bytes_ -= std::exchange(outlines_[kept_.back()], nullptr)->memory;
    kept_.pop_back();
  }
  kept_.push_back(block);
  kept_bytes_ += outline->memory;
  return outlines_[block] = outline;
}

std::shared_ptr<const KeyIndex::Outline> KeyIndex::read_outline(const manifest::RecordBlock& entry) const {
  const std::string bytes = read_(entry.block.offset, entry.block.size);
  manifest::require_checksum(entry.block, bytes);
  manifest::Decoder parts(bytes);
  const Bytes facts = parts.take(entry.records * facts_size_);
  const auto outline = std::make_shared<Outline>();
  outline->keys = manifest::decompress(parts.rest());
  outline->runs.reserve(divide_up(entry.records, kKeysPerRun));
  outline->memory = outline->keys.capacity();
  manifest::Decoder keys(outline->keys);
  std::string key;
  for (uint64_t i = 0; i < entry.records; ++i) {
    keys.update(key);
    if (i % kKeysPerRun != 0) continue;
    outline->runs.push_back({key, outline->keys.size() - keys.rest().size(),
                             hash::xxh128(facts.substr(i * facts_size_, kKeysPerRun * facts_size_))});
    outline->memory += sizeof(Outline::Run) + key.size();
  }
  return outline;
}

void KeyIndexWriter::add(Bytes key, Bytes facts) {
  if (open_block_.records++ == 0) open_block_.first_key = key;
  keys_.text_after(previous_key_, key);
  facts_ += facts;
  if (open_block_.records == kKeysPerBlock || keys_.bytes().size() >= kMiB) end_block();
}

KeyIndex KeyIndexWriter::finish(uint64_t budget) {
  end_block();
  return {[file = file_](uint64_t offset, uint64_t size) { return file->read(offset, size); },
          std::move(blocks_), facts_size_, budget};
}

void KeyIndexWriter::end_block() {
  if (open_block_.records == 0) return;
  const std::string bytes = std::exchange(facts_, {}) + manifest::compress(std::exchange(keys_, {}).bytes());
  open_block_.block = {file_->size(), bytes.size(), hash::xxh128(bytes)};
  file_->append(bytes);
  blocks_.push_back(std::exchange(open_block_, {}));
  previous_key_.clear();
}

}  // namespace dsverify::reading
