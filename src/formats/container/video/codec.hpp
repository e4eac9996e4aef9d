// What can be told of a frame without decoding it. These rules find zeros, and hardly any other damage.
#pragma once

#include "formats/container/video/window.hpp"

namespace dsverify::video {

class Codec {
 public:
  Codec() = default;
  // `tag` is the container's name for it. `setup` is its avcC or hvcC record, if it has one.
  Codec(Bytes tag, Bytes setup);

  // FFmpeg's, if the codec is a usual one. Otherwise the tag.
  const std::string& name() const { return name_; }
  bool has_rules() const { return has_rules_; }

  // The frame has to lie in the file. Frames are to be given in order.
  bool is_sound(Window& file, uint64_t offset, uint64_t size);

 private:
  bool has_sound_units(Window& file, uint64_t offset, uint64_t end);
  bool is_slice(uint8_t header) const;

  std::string name_;
  bool has_rules_ = false;
  size_t width_of_lengths_ = 0;  // if its frames are NAL units behind lengths
  bool pads_with_zeros_ = false;
};

}  // namespace dsverify::video
