#include "meaning/conventions/darknet/network.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace dsverify::conventions::darknet {
namespace {

constexpr double kBytesInFloat = 4;

// Each makes Darknet allocate otherwise than we count, unless it is zero.
constexpr auto kUncountedOptions = std::to_array<Bytes>(
    {"antialiasing", "binary", "maxpool_depth", "optimized_memory", "share_index", "track", "xnor"});

// Doubles hold any product that a cfg can ask for.
struct Output {
  double elements() const { return width * height * channels; }
  std::string sides() const { return fmt::format("{}x{}", width, height); }

  double width = 0;
  double height = 0;
  double channels = 0;
};

// Goes through the layers in order, since each takes the outputs of earlier ones.
class LayerWalk {
 public:
  LayerWalk(const Section& net, Output input) : has_adam_(net.whole("adam", 0) != 0), last_(input) {
    footprint_.each_image = kBytesInFloat * input.elements();
    note_uncounted_options(net);
  }

  // Says whether the walk can go on.
  bool add(const Section& layer) {
    note_uncounted_options(layer);
    const double copies = follow(layer);
    if (footprint_.unknown.empty() && !footprint_.fault && !is_sound(last_))
      footprint_.fault = Remark::of(Reason::kLayerWithoutOutput, {layer.place()});
    if (!footprint_.unknown.empty() || footprint_.fault) return false;
    footprint_.each_image += copies * kBytesInFloat * last_.elements();
    outputs_.push_back(last_);
    return true;
  }

  const Footprint& footprint() const { return footprint_; }

 private:
  static bool is_sound(const Output& output) {
    return output.width >= 1 && output.height >= 1 && output.channels >= 1 && output.elements() < 1e30;
  }

  void note_uncounted_options(const Section& section) {
    for (const Bytes option : kUncountedOptions) {
      if (section.whole(option, 0) != 0)
        footprint_.unknown = fmt::format("{} in {}", option, section.place());
    }
  }

  // Makes `last_` the layer's output, and returns how many arrays of that size training keeps. Every layer
  // has the output and its gradient.
  double follow(const Section& layer) {
    const Bytes name = layer.name;
    if (is_convolution(layer)) {
      convolve(layer);
      const bool normalises = layer.whole("batch_normalize", 0) != 0 || layer.whole("cbn", 0) != 0;
      return 2 + (normalises ? 1 : 0) + copies_for_activation(layer);
    }
    if (name == "maxpool" || name == "max") {
      const double size = layer.whole("size", layer.whole("stride", 1));
      slide(layer, size, layer.whole("padding", size - 1));
      return 3;
    }
    if (name == "shortcut") {
      inputs_of(layer, "from");
      return 2 + copies_for_activation(layer);
    }
    if (name == "yolo") return 3;
    if (name == "route") {
      route(layer);
    } else if (name == "upsample") {
      upsample(layer.whole("stride", 2));
    } else {
      footprint_.unknown = layer.place();
    }
    return 2;
  }

  // These need their input again for the gradient.
  static double copies_for_activation(const Section& layer) {
    const Bytes activation = layer.text("activation").value_or("");
    return activation.starts_with("mish") || activation.starts_with("swish") ||
                   activation.starts_with("hard_mish")
               ? 1
               : 0;
  }

  // `padding` is of both ends together.
  void slide(const Section& layer, double size, double padding) {
    const auto side = [&](double length, Bytes own_stride) {
      const double stride = layer.whole(own_stride, layer.whole("stride", 1));
      return stride >= 1 && size >= 1 ? std::trunc((length + padding - size) / stride) + 1 : 0;
    };
    last_ = {side(last_.width, "stride_x"), side(last_.height, "stride_y"), last_.channels};
  }

  void convolve(const Section& layer) {
    const double size = layer.whole("size", 1);
    const double filters = std::max(layer.whole("filters", 1), 0.0);
    const double weights =
        std::trunc(last_.channels / std::max(layer.whole("groups", 1), 1.0)) * filters * size * size;
    // Adam keeps two moments of each weight, beside its gradient.
    footprint_.weights += (has_adam_ ? 4 : 2) * kBytesInFloat * weights;
    slide(layer, size, 2 * (layer.whole("pad", 0) != 0 ? std::trunc(size / 2) : layer.whole("padding", 0)));
    last_.channels = filters;
  }

