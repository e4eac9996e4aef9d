// Pictures that wait to be compared. They lie on disk, since a million would not fit in memory.
#pragma once

#include <mutex>

#include "core/io/held_copy.hpp"
#include "formats/media/sample/sample.hpp"
#include "meaning/copies/picture.hpp"

namespace dsverify::copies {

class PictureStore {
 public:
  using Place = uint64_t;
  static constexpr Place kNowhere = UINT64_MAX;

  explicit PictureStore(const std::string& tmp_dir) : held_(tmp_dir) {}

  // Thread-safe. The image has a luma.
  Place add(const sample::Tensor& image);
  // Thread-safe, once all are added.
  Picture at(Place place) const;

 private:
  std::mutex mutex_;
  io::HeldCopy held_;
};

}  // namespace dsverify::copies
