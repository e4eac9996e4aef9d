// Groups samples by their bytes, and knows which splits have them. The samples wait on disk.
#pragma once

#include <functional>
#include <mutex>

#include "core/io/sorter.hpp"
#include "formats/media/sample/sample.hpp"
#include "meaning/copies/sketch.hpp"
#include "meaning/copies/standing.hpp"

namespace dsverify::copies {

// It has no detail to tell it from another.
bool is_blank(const sample::Tensor& image);

// All the samples whose images and arrays have the same stored bytes. Masks and other partners do not count.
struct Original {
  struct Copy {
    Location location;
    Standings standings;
  };

  std::vector<Copy> copies{};  // in order
  hash::Xxh128 first_picture{};
  std::vector<Sketch> sketches{};  // of that, unless it has none or it is blank
};

// The result does not depend on the order in which samples are added.
class Originals {
 public:
  explicit Originals(const std::string& tmp_dir) : sorted_(tmp_dir) {}

  // Has samples loaded with what add() needs.
  static void ask_for_samples(sample::Keep& keep);
  // Thread-safe. For one that has loaded.
  void add(const Location& location, const sample::Sample& sample, const Standings& standings);

  // Once all are added. They are numbered in an order that depends only on their bytes. If `wanted` is set,
  // the others are passed over.
  void for_each(const std::function<void(uint32_t number, Original& original)>& visit,
                const std::function<bool(uint32_t number)>& wanted = {});
  uint64_t count_of_sketches() const { return sketches_; }

 private:
  // The sample's fingerprint; its path, whether it is a record, its tree and key; its divisions and splits,
  // each ended by a NUL; and the fingerprint of its first picture, followed by the sketches.
  using Sorted = io::Sorter<hash::Xxh128, std::string, uint8_t, std::string, std::string, Bytes, Bytes>;

  static void add_copy(const Sorted::Entry& entry, Original& original);

  std::mutex mutex_;
  Sorted sorted_;
  Sorted::Batch batch_;
  uint64_t sketches_ = 0;
};

}  // namespace dsverify::copies
