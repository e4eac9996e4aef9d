#include "core/io/byte_sorter.hpp"

#include <algorithm>

#include "core/base/parallel.hpp"
#include "core/io/held_copy.hpp"

namespace dsverify::io {
namespace {

// An entry is the key's size and the payload's, then both.
constexpr size_t kEntryHeader = 8;
constexpr size_t kTransferSize = 256 * kKiB;
// What a batch costs beyond its bytes, here and in a cursor.
constexpr size_t kBatchOverhead = 192;
// The kernel writes to a file for one thread at a time, so each so many threads get a file.
constexpr unsigned kThreadsPerScratch = 4;
constexpr size_t kPartsPerThread = 4;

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
  std::unique_lock lock(mutex_);
  // Only one full set waits for the disk.
  spilled_.wait(lock, [&] { return held_ < budget_; });
  held_ += batch.entries_.capacity() + kBatchOverhead;
  batches_.push_back(std::move(batch));
  if (held_ < budget_) return;
  Scratch* scratch = nullptr;
  spilled_.wait(lock, [&] { return (scratch = idle_scratch()) != nullptr; });
  scratch->is_busy = true;
  std::vector<Batch> full = std::exchange(batches_, {});
  held_ = 0;
  spilled_.notify_all();
  const auto give_back = [&](Scratch* used) {
    if (!lock.owns_lock()) lock.lock();
    used->is_busy = false;
    spilled_.notify_all();
  };
  const std::unique_ptr<Scratch, decltype(give_back)> in_use(scratch, give_back);
  lock.unlock();
  Run run = spill(std::move(full), *scratch);
  lock.lock();
  runs_.push_back(std::move(run));
}

ByteSorter::Scratch* ByteSorter::idle_scratch() {
  if (const auto idle = std::ranges::find(scratches_, false, &Scratch::is_busy); idle != scratches_.end())
    return &*idle;
  return scratches_.size() * kThreadsPerScratch < parallel::usual_threads() ? &scratches_.emplace_back()
                                                                            : nullptr;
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

ByteSorter::Run ByteSorter::spill(std::vector<Batch> batches, Scratch& scratch) const {
  if (!scratch.file) scratch.file = open_scratch_file(tmp_dir_);
  Run run{{&scratch.file, scratch.size}};
  std::string out;
  const auto flush = [&] {
    if (!out.empty()) run.marks.push_back({std::string(Entry::at(out, 0).key), scratch.size});
    if (!scratch.file.write_at(scratch.size, out)) throw Error(Error::Access::kSpill, tmp_dir_);
    scratch.size += out.size();
    out.clear();
  };
  const auto write = [&](Bytes entries) {
    if ((out += entries).size() >= kTransferSize) flush();
  };
  if (put_in_sequence(batches)) {
    for (const Batch& batch : batches) write(batch.entries_);
  } else {
    for (Cursor merged(*this, batches, {}, {}); !merged.done(); merged.next())
      write(Entry{merged.key(), merged.payload()}.encoded());
  }
  flush();
  run.place.end = scratch.size;
  for (const Batch& batch : batches)
    run.last_key = std::max<Bytes>(run.last_key, Entry::at(batch.entries_, batch.last_).key);
  return run;
}

std::vector<ByteSorter::Part> ByteSorter::parts() const {
  std::vector<Bytes> keys;
  for (const Batch& batch : batches_) keys.push_back(Entry::at(batch.entries_, 0).key);
  for (const Run& run : runs_) {
    for (const Run::Mark& mark : run.marks) keys.push_back(mark.key);
  }
  std::ranges::sort(keys);
  const unsigned threads = parallel::threads_at_hand();
  const size_t count = threads == 1 ? 1 : std::min(kPartsPerThread * threads, keys.size() / 2);
  std::vector<Part> parts(1);
  for (size_t i = 1; i < count; ++i) {
    const Bytes key = keys[i * keys.size() / count];
    parts.back().below = key;
    parts.push_back({std::string(key)});
  }
  return parts;
}

ByteSorter::Cursor::Cursor(const ByteSorter& sorter, const std::vector<Batch>& batches,
                           const std::vector<Run>& runs, const Part& part)
    : sorter_(&sorter),
      read_size_(std::clamp<size_t>(sorter.budget_ / 2 / (runs.size() + 1), 4 * kKiB, kTransferSize)),
      below_(part.below) {
  const auto overlaps = [&](Bytes first, Bytes last) {
    return last >= part.from && (!below_ || first < *below_);
  };
  for (const Batch& batch : batches) {
    if (overlaps(Entry::at(batch.entries_, 0).key, Entry::at(batch.entries_, batch.last_).key))
      sources_.emplace_back().pending = batch.entries_;
  }
  for (const Run& run : runs) {
    if (!overlaps(run.marks[0].key, run.last_key)) continue;
    const auto beyond =
        std::ranges::lower_bound(run.marks.begin() + 1, run.marks.end(), part.from, {}, &Run::Mark::key);
    sources_.emplace_back().on_disk = {run.place.file, std::prev(beyond)->offset, run.place.end};
  }
  for (Source& each : sources_) {
    bool has_more = advance(each);
    while (has_more && each.key < part.from) has_more = advance(each);
    if (has_more) heap_.push_back(&each);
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
  return !below_ || source.key < *below_;
}

void ByteSorter::Cursor::refill(Source& source, size_t needed) const {
  OnDisk& rest = source.on_disk;
  rest.begin -= source.pending.size();
  const size_t size = std::min<uint64_t>(std::max(needed, read_size_), rest.end - rest.begin);
  source.buffer.resize(size);
  const auto [got, error] = rest.file->read_at(rest.begin, source.buffer, size);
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
