// What the streams of decompress.hpp share.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "formats/container/stream.hpp"

namespace dsverify::container {

class Decompressor : public Stream {
 public:
  explicit Decompressor(Stream& source) : Stream({.origin = source.offset()}), source_(source) {}

  Ending ending() const final { return ending_.value_or(Ending{}); }

 protected:
  struct Step {
    bool frame_ended = false;
    const char* complaint = nullptr;
  };

  // Shortens both to what is left of them. It is called with no input only to drain what is held back.
  virtual Step step(Bytes& input, std::span<char>& output, bool between_frames) = 0;
  // Called between steps. It may decompress much at once, with the two functions below, and return that.
  virtual std::deque<Piece> leap() { return {}; }

  // Up to `count` pieces of the input to come. None, unless the source is going to be read to its end.
  std::vector<Bytes> look_ahead(size_t count, size_t piece_size);
  void drop_input(uint64_t size);

  // Passes over the zeros that may follow a frame, as on a tape.
  static bool is_all_padding(Bytes& input);

 private:
  Piece produce(uint64_t wanted) final;
  void advance(std::span<char>& room);

  Stream& source_;
  std::deque<Piece> input_;
  std::deque<Piece> leapt_;
  // Pieces start small, since a survey wants only the first header.
  size_t piece_size_ = 4 * kKiB;
  bool between_frames_ = false;
  std::optional<Ending> ending_;
};

}  // namespace dsverify::container
