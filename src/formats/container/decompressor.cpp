#include "formats/container/decompressor.hpp"

#include <algorithm>

namespace dsverify::container {
namespace {

constexpr size_t kLargestPiece = kMiB;

}  // namespace

Piece Decompressor::produce(uint64_t /*wanted*/) {
  if (leapt_.empty() && !ending_) {
    const std::shared_ptr<char[]> buffer = std::make_unique_for_overwrite<char[]>(piece_size_);
    std::span<char> room(buffer.get(), piece_size_);
    while (!ending_ && !room.empty() && (leapt_ = leap()).empty()) advance(room);
    const Bytes bytes(buffer.get(), piece_size_ - room.size());
    piece_size_ = std::min(2 * piece_size_, kLargestPiece);
    if (!bytes.empty()) return {bytes, buffer};
  }
  if (leapt_.empty()) return {};
  Piece piece = std::move(leapt_.front());
  leapt_.pop_front();
  return piece;
}

void Decompressor::advance(std::span<char>& room) {
  if (input_.empty()) input_.push_back(source_.take_some(piece_size_));
  Bytes input = input_.front().bytes;
  const bool source_ended = input.empty();
  if (source_ended && between_frames_) {
    ending_ = source_.ending();
    return;
  }
  const size_t room_before = room.size();
  const Step done = step(input, room, between_frames_);
  drop_input(input_.front().bytes.size() - input.size());
  between_frames_ = done.frame_ended;
  if (done.complaint != nullptr) {
    ending_ = {Ending::Kind::kCorrupt, done.complaint};
  } else if (source_ended && !done.frame_ended && room.size() == room_before) {
    ending_ = source_.ending();
    if (ending_->kind == Ending::Kind::kWhole) ending_->kind = Ending::Kind::kCut;
  }
}

std::vector<Bytes> Decompressor::look_ahead(size_t count, size_t piece_size) {
  std::vector<Bytes> pieces;
  while (source_.is_read_to_end() && pieces.size() < count) {
    if (pieces.size() == input_.size()) {
      Piece more = source_.take_some(piece_size);
      if (more.bytes.empty()) break;
      input_.push_back(std::move(more));
    }
    pieces.push_back(input_[pieces.size()].bytes);
  }
  return pieces;
}

void Decompressor::drop_input(uint64_t size) {
  for (; !input_.empty() && input_.front().bytes.size() <= size; input_.pop_front())
    size -= input_.front().bytes.size();
  if (size != 0) input_.front().bytes.remove_prefix(size);
}

bool Decompressor::is_all_padding(Bytes& input) {
  input.remove_prefix(std::min(input.find_first_not_of('\0'), input.size()));
  return input.empty();
}

}  // namespace dsverify::container
