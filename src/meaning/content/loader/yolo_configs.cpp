#include "meaning/content/loader/yolo_configs.hpp"

#include <filesystem>

#include "formats/media/sample/folders.hpp"
#include "formats/media/sample/impostor.hpp"
#include "meaning/content/profiler.hpp"

namespace dsverify::content {
namespace {

std::string normal_path(const std::filesystem::path& path) {
  std::string text = path.lexically_normal();
  if (text.ends_with('/')) text.pop_back();
  return text == "." ? "" : text;
}

bool is_image_file(const File& file) {
  return sample::has_image_extension(file.path.name()) && !file.path.name().starts_with("._");
}

size_t count_names(Bytes path) { return static_cast<size_t>(std::count(path.begin(), path.end(), '/')) + 1; }

// The end of the path that has at most so many names.
Bytes last_names(Bytes path, size_t most) {
  for (size_t names = count_names(path); names > most; --names) path.remove_prefix(path.find('/') + 1);
  return path;
}

}  // namespace

void YoloConfigs::read(const File& file) {
  const std::string extension = io::extension_of(file.path.name());
  if (extension != "yaml" && extension != "yml") return;
  context_.read(file, [&](const io::File& opened) {
    std::optional<annotation::YoloConfig> config = annotation::YoloConfig::read(
        file.path.name(), opened.read(0, annotation::YoloConfig::kMostBytesNeeded).bytes());
    if (!config) return;
    context_.run.ledger.mark(file, mark::kShared);
    if (config->past_limit)
      return context_.reporter.add(finding_with(Cause::kSkipped, file.path.text(), config->past_limit));
    configs_.push_back({&file, std::move(*config)});
  });
}

// Its `path` is wherever the trainer kept the dataset, and Roboflow writes ../train/images. So leading
// folders are dropped, though never the one that names the split.
std::optional<std::string> YoloConfigs::locate(const Config& config,
                                               const annotation::YoloConfig::Source& source) const {
  namespace fs = std::filesystem;
  const io::Listing& listing = context_.run.dataset.listing;
  const std::string folder = config.file->path.folder().text();
  const std::string written = normal_path(fs::path(config.content.root) / source.path);
  // One that may be for another dataset has to keep all of its own path.
  const std::string own = normal_path(source.path);
  const size_t shortest =
      own.starts_with('/') || own.starts_with("..") || own.find(':') != Bytes::npos || config.content.is_main
          ? 0
          : own.size();
  const bool names_split = !sample::split_of(own).empty();
  const auto keeps_enough = [&](Bytes rest) {
    return rest.size() >= shortest && (!names_split || !sample::split_of(rest).empty());
  };
  // A path that stays in the dataset can at most climb out of its deepest folder, and down into another.
  for (Bytes rest = last_names(written, 2 * deepest_ + 1); keeps_enough(rest);
       rest.remove_prefix(rest.find('/') + 1)) {
    for (const Bytes base : {Bytes(folder), io::folder_of(folder), Bytes()}) {
      const std::string path = normal_path(fs::path(base) / rest);
      if (path.starts_with('/')) continue;
      const std::span<const File> files = listing.files_in(path);
      if (listing.find(path) != nullptr || std::any_of(files.begin(), files.end(), is_image_file))
        return path;
    }
    if (rest.find('/') == Bytes::npos) break;
  }
  return std::nullopt;
}

std::vector<const File*> YoloConfigs::images_in(const std::string& place) const {
  std::vector<const File*> images;
  for (const File& file : context_.run.dataset.listing.files_in(place)) {
    if (is_image_file(file)) images.push_back(&file);
  }
  return images;
}

void YoloConfigs::govern(Config& config, Bytes split, const std::string& place,
                         const std::vector<const File*>& images, BoxFiles& boxes) {
  Finding other_case = finding_with(Cause::kOddLayout, place, {Reason::kLabelsInOtherCase});
  bool any_labels = false;
  for (const File* image : images) {
    if (Profiler* profiler = context_.decoding.profiler)
      profiler->add_to_split({image->path.text()}, config.file->path.text(), split);
    const std::string due = sample::box_files_of(image->path.text()).back();
    const std::string with_extension = io::join(io::folder_of(due), image->path.name()) + ".txt";
    if (const File* labels = boxes.govern(*image, *config.file, config.content)) {
      any_labels = any_labels || labels->stamp.size != 0;
      config.applies = true;
    } else if (const Catalogue::Entry* near = context_.catalogue.find_near(due)) {
      add_example(other_case, context_.catalogue.path_of(*near));
    } else if (context_.run.dataset.listing.find(with_extension) != nullptr) {
      add_example(other_case, with_extension);
    }
  }
  if (other_case.count) return config.findings.push_back(std::move(other_case));
  if (!any_labels && !images.empty() && split != "test")
    config.findings.push_back(
        finding_with(Cause::kOddLayout, place,
                     {Reason::kSplitWithoutLabels,
                      std::string(io::folder_of(sample::box_files_of(images[0]->path.text()).back()))}));
}

void YoloConfigs::report_own_faults(Config& config) {
  const std::string path = config.file->path.text();
  const auto& sources = config.content.sources;
  if (!sources.empty() &&
      std::none_of(sources.begin(), sources.end(), [](const auto& each) { return each.split == "val"; }) &&
      config.content.is_main)
    config.findings.push_back(
        finding_with(Cause::kOddLayout, path, {Reason::kLacksField, "val, which YOLO requires"}));
  if (config.content.fault)
    config.findings.push_back(finding_with(Cause::kBadAnnotation, path, config.content.fault));
}

bool YoloConfigs::lies_outside(const Config& config, const annotation::YoloConfig::Source& source) const {
  namespace fs = std::filesystem;
  const Dataset& dataset = context_.run.dataset;
  const std::string folder = config.file->path.folder().text();
  const std::string inside = normal_path(fs::path(folder) / config.content.root / source.path);
  return (inside.starts_with('/') || inside.starts_with("..") || io::matches_any(dataset.excludes, inside)) &&
         dataset.finds_on_disk(fs::path(dataset.on_disk(folder)) / config.content.root / source.path);
}

void YoloConfigs::apply_sources(Config& config, const References& references, BoxFiles& boxes) {
  config.applies = config.content.is_main && config.content.names_classes;
  std::set<std::pair<Bytes, std::string>> governed;
  for (const annotation::YoloConfig::Source& source : config.content.sources) {
    const std::optional<std::string> place = locate(config, source);
    if (place && !references.leads_nowhere(*place)) {
      config.applies = config.applies || config.content.names_classes;
      if (!governed.emplace(source.split, *place).second) continue;
      govern(config, source.split, *place,
             place->ends_with(".txt") ? references.images_listed_by(*place) : images_in(*place), boxes);
    } else if (source.split != "test" && !lies_outside(config, source)) {
      config.findings.push_back(
          finding_with(Cause::kSplitMissing, config.file->path.text(),
                       Remark::of(Reason::kNoImagesAt, {std::string(source.split), source.path})));
    }
  }
}

void YoloConfigs::apply(const References& references, BoxFiles& boxes) {
  if (configs_.empty()) return;
  for (const io::Path folder : context_.run.dataset.listing.folders)
    deepest_ = std::max(deepest_, count_names(folder.text()));
  for (Config& config : configs_) {
    apply_sources(config, references, boxes);
    report_own_faults(config);
  }
}

void YoloConfigs::conclude(bool has_boxes) {
  // The only one beside the boxes is probably meant for them.
  if (has_boxes && configs_.size() == 1 && !configs_[0].applies && configs_[0].content.names_classes &&
      !configs_[0].findings.empty()) {
    Finding why = configs_[0].findings[0];
    why.cause = Cause::kSkipped;
    context_.reporter.add(std::move(why));
  }
  for (Config& config : configs_) {
    if (!config.applies || context_.is_damaged(config.file->path.text())) continue;
    context_.run.ledger.mark(*config.file, mark::kUnderstood);
    context_.reporter.credit(annotation::kYolo);
    for (Finding& finding : config.findings) context_.reporter.add(std::move(finding));
  }
}

}  // namespace dsverify::content
