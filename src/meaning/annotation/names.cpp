#include "meaning/annotation/names.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <span>

#include "core/base/text.hpp"
#include "core/io/path.hpp"
#include "formats/media/sample/folders.hpp"
#include "formats/media/sample/impostor.hpp"

namespace dsverify::annotation {
namespace {

using Words = std::span<const Bytes>;

constexpr auto kImageWords = std::to_array<Bytes>(
    {"image", "images", "img", "imgs", "jpegimages", "pngimages", "leftimg", "rgb", "sat", "imagestr"});
constexpr auto kMaskWords = std::to_array<Bytes>(
    {"mask", "masks", "seg", "segs", "segmentation", "segmentations", "trimap", "trimaps"});
constexpr auto kMaskFolderWords = std::to_array<Bytes>({"mask",
                                                        "masks",
                                                        "seg",
                                                        "segs",
                                                        "segmentation",
                                                        "segmentations",
                                                        "trimap",
                                                        "trimaps",
                                                        "label",
                                                        "labels",
                                                        "labelstr",
                                                        "ann",
                                                        "annot",
                                                        "annotation",
                                                        "annotations",
                                                        "gt",
                                                        "groundtruth",
                                                        "gtfine",
                                                        "gtcoarse",
                                                        "segmentationclass",
                                                        "segmentationclassaug",
                                                        "segmentationobject",
                                                        "pedmasks",
                                                        "trainannot",
                                                        "valannot",
                                                        "testannot"});
constexpr auto kHighWords = std::to_array<Bytes>({"hr", "gt", "hq", "gtmod"});
constexpr auto kLowWords = std::to_array<Bytes>({"lr", "lq", "lrbicx"});
// They follow a mask's stem. The first are in masks that hold something else than class indices.
constexpr auto kOtherValueWords =
    std::to_array<Bytes>({"labelids", "instanceids", "color", "colour", "instance", "instances", "inst",
                          "object", "segmentationobject", "pedmasks", "panoptic", "trimap", "trimaps"});
constexpr auto kSuffixWords = std::to_array<Bytes>({"labeltrainids", "l", "bit"});

constexpr auto kLoaderWords = std::to_array<Bytes>(
    {"label", "labels", "annotation", "annotations", "metadata", "trainval", "trainlabels"});
constexpr auto kReportWords = std::to_array<Bytes>(
    {"submission", "pred", "preds", "predictions", "results", "log", "errors", "bad", "removed", "deleted",
     "duplicates", "corrupt", "corrupted", "excluded", "missing", "failed", "old", "backup"});

struct FolderConvention {
  Words images;
  Words partners;
  bool scaled;
};
constexpr std::array kFolderConventions = {FolderConvention{kImageWords, kMaskFolderWords, false},
                                           FolderConvention{kHighWords, kLowWords, true}};
// Among more folders than this, `image` and `label` are two classes.
constexpr size_t kMostBesidePartners = 12;

bool is_in(Words words, Bytes word) { return std::find(words.begin(), words.end(), word) != words.end(); }

bool has_any(Bytes name, Words wanted) {
  const std::vector<std::string> words = words_of(name);
  return std::any_of(words.begin(), words.end(),
                     [&](const std::string& word) { return is_in(wanted, word); });
}

// What two folders have in common if they are partners: the words before the one that gives the role, and the
// split.
std::optional<std::string> stem_of_folder(Bytes name, Words roles) {
  std::string before;
  for (const std::string& word : words_of(name)) {
    // CamVid has train/ and trainannot/.
    if (is_in(roles, word) && word.ends_with("annot") && word != "annot")
      return word.substr(0, word.size() - 5) + " /" + word.substr(0, word.size() - 5);
    if (is_in(roles, word)) return before + "/" + std::string(sample::split_of(name));
    before += word + " ";
  }
  return std::nullopt;
}

// For train/, whose masks are in train_masks/.
std::optional<std::string> stem_of_bare_split(Bytes name) {
  const Bytes split = sample::split_of(name);
  return split.empty() ? std::nullopt : stem_of_folder(std::string(name) + " image", kImageWords);
}

void pair_siblings(Bytes parent, const std::set<Bytes>& names, const FolderConvention& convention,
                   std::vector<PartnerFolders>& found) {
  std::multimap<std::string, Bytes> images;
  for (const Bytes name : names) {
    if (has_any(name, convention.partners)) continue;
    const std::optional<std::string> stem = convention.scaled || has_any(name, convention.images)
                                                ? stem_of_folder(name, convention.images)
                                                : stem_of_bare_split(name);
    if (stem && (*stem != "/" || names.size() <= kMostBesidePartners)) images.emplace(*stem, name);
  }
  for (const Bytes name : names) {
    const auto [first, end] = images.equal_range(stem_of_folder(name, convention.partners).value_or(""));
    for (auto each = first; each != end; ++each)
      found.push_back({io::join(parent, each->second), io::join(parent, name), convention.scaled});
  }
}

}  // namespace

std::vector<std::string> words_of(Bytes name) {
  enum class Kind { kOther, kLetter, kDigit };
  std::vector<std::string> words;
  Kind previous = Kind::kOther;
  for (const char c : ascii_lower(name)) {
    const bool letter = (c >= 'a' && c <= 'z') || (c & 0x80) != 0;
    const Kind kind = letter ? Kind::kLetter : is_digit(c) ? Kind::kDigit : Kind::kOther;
    if (kind != Kind::kOther && kind != previous) words.emplace_back();
    if (kind != Kind::kOther) words.back() += c;
    previous = kind;
  }
  const auto ground = std::adjacent_find(words.begin(), words.end(),
                                         [](Bytes a, Bytes b) { return a == "ground" && b == "truth"; });
  if (ground != words.end()) *words.erase(ground) = "groundtruth";
  return words;
}

Bytes image_stem(Bytes name) {
  return sample::has_image_extension(name) ? name.substr(0, name.rfind('.')) : name;
}

Bytes sole_split(Bytes name) {
  std::set<Bytes> splits;
  for (const std::string& word : words_of(name)) splits.insert(sample::split_of(word));
  splits.erase("");
  return splits.size() == 1 ? *splits.begin() : Bytes();
}

Trust trust_in_name(Bytes name) {
  const bool for_a_loader = !sample::split_of(name).empty() || has_any(name, kLoaderWords);
  return for_a_loader && !names_a_report(name) ? Trust::kCertain : Trust::kGuessed;
}

bool names_a_report(Bytes name) { return has_any(name, kReportWords); }

bool names_a_mask(Bytes name) { return has_any(name, kMaskFolderWords); }

bool ends_in_mask_word(Bytes name) {
  // Nearly every name ends in a digit.
  const Bytes stem = image_stem(name);
  if (stem.empty() || is_digit(stem.back())) return false;
  const std::vector<std::string> words = words_of(stem);
  return words.size() > 1 && is_in(kMaskWords, words.back());
}

PartnerKind kind_of_mask(Bytes path) {
  return has_any(path, kOtherValueWords) ? PartnerKind::kOtherMask : PartnerKind::kClassMask;
}

std::vector<PartnerFolders> find_partner_folders(const std::vector<std::string>& folders) {
  std::map<Bytes, std::set<Bytes>> children;
  for (Bytes folder : folders) {
    while (!folder.empty() && children[io::folder_of(folder)].insert(io::name_of(folder)).second)
      folder = io::folder_of(folder);
  }
  std::vector<PartnerFolders> found;
  for (const auto& [parent, names] : children) {
    for (const FolderConvention& convention : kFolderConventions)
      pair_siblings(parent, names, convention, found);
  }
  return found;
}

PartnerStem PartnerStem::of(Bytes name) {
  std::vector<std::string> words = words_of(image_stem(name));
  PartnerStem stem;
  // The scale, as in 0001x4.
  if (words.size() > 2 && words[words.size() - 2] == "x" && words.back().size() == 1) {
    stem.role = "x" + words.back() + " ";
    words.resize(words.size() - 2);
  }
  for (size_t i = 0; i < words.size(); ++i) {
    const auto says_role = [&](Words roles) { return is_in(roles, words[i]); };
    const std::array<Words, 6> all = {kImageWords, kMaskFolderWords, kHighWords,
                                      kLowWords,   kOtherValueWords, kSuffixWords};
    // The number in leftImg8bit is part of the word.
    const bool role = std::any_of(all.begin(), all.end(), says_role) || (i != 0 && words[i - 1] == "leftimg");
    (role && words.size() > 1 ? stem.role : stem.shared) += words[i] + " ";
  }
  return stem;
}

}  // namespace dsverify::annotation
