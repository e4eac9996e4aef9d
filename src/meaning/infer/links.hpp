// Guesses which items are parts of which samples: masks, pictures at another resolution, and files of labels.
#pragma once

#include "meaning/infer/documents.hpp"
#include "meaning/infer/series.hpp"

namespace dsverify::infer {

// What the contents of a few files say of their convention.
struct Votes {
  void add(const Votes& more);
  // Null if they are of none.
  const model::Convention* winner(model::Conventions conventions) const;

  // For each convention, how many files fit it in each degree.
  std::vector<std::array<size_t, 4>> fits{};
  size_t texts = 0;
  size_t captions = 0;
  bool are_where_labels_lie = false;
};

// Items below one folder that are named after the images below another.
struct Link {
  enum class Kind { kMasks, kScaled, kOtherTake, kFiles, kUnknown };

  Kind kind = Kind::kUnknown;
  Bytes sample_root{};
  Bytes part_root{};
  bool spans = false;  // it holds for the folders below the sample root too
  Affix of_samples{};
  Affix of_parts{};
  std::set<Bytes> endings{};
  std::set<Bytes> homes{};  // the folders of images in which it was seen
  bool is_optional = false;
  bool indices = true;
  Votes votes{};  // of an unknown kind
  bool is_of_volumes = false;
  bool is_of_one_case = false;  // its folder has the volumes of one patient, and is no class
};

class LinkFinder {
 public:
  LinkFinder(model::Items& items, model::ItemReader& reader, Documents& documents)
      : items_(items), reader_(reader), documents_(documents), series_(items), taken_(items.all().size()) {}

  // Among the items that are not images.
  void find_labels();
  // Among the images that are not taken.
  void find_partners();

  // An item that is taken is neither a sample nor a document.
  void take(const model::Item& item) { taken_[items_.place_of(item)] = true; }
  bool is_taken(const model::Item& item) const { return taken_[items_.place_of(item)]; }
  std::vector<Link> links() const;

 private:
  // With more folders than this, fewer files of each are read.
  static constexpr size_t kManyFolders = 256;

  struct Naming;
  // One that waits for the sizes of its images.
  struct Candidate {
    Link link;
    std::vector<Pair> pairs;
    bool is_doubtful;  // only the look of its partners can make it a guess
  };

  void link_labels(const std::vector<model::Item*>& all, size_t voters);
  void link_orphans(const std::vector<model::Item*>& group, size_t voters);
  bool are_documents(const std::vector<Pair>& pairs);
  bool link_series(const std::vector<Pair>& pairs, Link link, size_t group_size, size_t voters);
  Votes poll(const std::vector<Pair>& pairs, size_t voters);
  void propose_partners_in(const model::Folder& folder);
  void propose_partners(const std::vector<model::Item*>& all, const std::vector<const model::Folder*>& homes);
  void propose_series(const std::vector<model::Item*>& group, const model::Folder& home,
                      const Matches& matches, const Naming& naming);
  void link_other_dates();
  void link_other_modalities();
  static bool is_borne_out(Candidate& candidate, const std::vector<Pair>& voters);
  bool is_second_home(const model::Folder& home, const std::vector<model::Item*>& all,
                      const std::vector<model::Item*>& rest, const Matches& of_rest);
  static void drop_matched(std::vector<model::Item*>& group, const Matches& matches);
  void add(Link link, const std::vector<Pair>& pairs);

  model::Items& items_;
  model::ItemReader& reader_;
  Documents& documents_;
  SeriesFinder series_;
  std::vector<bool> taken_;
  std::set<Bytes> part_roots_;
  std::vector<Candidate> candidates_;
  std::map<std::tuple<Bytes, Bytes, Affix, Bytes>, Link> links_;
};

// Those that have to be opened, because their names speak of images and of their partners.
std::vector<model::Item*> containers_named_as_partners(model::Items& items);

// The innermost folder that has both.
Bytes common_folder(Bytes one, Bytes other);
// The names in which two folders differ, between those that they start and end with.
std::pair<Bytes, Bytes> differing_names(Bytes home, Bytes own);

constexpr bool covers_half(size_t some, size_t all) { return 2 * some >= all; }

}  // namespace dsverify::infer
