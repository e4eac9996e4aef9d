// Images and their partners: masks, or the same pictures at another resolution.
#pragma once

#include "meaning/annotation/names.hpp"
#include "meaning/content/loader/context.hpp"

namespace dsverify::content {

// Pairs that all follow one rule.
struct Pairing {
  struct Pair {
    Catalogue::Entry* image;
    Catalogue::Entry* partner;
  };

  annotation::PartnerKind kind;
  std::string place;  // the folder of the partners, or the file that lists them
  std::vector<Pair> pairs{};
  std::vector<Catalogue::Entry*> lone_images{};
  std::vector<Catalogue::Entry*> lone_partners{};
  std::string images{};  // their folder, if they were paired by their names

  bool nearly_all_have_one() const { return pairs.size() >= 4 * lone_images.size(); }
};

// By the names of folders, databases and files alone, and so cheaply.
bool may_have_partner_files(const io::Listing& listing);
bool may_have_partner_containers(const verify::Inventory& inventory);

// By the names of folders and the suffixes of files, where most partners then have an image. A split that
// lacks the partners which others have gets a pairing without pairs.
std::vector<Pairing> find_pairings(Catalogue& catalogue);

// Before the samples are loaded, so that the catalogue knows what to note.
void mark_partners(const std::vector<Pairing>& pairings);
// For an update: a partner is judged again if its image has changed, and so is an image that lacks one.
void read_changed_pairs_again(LoaderContext& context, const std::vector<Pairing>& pairings,
                              verify::Earlier& earlier);

void check_pairings(LoaderContext& context, const std::vector<Pairing>& pairings);

}  // namespace dsverify::content
