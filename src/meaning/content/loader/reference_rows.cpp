// The methods of References that say which rows name which samples.
#include <unordered_set>

#include "formats/media/sample/folders.hpp"
#include "formats/media/sample/impostor.hpp"
#include "meaning/annotation/names.hpp"
#include "meaning/content/loader/cut_doubts.hpp"
#include "meaning/content/loader/references.hpp"
#include "meaning/content/loader/removal.hpp"

namespace dsverify::content {

// The resolver takes the likeliest reading of a name. To cut a row, or to leave one, takes the only reading.
class RowReading {
 public:
  RowReading(Catalogue& catalogue, const Removal& removal) : catalogue_(catalogue), removal_(removal) {
    for (const Location& sample : removal.samples) {
      const std::string path =
          sample.key ? io::join(folder_for_container(sample.path), *sample.key) : sample.path;
      going_.emplace(key_of(path), path);
    }
  }

  // Another sample that the name fits as well as it does `meant`, and of which only one is going. `meant` is
  // empty if the name leads nowhere.
  std::optional<std::string> rival_of(Bytes source, const annotation::Reference& reference,
                                      const std::string& meant, bool meant_goes) const {
    const Bytes name = reference.name;
    if (!meant_goes && !going_.contains(key_of(name))) return std::nullopt;
    if (is_as_written(source, name, meant)) return std::nullopt;
    const Bytes split = reference.split.empty() ? split_of_annotations(source) : reference.split;
    const auto is_rival = [&](const std::string& other) {
      const Bytes its_split = sample::split_of(io::folder_of(other));
      const bool is_of_another_split = !split.empty() && !its_split.empty() && its_split != split &&
                                       sample::split_of(io::folder_of(meant)) == split;
      return other != meant && !is_of_another_split &&
             folders_shared(name, other) >= folders_shared(name, meant);
    };
    if (!meant_goes) {
      for (auto [each, end] = going_.equal_range(key_of(name)); each != end; ++each) {
        if (catalogue_.find(each->second) != nullptr &&
            sample::has_image_extension(each->second) == is_image(meant) && is_rival(each->second))
          return each->second;
      }
      return std::nullopt;
    }
    for (const Catalogue::Entry& entry : catalogue_.like(io::name_of(name))) {
      const std::string path = catalogue_.path_of(entry);
      if (entry.is_sample && key_of(path) == key_of(name) &&
          !removal_.samples.contains(catalogue_.location_of(entry)) && is_rival(path))
        return path;
    }
    return std::nullopt;
  }

  // A word of the text that may name an image which goes, and is not one of these names.
  std::optional<std::string> other_mention_in(Bytes text, const std::unordered_set<Bytes>& names) const {
    for (size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
      end = std::min(text.find_first_of(" \t\r\n\"',;|", begin), text.size());
      Bytes word = text.substr(begin, end - begin);
      if (!sample::has_image_extension(word) || names.contains(word)) continue;
      if (word.starts_with("./")) word.remove_prefix(2);
      for (auto [each, last] = going_.equal_range(key_of(word)); each != last; ++each) {
        const bool fits =
            io::name_of(word) == io::name_of(each->second) &&
            folders_shared(word, each->second) >= std::min(depth_of(word), depth_of(each->second));
        if (fits && !names.contains(word)) return std::string(word);
      }
    }
    return std::nullopt;
  }

 private:
  static std::string key_of(Bytes path) { return ascii_lower(annotation::image_stem(io::name_of(path))); }
  static bool is_image(Bytes path) { return path.empty() || sample::has_image_extension(path); }
  static size_t depth_of(Bytes path) {
    return static_cast<size_t>(std::count(path.begin(), path.end(), '/'));
  }

  // From the innermost outwards.
  static size_t folders_shared(Bytes one, Bytes other) {
    size_t shared = 0;
    for (one = io::folder_of(one), other = io::folder_of(other);
         !one.empty() && ascii_lower(io::name_of(one)) == ascii_lower(io::name_of(other));
         one = io::folder_of(one), other = io::folder_of(other))
      ++shared;
    return shared;
  }

  // Whether it leads to a file that is there, from the folder of the annotations.
  bool is_as_written(Bytes source, Bytes name, const std::string& meant) const {
    if (name.starts_with("./")) name.remove_prefix(2);
    return meant == io::join(io::folder_of(source), name) && catalogue_.find(meant) != nullptr;
  }

