#include "meaning/gallery/sightings.hpp"

#include <algorithm>
#include <mutex>

#include "core/base/text.hpp"
#include "formats/container/formats.hpp"
#include "formats/media/sample/impostor.hpp"
#include "formats/media/sample/members.hpp"
#include "meaning/conventions/databases/layouts.hpp"
#include "meaning/gallery/thumbnail.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::gallery {

using model::Item;
using model::Part;

namespace {

constexpr size_t kMostImagesOfASample = 4;

std::vector<Label> labels_in(const sample::Sample& sample) {
  std::vector<Label> labels = sample.shown;
  if (std::ranges::count(labels, Label::Kind::kObject, &Label::kind) != 0) return labels;
  for (const int64_t label : sample.labels) labels.push_back({Label::Kind::kClass, std::to_string(label)});
  return labels;
}

// What one file or record adds to the sightings of the samples that it belongs to.
struct Piece {
  Sighting found{};
  std::vector<Label> texts{};
};

class Sighter {
 public:
  Sighter(const Browsing& browsing, Drawing drawing)
      : browsing_(browsing), tree_(browsing.structure.tree), drawing_(drawing) {}

  Sightings sight(const std::vector<Location>& samples, const std::map<std::string, uint64_t>& last_offsets) {
    const std::map<Location, std::vector<Location>> pieces = find_pieces(samples);
    const sample::Keep keep{
        .values = true,
        .labels = true,
        .data = drawing_ == Drawing::kYes ? sample::Keep::Data::kPixels : sample::Keep::Data::kNone};
    content::SecondLook{.keep = keep,
                        .on_sample = std::bind_front(&Sighter::take_sample, this),
                        .on_content = std::bind_front(&Sighter::take_record, this),
                        .last_offsets = last_offsets}
        .take(browsing_.run, &browsing_.described, locations_);
    browsing_.read(captions_,
                   [&](const Item& item, Bytes content) { take_text(tree_.location_of(item), content); });

    Sightings sightings;
    for (const auto& [sample, its_pieces] : pieces) {
      const auto own = pieces_.find(its_pieces[0]);
      if (own == pieces_.end()) continue;
      Sighting& sighting = sightings[sample];
      sighting.sample = own->second.found.sample;
      for (const Location& piece : its_pieces) add(pieces_[piece], sighting);
    }
    return sightings;
  }

 private:
  // The members of a shard that share a stem are loaded as one.
  Location piece_at(Location location) const {
    const container::Format* format = location.key ? tree_.format_of(location) : nullptr;
    if (format != nullptr) location.key = std::string(content::key_of_sample(*format, *location.key));
    return location;
  }

  // For each sample, its own piece first.
  std::map<Location, std::vector<Location>> find_pieces(const std::vector<Location>& samples) {
    std::map<Location, std::vector<Location>> pieces;
    const auto add_piece = [&](const Location& sample, const Location& location) {
      std::vector<Location>& its_pieces = pieces[sample];
      if (std::ranges::count(its_pieces, piece_at(location)) == 0) its_pieces.push_back(piece_at(location));
    };
    std::map<const Item*, const Location*> by_item;
    for (const Location& sample : samples) {
      add_piece(sample, locations_.emplace_back(sample));
      by_item.emplace(tree_.find(sample), &sample);
      if (const auto text = sample.key ? conventions::key_of_text_for(*sample.key) : std::nullopt)
        add_piece(sample, locations_.emplace_back(Location{sample.path, sample.database, text}));
    }
    std::set<const Item*> with_a_mask;
    for (const content::Pairing* pairing : pairings_by_rank()) {
      const Part& kind = *pairing->part;
      for (const auto& [item, part] : pairing->pairs) {
        const auto sample = by_item.find(item);
        // One mask would hide another.
        if (sample == by_item.end() || (kind.is == Part::Is::kMask && !with_a_mask.insert(item).second))
          continue;
        const Location location = tree_.location_of(*part);
        if (kind.is_picture() || part->is_image()) {
          add_piece(*sample->second, locations_.emplace_back(location));
          parts_.emplace(piece_at(location), &kind);
        } else if (infer::is_form_of_captions(part->name) || !tree_.is_like_a_file(*part)) {
          add_piece(*sample->second, location);
          captions_.push_back(part);
        }
      }
    }
    return pieces;
  }

