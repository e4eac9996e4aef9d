#include "meaning/profile/gallery.hpp"

#include <fmt/format.h>

#include "core/base/parallel.hpp"
#include "core/findings/causes.hpp"
#include "core/io/path.hpp"
#include "core/report/reasons.hpp"
#include "formats/media/decode/image.hpp"
#include "formats/media/sample/impostor.hpp"
#include "formats/media/sample/members.hpp"
#include "meaning/conventions/databases/layouts.hpp"
#include "meaning/infer/classes.hpp"
#include "meaning/infer/vocabulary.hpp"
#include "meaning/profile/profiler.hpp"
#include "meaning/profile/thumbnail.hpp"

namespace dsverify::profile {
namespace {

using State = sample::Sample::State;

constexpr size_t kMostDamaged = 24;
constexpr size_t kMostThumbnails = 48;
constexpr size_t kMostProfiled = 400;
constexpr size_t kMostContainers = 4;
// So much of a container other than a database is read, from its start: more, if some samples are damaged.
constexpr uint64_t kStartOfArchive = 256 * kMiB;
constexpr uint64_t kStartOfDamagedArchive = 2 * kGiB;
constexpr uint64_t kMostBytesHeld = 256 * kMiB;
constexpr uint64_t kLargestShown = 100 * kMiB;

struct Pick {
  // A member of its sample.
  void take(const container::Value& member) {
    if (sample::is_label_member(member.key)) label = sample::read_label_member(member.bytes);
    if (member.key == thumbnail.location.key) content = std::make_shared<std::string>(member.bytes);
  }

  // Its row, whose first image is shown.
  void take(const std::vector<sample::Cell>& cells) {
    for (const sample::Cell& cell : cells) {
      if (cell.role == sample::Role::kLabel && !label) label = cell.label;
      const bool image = cell.role == sample::Role::kImage ||
                         (cell.role == sample::Role::kBytes && decode::format_of(cell.bytes));
      if (!image || !content->empty()) continue;
      content = std::make_shared<std::string>(cell.bytes);
      size = cell.bytes.size();
    }
  }

  Thumbnail thumbnail;
  uint64_t offset = 0;
  uint64_t size = 0;
  // Of a member or a row, which may be compressed.
  std::shared_ptr<const std::string> content{};
  std::optional<int64_t> label{};
};

// An even spread of `wanted` among `count`.
bool is_picked(uint64_t index, uint64_t count, uint64_t wanted) {
  return count != 0 && index * wanted / count != (index + 1) * wanted / count;
}

// Of the first image in what has been loaded without its pixels. Null if there is none, or one is too large.
std::optional<sample::Tensor> pixels_of(Bytes content, const sample::Sample& loaded) {
  const auto too_large = [](const sample::Tensor& tensor) { return tensor.shape.elements() > kLargestShown; };
  if (loaded.tensors.empty() || std::any_of(loaded.tensors.begin(), loaded.tensors.end(), too_large))
    return std::nullopt;
  return sample::load_value(content, {.data = sample::Keep::Data::kPixels}).tensors.at(0);
}

Box frame_of(const sample::Tensor& image) {
  const auto [width, height] =
      std::pair(static_cast<double>(image.shape.width), static_cast<double>(image.shape.height));
  return image.traits.swaps_sides() ? Box{0, 0, height, width} : Box{0, 0, width, height};
}

class SamplePicker {
 public:
  SamplePicker(Run& run, const Report& report) : run_(run), report_(report) {
    for (const Finding& finding : report.findings) {
      for (const Overlay& overlay : finding.overlays) {
        if (problems_.emplace(Location{overlay.image}, code(finding.cause)).second)
          overlays_.emplace(overlay.image, std::pair(&finding, &overlay));
      }
      if (finding.severity != Severity::kError) continue;
      if (sample::has_image_extension(finding.path))
        problems_.emplace(Location{finding.path}, code(finding.cause));
      for (const Example& example : finding.examples)
        problems_.emplace(Location{finding.path, example.database, example.name}, code(finding.cause));
    }
  }

  Gallery pick() {
    pick_files();
    const std::vector<std::string> containers = pick_containers();
    for (const std::string& path : containers) pick_records(path, kMostProfiled / containers.size());

    Gallery gallery;
    damaged_.resize(std::min(damaged_.size(), kMostDamaged));
    parallel::for_each_index(others_.size(), [&](size_t i) { profile(others_[i]); },
                             {.when_slow = io::kReadersOfASlowLink});
    std::erase_if(others_, [](const Pick& pick) { return pick.thumbnail.caption.empty(); });
    std::vector<Pick> shown = damaged_;
    for (size_t i = 0; i < others_.size(); ++i) {
      if (is_picked(i, others_.size(), kMostThumbnails - damaged_.size())) shown.push_back(others_[i]);
    }
    parallel::for_each_index(shown.size(), [&](size_t i) { draw(shown[i]); },
                             {.when_slow = io::kReadersOfASlowLink / 4});
    for (Pick& pick : shown) gallery.thumbnails.push_back(std::move(pick.thumbnail));
    gallery.profile = profiler_.profile();
    return gallery;
  }

