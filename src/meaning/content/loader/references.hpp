// Holds the files that list images to the samples that are there, whatever their convention.
#pragma once

#include "meaning/content/loader/context.hpp"
#include "meaning/content/loader/partners.hpp"
#include "meaning/content/loader/resolver.hpp"

namespace dsverify::content {

struct Removal;
class RowReading;

class References {
 public:
  explicit References(LoaderContext& context) : context_(context) {}

  void read(const std::vector<const File*>& candidates);
  bool empty() const { return sources_.empty(); }
  // Says whether records might meet more than the catalogue has.
  bool resolve_all();

  // These are for after resolve_all().
  std::vector<Pairing> pairings() const;
  std::vector<const File*> images_listed_by(Bytes path) const;
  // Whether that file was read, and none of its images is there.
  bool leads_nowhere(Bytes path) const;
  // The files that an image set needs beside its images.
  std::set<const File*> needed_files() const;
  bool has_image_list() const;
  bool labels_objects() const;
  // `has_class_folders` says that labels of whole images have been counted already.
  void conclude(bool has_class_folders);

  // These are for after conclude().
  bool has_source(Bytes path) const;
  std::set<Location> samples_of_bad_rows(Bytes path) const;
  // Adds the rows that name one of its samples, and says which annotations are understood.
  void find_rows(Removal& removal) const;

 private:
  struct Source {
    std::string path;
    annotation::Annotations annotations;
    std::vector<Resolution> resolutions{};  // of each set
    // Folds, years and tasks each divide the same images in their own way.
    std::string division{};

    bool is_established(size_t set) const;
    bool is_relevant() const;
  };

  std::vector<const File*> files_among(const Resolution& resolution) const;
  const Source* find_source(Bytes path) const;
  std::set<uint32_t> rows_in_set(const Source& source, size_t set, const RowReading& reading,
                                 Removal& removal) const;
  void doubt_other_mentions(const Source& source, const RowReading& reading, Removal& removal) const;
  void name_divisions();
  void report_flaws(const Source& source);
  void report_unmet(const Source& source, size_t set, const Resolution::Group& group);
  Remark hint_for(const Resolution::Unmet& unmet);
  void report_absent_splits(const Source& source);
  void report_borrowed_images(const Source& source);
  void report_repeats(const Source& source);
  void report_unlisted(const Source& source);
  void compare_sizes(const Source& source);
  void add_to_profile(const Source& source, bool with_labels) const;

  LoaderContext& context_;
  std::deque<Source> sources_;
};

}  // namespace dsverify::content
