// Holds each sample to having its parts, and its masks and other pictures to its size.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "meaning/content/checks.hpp"
#include "meaning/infer/vocabulary.hpp"
#include "meaning/profile/profiler.hpp"

namespace dsverify::content {

using namespace model;

namespace {

using infer::Pair;

class PairingCheck {
 public:
  PairingCheck(const Checking& checking, const Pairing& pairing)
      : checking_(checking),
        reporter_(checking.reporter),
        pairing_(pairing),
        part_(*pairing.part),
        is_mask_(part_.is == Part::Is::kMask) {}

  void run() {
    if (!part_.optional) report_lone_samples();
    if (part_.optional && part_.convention != nullptr && checking_.description.guessed)
      report_many_backgrounds();
    if (part_.is != Part::Is::kConvention) report_lone_parts();
    if (part_.is_picture()) compare_sizes();
    if (is_mask_ && part_.indices) check_values();
  }

 private:
  void report_all(Finding finding, const std::vector<Item*>& items) {
    finding.path = pairing_.place();
    for (const Item* item : items) add_example(finding, checking_.path_of(*item));
    if (finding.count) reporter_.add(std::move(finding));
  }

  // The two lines that would settle it.
  Remark doubt(Reason why, std::vector<std::string> values, const std::string& otherwise) const {
    values.insert(values.end(), {line_of(part_), otherwise});
    return Remark::of(why, values);
  }

  // A folder in which no sample has the part may be of another kind, however small it is.
  bool does_a_whole_folder_lack_it() const {
    std::set<uint32_t> folders;
    for (const Item* sample : pairing_.lone_samples) folders.insert(sample->folder);
    for (const Pair& pair : pairing_.pairs) folders.erase(pair.sample->folder);
    return !folders.empty();
  }

  void report_lone_samples() {
    const std::vector<Item*>& lone = pairing_.lone_samples;
    const size_t samples = checking_.relations.samples_of(*pairing_.split).size();
    const bool is_guessed = part_.basis == Basis::kGuessed;
    if (lone.empty()) return;
    if (is_guessed &&
        (!infer::is_nearly_all(samples - lone.size(), samples) || does_a_whole_folder_lack_it()) &&
        !reporter_.is_ignored(pairing_.place(), Cause::kPartnerAbsent)) {
      Part optional = part_;
      optional.optional = true;
      return report_all(finding_with(Cause::kUnsure, "",
                                     doubt(Reason::kFewHavePartners,
                                           {std::to_string(samples - lone.size()), std::to_string(samples)},
                                           line_of(optional))),
                        lone);
    }
    for (const Item* sample : lone) {
      if (Checking::answers_for(*sample))
        reporter_.blame(checking_.tree.location_of(*sample), Cause::kPartnerAbsent,
                        {is_guessed ? Reason::kNoPartnerIn : Reason::kNoDeclaredPart, part_.path.text()});
    }
  }

  // An image may lack its labels, but hardly most. ImageNet has boxes beside its classes, for some images.
  void report_many_backgrounds() {
    constexpr size_t kFewestToTell = 5;
    const Split& split = *pairing_.split;
    const size_t samples = checking_.relations.samples_of(split).size();
    const auto chooses_samples = [&](const Citation& each) {
      return each.split == &split && each.document != nullptr && each.document->annotations.chooses_samples;
    };
    // Those that lack one such part may have another.
    const bool is_the_only_one = std::ranges::count_if(split.parts, [](const Part& each) {
                                   return each.convention != nullptr && !each.is_document();
                                 }) == 1;
    if (pairing_.lone_samples.size() < std::max(kFewestToTell, samples / 2 + 1) || !is_the_only_one ||
        split.purpose() == "test" || std::ranges::any_of(split.samples, &Pattern::has_class) ||
        std::ranges::any_of(checking_.relations.citations, chooses_samples))
      return;
    report_all(
        finding_with(Cause::kOddLayout, "",
                     Remark::of(Reason::kMostlyBackground,
                                {std::to_string(pairing_.lone_samples.size()), std::to_string(samples)})),
        pairing_.lone_samples);
  }

