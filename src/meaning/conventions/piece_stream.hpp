#pragma once

#include "meaning/model/convention.hpp"

namespace dsverify::conventions {

// RapidJSON's interface for input, which takes a zero for the end.
class PieceStream {
 public:
  using Ch = char;

  explicit PieceStream(const io::Source& file) : file_(file) {
    refill();
    next_ += piece_.size() - model::without_byte_order_mark(piece_).size();
  }

  char Peek() const { return *next_; }
  char Take() {
    const char taken = *next_;
    if (++next_ >= end_) refill();
    return taken;
  }
  size_t Tell() const { return offset_ + static_cast<size_t>(next_ - piece_.data()); }

  // These are for parsing in place, which is not asked for.
  static char* PutBegin() { return nullptr; }
  static void Put(char /*byte*/) {}
  static size_t PutEnd(char* /*begin*/) { return 0; }

 private:
  void refill() {
    offset_ += piece_.size();
    piece_ = file_.read(offset_, model::kPieceOfText).bytes();
    next_ = piece_.data();
    end_ = next_ + piece_.size();
  }

  const io::Source& file_;
  uint64_t offset_ = 0;
  std::string piece_;
  const char* next_ = nullptr;
  const char* end_ = nullptr;
};

}  // namespace dsverify::conventions
