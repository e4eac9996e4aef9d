#include "content/loader/removal.hpp"

#include "annotation/lists.hpp"
#include "annotation/voc.hpp"
#include "base/text.hpp"
#include "io/path.hpp"
#include "sample/sample.hpp"
#include "sample/yolo.hpp"

namespace dsverify::content {
namespace {

// Captions and labels that lie beside their image, under its stem.
constexpr auto kSidecarEndings = std::to_array<Bytes>({".json", ".caption", ".cls"});

constexpr auto kTextExtensions = std::to_array<Bytes>({"txt", "lst", "csv", "tsv", "json", "jsonl", "odgt"});

// Empty if no word of the text, or part of a path in it, is among them.
Bytes first_mentioned(Bytes text, const std::set<Bytes>& names) {
  for (size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
    end = std::min(text.find_first_of(" \t\r\n\"',;|/\\", begin), text.size());
    if (const auto found = names.find(text.substr(begin, end - begin)); found != names.end()) return *found;
  }
  return {};
}

Bytes without_extension(Bytes path) { return path.substr(0, path.rfind('.')); }

Bytes first_word(Bytes line) { return trimmed(line).substr(0, trimmed(line).find_first_of(" \t")); }

class Tracer {
 public:
  explicit Tracer(const Relations& relations)
      : relations_(relations),
        catalogue_(relations.context.catalogue),
        listing_(relations.context.run.dataset.listing) {}

  Removal trace(const std::set<Location>& bad) {
    for (const Location& location : bad) add_sample_of(location);
    add_partners();
    relations_.references.find_rows(removal_);
    const std::set<std::string> stems = add_files_of_labels();
    edit_image_sets(stems);
    edit_parallel_lists();
    find_other_mentions();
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

  std::vector<std::string> first_words_of(const File& file) const {
    std::vector<std::string> words;
    relations_.context.read(file, [&](const io::File& opened) {
      const io::Chunk text = opened.read(0, annotation::kLargestList);
      for (const Line& line : lines_of(text.bytes())) words.emplace_back(first_word(line.text));
    });
    return words;
  }

  // VOC also has lists for single classes, actions and layouts, which no check reads.
  void edit_image_sets(const std::set<std::string>& stems) {
    for (const io::Path folder : listing_.folders) {
      if (folder.name() != "ImageSets") continue;
      const auto is_gone = [&](const std::string& id) {
        const std::string root = folder.folder().text();
        return stems.contains(io::join(root, "JPEGImages/" + id)) ||
               stems.contains(io::join(root, "images/" + id));
      };
      for (const File& file : listing_.files_in(folder.text())) {
        if (!file.path.name().ends_with(".txt")) continue;
        const std::vector<std::string> ids = first_words_of(file);
        for (uint32_t row = 0; row < ids.size(); ++row) {
          if (is_gone(ids[row])) removal_.edits[file.path.text()].rows.insert(row);
        }
      }
    }
  }

  // CUB keeps labels and splits in files that start each line as its list of images does.
  void edit_parallel_lists() {
    for (const auto& [path, edit] : std::map(removal_.edits)) {
      if (!path.ends_with(".txt") || ("/" + path).find("/ImageSets/") != Bytes::npos) continue;
      const File& list = *listing_.find(path);
      const std::vector<std::string> ids = first_words_of(list);
      for (const File& file : listing_.files_in(io::folder_of(path))) {
        const bool may_follow = file.path.folder() == list.path.folder() &&
                                file.path.name().ends_with(".txt") && file.stamp.size >= ids.size();
        if (!may_follow || relations_.boxes.wants(file) || relations_.references.has_source(file.path.text()))
          continue;
        const std::vector<std::string> its_ids = first_words_of(file);
        if (its_ids == ids) {
          removal_.edits[file.path.text()].rows = edit.rows;
        } else if (its_ids.size() == ids.size() && !file.path.name().starts_with("class")) {
          removal_.may_be_parallel.emplace(file.path.text(), path);
        }
      }
    }
  }

  // Of the images that go, unless one that stays has the same name.
  std::set<Bytes> names_that_vanish() const {
    std::set<Bytes> names;
    for (const Location& image : removal_.samples) {
      if (!image.key && sample::has_image_extension(image.path)) names.insert(io::name_of(image.path));
    }
    for (const File& file : listing_.files) {
      if (names.contains(file.path.name()) && !removal_.samples.contains({file.path.text()}))
        names.erase(file.path.name());
    }
    return names;
  }

  void find_other_mentions() {
    const std::set<Bytes> names = names_that_vanish();
    for (const File& file : listing_.files) {
      if (names.empty() ||
          std::count(kTextExtensions.begin(), kTextExtensions.end(), io::extension_of(file.path.name())) == 0)
        continue;
      const std::string path = file.path.text();
      if (relations_.boxes.wants(file) || removal_.edits.contains(path) || removal_.samples.contains({path}))
        continue;
      relations_.context.read(file, [&](const io::File& opened) {
        const Bytes name = first_mentioned(opened.read(0, annotation::kLargestList).bytes(), names);
        if (!name.empty()) removal_.still_naming.emplace(path, name);
      });
    }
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