  // A negative stride shrinks.
  void upsample(double stride) {
    const auto side = [&](double length) {
      return stride < 0 ? std::trunc(length / -stride) : length * stride;
    };
    last_ = {side(last_.width), side(last_.height), last_.channels};
  }

  void route(const Section& layer) {
    const std::vector<Output> inputs = inputs_of(layer, "layers");
    if (inputs.empty()) return;
    last_ = {inputs[0].width, inputs[0].height};
    for (const Output& input : inputs) {
      if (input.width != last_.width || input.height != last_.height)
        footprint_.fault = Remark::of(Reason::kUnequalRoute, {layer.place(), last_.sides(), input.sides()});
      last_.channels += input.channels;
    }
    last_.channels = std::trunc(last_.channels / std::max(layer.whole("groups", 1), 1.0));
  }

  // A negative number counts back from the layer itself.
  std::vector<Output> inputs_of(const Section& layer, Bytes key) {
    const std::vector<double> numbers = layer.wholes(key);
    const auto earlier = static_cast<double>(outputs_.size());
    std::vector<Output> inputs;
    for (const double number : numbers) {
      const double index = number < 0 ? earlier + number : number;
      if (index >= 0 && index < earlier) inputs.push_back(outputs_[static_cast<size_t>(index)]);
    }
    if (inputs.empty() || inputs.size() != numbers.size())
      footprint_.fault = Remark::of(Reason::kNoSuchLayer, {std::string(key), layer.place()});
    return inputs;
  }

  bool has_adam_;
  Output last_;
  std::vector<Output> outputs_;
  Footprint footprint_;
};

}  // namespace

std::optional<Network> Network::parse(Bytes text) {
  std::vector<Section> sections = sections_of(text);
  sections.erase(sections.begin());
  if (sections.empty() || (sections[0].name != "net" && sections[0].name != "network")) return std::nullopt;
  return Network(std::move(sections), text.starts_with("\xEF\xBB\xBF["));
}

uint64_t Network::count(Bytes key, double otherwise) const {
  return static_cast<uint64_t>(std::max(options().whole(key, otherwise), 0.0));
}

// With `random` in its last head, training starts at the largest size that it will ever draw.
Resolution Network::training_size(Resolution size) const {
  constexpr double kUsualFactor = 1.4;
  constexpr double kLargestFactor = 100;
  const std::vector<const Section*> all = heads();
  const double random = all.empty() ? 0 : all.back()->real("random", 0);
  if (random <= 0) return size;
  const double factor = random == 1 ? kUsualFactor : std::min(random, kLargestFactor);
  const double step = std::max(options().whole("resize_step", kStepOfSides), 1.0);
  const auto side = [&](uint64_t length) {
    return std::max(
        length, static_cast<uint64_t>(std::round(factor * static_cast<double>(length) / step + 1) * step));
  };
  return {side(size.width), side(size.height)};
}

Footprint Network::footprint(Resolution size) const {
  LayerWalk walk(options(), {static_cast<double>(size.width), static_cast<double>(size.height),
                             static_cast<double>(channels())});
  for (auto layer = sections_.begin() + 1; layer != sections_.end(); ++layer) {
    if (!walk.add(*layer)) break;
  }
  return walk.footprint();
}

std::vector<const Section*> Network::heads() const {
  std::vector<const Section*> found;
  for (const Section& section : sections_) {
    if (section.name == "yolo" || section.name == "Gaussian_yolo" || section.name == "region")
      found.push_back(&section);
  }
  return found;
}

bool Network::lacks_output() const {
  constexpr auto kFeeders = std::to_array<Bytes>({"net", "maxpool", "route", "shortcut", "upsample"});
  return is_convolution(last()) || std::ranges::count(kFeeders, last().name) != 0;
}

bool is_convolution(const Section& layer) { return layer.name == "convolutional" || layer.name == "conv"; }

}  // namespace dsverify::conventions::darknet
