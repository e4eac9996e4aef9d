#include "content/loader/removal.hpp"

#include "annotation/voc.hpp"
#include "io/path.hpp"
#include "sample/folders.hpp"
#include "sample/sample.hpp"
#include "sample/yolo.hpp"

namespace dsverify::content {
namespace {

// Captions and labels that lie beside their image, under its stem.
constexpr auto kSidecarEndings = std::to_array<Bytes>({".json", ".caption", ".cls"});

using io::without_extension;

class Tracer {
 public:
  explicit Tracer(const Relations& relations)
      : relations_(relations),
        catalogue_(relations.context.catalogue),
        listing_(relations.context.run.dataset.listing) {}

  Removal trace(const std::set<Location>& bad) {
    for (const Location& location : bad) add_sample_of(location);
    add_partners();
    add_files_in_step();
    relations_.references.find_rows(removal_);
    const std::set<std::string> stems = add_files_of_labels();
    trace_loose_lists(relations_, stems, removal_);
    return std::move(removal_);
  }

 private:
  bool goes(const Catalogue::Entry* entry) const {
    return removal_.samples.contains(catalogue_.location_of(*entry));
  }

  void add_sample_of(const Location& bad) {
    const File* file = bad.key ? nullptr : listing_.find(bad.path);
    if (file == nullptr || sample::has_image_extension(bad.path) || io::extension_of(bad.path) == "npy") {
      removal_.samples.insert(bad);
    } else if (const File* image = relations_.boxes.image_of(*file)) {
      removal_.samples.insert({{bad.path}, {image->path.text()}});
    } else if (VocFiles::wants(*file)) {
      removal_.samples.insert(bad);
      if (const Catalogue::Entry* labelled = relations_.voc.image_of(bad.path))
        removal_.samples.insert(catalogue_.location_of(*labelled));
    } else {
      removal_.samples.merge(relations_.references.samples_of_bad_rows(bad.path));
    }
  }

  // One mask may serve many images, and stays as long as any of them does.
  void add_partners() {
    std::vector<Pairing::Pair> pairs;
    for (const Pairing& pairing : relations_.pairings)
      pairs.insert(pairs.end(), pairing.pairs.begin(), pairing.pairs.end());
    for (size_t before = 0; std::exchange(before, removal_.samples.size()) != removal_.samples.size();) {
      std::set<const Catalogue::Entry*> unneeded;
      for (const auto& [image, partner] : pairs) {
        if (goes(partner)) removal_.samples.insert(catalogue_.location_of(*image));
        if (goes(image)) unneeded.insert(partner);
      }
      for (const auto& [image, partner] : pairs) {
        if (unneeded.contains(partner) && !goes(image)) unneeded.erase(partner);
      }
      for (const Catalogue::Entry* partner : unneeded)
        removal_.samples.insert(catalogue_.location_of(*partner));
    }
  }

  bool another_image_stays(const std::string& stem) const {
    for (auto file = io::first_from(listing_.files, stem + ".", io::kItsPath); file != listing_.files.end();
         ++file) {
      const std::string path = file->path.text();
      if (!path.starts_with(stem + ".")) break;
      if (without_extension(path) == stem && sample::has_image_extension(path) &&
          !removal_.samples.contains({path}))
        return true;
    }
    return false;
  }

  // Returns the paths of the images that go, without their extensions.
  std::set<std::string> add_files_of_labels() {
    std::set<std::string> stems;
    std::vector<std::string> labels;
    for (const Location& image : removal_.samples) {
      const std::string stem(without_extension(image.path));
      if (image.key || !sample::has_image_extension(image.path) || another_image_stays(stem)) continue;
      stems.insert(stem);
      for (std::string& path : sample::box_files_of(image.path)) labels.push_back(std::move(path));
      for (const Bytes ending : kSidecarEndings) labels.push_back(stem + std::string(ending));
    }
    for (const File& file : listing_.files) {
      if (!VocFiles::wants(file)) continue;
      const Catalogue::Entry* image = relations_.voc.image_of(file.path.text());
      const std::vector<std::string> its_stems = annotation::images_of_voc_file(file.path.text());
      const auto is_gone = [&](const std::string& stem) { return stems.contains(stem); };
      if (image != nullptr ? goes(image) : std::any_of(its_stems.begin(), its_stems.end(), is_gone))
        labels.push_back(file.path.text());
    }
    for (const std::string& path : labels) {
      if (listing_.find(path) != nullptr && !relations_.references.has_source(path))
        removal_.samples.insert({path});
    }
    return stems;
  }

  static std::set<Bytes> stems_in(const std::vector<const File*>& files) {
    std::set<Bytes> stems;
    for (const File* file : files) stems.insert(without_extension(file->path.name()));
    return stems;
  }

  // Loaders zip the sorted files of folders that have the very same stems, such as left/ and right/, or
  // images/ and calib/. But so have the folders of classes whose images are numbered.
  void add_files_in_step() {
    std::map<std::string, std::set<std::string>> gone_by_folder;
    for (const Location& sample : removal_.samples) {
      if (!sample.key && sample::has_image_extension(sample.path))
        gone_by_folder[std::string(io::folder_of(sample.path))].emplace(
            without_extension(io::name_of(sample.path)));
    }
    for (const auto& [folder, gone] : gone_by_folder) {
      for (const File* file : files_in_step_with(folder)) {
        if (gone.contains(std::string(without_extension(file->path.name()))))
          removal_.samples.insert({file->path.text()});
      }
    }
  }

  std::vector<const File*> files_in_step_with(const std::string& folder) const {
    constexpr size_t kFewestInStep = 5;
    if (folder.empty()) return {};
    std::map<std::string, std::vector<const File*>> siblings;
    const size_t count = listing_.files_in(folder).size();
    for (const io::Path each : io::all_inside(listing_.folders, io::folder_of(folder), io::kThePath)) {
      const std::string path = each.text();
      if (io::folder_of(path) != io::folder_of(folder) || listing_.files_in(path).size() != count) continue;
      for (const File& file : listing_.files_in(path)) siblings[path].push_back(&file);
    }
    const std::set<Bytes> stems = stems_in(siblings[folder]);
    std::erase_if(siblings, [&](const auto& each) {
      return stems.size() < kFewestInStep || stems_in(each.second) != stems;
    });
    const bool are_sides = std::any_of(siblings.begin(), siblings.end(), [](const auto& each) {
      return sample::side_named(io::name_of(each.first)) == sample::Side::kTargets;
    });
    std::vector<const File*> in_step;
    for (const auto& [path, files] : siblings) {
      if (path != folder && (are_sides || !sample::has_image_extension(files[0]->path.name())))
        in_step.insert(in_step.end(), files.begin(), files.end());
    }
    return in_step;
  }

  const Relations& relations_;
  const Catalogue& catalogue_;
  const io::Listing& listing_;
  Removal removal_;
};

}  // namespace

Removal trace_removal(const Relations& relations, const std::set<Location>& bad) {
  return Tracer(relations).trace(bad);
}

}  // namespace dsverify::content
