#include "formats/container/file_stream.hpp"

namespace dsverify::container {
namespace {

constexpr uint64_t kWindowSize = 8 * hash::kExtentSize;
// Outside the wanted extents, only headers are looked for.
constexpr uint64_t kShortestRead = 4 * kKiB;
constexpr size_t kMostWindowsKept = 4;

}  // namespace

FileStream::FileStream(Pass& pass) : Stream({.stored = true, .length = pass.file().size()}), pass_(pass) {}

uint64_t FileStream::end_of_stretch(uint64_t limit) const {
  uint64_t end = round_down(next_, hash::kExtentSize) + hash::kExtentSize;
  while (end < limit && pass_.wanted(end) == pass_.wanted(next_)) end += hash::kExtentSize;
  return std::min(end, limit);
}

void FileStream::keep_for_sweep(Window window) {
  windows_.push_back(std::move(window));
  if (windows_.size() <= kMostWindowsKept) return;
  pass_.sweep(*windows_.front(), 0, pass_.plan().extents_length);
  windows_.erase(windows_.begin());
}

parallel::Task FileStream::sweep_next() {
  const bool ended = skip(kWindowSize) == 0;
  if (ended && windows_.empty()) return {};
  return [&pass = pass_, windows = take_windows()] {
    for (const Window& window : windows) pass.sweep(*window, 0, pass.plan().extents_length);
  };
}

Piece FileStream::produce(uint64_t wanted) {
  const io::Source& file = pass_.file();
  if (unreadable_ || next_ == file.size()) return {};
  const bool whole_extents = pass_.wanted(next_);
  const uint64_t size = whole_extents ? kWindowSize : std::clamp(wanted, kShortestRead, kWindowSize);
  const uint64_t end = end_of_stretch(std::min(next_ + size, file.size()));
  const auto window = std::make_shared<const io::Chunk>(file.read(next_, end - next_));
  const Bytes bytes = window->before_gaps();
  unreadable_ = !window->whole();
  next_ += bytes.size();
  if (hash::WholeDigest* whole = pass_.plan().whole) whole->update(bytes);
  if (whole_extents && window->begin() < pass_.plan().extents_length) keep_for_sweep(window);
  return {bytes, window};
}

uint64_t FileStream::jump(uint64_t most) {
  const uint64_t left = pass_.file().size() - next_;
  if (unreadable_ || left == 0 || pass_.wanted(next_)) return 0;
  const uint64_t from = std::exchange(next_, end_of_stretch(next_ + std::min(most, left)));
  return next_ - from;
}

}  // namespace dsverify::container
