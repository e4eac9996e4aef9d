#include <fmt/format.h>

#include "meaning/content/loader/partners.hpp"
#include "meaning/content/profiler.hpp"

namespace dsverify::content {
namespace {

using Role = Catalogue::Entry::Role;

// The image's sides over its partner's. It is negative where the partner is the larger, and zero for no whole
// ratio.
using Ratio = int;

Ratio ratio_of(const Size& image, const Size& partner, annotation::PartnerKind kind) {
  const bool shrinks = image.width >= partner.width;
  const auto& [large, small] = shrinks ? std::pair(image, partner) : std::pair(partner, image);
  constexpr uint64_t kLargestRatio = 32;
  const uint64_t ratio = (uint64_t{large.width} + small.width / 2) / small.width;
  // Scaling down drops or keeps what is left over at the edge.
  const auto fits = [&](uint64_t whole, uint64_t part) {
    return kind == annotation::PartnerKind::kScaled ? whole / ratio == part || divide_up(whole, ratio) == part
                                                    : whole == part * ratio;
  };
  if (ratio > kLargestRatio || !fits(large.width, small.width) || !fits(large.height, small.height)) return 0;
  return static_cast<Ratio>(ratio) * (shrinks ? 1 : -1);
}

class PairingCheck {
 public:
  PairingCheck(LoaderContext& context, const Pairing& pairing)
      : context_(context), catalogue_(context.catalogue), pairing_(pairing) {}

  void run() {
    report_lone_images();
    report_all(pairing_.lone_partners, {Reason::kPartnersWithoutImage});
    compare_sizes();
    check_values();
    if (pairing_.kind == annotation::PartnerKind::kClassMask) report_odd_masks();
  }

 private:
  // VOC has masks for only some of its images, and its image sets say for which.
  bool is_left_to_image_sets() const {
    return !pairing_.images.empty() &&
           context_.run.dataset.listing.has_files_in(io::join(io::folder_of(pairing_.images), "ImageSets"));
  }

  void report_all(const std::vector<Catalogue::Entry*>& lone, const Remark& what) {
    Finding finding = finding_with(Cause::kOddLayout, pairing_.place, what);
    for (const Catalogue::Entry* entry : lone) add_example(finding, catalogue_.path_of(*entry));
    if (finding.count) context_.reporter.add(std::move(finding));
  }

  void report_lone_images() {
    if (is_left_to_image_sets()) return;
    if (!pairing_.nearly_all_have_one()) return report_all(pairing_.lone_images, {Reason::kFewHavePartners});
    for (const Catalogue::Entry* image : pairing_.lone_images) {
      if (image->loaded)
        context_.reporter.add(catalogue_.location_of(*image), Cause::kPartnerAbsent,
                              {Reason::kNoPartnerIn, pairing_.place.empty() ? "its folder" : pairing_.place});
    }
  }

  // Loaders differ on EXIF, so the stored size may be the one that fits.
  Ratio ratio_of_pair(const Pairing::Pair& pair) const {
    const Ratio upright = ratio_of(pair.image->upright(), pair.partner->upright(), pairing_.kind);
    return upright != 0 ? upright : ratio_of(pair.image->size, pair.partner->size, pairing_.kind);
  }

  // This run answers for the partners that it has loaded. A few pairs from all over vote with them, so that
  // every shard finds the same ratio.
  std::vector<Pairing::Pair> voters() const {
    constexpr size_t kVoters = 63;
    std::vector<Pairing::Pair> voters;
    for (size_t i = 0; i < pairing_.pairs.size(); i += divide_up(pairing_.pairs.size(), kVoters))
      voters.push_back(pairing_.pairs[i]);
    if (context_.scope.is_whole() && context_.scope.only.empty()) return voters;
    std::vector<Catalogue::Entry*> needed;
    for (const auto& [image, partner] : pairing_.pairs) {
      if (partner->loaded) needed.push_back(image);
    }
    if (needed.empty()) return {};
    for (const auto& [image, partner] : voters) needed.insert(needed.end(), {image, partner});
    catalogue_.learn_sizes(std::move(needed));
    return voters;
  }

  // Zero if they have none in common.
  Ratio usual_ratio() const {
    std::map<Ratio, size_t> votes;
    size_t cast = 0;
    for (const Pairing::Pair& pair : voters()) {
      if (!pair.image->has_size() || !pair.partner->has_size()) continue;
      ++votes[ratio_of_pair(pair)];
      ++cast;
    }
    if (cast != 0 && 2 * votes[1] >= cast) return 1;
    const auto usual = std::find_if(votes.begin(), votes.end(), [&](const auto& vote) {
      return vote.first != 0 && 2 * vote.second >= cast && cast != 0;
    });
    return usual != votes.end() ? usual->first : 0;
  }

  Overlay overlay_of(const Pairing::Pair& pair) const {
    return {
        .image = catalogue_.path_of(*pair.image),
        .mask = pairing_.kind == annotation::PartnerKind::kScaled ? "" : catalogue_.path_of(*pair.partner)};
  }