  // Without the files of labels. Masks of classes come before those of instances.
  std::vector<const content::Pairing*> pairings_by_rank() const {
    std::vector<const content::Pairing*> pairings;
    for (const content::Pairing& pairing : browsing_.structure.relations().pairings) {
      if (pairing.part->convention == nullptr) pairings.push_back(&pairing);
    }
    std::ranges::stable_sort(pairings, {}, [](const content::Pairing* each) { return !each->part->indices; });
    return pairings;
  }

  void take_sample(const Location& location, sample::Sample& sample) {
    const Location piece = piece_at(location);
    // A partner that the description does not know is one by its name, which is then that of a mask.
    const Part mask{Part::Is::kMask};
    const Part& kind = parts_.contains(piece) ? *parts_.at(piece) : mask;
    Sighting found;
    found.labels = labels_in(sample);
    std::ranges::stable_sort(sample.tensors, {}, &sample::Tensor::is_partner);
    for (sample::Tensor& tensor : sample.tensors) {
      found.elements += tensor.shape.elements();
      if (tensor.is_partner && kind.is != Part::Is::kImage) {
        if (kind.indices) found.values_in_masks |= tensor.traits.values;
        std::ranges::move(areas_in(tensor, kind.indices), std::back_inserter(found.labels));
        found.mask_frame = frame_of(tensor);
      } else if (drawing_ == Drawing::kYes && found.jpegs.size() < kMostImagesOfASample) {
        found.jpegs.push_back(thumbnail_of(tensor));
      }
      std::string().swap(tensor.data);
      std::string().swap(tensor.traits.indices);
    }
    found.sample = std::move(sample);
    const std::lock_guard lock(mutex_);
    // What has failed in a sample is the thing to show of it.
    Sighting& known = pieces_[piece].found;
    if (known.sample.state != sample::Sample::State::kFailed) known = std::move(found);
  }

  void take_record(const Location& location, Bytes content) {
    if (!location.key) return;
    const Item* item = tree_.find(location);
    const bool is_described = item != nullptr && item->kind == Item::Kind::kData;
    if (conventions::is_key_of_text(*location.key) ||
        (!is_described && infer::is_form_of_captions(*location.key)))
      take_text(location, content);
  }

  void take_text(const Location& location, Bytes content) {
    if (!sample::is_text(content)) return;
    const Location piece = piece_at(location);
    const std::lock_guard lock(mutex_);
    pieces_[piece].texts = {
        {Label::Kind::kText, std::string(trimmed(model::without_byte_order_mark(content)))}};
  }

  static void add(const Piece& piece, Sighting& sighting) {
    const auto append = [](auto& all, const auto& more) { all.insert(all.end(), more.begin(), more.end()); };
    sighting.elements += piece.found.elements;
    sighting.values_in_masks |= piece.found.values_in_masks;
    if (!sighting.mask_frame) sighting.mask_frame = piece.found.mask_frame;
    append(sighting.labels, piece.found.labels);
    append(sighting.labels, piece.texts);
    append(sighting.jpegs, piece.found.jpegs);
  }

  const Browsing& browsing_;
  content::Tree& tree_;
  Drawing drawing_;
  std::vector<Location> locations_;  // to be loaded
  std::vector<const Item*> captions_;
  std::map<Location, const Part*> parts_;  // what the pictures among the pieces are
  std::mutex mutex_;
  std::map<Location, Piece> pieces_;
};

}  // namespace

Sightings sight(const Browsing& browsing, const std::vector<Location>& samples, Drawing drawing,
                const std::map<std::string, uint64_t>& last_offsets) {
  return Sighter(browsing, drawing).sight(samples, last_offsets);
}

}  // namespace dsverify::gallery