  Catalogue& catalogue_;
  const Removal& removal_;
  std::multimap<std::string, std::string> going_;  // their paths in the catalogue, by key_of()
};

const References::Source* References::find_source(Bytes path) const {
  const auto found = std::partition_point(sources_.begin(), sources_.end(),
                                          [&](const Source& each) { return each.path < path; });
  return found != sources_.end() && found->path == path && !found->resolutions.empty() ? &*found : nullptr;
}

bool References::has_source(Bytes path) const { return find_source(path) != nullptr; }

std::set<Location> References::samples_of_bad_rows(Bytes path) const {
  std::set<Location> samples;
  const Source* source = find_source(path);
  if (source == nullptr) return samples;
  for (const size_t image : source->annotations.flaws.unusable_images()) {
    if (const Catalogue::Entry* target = source->resolutions[0].targets[image])
      samples.insert(context_.catalogue.location_of(*target));
  }
  return samples;
}

// Returns the rows that name a sample which goes.
annotation::Rows References::rows_in_set(const Source& source, size_t set, const RowReading& reading,
                                         Removal& removal) const {
  const annotation::ReferenceSet& listed = source.annotations.sets[set];
  const Resolution& resolution = source.resolutions[set];
  std::map<size_t, const Resolution::Unmet*> unmet;
  for (const Resolution::Group& group : resolution.groups) {
    for (const Resolution::Unmet& each : group.unmet) unmet.emplace(each.reference, &each);
  }
  annotation::Rows rows;
  std::optional<std::string> doubted;
  for (size_t i = 0; i < listed.references.size(); ++i) {
    const annotation::Reference& reference = listed.references[i];
    Location location;
    std::string path;
    if (const Catalogue::Entry* target = resolution.targets[i]) {
      location = context_.catalogue.location_of(*target);
      path = context_.catalogue.path_of(*target);
    } else if (const auto absent = unmet.find(i); absent != unmet.end()) {
      location = absent->second->location;
      path = absent->second->path;
    }
    if (location.key) removal.named_containers.insert(location.path);
    const bool goes = removal.samples.contains(location);
    // A convention that fixes the folder leaves nothing to guess, unless the file is not there.
    const bool is_stated = listed.folder && (!goes || resolution.targets[i] != nullptr ||
                                             context_.catalogue.find_near(path) == nullptr);
    if (!doubted && !is_stated) doubted = reading.rival_of(source.path, reference, path, goes);
    if (!goes) continue;
    rows.insert(set == 0 ? reference.row : source.annotations.sets[0].references[reference.partner_of].row);
    removal.named.insert(location);
    // A list's name ends at the first space after an extension, and a file's need not.
    const std::vector<File>& files = context_.run.dataset.listing.files;
    const auto longer = io::first_from(files, path + " ", io::kItsPath);
    if (longer != files.end() && longer->path.text().starts_with(path + " ")) doubted = longer->path.text();
    if (!doubted && listed.trust != annotation::Trust::kCertain && !unmet.empty())
      doubted = unmet.begin()->second->path;
  }
  if (doubted) removal.guesses.push_back({Cause::kUnsureGuess, *doubted, source.path});
  return rows;
}

// The check reads only some columns, and a list of pairs names images in others too.
void References::doubt_other_mentions(const Source& source, const RowReading& reading,
                                      Removal& removal) const {
  const File* file = context_.run.dataset.listing.find(source.path);
  if (file == nullptr || source.annotations.form.kind == annotation::Form::Kind::kCoco) return;
  const auto found = removal.edits.find(source.path);
  const Removal::Edit edit = found != removal.edits.end() ? found->second : Removal::Edit();
  // Those of the rows that stay, which are known to mean other images. A space ends a word.
  std::unordered_set<Bytes> names;
  const std::vector<annotation::ReferenceSet>& sets = source.annotations.sets;
  for (const annotation::ReferenceSet& set : sets) {
    for (const annotation::Reference& reference : set.references) {
      const uint32_t row = &set == sets.data() ? reference.row : sets[0].references[reference.partner_of].row;
      if (!edit.rows.contains(row)) names.insert(reference.name.substr(reference.name.rfind(' ') + 1));
    }
  }
  context_.read(*file, [&](const io::File& opened) {
    const io::Chunk text = opened.read(0, opened.size());
    Splices cuts = edit.rows.empty() ? Splices() : annotation::splices_without(opened, edit.form, edit.rows);
    cuts.push_back({text.end(), text.end()});
    uint64_t begin = 0;
    for (const Splice& cut : cuts) {
      if (const std::optional<std::string> word =
              reading.other_mention_in(text.slice(begin, cut.begin - begin), names))
        return removal.guesses.push_back({Cause::kUnsureGuess, *word, source.path});
      begin = cut.end;
    }
  });
}

void References::find_rows(Removal& removal) const {
  const RowReading reading(context_.catalogue, removal);
  for (const Source& source : sources_) {
    removal.read_as_lists.insert(source.path);
    if (source.resolutions.empty() || !source.is_established(0)) continue;
    for (size_t set = 0; set < source.resolutions.size(); ++set) {
      annotation::Rows rows =
          source.is_established(set) ? rows_in_set(source, set, reading, removal) : annotation::Rows();
      if (rows.empty()) continue;
      Removal::Edit& edit = removal.edits[source.path];
      edit.form = source.annotations.form;
      edit.rows.merge(rows);
    }
    doubt_other_mentions(source, reading, removal);
    if (const auto edit = removal.edits.find(source.path); edit != removal.edits.end()) {
      if (std::optional<Finding> doubt = doubt_about_cut(source.path, source.annotations, edit->second.rows))
        removal.guesses.push_back(std::move(*doubt));
    }
    removal.understood.emplace(source.path, source.annotations.sets[0].references.size());
  }
}

}  // namespace dsverify::content
