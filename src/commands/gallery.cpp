// A second, short look at a dataset: the samples that its report names, and some from all over it.
#include <fmt/format.h>

#include "base/parallel.hpp"
#include "commands/frame.hpp"
#include "content/profiler.hpp"
#include "content/thumbnail.hpp"
#include "dataset/manifests.hpp"
#include "report/reasons.hpp"
#include "sample/folders.hpp"
#include "sample/impostor.hpp"
#include "sample/layouts.hpp"

namespace dsverify {
namespace commands {
namespace {

using State = sample::Sample::State;

constexpr size_t kMostDamaged = 24;
constexpr size_t kMostThumbnails = 48;
constexpr size_t kMostProfiled = 400;
constexpr size_t kMostDatabases = 4;
constexpr uint64_t kLargestShown = 100 * kMiB;

struct Pick {
  Thumbnail thumbnail;
  uint64_t offset = 0;
  uint64_t size = 0;
};

// An even spread of `wanted` among `count`.
bool is_picked(uint64_t index, uint64_t count, uint64_t wanted) {
  return index * wanted / count != (index + 1) * wanted / count;
}

class SamplePicker {
 public:
  SamplePicker(Run& run, const Report& report)
      : run_(run), report_(report), profiler_(run.runtime.io.tmp_dir) {
    for (const Finding& finding : report.findings) {
      if (finding.severity != Severity::kError) continue;
      if (sample::has_image_extension(finding.path))
        problems_.emplace(Location{finding.path}, code(finding.cause));
      for (const Example& example : finding.examples)
        problems_.emplace(Location{finding.path, example.database, example.name}, code(finding.cause));
    }
  }

  Gallery pick() {
    list_dataset(run_, find_main_manifest(run_, ""), "");
    pick_files();
    std::vector<std::string> databases;
    for (const DatabaseSummary& database : report_.databases) databases.push_back(database.path);
    std::stable_partition(databases.begin(), databases.end(), [&](const std::string& path) {
      const auto first = problems_.lower_bound({path});
      return first != problems_.end() && first->first.path == path;
    });
    databases.resize(std::min(databases.size(), kMostDatabases));
    for (const std::string& path : databases) pick_records(path, kMostProfiled / databases.size());

    Gallery gallery;
    damaged_.resize(std::min(damaged_.size(), kMostDamaged));
    parallel::for_each_index(others_.size(), [&](size_t i) { look_at(others_[i], false); });
    std::erase_if(others_, [](const Pick& pick) { return pick.thumbnail.caption.empty(); });
    std::vector<Pick> shown = damaged_;
    for (size_t i = 0; i < others_.size(); ++i) {
      if (is_picked(i, others_.size(), kMostThumbnails - damaged_.size())) shown.push_back(others_[i]);
    }
    parallel::for_each_index(shown.size(), [&](size_t i) { look_at(shown[i], true); });
    for (Pick& pick : shown) gallery.thumbnails.push_back(std::move(pick.thumbnail));
    gallery.profile = profiler_.finish();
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
    std::vector<Bytes> paths;
    for (const File& file : run_.dataset.listing.files) {
      if (sample::has_image_extension(file.path)) paths.emplace_back(file.path);
    }
    for (size_t i = 0; i < paths.size(); ++i)
      consider({std::string(paths[i])}, 0, kLargestShown, is_picked(i, paths.size(), kMostProfiled));
    for (const auto& [folder, images] : sample::class_folders(paths, {}))
      profiler_.add_class_folder(folder, images);
  }

  // The trees alone are read, for where the values are.
  void pick_records(const std::string& path, uint64_t wanted) try {
    const io::File file(run_.dataset.on_disk(path), run_.runtime.io);
    const container::Format* format = container::claimed_format(file);
    if (format == nullptr) format = container::promised_format(path);
    const container::Survey survey =
        format != nullptr ? format->survey(file, std::nullopt) : container::Survey{};
    if (survey.access != container::Access::kRecords) return;
    const container::Walk walk = survey.container->walk(
        file, {.kernel = run_.runtime.kernel, .wanted = [](uint64_t) { return false; }});
    Location location{path};
    uint64_t index = 0;
    for (container::RecordCursor cursor(*walk.records); !cursor.done(); cursor.next()) {
      const container::RecordState record = cursor.state();
      if (record.kind == container::RecordState::Kind::kGap || sample::is_bookkeeping(cursor.key())) continue;
      location.database = walk.trees[cursor.tree()].name;
      location.key = cursor.key();
      consider(location, record.offset, record.size, is_picked(index++, walk.record_count, wanted));
    }
  } catch (const io::Error&) {
    // The report has said so.
  }

  // Gives it a caption if it loads or is damaged.
  void look_at(Pick& pick, bool with_picture) try {
    Thumbnail& thumbnail = pick.thumbnail;
    const Location& location = thumbnail.location;
    const io::File file(run_.dataset.on_disk(location.path), run_.runtime.io);
    const io::Chunk content = file.read(pick.offset, std::min(pick.size, kLargestShown));
    const sample::Sample sample = sample::load_value(content.bytes(), sample::Keep::kNothing);
    if (!with_picture) profiler_.add(location, sample);
    if (!thumbnail.problem.empty() && pick.size != 0) thumbnail.caption = report::phrase(sample.remark);
    if (sample.state == State::kLoaded) {
      thumbnail.caption = sample.tensors[0].shape.text();
      if (!sample.labels.empty()) thumbnail.caption += fmt::format(", label {}", sample.labels[0]);
    }
    const auto too_large = [](const sample::Tensor& tensor) {
      return tensor.shape.elements() > kLargestShown;
    };
    if (with_picture && !sample.tensors.empty() &&
        std::none_of(sample.tensors.begin(), sample.tensors.end(), too_large))
      thumbnail.jpeg =
          content::thumbnail_of(sample::load_value(content.bytes(), sample::Keep::kPixels).tensors.at(0));
  } catch (const io::Error&) {
    // The report has said so.
  }

  Run& run_;
  const Report& report_;
  content::Profiler profiler_;
  std::map<Location, std::string> problems_;
  std::vector<Pick> damaged_;
  std::vector<Pick> others_;
};

}  // namespace
}  // namespace commands

Gallery make_gallery(const Report& report, const Options& options) {
  Gallery gallery;
  commands::run_command(
      report.dataset, {.threads = options.threads, .tmp_dir = options.tmp_dir},
      [&](Run& run, commands::Draft&) { gallery = commands::SamplePicker(run, report).pick(); });
  return gallery;
}

}  // namespace dsverify