  // A video is restored from the frames around the one that has a target, as in Vimeo-90K.
  void drop_other_frames(std::vector<Item*>& lone) const {
    const auto clip_of = [](const Item* frame) {
      const size_t end = frame->name.rfind('_');
      return std::pair(frame->folder, frame->name.substr(0, end == Bytes::npos ? 0 : end));
    };
    std::set<std::pair<uint32_t, Bytes>> clips;
    for (const Pair& pair : pairing_.pairs) clips.insert(clip_of(pair.part));
    // Otherwise the names are not those of clips, and the rest have lost their samples.
    if (clips.size() == pairing_.pairs.size() && clips.size() > 2)
      std::erase_if(lone, [&](const Item* frame) { return clips.contains(clip_of(frame)); });
  }

  // A pattern such as {id}.txt also matches files that have nothing to do with the samples.
  void report_lone_parts() {
    std::set<uint32_t> folders;
    for (const Pair& pair : pairing_.pairs) folders.insert(pair.part->folder);
    std::vector<Item*> lone = pairing_.lone_parts;
    if (part_.is == Part::Is::kImage && lone.size() > pairing_.pairs.size()) drop_other_frames(lone);
    std::erase_if(lone, [&](const Item* item) {
      return infer::is_label_free(item->name) || infer::is_named_as_class_table(item->name) ||
             (!part_.is_picture() && part_.optional && !folders.contains(item->folder));
    });
    report_all(finding_with(Cause::kOddLayout, "", {Reason::kPartnersWithoutImage}), lone);
  }

  // This run answers for the partners that it has loaded, and loads what it needs to judge them.
  std::vector<Pair> voters() const {
    std::vector<Pair> voters = spread_of(pairing_.pairs, infer::kVotingPairs);
    if (checking_.scope.is_whole() && checking_.scope.only.empty()) return voters;
    std::vector<Item*> needed;
    for (const auto& [sample, partner] : pairing_.pairs) {
      if (partner->is_loaded) needed.push_back(sample);
    }
    if (needed.empty()) return {};
    for (const auto& [sample, partner] : voters) needed.insert(needed.end(), {sample, partner});
    checking_.tree.learn_sizes(std::move(needed));
    return voters;
  }

  void compare_sizes() {
    const std::vector<Pair> polled = voters();
    const std::optional<infer::Ratio> usual = infer::usual_ratio(polled, is_mask_);
    if (usual == 0 && !is_mask_) return;
    if (usual == 0 && part_.basis == Basis::kGuessed &&
        !reporter_.is_ignored(pairing_.place(), Cause::kPartnerSize)) {
      Part as_file = part_;
      as_file.is = Part::Is::kFile;
      return reporter_.add(
          finding_with(Cause::kUnsure, pairing_.place(), doubt(Reason::kFewMasksFit, {}, line_of(as_file))));
    }
    const infer::Ratio due = usual.value_or(0) != 0 ? *usual : 1;
    // BasicSR stops at a side that was rounded, and a set in which nearly none is has been cropped for it.
    const auto is_exact = [&](const Pair& pair) { return infer::ratio_of(pair, /*is_mask=*/true) == due; };
    const bool are_exact =
        is_mask_ ||
        infer::is_nearly_all(static_cast<size_t>(std::ranges::count_if(polled, is_exact)), polled.size());
    for (const Pair& pair : pairing_.pairs) {
      const auto& [sample, partner] = pair;
      if (partner->is_loaded && due == 1 && sample->slices != 0 && partner->slices != 0 &&
          (sample->slices != partner->slices || sample->size != partner->size)) {
        const auto sides = [](const Item* volume) {
          return fmt::format("{}x{}", volume->size.text(), volume->slices);
        };
        reporter_.blame(
            checking_.tree.location_of(*partner), Cause::kPartnerSize,
            Remark::of(Reason::kPartnerSize, {sides(partner), checking_.path_of(*sample), sides(sample)}));
        continue;
      }
      if (!partner->is_loaded || !sample->has_size() || !partner->has_size() ||
          infer::ratio_of(sample->upright(), partner->upright(), are_exact) == due)
        continue;
      const bool rotated = infer::ratio_of(pair, are_exact) == due;
      const bool is_near = infer::ratio_of(pair, is_mask_) == due;
      const Remark remark = Remark::of(rotated    ? Reason::kRotatedPartner
                                       : due == 1 ? Reason::kPartnerSize
                                                  : Reason::kPartnerRatio,
                                       {partner->upright().text(), checking_.path_of(*sample),
                                        sample->upright().text(), fmt::format("{:g}", std::abs(due))});
      reporter_.blame(checking_.tree.location_of(*partner),
                      is_near ? Cause::kStatedSize : Cause::kPartnerSize, remark);
    }
  }

