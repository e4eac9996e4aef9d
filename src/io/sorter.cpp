#include "io/sorter.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstdlib>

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
  static Entry take(Bytes& entries) {
    const Bytes key(entries.data() + kEntryHeader, load<uint32_t>(entries, 0));
    const Bytes payload(key.data() + key.size(), load<uint32_t>(entries, 4));
    entries.remove_prefix(size_at(entries));
    return {key, payload};
  }
  // Header, key and payload are contiguous.
  Bytes encoded() const { return {key.data() - kEntryHeader, kEntryHeader + key.size() + payload.size()}; }
};

template <class T>
bool precedes(const T& a, const T& b) {
  const int order = a.key.compare(b.key);
  return order != 0 ? order < 0 : a.payload < b.payload;
}

uint32_t total_size(std::initializer_list<Bytes> parts) {
  size_t size = 0;
  for (const Bytes part : parts) size += part.size();
  return static_cast<uint32_t>(size);
}

}  // namespace

void Sorter::Batch::add(std::initializer_list<Bytes> key, std::initializer_list<Bytes> payload) {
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
}

void Sorter::Batch::sort() {
  std::vector<Entry> index;
  for (Bytes rest = entries_; !rest.empty();) index.push_back(Entry::take(rest));
  if (std::is_sorted(index.begin(), index.end(), precedes<Entry>)) return;
  std::stable_sort(index.begin(), index.end(), precedes<Entry>);
  std::string sorted;
  sorted.reserve(entries_.size());
  for (const Entry& entry : index) sorted += entry.encoded();
  entries_ = std::move(sorted);
}

void Sorter::add(Batch batch) {
  if (batch.entries_.empty()) return;
  batch.sort();
  std::unique_lock adding(batches_mutex_);
  held_ += batch.entries_.capacity() + kBatchOverhead;
  batches_.push_back(std::move(batch.entries_));
  if (held_ < budget_) return;
  // Taken before the other lock is released, so that only one full set waits for the disk.
  const std::lock_guard spilling(spill_mutex_);
  const std::vector<std::string> full = std::exchange(batches_, {});
  held_ = 0;
  adding.unlock();
  spill(full);
}

void Sorter::add(std::initializer_list<Bytes> key, std::initializer_list<Bytes> payload) {
  Batch batch;
  batch.add(key, payload);
  add(std::move(batch));
}

void Sorter::spill(const std::vector<std::string>& batches) {
  if (!spill_file_) {
    std::string path = tmp_dir_ + "/dsverify-XXXXXX";
    const int fd = ::mkostemp(path.data(), O_CLOEXEC);
    if (fd < 0) throw Error(Error::Access::kSpill, tmp_dir_);
    spill_file_ = Descriptor(fd);
    ::unlink(path.c_str());
  }
  const uint64_t begin = runs_.empty() ? 0 : runs_.back().end;
  Run run{begin, begin};
  std::string out;
  for (Cursor merged(*this, batches, {}); !merged.done();) {
    out += Entry{merged.key(), merged.payload()}.encoded();
    merged.next();
    if (out.size() < kTransferSize && !merged.done()) continue;
    if (!spill_file_.write_at(run.end, out)) throw Error(Error::Access::kSpill, tmp_dir_);
    run.end += out.size();
    out.clear();
  }
  runs_.push_back(run);
}

Sorter::Cursor::Cursor(const Sorter& sorter, const std::vector<std::string>& batches,
                       const std::vector<Run>& runs)
    : sorter_(&sorter),
      read_size_(std::clamp<size_t>(sorter.budget_ / 2 / (runs.size() + 1), 4 * kKiB, kTransferSize)),
      sources_(batches.size() + runs.size()) {
  auto source = sources_.begin();
  for (const std::string& batch : batches) (source++)->pending = batch;
  for (const Run& run : runs) (source++)->on_disk = run;
  for (Source& each : sources_) {
    if (advance(each)) heap_.push_back(&each);
  }
  for (size_t at = heap_.size() / 2; at-- > 0;) sift_down(at);
}

void Sorter::Cursor::next() {
  if (!advance(*heap_.front())) {
    heap_.front() = heap_.back();
    heap_.pop_back();
  }
  sift_down(0);
}

bool Sorter::Cursor::advance(Source& source) const {
  if (source.pending.empty() && source.on_disk.begin == source.on_disk.end) return false;
  if (source.pending.size() < kEntryHeader) refill(source, kEntryHeader);
  if (const size_t size = Entry::size_at(source.pending); source.pending.size() < size) refill(source, size);
  // Each entry's place depends on the one before, which hides the stream from the CPU.
  __builtin_prefetch(source.pending.data() + std::min<size_t>(source.pending.size(), 1024));
  const Entry entry = Entry::take(source.pending);
  source.key = entry.key;
  source.payload = entry.payload;
  return true;
}

void Sorter::Cursor::refill(Source& source, size_t needed) const {
  Run& rest = source.on_disk;
  rest.begin -= source.pending.size();
  const size_t size = std::min<uint64_t>(std::max(needed, read_size_), rest.end - rest.begin);
  source.buffer.resize(size);
  const auto [got, error] = sorter_->spill_file_.read_at(rest.begin, source.buffer, size);
  if (got < size) throw Error(Error::Access::kSpill, sorter_->tmp_dir_, error != 0 ? error : EIO);
  rest.begin += size;
  source.pending = source.buffer;
}

// By hand, because input is mostly in order: the top then stays on top for two comparisons.
void Sorter::Cursor::sift_down(size_t at) {
  for (size_t child = 2 * at + 1; child < heap_.size(); at = child, child = 2 * at + 1) {
    if (child + 1 < heap_.size() && precedes(*heap_[child + 1], *heap_[child])) ++child;
    if (!precedes(*heap_[child], *heap_[at])) return;
    std::swap(heap_[at], heap_[child]);
  }
}

}  // namespace dsverify::io
