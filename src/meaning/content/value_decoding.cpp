#include "meaning/content/value_decoding.hpp"

#include <numeric>

#include "core/base/text.hpp"
#include "formats/media/sample/impostor.hpp"
#include "meaning/conventions/databases/layouts.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::content {
namespace {

using State = sample::Sample::State;
using Tally = ValueDecoder::Tally;

using Suspect = ValueDecoder::Suspect;

std::string family_of(uint32_t tree, Bytes key) {
  std::string family(view(encode(tree)));
  const bool hash = key.size() >= 32 && key.find_first_not_of("0123456789abcdef") == Bytes::npos;
  if (hash) return family + "hash";
  for (size_t i = 0; i < key.size(); ++i) {
    if (!is_digit(key[i])) {
      family += key[i];
    } else if (i == 0 || !is_digit(key[i - 1])) {
      family += '0';
    }
  }
  return family;
}

std::pair<uint32_t, bool> pool_of(Bytes family) {
  return {load<uint32_t>(family, 0), family.find('0', sizeof(uint32_t)) != Bytes::npos};
}

// A family of fewer values than this is small.
constexpr uint64_t kFewestWithSamples = 64;
constexpr uint64_t kFewestWithoutSamples = 4;
// Fewer than one raw array in this many starts like an image by chance.
constexpr uint64_t kOneInByChance = 5;

uint64_t samples_in(const Tally& tally) {
  return tally[State::kLoaded] + tally[State::kFailed] + tally[State::kUnsupported];
}

// Over half, so that images interleaved with labels do not count. Junk has no vote.
bool is_majority(uint64_t values, const Tally& tally) {
  return 2 * values > tally.total() - tally[State::kJunk];
}

bool mostly_samples(const Tally& tally) { return is_majority(samples_in(tally), tally); }

// Pickles and the like count too, even with nothing to load in them.
bool mostly_wrapped_samples(const Tally& tally) {
  return is_majority(samples_in(tally) + tally[State::kContainer], tally);
}

// A value that did not load, and what is known of those like it.
struct Case {
  Suspect suspect;
  Bytes key;
  bool image_due;  // by the layout
  const Tally& family;
  const Tally& pool;

  bool has_failed() const {
    switch (suspect.state) {
      case State::kFailed: return image_due || broken_among_samples();
      case State::kJunk: return image_due || junk_among_samples() || zeros_among_texts();
      case State::kText: return image_due || stranger_among_samples();
      case State::kUnknown:
      case State::kContainer: return (image_due && some_loaded()) || stranger_among_samples();
      case State::kUnsupported:
      case State::kNoDecoder:
      case State::kLoaded: break;
    }
    return false;
  }

  bool some_loaded() const { return family[State::kLoaded] != 0; }
  // A small family says little, and its pool may hold metadata too: there, only a plain fault counts.
  bool small() const { return family.total() < (some_loaded() ? kFewestWithSamples : kFewestWithoutSamples); }

  bool broken_among_samples() const {
    const Tally& peers = small() ? pool : family;
    const bool beyond_chance = kOneInByChance * peers[State::kFailed] >= peers.total();
    return peers[State::kLoaded] != 0 || beyond_chance ||
           (!suspect.has_images && mostly_wrapped_samples(peers));
  }
  bool junk_among_samples() const {
    return mostly_wrapped_samples(family) || (small() && mostly_wrapped_samples(pool));
  }
  bool zeros_among_texts() const {
    return suspect.reason == Reason::kZeros && 2 * family[State::kText] > family.total();
  }
  bool stranger_among_samples() const {
    if (mostly_samples(family)) return true;
    return small() && (some_loaded() || sample::has_image_extension(key)) && mostly_samples(pool);
  }
};

bool names_an_image(Bytes key) {
  const std::optional<conventions::NumberedKey> numbered = conventions::NumberedKey::parse(key);
  return numbered && numbered->pattern.starts_with("image");
}

}  // namespace

void Tally::add(const Tally& more) {
  for (size_t i = 0; i < values.size(); ++i) values[i] += more.values[i];
}

uint64_t Tally::total() const { return std::accumulate(values.begin(), values.end(), uint64_t{0}); }

ValueDecoder::ValueDecoder(const Runtime& runtime, Decoding& decoding, const verify::Subject& subject,
                           const conventions::MetaInfo& meta_info, const conventions::BarePixels* pixels,
                           verify::Loaded& loaded)
    : monitor_(runtime.io.monitor),
      decoding_(decoding),
      subject_(subject),
      meta_info_(meta_info),
      pixels_(pixels),
      loaded_(loaded),
      tallies_(runtime.io.tmp_dir),
      suspects_(runtime.io.tmp_dir) {}

