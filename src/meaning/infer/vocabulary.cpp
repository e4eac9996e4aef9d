#include "meaning/infer/vocabulary.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/io/path.hpp"
#include "formats/media/sample/impostor.hpp"
#include "formats/media/sample/members.hpp"
#include "meaning/model/description.hpp"

namespace dsverify::infer {
namespace {

using namespace sense;

constexpr auto kVocabulary = std::to_array<std::pair<Senses, Bytes>>({
    {kTrain, "train training"},
    {kVal, "val valid validation"},
    {kTest, "test testing"},
    {kImages, "image images img imgs rgb sat photo photos picture pictures pics frames leftimg obj"},
    {kMasks, "mask masks seg segs segmentation segmentations semantic semseg gtfine gtcoarse manual"},
    {kMasks | kLabels, "label labels lbl lbls gt gts truth groundtruth labeltrainids"},
    {kMasks | kLabels, "ann anns anno annos annot annots annotation annotations"},
    {kMasks | kNoIndices,
     "trimap trimaps instance instances inst panoptic parts labelids instanceids superpixels"},
    {kNoIndices, "color colour object ped ids"},
    {kLabels, "metadata bbox boxes landmarks xmls"},
    {kHigh, "hr hq gt gtmod"},
    {kLow, "lr lq lrbicx"},
    {kTarget, "target targets depth sharp right"},
    {kSide, "b y after clean high output thermal ir nir infrared cam camera view"},
    {kBackground, "good normal ok negative negatives background backgrounds unlabeled unlabelled"},
    {kCopies, "preview previews visualization visualizations visualisation vis viz thumbnails thumbs"},
    {kCopies, "overlay overlays backup examples figures docs assets"},
    {kCopies, "pred preds prediction predictions runs outputs results wandb logs checkpoints"},
    {kSensors, "calib velodyne planes oxts"},
    {kId, "id code"},
    {kFile, "file filename filepath"},
    {kPosition, "idx index indices row"},
    {kDocument, "readme license licence copying citation changelog notice requirements"},
    {kLeftOut,
     "removed deleted excluded exclude ignored skipped rejected missing corrupt corrupted blacklist"},
    {kLeftOut, "bad broken invalid failed error errors"},
    {kNegation, "with without no non"},
    {kFiller, "class name path dir data set list meta caption captions"},
    {kFiller, "jpeg jpg png lmdb mdb db tar zip gz bit l x fine coarse"},
});

constexpr Bytes kPackedForms = " h5 hdf5 joblib mat msgpack npy npz p pickle pkl pt pth safetensors t7 ";
constexpr Bytes kOtherForms =
    " arff arrow bin csv dat data db feather idx1-ubyte json jsonl labels list lst ndjson parquet sqlite tsv "
    "txt xls xlsx xml yaml yml ";
constexpr Bytes kFormsOfProse = " md rst pdf html py sh ipynb cfg sha256 md5 ";
constexpr Bytes kLeftByTools = " .gitkeep .gitignore .gitattributes sha256sums md5sums ";

bool is_among(Bytes words, Bytes word) { return words.find(" " + std::string(word) + " ") != Bytes::npos; }

bool is_capital(char c) { return c >= 'A' && c <= 'Z'; }
bool is_small(char c) { return (c >= 'a' && c <= 'z') || (c & 0x80) != 0; }

Senses senses_of_word(Bytes word) {
  static const std::unordered_map<Bytes, Senses> known = [] {
    std::unordered_map<Bytes, Senses> all;
    for (auto [senses, words] : kVocabulary) {
      for (size_t at = 0, end = 0; at < words.size(); at = end + 1) {
        end = std::min(words.find(' ', at), words.size());
        all[words.substr(at, end - at)] |= senses;
      }
    }
    return all;
  }();
  if (is_digit(word[0])) return kNumber;
  if (const auto found = known.find(word); found != known.end()) return found->second;
  // Two words may be written as one, as in trainannot.
  constexpr size_t kShortest = 3;
  constexpr size_t kLongest = 12;
  for (size_t cut = kShortest; cut + kShortest <= word.size() && cut <= kLongest; ++cut) {
    const auto first = known.find(word.substr(0, cut));
    const auto second = first != known.end() ? known.find(word.substr(cut)) : first;
    if (second != known.end()) return first->second | second->second;
  }
  return kUnknown;
}

// Takes the next word off the name. It is empty at the end.
std::string take_word(Bytes& name) {
  const auto skip = [&](size_t from, auto test) {
    return static_cast<size_t>(std::find_if_not(name.begin() + from, name.end(), test) - name.begin());
  };
  name.remove_prefix(skip(0, [](char c) { return !is_small(c) && !is_capital(c) && !is_digit(c); }));
  size_t length = skip(0, is_digit);
  if (length == 0) {
    const size_t capitals = skip(0, is_capital);
    length = skip(capitals, is_small);
    // The last of several capitals starts the next word, as in JPEGImages, unless they are one, as in
    // LRbicx2.
    if (capitals > 1 && length > capitals + 1)
      length = senses_of_word(ascii_lower(name.substr(0, capitals))) == kUnknown ? capitals - 1 : capitals;
  }
  return ascii_lower(std::exchange(name, name.substr(length)).substr(0, length));
}

// A folder of such a name may be a class, but BasicSR's databases come in pairs. REDS's
// train_sharp_bicubic is the small side of train_sharp.
Senses with_side_of_database(Bytes name, Senses senses) {
  const auto has_any = [words = words_of(name)](Bytes wanted) {
    return std::ranges::any_of(words, [&](Bytes word) { return is_among(wanted, word); });
  };
  if ((senses & (kImages | kMasks)) != 0) return senses;
  if (has_any(" blur blurry input noisy bicubic ")) return (senses | kLow) & ~kHigh;
  return has_any(" sharp target ") && (senses & kLow) == 0 ? senses | kHigh : senses;
}

Bytes split_named(Bytes name) {
  const Senses split = senses_of(name) & kSplit;
  return split == kTrain ? "train" : split == kVal ? "val" : split == kTest ? "test" : "";
}

}  // namespace

std::vector<std::string> words_of(Bytes name) {
  std::vector<std::string> words;
  for (std::string word; !(word = take_word(name)).empty();) words.push_back(word);
  return words;
}

Senses senses_of(Bytes name) {
  Senses senses = 0;
  Bytes rest = name;
  for (std::string word; !(word = take_word(rest)).empty();) senses |= senses_of_word(word);
  if ((senses & kNegation) != 0) senses = (senses & ~(kOtherSide | kRole)) | kUnknown;
  return name.find(".lmdb") != Bytes::npos ? with_side_of_database(name, senses) : senses;
}

bool says_only(Bytes name, Senses allowed) {
  const Senses senses = senses_of(name);
  return (senses & allowed) != 0 && (senses & ~(allowed | kFiller | kNumber)) == 0;
}

std::string without_role(Bytes name) {
  std::string rest(split_named(name));
  for (const std::string& word : words_of(name)) {
    if (!says(word, kRole | kSplit | kFiller)) rest += " " + word;
  }
  return rest;
}

bool differ_only_in_numbers(Bytes one, Bytes other) {
  const std::vector<std::string> ours = words_of(one);
  const std::vector<std::string> theirs = words_of(other);
  const auto are_alike = [](Bytes a, Bytes b) { return a == b || (is_digit(a[0]) && is_digit(b[0])); };
  return ours != theirs && std::equal(ours.begin(), ours.end(), theirs.begin(), theirs.end(), are_alike);
}

bool are_two_dates(Bytes one, Bytes other) {
  constexpr Bytes kPairs = " a,b after,before post,pre im1,im2 img1,img2 image1,image2 t1,t2 time1,time2 ";
  const auto [first, second] = std::minmax({ascii_lower(one), ascii_lower(other)});
  return is_among(kPairs, first + "," + second);
}

Bytes split_of(Bytes path) {
  Bytes split;
  for (; !path.empty(); path = io::folder_of(path)) {
    if (const Bytes named = split_named(io::name_of(path)); !named.empty()) split = named;
  }
  return split;
}

Bytes purpose_of(Bytes name) {
  constexpr auto kRarer = std::to_array<std::pair<Bytes, Bytes>>({{"val", " minival validate "},
                                                                  {"test", " tests testset "},
                                                                  {"dev", " dev devel "},
                                                                  {"eval", " eval evaluation "},
                                                                  {"holdout", " holdout heldout "}});
  const Senses splits = senses_of(name) & kSplit;
  if (splits != 0) return splits == (kTrain | kVal) ? "trainval" : split_named(name);
  std::string before;
  for (const std::string& word : words_of(name)) {
    for (const auto& [purpose, words] : kRarer) {
      if (is_among(words, word) || is_among(words, before + word)) return purpose;
    }
    before = word;
  }
  return {};
}

bool names_a_fold(Bytes name) {
  const std::vector<std::string> words = words_of(name);
  return words.size() == 2 && is_among(" fold kfold cv split ", words[0]) && is_digit(words[1][0]);
}

bool are_of_two_splits(Bytes one, Bytes other) {
  const auto single_split_of = [](Bytes path) {
    const Bytes usual = split_of(path);
    return !usual.empty() || says(io::name_of(path), kSplit) ? usual : purpose_of(io::name_of(path));
  };
  const Bytes split = single_split_of(one);
  const Bytes its_split = single_split_of(other);
  return !split.empty() && !its_split.empty() && split != its_split;
}

Bytes split_of_document(Bytes path) {
  return split_of(says(io::name_of(path), kSplit) ? io::name_of(path) : io::folder_of(path));
}

// Cityscapes has raw ids in labelIds, and indices in labelTrainIds.
bool names_indices(Bytes name) {
  return !says(name, kNoIndices) || ascii_lower(name).find("trainids") != Bytes::npos;
}

bool may_number_other_samples(Bytes field) {
  const std::vector<std::string> words = words_of(field);
  return words.size() > 1 && says(words.back(), kPosition) && !says(words[0], kLabels | kTarget | kFiller) &&
         words[0] != "cls";
}

std::optional<model::Item::Kind> kind_of_file(Bytes name) {
  using enum model::Item::Kind;
  if (name.starts_with("._")) return std::nullopt;
  if (name == model::kDescriptionName) return kField;
  if (!sample::has_image_extension(name))
    return sample::is_left_by_file_manager(name) || name == ".gitkeep" ? std::nullopt : std::optional(kData);
  // A TIFF such as train-labels.tif may have a page for each sample, and labels.png a pixel.
  const bool may_be_stack = name.starts_with("labels.") || (io::extension_of(name).starts_with("tif") &&
                                                            says(name, kLabels) && !says(name, kNumber));
  return may_be_stack ? kData : kImage;
}

bool is_stray(Bytes path) {
  return io::name_of(path).starts_with("._") && sample::has_image_extension(path) &&
         !says(io::name_of(io::folder_of(path)), kMasks);
}

bool is_numbered_array(Bytes path) {
  const std::string extension = io::extension_of(path);
  return (extension == "npy" || extension == "npz") && says(io::name_of(path), kNumber);
}

bool is_label_free(Bytes path) {
  const std::string name = ascii_lower(io::name_of(path));
  if (sample::is_left_by_file_manager(path) || is_among(kLeftByTools, name) ||
      says_only(Bytes(name).substr(0, name.find('.')), kDocument))
    return true;
  // A labels.py may be nothing but a list.
  return is_among(kFormsOfProse, io::extension_of(name)) && !says(name, kOtherSide);
}

bool is_named_as_class_table(Bytes name) {
  return io::extension_of(name) == "names" || ascii_lower(name) == "classes.txt";
}

bool is_packed_form(Bytes name) { return is_among(kPackedForms, io::extension_of(name)); }

bool is_form_of_labels(Bytes name) {
  if (name.ends_with(".gz")) name = io::without_extension(name);
  return is_packed_form(name) || is_among(kOtherForms, io::extension_of(name));
}

bool is_form_of_captions(Bytes name) { return is_among(" txt caption tags ", io::extension_of(name)); }

}  // namespace dsverify::infer