 private:
  void consider(const Location& location, uint64_t offset, uint64_t size, bool in_spread) {
    if (const auto problem = problems_.find(location); problem != problems_.end()) {
      damaged_.push_back({{location, problem->second, "", ""}, offset, size});
    } else if (in_spread) {
      others_.push_back({{location, "", "", ""}, offset, size});
    }
  }

  void pick_files() {
    std::vector<io::Path> paths;
    for (const File& file : run_.dataset.listing.files) {
      if (sample::has_image_extension(file.path.name())) paths.push_back(file.path);
    }
    for (size_t i = 0; i < paths.size(); ++i)
      consider({paths[i].text()}, 0, kLargestShown, is_picked(i, paths.size(), kMostProfiled));
    count_classes();
  }

  // A second look reads no annotations, so a folder of partners is taken to mean that there are none.
  void count_classes() {
    model::Items items;
    items.add_folder("");
    for (const File& file : run_.dataset.listing.files) {
      if (sample::has_image_extension(file.path.name()))
        items.add({.name = file.path.name(),
                   .folder = items.add_folder(file.path.folder().text()),
                   .kind = model::Item::Kind::kImage});
    }
    items.sort();
    const auto is_of_partners = [](const model::Folder& each) {
      return infer::says(each.path, infer::sense::kMasks | infer::sense::kLow);
    };
    if (std::ranges::any_of(items.folders(), is_of_partners)) return;
    for (const auto& [folder, images] :
         infer::class_folders(items, [](const model::Folder&) { return true; }))
      profiler_.add_class_folders({{std::string(io::name_of(folder)), images}});
  }

  bool has_problems(const std::string& path) const {
    const auto first = problems_.lower_bound({path});
    return first != problems_.end() && first->first.path == path;
  }

  // Damaged ones first.
  std::vector<std::string> pick_containers() const {
    std::vector<std::string> paths;
    for (const DatabaseSummary& database : report_.databases) paths.push_back(database.path);
    const std::vector<ContainerSummary>& others = report_.containers;
    for (size_t i = 0; i < others.size(); ++i) {
      if (has_problems(others[i].path) || is_picked(i, others.size(), kMostContainers))
        paths.push_back(others[i].path);
    }
    std::stable_partition(paths.begin(), paths.end(),
                          [&](const std::string& path) { return has_problems(path); });
    paths.resize(std::min(paths.size(), kMostContainers));
    return paths;
  }

  void pick_records(const std::string& path, uint64_t wanted) {
    const auto [file, error] = run_.dataset.open(path, run_.runtime.io);
    const container::Format* format = file ? container::recognised_format(path, *file) : nullptr;
    if (format == nullptr) return;
    const container::Survey survey = format->survey(*file, std::nullopt);
    if (survey.access != container::Access::kRecords) return;
    if (container::is_database(format)) {
      const auto is_sample = [](Bytes key) { return !conventions::is_bookkeeping(key); };
      return spread_over(path, survey.container->walk(*file, plan_for_keys()), is_sample, wanted);
    }
    container::WalkPlan plan = plan_for_keys();
    plan.last_offset = has_problems(path) ? kStartOfDamagedArchive : kStartOfArchive;
    const bool of_rows = format->holds == container::Holds::kRows;
    const auto is_image = [](Bytes key) {
      return sample::has_image_extension(key) && sample::stem_of_member(key);
    };
    spread_over(path, survey.container->walk(*file, plan), of_rows ? [](Bytes) { return true; } : +is_image,
                wanted);
    fetch_records(path, *survey.container, *file, plan, of_rows);
  }

  container::WalkPlan plan_for_keys() const {
    return {
        .kernel = run_.runtime.kernel, .wanted = [](uint64_t) { return false; }, .lists_unread_rows = true};
  }

  void spread_over(const std::string& path, const container::Walk& walk, bool (*is_sample)(Bytes key),
                   uint64_t wanted) {
    const auto counts = [&](const container::RecordCursor& cursor) {
      return cursor.state().kind != container::RecordState::Kind::kGap && is_sample(cursor.key());
    };
    uint64_t count = 0;
    for (container::RecordCursor cursor(*walk.records); !cursor.done(); cursor.next())
      count += counts(cursor) ? 1U : 0U;
    Location location{path};
    uint64_t index = 0;
    for (container::RecordCursor cursor(*walk.records); !cursor.done(); cursor.next()) {
      if (!counts(cursor)) continue;
      location.database = walk.trees[cursor.tree()].name;
      location.key = cursor.key();
      consider(location, cursor.state().offset, cursor.state().size, is_picked(index++, count, wanted));
    }
  }