bool ValueDecoder::is_about_other_values(const container::Value& value) const {
  return conventions::is_bookkeeping(value.key) ||
         (pixels_ != nullptr && pixels_->has_shape_under(value.key) && conventions::read_shape(value.bytes));
}

// A value that has a shape is then due to load.
sample::Sample ValueDecoder::load(const container::Value& value, Treatment& treatment) const {
  if (value.bytes.size() != value.size) return sample::Sample::too_large();
  if (pixels_ != nullptr && pixels_->has_shape_under(value.key)) {
    treatment.is_image = true;
    return {.state = State::kFailed,
            .remark = Remark::of(Reason::kNotOfFormat, {"a height, a width and channels"})};
  }
  if (treatment.raw != nullptr) return sample::load_raw(value.bytes, *treatment.raw, decoding_.keep);
  if (pixels_ == nullptr || value.tree != 0) return sample::load_value(value.bytes, decoding_.keep);
  const std::optional<sample::NpyHeader> form = pixels_->form_of(value.key);
  if (!form) return sample::load_value(value.bytes, decoding_.keep);
  treatment.is_image = true;
  // Some writers keep the shapes of images that they have encoded.
  if (!pixels_->do_most_fit && value.size != form->data_size) {
    sample::Sample encoded = sample::load_value(value.bytes, decoding_.keep);
    if (encoded.state >= State::kUnsupported) return encoded;
  }
  return sample::load_raw(value.bytes, *form, decoding_.keep);
}

void ValueDecoder::remark_on_loaded(const container::Value& value, sample::Sample& sample,
                                    const std::function<void(Cause, const Remark&)>& remark) const {
  if (const Remark complaint = decoding_.complaint_about(sample.labels))
    remark(Cause::kLabelRange, complaint);
  decoding_.review({subject_.path, std::string(value.tree_name), std::string(value.key)}, "", sample, remark);
  const Shape& shape = sample.tensors[0].shape;
  const Shape due = sample.tensors[0].is_image ? meta_info_.shape_of(value.key).value_or(shape) : shape;
  if (due.height != shape.height || due.width != shape.width)
    remark(Cause::kListedShape, Remark::of(Reason::kOtherShape, {shape.text(), due.text()}));
}

void ValueDecoder::visit(std::span<const container::Value> values) {
  std::map<std::string, Tally> tallies;
  std::set<Shape> raw_shapes;
  LabelOrder order;
  bool is_type_declared = false;
  Suspects::Batch suspects;
  for (const container::Value& value : values) {
    if (monitor_.cancel) throw Cancelled();
    if (is_about_other_values(value)) continue;
    Treatment treatment = decoding_.take(subject_.path, value.tree_name, value.key, value.bytes);
    if (treatment.is_skipped) continue;
    is_type_declared = is_type_declared || treatment.raw != nullptr;
    sample::Sample sample = decoding_.loading.time([&] { return load(value, treatment); });
    const std::string family = family_of(value.tree, value.key);
    ++tallies[family][sample.state];
    const auto remark = [&](Cause cause, const Remark& why) {
      suspects.add(family, value.key,
                   {!sample.tensors.empty(), treatment.is_image || treatment.raw != nullptr, sample.state,
                    rank_of(cause), why.reason},
                   why.detail);
    };
    if (sample.state == State::kLoaded) {
      remark_on_loaded(value, sample, remark);
      if (sample.raw_datum) raw_shapes.insert(sample.tensors[0].shape);
      if (sample.format.ends_with(" in Datum") && value.tree == 0)
        order.add(sample.labels.empty() ? 0 : sample.labels[0], value.key);
    } else {
      remark(Cause::kDecodeFailed,
             sample.state == State::kUnsupported ? sample.why_unsupported() : sample.remark);
    }
    decoding_.accept(subject_.path, value.tree_name, value.key, sample, loaded_);
  }
  Tallies::Batch batch;
  for (const auto& [family, tally] : tallies) batch.add(family, tally);
  tallies_.add(std::move(batch));
  suspects_.add(std::move(suspects));

  const std::lock_guard lock(mutex_);
  for (const auto& [family, tally] : tallies) pools_[pool_of(family)].add(tally);
  for (const Shape& shape : raw_shapes) note_raw_shape(shape);
  order_.add(order);
  is_type_declared_ = is_type_declared_ || is_type_declared;
}

void ValueDecoder::note_raw_shape(const Shape& shape) {
  const auto [least, greatest] = raw_shapes_.value_or(std::pair(shape, shape));
  raw_shapes_ = {std::min(least, shape), std::max(greatest, shape)};
}

