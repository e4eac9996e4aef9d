#pragma once

#include "meaning/model/convention.hpp"

namespace dsverify::conventions {

// RapidJSON's interface for input, which takes a zero for the end.
class PieceStream {
 public:
  using Ch = char;

  explicit PieceStream(const io::Source& file) : PieceStream(file, 0, model::kPieceOfText) {
    next_ += piece_.size() - model::without_byte_order_mark(piece_).size();
  }

  PieceStream(const io::Source& file, uint64_t offset, uint64_t piece_size)
      : file_(file), piece_size_(piece_size) {
    seek(offset);
  }

  void seek(uint64_t offset) {
    offset_ = offset;
    piece_ = file_.read(offset_, piece_size_).bytes();
    next_ = piece_.data();
    end_ = next_ + piece_.size();
  }
  // What it has read, and not yet given.
  Bytes at_hand() const { return {next_, end_}; }
  // Goes on to these bytes, if they are at hand.
  bool skip_to(Bytes bytes) {
    const size_t found = at_hand().find(bytes);
    if (found != Bytes::npos) next_ += found;
    return found != Bytes::npos;
  }

  char Peek() const { return *next_; }
  char Take() {
    const char taken = *next_;
    if (++next_ >= end_) seek(offset_ + piece_.size());
    return taken;
  }
  size_t Tell() const { return offset_ + static_cast<size_t>(next_ - piece_.data()); }

  // These are for parsing in place, which is not asked for.
  static char* PutBegin() { return nullptr; }
  static void Put(char /*byte*/) {}
  static size_t PutEnd(char* /*begin*/) { return 0; }

 private:
  const io::Source& file_;
  uint64_t piece_size_;
  uint64_t offset_ = 0;
  std::string piece_;
  const char* next_ = nullptr;
  const char* end_ = nullptr;
};

}  // namespace dsverify::conventions
