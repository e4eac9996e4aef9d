// The one vocabulary: what the words in the names of files, folders and columns say of them.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "meaning/model/items.hpp"

namespace dsverify::infer {

using Senses = uint32_t;

namespace sense {
constexpr Senses kTrain = 1 << 0;
constexpr Senses kVal = 1 << 1;
constexpr Senses kTest = 1 << 2;
constexpr Senses kImages = 1 << 3;
constexpr Senses kMasks = 1 << 4;
constexpr Senses kNoIndices = 1 << 5;  // of masks that hold colours, instances or raw ids
constexpr Senses kLabels = 1 << 6;
constexpr Senses kHigh = 1 << 7;  // of resolution
constexpr Senses kLow = 1 << 8;
constexpr Senses kTarget = 1 << 9;       // what a model is to make of its input
constexpr Senses kSide = 1 << 10;        // one of several views, which may be a class too
constexpr Senses kBackground = 1 << 11;  // images that have nothing to be marked
constexpr Senses kCopies = 1 << 12;      // images for people to look at, and what a model has made
constexpr Senses kId = 1 << 13;
constexpr Senses kFile = 1 << 14;
constexpr Senses kPosition = 1 << 15;
constexpr Senses kDocument = 1 << 16;
constexpr Senses kNegation = 1 << 17;
constexpr Senses kFiller = 1 << 18;  // it adds nothing
constexpr Senses kNumber = 1 << 19;
constexpr Senses kLeftOut = 1 << 20;  // of a list of the images that a loader is not to have
constexpr Senses kSensors = 1 << 21;  // what a vehicle records with each image
constexpr Senses kUnknown = 1 << 22;

constexpr Senses kSplit = kTrain | kVal | kTest;
// What a folder holds of each sample.
constexpr Senses kRole = kImages | kMasks | kLabels | kHigh | kLow;
constexpr Senses kOtherSide = kMasks | kLabels | kHigh | kLow | kTarget;
}  // namespace sense

// Its runs of letters and of digits, in lower case. A capital starts a word too, as in JPEGImages.
std::vector<std::string> words_of(Bytes name);
// Those of all its words. A name such as no_mask has no role.
Senses senses_of(Bytes name);
inline bool says(Bytes name, Senses any) { return (senses_of(name) & any) != 0; }
// Whether it says one of these, and nothing else but for numbers and fillers.
bool says_only(Bytes name, Senses allowed);
// Its words, but for those of a role. They are equal for train_images and train_masks.
std::string without_role(Bytes name);
// Whether two names are the same but for their numbers, as seq1 and seq2 are.
bool differ_only_in_numbers(Bytes one, Bytes other);
// Whether they name the two dates of a scene, as A and B do, in either order.
bool are_two_dates(Bytes one, Bytes other);

// "train", "val" or "test", from the first name in the path that speaks of just one. Otherwise empty. It
// suits any path, since the /home/dev in one from another machine does not mislead it.
Bytes split_of(Bytes path);
// What the samples under one name are for. It also knows "trainval", and rarer splits such as "dev".
Bytes purpose_of(Bytes name);
// As fold2 and split_0 do.
bool names_a_fold(Bytes name);
bool are_of_two_splits(Bytes one, Bytes other);
// By the name of a document, or else by its folders.
Bytes split_of_document(Bytes path);

// For masks, by the words of their folders or of their names.
bool names_indices(Bytes name);
// As "positive_idx" may. A plain "index" numbers its own sample, and "class_index" the classes.
bool may_number_other_samples(Bytes field);

// Null for what is no item at all, such as the files that a file manager leaves behind.
std::optional<model::Item::Kind> kind_of_file(Bytes name);
// Whether it is macOS's metadata under an image's name, where a loader would take it for a sample. Masks are
// found by the names of their images.
bool is_stray(Bytes path);
// Where there are no images, arrays are the samples. But labels.npy is not one of them.
bool is_numbered_array(Bytes path);
// By its name alone: prose, programs, and what file managers and version control leave behind.
bool is_label_free(Bytes path);
bool is_named_as_class_table(Bytes name);
// Whether its extension is one that labels come in. A packed one cannot be searched for names.
bool is_form_of_labels(Bytes name);
bool is_packed_form(Bytes name);
bool is_form_of_captions(Bytes name);

}  // namespace dsverify::infer
