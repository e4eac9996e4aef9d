// Holds the classes that Darknet's cfg predicts to those of its .data file and of the labels.
#include <algorithm>

#include "meaning/content/checks.hpp"
#include "meaning/conventions/darknet/darknet.hpp"

namespace dsverify::content {

using namespace model;

namespace {

struct Cfg {
  std::string path;
  uint64_t classes = 0;
};

// Those for Darknet are .data files, and those for other trainers are such as data.yaml.
std::vector<const Bounds*> configurations(const Checking& checking, bool for_darknet) {
  std::vector<const Bounds*> all;
  for (const Citation& each : checking.relations.citations) {
    const Annotations* read = each.document != nullptr ? &each.document->annotations : nullptr;
    if (read != nullptr && read->loader != nullptr && read->loader->takes_cfg == for_darknet)
      all.push_back(&read->bounds);
  }
  return all;
}

bool is_the_model(const Checking& checking, const Citation& citation) {
  const std::optional<io::Stamp> chosen = io::Stamp::of(checking.decoding.model);
  return chosen && chosen->same_file(checking.tree.file_of(*citation.item).stamp);
}

// The one that --model names, which is checked here unless it lies in the dataset. Otherwise the dataset's.
std::vector<Cfg> cfgs_in_force(const Checking& checking) {
  const std::string& model = checking.decoding.model;
  std::vector<Cfg> cfgs;
  for (const Citation& each : checking.relations.citations) {
    const uint64_t classes = each.document != nullptr ? each.document->annotations.predicted_classes : 0;
    if (classes != 0 && (model.empty() ? !is_idle_cfg(checking, each) : is_the_model(checking, each)))
      cfgs.push_back({each.document->path, classes});
  }
  if (model.empty() || !cfgs.empty()) return cfgs;
  const Annotations own = conventions::darknet::annotations_of(conventions::darknet::load_network(model));
  for (const auto& [cause, group] : own.flaws.by_cause()) {
    for (const Flaw& flaw : group.first) checking.reporter.add(finding_with(cause, model, flaw.remark));
  }
  if (own.predicted_classes != 0) cfgs.push_back({model, own.predicted_classes});
  return cfgs;
}

// Empty if the cfg suits the data.
Remark mismatch_of(const Cfg& cfg, const std::vector<const Bounds*>& configured, uint64_t classes_in_labels) {
  const std::string own = std::to_string(cfg.classes);
  if (configured.empty())
    return cfg.classes >= classes_in_labels
               ? Remark{}
               : Remark::of(Reason::kLabelsPastCfg, {own, std::to_string(classes_in_labels - 1)});
  if (std::ranges::count(configured, cfg.classes, &Bounds::its_classes) != 0) return {};
  return Remark::of(Reason::kClassesDiffer,
                    {own, configured[0]->configuration, std::to_string(configured[0]->its_classes)});
}

}  // namespace

bool is_idle_cfg(const Checking& checking, const Citation& citation) {
  return io::extension_of(citation.item->name) == "cfg" && !is_the_model(checking, citation) &&
         configurations(checking, true).empty() && !configurations(checking, false).empty();
}

// A copy of Darknet has dozens of cfgs for other data. So one that suits the data is enough, and it is an
// error only if they all say the same.
void check_networks(const Checking& checking, uint64_t classes_in_labels) {
  const std::vector<Cfg> cfgs = cfgs_in_force(checking);
  std::vector<const Bounds*> configured = configurations(checking, true);
  std::erase_if(configured, [](const Bounds* bounds) { return bounds->its_classes == 0; });
  const auto is_unsuited = [&](const Cfg& cfg) {
    return bool(mismatch_of(cfg, configured, classes_in_labels));
  };
  if (cfgs.empty() || !std::ranges::all_of(cfgs, is_unsuited)) return;
  const bool agree =
      std::ranges::all_of(cfgs, [&](const Cfg& cfg) { return cfg.classes == cfgs[0].classes; });
  const Cause cause = !agree               ? Cause::kOddLayout
                      : configured.empty() ? Cause::kTooFewPredicted
                                           : Cause::kBadAnnotation;
  for (const Cfg& cfg : std::span(cfgs).first(agree ? cfgs.size() : 1))
    checking.reporter.add(finding_with(cause, cfg.path, mismatch_of(cfg, configured, classes_in_labels)));
}

}  // namespace dsverify::content
