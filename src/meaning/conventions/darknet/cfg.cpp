// Holds a cfg to what Darknet needs of it.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/io/file.hpp"
#include "core/io/path.hpp"
#include "dsverify/dsverify.hpp"
#include "meaning/conventions/darknet/darknet.hpp"

namespace dsverify::conventions::darknet {

using namespace model;

namespace {

double classes_of(const Section& head) {
  constexpr double kClassesOfPascalVoc = 20;
  return head.whole("classes", kClassesOfPascalVoc);
}

// For each anchor, a head takes a box, a confidence and a score for each class. A Gaussian one also takes
// the box's uncertainty.
Remark fault_in_filters(const Section& head) {
  const Section& before = Network::before(head);
  const size_t masks = head.name == "region" ? 0 : head.wholes("mask").size();
  const double anchors = masks != 0 ? static_cast<double>(masks) : head.whole("num", 1);
  const double of_box = head.name == "Gaussian_yolo" ? 9
                        : head.name == "region"      ? head.whole("coords", 4) + 1
                                                     : 5;
  const double due = (classes_of(head) + of_box) * anchors;
  if (!is_convolution(before) || before.whole("filters", 1) == due) return {};
  return Remark::of(Reason::kWrongFilters,
                    {fmt::to_string(before.whole("filters", 1)), head.place(),
                     fmt::format("({} + {}) x {} = {}", classes_of(head), of_box, anchors, due)});
}

// Darknet would read past its anchors, or train with boxes of half a pixel.
Remark fault_in_masks(const Section& head) {
  const size_t numbers = head.wholes("anchors").size();
  const double listed = numbers != 0 ? std::floor(static_cast<double>(numbers) / 2) : head.whole("num", 1);
  const double anchors = std::min(listed, head.whole("num", 1));
  for (const double mask : head.wholes("mask")) {
    if (mask < 0 || mask >= anchors)
      return Remark::of(Reason::kMaskPastAnchors,
                        {head.place(), fmt::to_string(mask), fmt::to_string(anchors)});
  }
  return {};
}

Remark fault_in_net(const Network& network) {
  if (std::min({network.size().width, network.size().height, network.channels()}) == 0)
    return Remark::of(Reason::kLacksField, {"width, height and channels in [net]"});
  if (network.subdivisions() == 0 || network.subdivisions() > network.batch())
    return Remark::of(Reason::kWrongField, {"subdivisions", "from 1 to its batch"});
  const Section& net = network.options();
  if (net.text("policy") == "steps" && !(net.text("steps") && net.text("scales")))
    return Remark::of(Reason::kLacksField, {"steps and scales, which policy=steps needs"});
  return {};
}

// Other programs have files of this ending, so it is taken for Darknet's only if there is a .data file.
std::optional<Annotations> as_failed_copy(const Input& input) {
  const std::optional<Reason> why = why_unreadable(input.start);
  if (!why || io::name_of(input.path) == "setup.cfg" || count_data_files(input.items) == 0)
    return std::nullopt;
  return only_flaw(Cause::kBadAnnotation, {*why});
}

}  // namespace

Annotations annotations_of(const Network& network) {
  Annotations annotations;
  const auto refuse = [&](Remark why) {
    if (why) annotations.flaws.add({Cause::kBadAnnotation, std::move(why)});
  };
  const Resolution size = network.size();
  const Remark of_net = fault_in_net(network);
  if (network.is_behind_byte_order_mark()) refuse({Reason::kMarkHidesFirstLine});
  refuse(of_net ? of_net : network.footprint(size).fault);
  if (annotations.flaws.by_cause().empty() && network.lacks_output())
    annotations.flaws.add({Cause::kOddAnnotation, {Reason::kNoOutputLayer, network.last().place()}});
  const std::vector<const Section*> heads = network.heads();
  if (heads.empty()) return annotations;

  if (size.width % kStepOfSides != 0 || size.height % kStepOfSides != 0)
    annotations.flaws.add(
        {Cause::kOddAnnotation,
         Remark::of(Reason::kSidesOffStep, {fmt::format("{}x{}", size.width, size.height)})});
  // Darknet loads the labels for the last head.
  const Section& last = *heads.back();
  for (const Section* head : heads) {
    refuse(fault_in_filters(*head));
    refuse(fault_in_masks(*head));
    if (classes_of(*head) != classes_of(last))
      refuse(Remark::of(Reason::kHeadsDiffer, {head->place(), fmt::to_string(classes_of(*head)), last.place(),
                                               fmt::to_string(classes_of(last))}));
  }
  annotations.predicted_classes = static_cast<uint64_t>(std::max(classes_of(last), 0.0));
  return annotations;
}

std::optional<Annotations> read_cfg(const Input& input) {
  const io::Chunk text = input.file.read(0, kLargestFile);
  const std::optional<Network> network = Network::parse(text.bytes());
  if (!network && std::ranges::count(sections_of(text.bytes()), "yolo", &Section::name) != 0)
    return only_flaw(Cause::kBadAnnotation, Remark::of(Reason::kLacksField, {"[net] as its first section"}));
  if (!network) return as_failed_copy(input);
  if (network->heads().empty() && !network->lacks_output()) return std::nullopt;
  if (input.file.size() > kLargestFile) return only_flaw(Cause::kSkipped, {Reason::kPastLimit, "1 MiB"});
  return annotations_of(*network);
}

Network load_network(const std::string& path) {
  const auto refusal = [&](const std::string& why) {
    return UsageError("--model " + printable(path) + ": " + why);
  };
  std::string text;
  try {
    text = io::read_start(path, kLargestFile + 1);
  } catch (const io::Error& error) {
    throw refusal(error.code().message());
  }
  if (why_unreadable(text) == Reason::kUtf16) throw refusal("it is UTF-16, and has to be saved as UTF-8");
  std::optional<Network> network = Network::parse(text);
  if (!network)
    throw refusal("it is no Darknet cfg, which starts with [net]. For other models, use --activation-factor");
  if (text.size() > kLargestFile) throw refusal("a cfg is limited to 1 MiB");
  return std::move(*network);
}

}  // namespace dsverify::conventions::darknet
