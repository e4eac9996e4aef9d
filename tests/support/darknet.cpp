#include "support/darknet.hpp"

#include <fmt/format.h>

namespace dsverify::test {
namespace {

// Each method adds layers, and returns the number of the last.
class CfgWriter {
 public:
  CfgWriter(int side, int subdivisions)
      : text(fmt::format("[net]\nbatch=64\nsubdivisions={}\nwidth={}\nheight={}\nchannels=3\n", subdivisions,
                         side, side)) {}

  int add(const std::string& section) {
    text += "\n" + section;
    return layers_++;
  }
  int convolve(int filters, int size, int stride = 1) {
    return add(fmt::format(
        "[convolutional]\nbatch_normalize=1\nfilters={}\nsize={}\nstride={}\npad=1\nactivation={}\n", filters,
        size, stride, activation));
  }
  int route(std::initializer_list<int> layers) {
    return add(fmt::format("[route]\nlayers={}\n", fmt::join(layers, ",")));
  }
  int head(int classes) {
    add(fmt::format("[convolutional]\nfilters={}\nsize=1\npad=1\nactivation=linear\n", 3 * (classes + 5)));
    return add(fmt::format("[yolo]\nmask=0,1,2\nnum=9\nclasses={}\n", classes));
  }

  // It halves the sides. One of its two branches goes through the residual blocks.
  int stage(int filters, int blocks) {
    const int branch = blocks == 1 ? filters : filters / 2;
    const int start = convolve(filters, 3, 2);
    const int bypass = convolve(branch, 1);
    route({start});
    convolve(branch, 1);
    for (int block = 0; block < blocks; ++block) {
      convolve(filters / 2, 1);
      convolve(branch, 3);
      add("[shortcut]\nfrom=-3\n");
    }
    route({convolve(branch, 1), bypass});
    return convolve(filters, 1);
  }

  // Narrow and wide by turns, starting and ending with a narrow one.
  int alternate(int narrow, int count) {
    for (int pair = 0; pair < count / 2; ++pair) {
      convolve(narrow, 1);
      convolve(2 * narrow, 3);
    }
    return convolve(narrow, 1);
  }

  std::string text;
  std::string activation = "mish";

 private:
  int layers_ = 0;
};

}  // namespace

std::string small_darknet_cfg() {
  CfgWriter cfg(416, 16);
  cfg.convolve(32, 3);
  for (int halvings = 0; halvings < 5; ++halvings) cfg.convolve(64, 3, 2);
  cfg.head(1);
  return cfg.text;
}

std::string yolov4_cfg() {
  CfgWriter cfg(608, 8);
  cfg.convolve(32, 3);
  cfg.stage(64, 1);
  cfg.stage(128, 2);
  const int fine = cfg.stage(256, 8);
  const int medium = cfg.stage(512, 8);
  cfg.stage(1024, 4);

  cfg.activation = "leaky";
  const int pooled = cfg.alternate(512, 3);
  for (const int size : {5, 9, 13}) {
    if (size != 5) cfg.route({pooled});
    cfg.add(fmt::format("[maxpool]\nstride=1\nsize={}\n", size));
  }
  cfg.route({-1, -3, -5, pooled});
  const int coarse = cfg.alternate(512, 3);

  const auto go_up = [&](int filters, int finer) {
    cfg.convolve(filters, 1);
    const int enlarged = cfg.add("[upsample]\nstride=2\n");
    cfg.route({finer});
    cfg.route({cfg.convolve(filters, 1), enlarged});
    return cfg.alternate(filters, 5);
  };
  const int middle = go_up(256, medium);
  int last = go_up(128, fine);
  cfg.convolve(256, 3);
  cfg.head(80);
  for (const auto& [filters, coarser] : {std::pair(256, middle), {512, coarse}}) {
    cfg.route({last});
    cfg.route({cfg.convolve(filters, 3, 2), coarser});
    last = cfg.alternate(filters, 5);
    cfg.convolve(2 * filters, 3);
    cfg.head(80);
  }
  return cfg.text;
}

}  // namespace dsverify::test
