#include "meaning/content/loader/removal.hpp"

#include "core/base/text.hpp"
#include "core/io/path.hpp"
#include "formats/media/sample/sample.hpp"
#include "formats/media/sample/yolo.hpp"
#include "meaning/annotation/lists.hpp"
#include "meaning/annotation/voc.hpp"

namespace dsverify::content {
namespace {

using io::without_extension;

class Tracer {
 public:
  explicit Tracer(const Relations& relations)
      : relations_(relations),
        catalogue_(relations.context.catalogue),
        listing_(relations.context.run.dataset.listing) {}

  Removal trace(const BadItems& bad) {
    for (const auto& [location, cause] : bad) add_sample_of(location);
    add_partners();
    for (const Pairing& pairing : relations_.pairings) doubt_unless_certain(pairing, bad);
    relations_.references.find_rows(removal_);
    cut_image_sets(add_files_of_labels());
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
    for (bool added_any = true; added_any;) {
      const size_t before = removal_.samples.size();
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
      added_any = removal_.samples.size() != before;
    }
  }

  // Pairs that were found by their names may be two classes whose images are numbered alike. They are certain
  // only if every sample has its partner, of a size that fits; and a scaled partner, of another size.
  void doubt_unless_certain(const Pairing& pairing, const BadItems& bad) {
    bool is_followed = false;
    // VOC has masks for only some of its images, and its image sets say for which.
    const bool may_lack_some = listing_.has_files_in(io::join(io::folder_of(pairing.images), "ImageSets"));
    bool all_fit = (may_lack_some || pairing.lone_images.empty()) && pairing.lone_partners.empty();
    for (const Catalogue::Entry* image : pairing.lone_images) is_followed = is_followed || goes(image);
    for (const Catalogue::Entry* partner : pairing.lone_partners) is_followed = is_followed || goes(partner);
    for (const auto& [image, partner] : pairing.pairs) {
      const auto fault = bad.find(catalogue_.location_of(*partner));
      const bool is_unscaled = pairing.kind == annotation::PartnerKind::kScaled && image->has_size() &&
                               image->size == partner->size;
      if (is_unscaled || (fault != bad.end() && fault->second == Cause::kPartnerSize)) all_fit = false;
      if (!goes(image)) continue;
      is_followed = true;
      removal_.named.insert({catalogue_.location_of(*image), catalogue_.location_of(*partner)});
    }
    if (is_followed && !all_fit && !relations_.references.has_source(pairing.place))
      removal_.guesses.push_back(
          {Cause::kUnsureGuess, pairing.images, pairing.place.empty() ? "." : pairing.place});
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
    std::vector<std::pair<std::string, Location>> labels;
    for (const Location& image : removal_.samples) {
      const std::string stem(without_extension(image.path));
      if (image.key || !sample::has_image_extension(image.path) || another_image_stays(stem)) continue;
      stems.insert(stem);
      for (std::string& path : sample::box_files_of(image.path)) labels.emplace_back(std::move(path), image);
    }
    for (const File& file : listing_.files) {
      if (!VocFiles::wants(file)) continue;
      const Catalogue::Entry* image = relations_.voc.image_of(file.path.text());
      const std::vector<std::string> its_stems = annotation::images_of_voc_file(file.path.text());
      const auto is_gone = [&](const std::string& stem) { return stems.contains(stem); };
      if (image != nullptr ? goes(image) : std::any_of(its_stems.begin(), its_stems.end(), is_gone))
        labels.emplace_back(file.path.text(), image != nullptr ? catalogue_.location_of(*image) : Location());
    }
    for (const auto& [path, image] : labels) {
      if (listing_.find(path) == nullptr || relations_.references.has_source(path)) continue;
      removal_.samples.insert({path});
      removal_.named.insert(image);
    }
    return stems;
  }

  // Each line of any list in VOC's ImageSets starts with the id of an image in the JPEGImages beside it.
  void cut_image_sets(const std::set<std::string>& stems) {
    for (const File& file : listing_.files) {
      const std::string path = file.path.name().ends_with(".txt") ? file.path.text() : "";
      const size_t sets = ("/" + path).find("/ImageSets/");
      if (sets == Bytes::npos || relations_.references.has_source(path)) continue;
      const std::string images = path.substr(0, sets) + "JPEGImages";
      if (!listing_.has_files_in(images)) continue;
      relations_.context.read(file, [&](const io::File& opened) {
        const io::Chunk text = opened.read(0, annotation::kLargestList);
        const std::vector<Line> lines = lines_of(text.bytes());
        bool are_ids = true;
        for (uint32_t row = 0; row < lines.size(); ++row) {
          const Bytes line = trimmed(lines[row].text);
          const std::string stem = io::join(images, line.substr(0, line.find_first_of(" \t")));
          if (stems.contains(stem)) removal_.edits[path].rows.insert(row);
          are_ids = are_ids && (stems.contains(stem) || another_image_stays(stem));
        }
        if (are_ids) removal_.understood.emplace(path, lines.size());
      });
    }
  }

  const Relations& relations_;
  const Catalogue& catalogue_;
  const io::Listing& listing_;
  Removal removal_;
};

}  // namespace

Removal trace_removal(const Relations& relations, const BadItems& bad) {
  return Tracer(relations).trace(bad);
}

}  // namespace dsverify::content