  void check_values() {
    const std::optional<uint64_t> classes = checking_.decoding.classes;
    std::vector<Item*> odd;
    size_t loaded = 0;
    for (const Pair& pair : pairing_.pairs) {
      Item& mask = *pair.part;
      if (!mask.is_loaded) continue;
      ++loaded;
      if (!(classes ? mask.values_read : mask.has_indices)) odd.push_back(&mask);
      if (classes && mask.highest_value >= *classes)
        reporter_.blame(checking_.tree.location_of(mask), Cause::kMaskValue,
                        Remark::of(mask.highest_value == decode::Traits::kNoClass ? Reason::kValueOfNoClass
                                                                                  : Reason::kMaskValue,
                                   {std::to_string(mask.highest_value), std::to_string(*classes)}));
    }
    if (classes || 2 * odd.size() < loaded)
      report_all(finding_with(Cause::kOddLayout, "",
                              {classes ? Reason::kMaskValuesUnread : Reason::kMasksOfOtherKind}),
                 odd);
  }

  const Checking& checking_;
  Reporter& reporter_;
  const Pairing& pairing_;
  const Part& part_;
  bool is_mask_;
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
void report_unused_classes(const Checking& checking, const std::bitset<256>& values,
                           const std::string& place) {
  if (values.none()) return;
  checking.decoding.note_labels();
  if (!checking.decoding.classes || !checking.scope.is_whole() || !checking.scope.only.empty()) return;
  const std::string unused = list_of(~values, std::min<uint64_t>(*checking.decoding.classes, UINT8_MAX));
  if (!unused.empty())
    checking.reporter.add(
        finding_with(Cause::kOddLayout, place,
                     Remark::of(Reason::kUnusedClasses, {unused, list_of(values, values.size())})));
}

// Only a test set is expected to come without them, and images that have nothing to be marked.
void report_splits_without_partners(const Checking& checking) {
  std::set<Bytes> with_partners;
  for (const Pairing& pairing : checking.relations.pairings) {
    if (pairing.part->is_picture() && !pairing.pairs.empty() && !pairing.split->purpose().empty())
      with_partners.insert(pairing.split->purpose());
  }
  if (with_partners.empty()) return;
  with_partners.insert({"", "test", "eval", "holdout"});
  for (const Split& split : checking.description.splits) {
    if (!split.samples.empty() && !infer::says(split.samples[0].text(), infer::sense::kBackground) &&
        with_partners.insert(split.purpose()).second)
      checking.reporter.add(finding_with(Cause::kOddLayout, io::folder_of(split.samples[0].start()),
                                         {Reason::kSplitWithoutPartners}));
  }
}

}  // namespace

void check_pairings(const Checking& checking, const std::bitset<256>& values) {
  if (checking.description.guessed) report_splits_without_partners(checking);
  const Pairing* of_classes = nullptr;
  for (const Pairing& pairing : checking.relations.pairings) {
    const Part& part = *pairing.part;
    // A pattern that matches nothing has that finding.
    if (part.is_unread || pairing.matches_nothing) continue;
    PairingCheck(checking, pairing).run();
    if (!part.is_picture() || pairing.pairs.empty()) continue;
    const bool is_mask = part.is == Part::Is::kMask;
    const bool is_scaled =
        !is_mask && part.basis != Basis::kDeclared && infer::says(part.path.text(), infer::sense::kLow);
    checking.reporter.credit(is_mask ? "masks" : is_scaled ? "scaled pairs" : "pairs");
    if (profile::Profiler* profiler = checking.decoding.profiler)
      profiler->add_layout(is_mask     ? "images and masks"
                           : is_scaled ? "low and high resolution"
                                       : "pairs of images");
    if (of_classes == nullptr && is_mask && part.indices) of_classes = &pairing;
  }
  if (of_classes != nullptr) report_unused_classes(checking, values, of_classes->place());
}

}  // namespace dsverify::content