// A shard or a sample may hold nothing but the damage. A few values from the rest vote for all of it.
void ValueDecoder::poll_other_parts(const io::Source& file, const container::Walk& walk) {
  constexpr size_t kVoters = 32;
  std::map<hash::Xxh128, std::pair<std::string, container::RecordState>> voters;
  uint64_t others = 0;
  for (container::RecordCursor cursor(*walk.records); !cursor.done(); cursor.next()) {
    if (cursor.state().kind != container::RecordState::Kind::kUnchanged ||
        conventions::is_bookkeeping(cursor.key()))
      continue;
    ++others;
    const hash::Xxh128 lot = hash::xxh128(cursor.key());
    if (voters.size() == kVoters && lot > voters.rbegin()->first) continue;
    voters[lot] = {family_of(cursor.tree(), cursor.key()), cursor.state()};
    if (voters.size() > kVoters) voters.erase(std::prev(voters.end()));
  }
  for (const auto& [lot, voter] : voters) {
    const auto& [family, record] = voter;
    if (record.size > container::kLargestVisitedValue) continue;
    const sample::Sample sample = sample::load_value(file.read(record.offset, record.size).bytes(), {});
    if (sample.state == State::kLoaded && sample.raw_datum) note_raw_shape(sample.tensors[0].shape);
    Tally tally;
    tally[sample.state] = others / voters.size();
    tallies_.add_one(family, tally);
    pools_[pool_of(family)].add(tally);
  }
}

void ValueDecoder::judge_suspects(const container::Walk& walk, FileFindings& findings) {
  const bool any_loaded = std::any_of(pools_.begin(), pools_.end(),
                                      [](const auto& pool) { return pool.second[State::kLoaded] != 0; });
  std::string tallied;
  Tally tally;
  Tallies::Cursor parts = tallies_.cursor();
  for (auto cursor = suspects_.cursor(); !cursor.done(); cursor.next()) {
    const auto& [family, key, suspect, detail] = cursor.entry();
    const Remark remark{suspect.reason, std::string(detail)};
    if (std::exchange(tallied, family) != family) tally = {};
    for (; !parts.done() && std::get<0>(parts.entry()) <= family; parts.next()) {
      if (std::get<0>(parts.entry()) == family) tally.add(std::get<1>(parts.entry()));
    }
    const State state = suspect.state;
    const std::string& tree = walk.trees[pool_of(family).first].name;
    const bool image_due =
        suspect.is_due || names_an_image(key) || (!meta_info_.is_pickled() && meta_info_.keys.contains(key));
    if (state == State::kLoaded ||
        Case{suspect, key, image_due, tally, pools_.at(pool_of(family))}.has_failed()) {
      findings.blame(cause_of_rank(suspect.cause), tree, key, 1,
                     remark ? remark : Remark{Reason::kUnlikeTheOthers});
      continue;
    }
    const bool text = state == State::kText || (state == State::kJunk && tally[State::kText] != 0);
    if (!text || tally[State::kLoaded] != 0 || !(any_loaded || key.starts_with("label")))
      ++loaded_.not_decoded;
    if (state == State::kUnsupported) {
      findings.blame(Cause::kNotDecoded, tree, key, 1, remark);
    } else if (image_due && state != State::kNoDecoder) {
      findings.note(Cause::kNoImageLoads);
    }
  }
}

void ValueDecoder::conclude(const io::Source& file, const container::Walk& walk, FileFindings& findings) {
  const auto in_doubt = [](const auto& pool) { return pool.second[State::kLoaded] != pool.second.total(); };
  if (subject_.divided && (raw_shapes_ || std::any_of(pools_.begin(), pools_.end(), in_doubt)))
    poll_other_parts(file, walk);
  judge_suspects(walk, findings);
  if (pixels_ != nullptr && pixels_->bytes_in_number != 1 && !is_type_declared_)
    findings.note(Cause::kOddLayout,
                  Remark::of(Reason::kWideNumbers, {std::to_string(pixels_->bytes_in_number)}));
  // The order does not matter to a validation or a test.
  const Bytes split = infer::split_of(subject_.path);
  if (order_.is_sorted() && (split.empty() || split == "train")) findings.note(Cause::kUnshuffled);
  if (Finding* labels = findings.find(Cause::kLabelRange)) labels->expected = decoding_.classes;
  if (raw_shapes_ && raw_shapes_->first != raw_shapes_->second)
    findings.note(Cause::kMixedShapes,
                  Remark::of(Reason::kTwoShapes, {raw_shapes_->first.text(), raw_shapes_->second.text()}));
}

}  // namespace dsverify::content