  // Gives the container's picks their bytes, and the labels of their samples.
  void fetch_records(const std::string& path, const container::Container& container, const io::Source& file,
                     container::WalkPlan plan, bool of_rows) {
    const auto sample_of = [&](Bytes key) {
      return of_rows ? key : sample::stem_of_member(key).value_or("");
    };
    std::multimap<Bytes, Pick*> by_sample;
    for (std::vector<Pick>* picks : {&damaged_, &others_}) {
      for (Pick& pick : *picks) {
        const Location& location = pick.thumbnail.location;
        if (location.path != path || !location.key) continue;
        pick.content = std::make_shared<std::string>();
        if (pick.size <= kLargestShown) by_sample.emplace(sample_of(*location.key), &pick);
      }
    }
    if (by_sample.empty()) return;
    std::mutex mutex;
    plan.chosen = [&](Bytes key) {
      const bool useful = of_rows || sample::has_image_extension(key) || sample::is_label_member(key);
      return useful && by_sample.contains(sample_of(key));
    };
    plan.visit = [&](std::span<const container::Value> values) {
      const std::lock_guard lock(mutex);
      for (const container::Value& value : values) {
        const auto [first, end] = by_sample.equal_range(sample_of(value.key));
        for (auto each = first; each != end && held_ + value.size <= kMostBytesHeld; ++each) {
          held_ += value.size;
          of_rows ? each->second->take(container.cells_of(value.bytes)) : each->second->take(value);
        }
      }
    };
    container.walk(file, plan);
  }

  // Empty if it cannot be read, as the report has said.
  std::string content_of(const Pick& pick) const {
    if (pick.content) return *pick.content;
    const auto [file, error] = run_.dataset.open(pick.thumbnail.location.path, run_.runtime.io);
    return file ? std::string(file->read(pick.offset, std::min(pick.size, kLargestShown)).bytes()) : "";
  }

  // Gives it a caption if it loads or is damaged.
  static sample::Sample load(Pick& pick, Bytes content) {
    Thumbnail& thumbnail = pick.thumbnail;
    sample::Sample sample = sample::load_value(content, {});
    if (pick.label) sample.labels.push_back(*pick.label);
    if (!thumbnail.problem.empty() && pick.size != 0) thumbnail.caption = report::phrase(sample.remark);
    if (sample.state != State::kLoaded) return sample;
    thumbnail.caption = sample.tensors[0].shape.text();
    if (!sample.labels.empty()) thumbnail.caption += fmt::format(", label {}", sample.labels[0]);
    return sample;
  }

  void profile(Pick& pick) { profiler_.add(pick.thumbnail.location, load(pick, content_of(pick))); }

  void draw(Pick& pick) const {
    const std::string content = content_of(pick);
    const std::optional<sample::Tensor> image = pixels_of(content, load(pick, content));
    if (!image) return;
    Thumbnail& thumbnail = pick.thumbnail;
    thumbnail.jpeg = thumbnail_of(*image);
    const auto marked = overlays_.find(thumbnail.location.path);
    if (marked == overlays_.end()) return;
    const auto [finding, overlay] = marked->second;
    thumbnail.severity = finding->severity;
    thumbnail.marks = marks_on(*image, *overlay, finding->cause);
  }

  Thumbnail::Marks marks_on(const sample::Tensor& image, const Overlay& overlay, Cause cause) const {
    Thumbnail::Marks marks{frame_of(image), overlay.box};
    if (const std::optional<Box> box = overlay.box; box && box->relative) {
      const auto [width, height] = std::pair(marks.image.width, marks.image.height);
      marks.box = Box{box->x * width, box->y * height, box->width * width, box->height * height};
    }
    const std::string content =
        overlay.mask.empty() ? ""
                             : content_of({.thumbnail = {{overlay.mask}, "", "", ""}, .size = kLargestShown});
    if (const std::optional<sample::Tensor> mask = pixels_of(content, sample::load_value(content, {}))) {
      // One of the wrong size is shown at that size.
      marks.mask = cause == Cause::kMaskValue ? marks.image : frame_of(*mask);
      marks.mask_jpeg = thumbnail_of_mask(*mask);
    }
    return marks;
  }

  Run& run_;
  const Report& report_;
  Profiler profiler_;
  std::map<Location, std::string> problems_;
  std::map<std::string, std::pair<const Finding*, const Overlay*>> overlays_;  // by image
  std::vector<Pick> damaged_;
  std::vector<Pick> others_;
  uint64_t held_ = 0;
};

}  // namespace

Gallery pick_gallery(Run& run, const Report& report) { return SamplePicker(run, report).pick(); }

}  // namespace dsverify::profile
