// The network of a Darknet cfg, and the memory that training it takes. The rules are those of AlexeyAB's
// Darknet, built with cuDNN.
#pragma once

#include "core/findings/remark.hpp"
#include "dsverify/gpu.hpp"
#include "meaning/conventions/darknet/sections.hpp"

namespace dsverify::conventions::darknet {

// Sides have to be multiples of this, since a detector halves them five times.
constexpr uint64_t kStepOfSides = 32;

// What one pass through the layers shows. If it stops at a layer, the bytes are of those before it.
struct Footprint {
  double bytes_for(uint64_t images) const { return weights + static_cast<double>(images) * each_image; }

  double weights = 0;     // with their gradients
  double each_image = 0;  // its input, and the output and gradient of every layer
  std::string unknown{};  // the layer or option whose memory we cannot tell
  Remark fault{};         // why Darknet cannot build the network
};

class Network {
 public:
  // Null unless the text starts with a [net] section.
  static std::optional<Network> parse(Bytes text);

  // Those of [net].
  const Section& options() const { return sections_[0]; }
  // Darknet then does not see that heading.
  bool is_behind_byte_order_mark() const { return is_behind_mark_; }

  // These are zero where the cfg has no sound value.
  uint64_t batch() const { return count("batch", 1); }
  uint64_t subdivisions() const { return count("subdivisions", 1); }
  uint64_t channels() const { return count("channels", 0); }
  Resolution size() const { return {count("width", 0), count("height", 0)}; }

  // The largest that training uses, if the cfg's width and height are `size`.
  Resolution training_size(Resolution size) const;
  Footprint footprint(Resolution size) const;

  // The layers that predict boxes.
  std::vector<const Section*> heads() const;
  const Section& last() const { return sections_.back(); }
  // Whether its last section is one that only feeds later ones.
  bool lacks_output() const;
  // The layer whose output a layer takes. It is [net] for the first.
  static const Section& before(const Section& layer) { return *std::prev(&layer); }

 private:
  Network(std::vector<Section> sections, bool is_behind_mark)
      : sections_(std::move(sections)), is_behind_mark_(is_behind_mark) {}
  uint64_t count(Bytes key, double otherwise) const;

  std::vector<Section> sections_;  // [net], and then the layers
  bool is_behind_mark_;
};

bool is_convolution(const Section& layer);

}  // namespace dsverify::conventions::darknet