  void compare_sizes() {
    const Ratio usual = usual_ratio();
    // They are then hardly partners at all.
    if (usual == 0 && !pairing_.nearly_all_have_one()) return;
    for (const Pairing::Pair& pair : pairing_.pairs) {
      const auto& [image, partner] = pair;
      if (!partner->loaded || !image->has_size()) continue;
      const Ratio due = usual != 0 ? usual : 1;
      if (ratio_of(image->upright(), partner->upright(), pairing_.kind) == due) continue;
      const bool rotated = ratio_of_pair(pair) == due;
      const Remark remark = Remark::of(rotated    ? Reason::kRotatedPartner
                                       : due == 1 ? Reason::kPartnerSize
                                                  : Reason::kPartnerRatio,
                                       {partner->upright().text(), name_of(catalogue_.location_of(*image)),
                                        image->upright().text(), std::to_string(std::abs(due))});
      context_.reporter.add(catalogue_.location_of(*partner),
                            rotated ? Cause::kStatedSize : Cause::kPartnerSize, remark, overlay_of(pair));
    }
  }

  void report_odd_masks() {
    std::vector<Catalogue::Entry*> odd;
    size_t loaded = 0;
    const bool bounded = context_.decoding.classes.has_value();
    for (const auto& [image, mask] : pairing_.pairs) {
      loaded += mask->loaded ? 1U : 0U;
      if (mask->loaded && !(bounded ? mask->values_read : mask->has_indices)) odd.push_back(mask);
    }
    if (bounded || 2 * odd.size() < loaded)
      report_all(odd, {bounded ? Reason::kMaskValuesUnread : Reason::kMasksOfOtherKind});
  }

  void check_values() {
    const std::optional<uint64_t> classes = context_.decoding.classes;
    for (const Pairing::Pair& pair : pairing_.pairs) {
      if (!classes || !pair.partner->loaded || pair.partner->highest_value < *classes) continue;
      context_.reporter.add(catalogue_.location_of(*pair.partner), Cause::kMaskValue,
                            Remark::of(Reason::kMaskValue, {std::to_string(pair.partner->highest_value),
                                                            std::to_string(*classes)}),
                            overlay_of(pair));
    }
  }

  LoaderContext& context_;
  Catalogue& catalogue_;
  const Pairing& pairing_;
};

// The first few of those below `end` that are set.
std::string list_of(const std::bitset<256>& values, size_t end) {
  constexpr size_t kMostListed = 24;
  std::vector<std::string> listed;
  for (size_t value = 0; value < end && listed.size() <= kMostListed; ++value) {
    if (values[value]) listed.push_back(listed.size() < kMostListed ? std::to_string(value) : "...");
  }
  return fmt::format("{}", fmt::join(listed, ", "));
}

// Masks of 0 and 255 under two classes are the usual cause: all of the second is ignored.
void report_unused_classes(LoaderContext& context, const std::string& place) {
  const std::bitset<256>& values = context.catalogue.values_in_masks();
  if (values.none()) return;
  context.decoding.note_labels();
  if (!context.decoding.classes || !context.scope.is_whole() || !context.scope.only.empty()) return;
  const std::string unused = list_of(~values, std::min<uint64_t>(*context.decoding.classes, UINT8_MAX));
  if (!unused.empty())
    context.reporter.add(
        finding_with(Cause::kOddLayout, place,
                     Remark::of(Reason::kUnusedClasses, {unused, list_of(values, values.size())})));
}

}  // namespace

void mark_partners(const std::vector<Pairing>& pairings) {
  for (const Pairing& pairing : pairings) {
    const Role role = pairing.kind == annotation::PartnerKind::kClassMask ? Role::kClassMask : Role::kPartner;
    for (const Pairing::Pair& pair : pairing.pairs) pair.partner->role = std::max(pair.partner->role, role);
    for (Catalogue::Entry* partner : pairing.lone_partners)
      partner->role = std::max(partner->role, Role::kPartner);
  }
}

void read_changed_pairs_again(LoaderContext& context, const std::vector<Pairing>& pairings,
                              verify::Earlier& earlier) {
  const auto file_of = [&](const Catalogue::Entry* entry) {
    return context.run.dataset.listing.find(context.catalogue.location_of(*entry).path);
  };
  for (const Pairing& pairing : pairings) {
    for (const auto& [image, partner] : pairing.pairs) {
      if (earlier.entry_of(*file_of(image)) == nullptr) earlier.read_again(*file_of(partner));
    }
    if (!pairing.nearly_all_have_one()) continue;
    for (const Catalogue::Entry* image : pairing.lone_images) earlier.read_again(*file_of(image));
  }
}

void check_pairings(LoaderContext& context, const std::vector<Pairing>& pairings) {
  const Pairing* of_classes = nullptr;
  for (const Pairing& pairing : pairings) {
    if (pairing.pairs.empty() && !pairing.images.empty())
      context.reporter.add(finding_with(Cause::kOddLayout, pairing.images, {Reason::kSplitWithoutPartners}));
    if (pairing.pairs.empty()) continue;
    PairingCheck(context, pairing).run();
    const bool scaled = pairing.kind == annotation::PartnerKind::kScaled;
    context.reporter.credit(scaled ? "scaled pairs" : "masks");
    if (Profiler* profiler = context.decoding.profiler)
      profiler->add_layout(scaled ? "low and high resolution" : "images and masks");
    if (of_classes == nullptr && pairing.kind == annotation::PartnerKind::kClassMask) of_classes = &pairing;
  }
  if (of_classes != nullptr) report_unused_classes(context, of_classes->place);
}

}  // namespace dsverify::content
