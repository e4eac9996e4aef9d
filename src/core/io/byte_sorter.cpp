#include "core/io/byte_sorter.hpp"

#include <algorithm>

#include "core/io/held_copy.hpp"

namespace dsverify::io {
namespace {

// An entry is the key's size and the payload's, then both.
constexpr size_t kEntryHeader = 8;
constexpr size_t kTransferSize = 256 * kKiB;
// What a batch costs beyond its bytes, here and in a cursor.
constexpr size_t kBatchOverhead = 192;

struct Entry {
  Bytes key;
  Bytes payload;

  static size_t size_at(Bytes entries) {
    return kEntryHeader + load<uint32_t>(entries, 0) + load<uint32_t>(entries, 4);
  }
  // In place: a view that is built on the stack and then copied stalls the CPU.
  static void split(Bytes entries, Bytes& key, Bytes& payload) {
    const size_t key_size = load<uint32_t>(entries, 0);
    const size_t payload_size = load<uint32_t>(entries, 4);
    key = {entries.data() + kEntryHeader, key_size};
    payload = {entries.data() + kEntryHeader + key_size, payload_size};
  }
  static Entry at(Bytes entries, size_t offset) {
    Entry entry;
    split(entries.substr(offset), entry.key, entry.payload);
    return entry;
  }
  // Header, key and payload are contiguous.
  Bytes encoded() const { return {key.data() - kEntryHeader, kEntryHeader + key.size() + payload.size()}; }
};

template <class T>
bool precedes(const T& a, const T& b) {
  const int order = a.key.compare(b.key);
  return order != 0 ? order < 0 : a.payload < b.payload;
}

uint32_t total_size(std::span<const Bytes> parts) {
  size_t size = 0;
  for (const Bytes part : parts) size += part.size();
  return static_cast<uint32_t>(size);
}

}  // namespace

void ByteSorter::Batch::add(std::span<const Bytes> key, std::span<const Bytes> payload) {
  const uint32_t key_size = total_size(key);
  const uint32_t payload_size = total_size(payload);
  const size_t at = entries_.size();
  entries_.resize(at + kEntryHeader + key_size + payload_size);
  char* out = entries_.data() + at;
  const auto put = [&](Bytes part) { out = std::copy(part.begin(), part.end(), out); };
  put(view(encode(key_size)));
  put(view(encode(payload_size)));
  for (const Bytes part : key) put(part);
  for (const Bytes part : payload) put(part);
  sorted_ = sorted_ && !precedes(Entry::at(entries_, at), Entry::at(entries_, last_));
  last_ = at;
}

void ByteSorter::Batch::reserve(size_t entries, size_t bytes) {
  entries_.reserve(entries_.size() + entries * kEntryHeader + bytes);
}

void ByteSorter::Batch::sort() {
  if (sorted_) return;
  std::vector<Entry> index;
  for (size_t at = 0; at < entries_.size(); at += index.back().encoded().size())
    index.push_back(Entry::at(entries_, at));
  std::stable_sort(index.begin(), index.end(), precedes<Entry>);
  std::string sorted;
  sorted.reserve(entries_.size());
  for (const Entry& entry : index) sorted += entry.encoded();
  last_ = sorted.size() - index.back().encoded().size();
  entries_ = std::move(sorted);
}

void ByteSorter::add(Batch batch) {
  if (batch.entries_.empty()) return;
  batch.sort();
  std::unique_lock adding(batches_mutex_);
  held_ += batch.entries_.capacity() + kBatchOverhead;
  batches_.push_back(std::move(batch));
  if (held_ < budget_) return;
  // Taken before the other lock is released, so that only one full set waits for the disk.
  const std::lock_guard spilling(spill_mutex_);
  std::vector<Batch> full = std::exchange(batches_, {});
  held_ = 0;
  adding.unlock();
  spill(std::move(full));
}

// Whether they then need no merging, as when keys were inserted in order.
bool ByteSorter::put_in_sequence(std::vector<Batch>& batches) {
  const auto first = [](const Batch& batch) { return Entry::at(batch.entries_, 0); };
  std::sort(batches.begin(), batches.end(),
            [&](const Batch& a, const Batch& b) { return precedes(first(a), first(b)); });
  const auto overlap = [&](const Batch& a, const Batch& b) {
    return precedes(first(b), Entry::at(a.entries_, a.last_));
  };
  return std::adjacent_find(batches.begin(), batches.end(), overlap) == batches.end();
}

void ByteSorter::spill(std::vector<Batch> batches) {
  if (!spill_file_) spill_file_ = open_scratch_file(tmp_dir_);
  const uint64_t begin = runs_.empty() ? 0 : runs_.back().end;
  Run run{begin, begin};
  std::string out;
  const auto flush = [&] {
    if (!spill_file_.write_at(run.end, out)) throw Error(Error::Access::kSpill, tmp_dir_);
    run.end += out.size();
    out.clear();
  };
  const auto write = [&](Bytes entries) {
    if ((out += entries).size() >= kTransferSize) flush();
  };
  if (put_in_sequence(batches)) {
    for (const Batch& batch : batches) write(batch.entries_);
  } else {
    for (Cursor merged(*this, batches, {}); !merged.done(); merged.next())
      write(Entry{merged.key(), merged.payload()}.encoded());
  }
  flush();
  runs_.push_back(run);
}

ByteSorter::Cursor::Cursor(const ByteSorter& sorter, const std::vector<Batch>& batches,
                           const std::vector<Run>& runs)
    : sorter_(&sorter),
      read_size_(std::clamp<size_t>(sorter.budget_ / 2 / (runs.size() + 1), 4 * kKiB, kTransferSize)),
      sources_(batches.size() + runs.size()) {
  auto source = sources_.begin();
  for (const Batch& batch : batches) (source++)->pending = batch.entries_;
  for (const Run& run : runs) (source++)->on_disk = run;
  for (Source& each : sources_) {
    if (advance(each)) heap_.push_back(&each);
  }
  for (size_t at = heap_.size() / 2; at-- > 0;) sift_down(at);
  find_runner_up();
}

// Input is mostly in order, so the top mostly stays on top, at the cost of one comparison.
void ByteSorter::Cursor::next() {
  if (!advance(*heap_.front())) {
    heap_.front() = heap_.back();
    heap_.pop_back();
  } else if (runner_up_ == nullptr || !precedes(*runner_up_, *heap_.front())) {
    return;
  }
  sift_down(0);
  find_runner_up();
}

void ByteSorter::Cursor::find_runner_up() {
  runner_up_ = heap_.size() > 1 ? heap_[1] : nullptr;
  if (heap_.size() > 2 && precedes(*heap_[2], *runner_up_)) runner_up_ = heap_[2];
}

bool ByteSorter::Cursor::advance(Source& source) const {
  if (source.pending.empty() && source.on_disk.begin == source.on_disk.end) return false;
  if (source.pending.size() < kEntryHeader) refill(source, kEntryHeader);
  if (const size_t size = Entry::size_at(source.pending); source.pending.size() < size) refill(source, size);
  // Each entry's place depends on the one before, which hides the stream from the CPU.
  __builtin_prefetch(source.pending.data() + std::min<size_t>(source.pending.size(), 1024));
  Entry::split(source.pending, source.key, source.payload);
  source.pending.remove_prefix(kEntryHeader + source.key.size() + source.payload.size());
  return true;
}

void ByteSorter::Cursor::refill(Source& source, size_t needed) const {
  Run& rest = source.on_disk;
  rest.begin -= source.pending.size();
  const size_t size = std::min<uint64_t>(std::max(needed, read_size_), rest.end - rest.begin);
  source.buffer.resize(size);
  const auto [got, error] = sorter_->spill_file_.read_at(rest.begin, source.buffer, size);
  if (got < size) throw Error(Error::Access::kSpill, sorter_->tmp_dir_, error != 0 ? error : EIO);
  rest.begin += size;
  source.pending = source.buffer;
}

// The standard heap has no way to replace its top.
void ByteSorter::Cursor::sift_down(size_t at) {
  for (size_t child = 2 * at + 1; child < heap_.size(); at = child, child = 2 * at + 1) {
    if (child + 1 < heap_.size() && precedes(*heap_[child + 1], *heap_[child])) ++child;
    if (!precedes(*heap_[child], *heap_[at])) return;
    std::swap(heap_[at], heap_[child]);
  }
}

}  // namespace dsverify::io
