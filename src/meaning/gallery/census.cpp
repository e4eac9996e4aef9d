#include "meaning/gallery/census.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "meaning/gallery/thumbnail.hpp"

namespace dsverify::gallery {
namespace {

// A mask counts once for each class that it has, but for its background.
std::vector<std::string> classes_of(const Sighting& sighting) {
  std::vector<std::string> classes;
  for (const int64_t label : sighting.sample.labels) classes.push_back(std::to_string(label));
  if (!classes.empty()) return classes;
  for (const Label& label : sighting.labels) {
    if (label.kind != Label::Kind::kText) classes.push_back(label.name);
  }
  if (!classes.empty()) return classes;
  if (is_soft_mask(sighting.values_in_masks)) return {"255"};
  for (size_t value = 1; value < sighting.values_in_masks.size(); ++value) {
    if (sighting.values_in_masks[value]) classes.push_back(std::to_string(value));
  }
  return classes;
}

SplitCounts count_seen(const std::vector<Location>& spread, const Sightings& seen) {
  SplitCounts counts;
  for (const Location& location : spread) {
    const auto found = seen.find(location);
    if (found == seen.end() || found->second.sample.state != sample::Sample::State::kLoaded) continue;
    const std::vector<std::string> classes = classes_of(found->second);
    for (const std::string& name : classes) ++counts.classes[name];
    counts.add_sample(!classes.empty());
  }
  return counts;
}

}  // namespace

// The labels that the description leads to have all been counted. Those in records and masks take decoding.
Census::Census(const Labelling& labelling, const Picks& picks, const Sightings& seen, const Profile* decoded)
    : splits_(labelling.splits), may_be_texts_(labelling.may_have_texts_for_classes) {
  for (const std::string& name : labelling.class_names.empty() ? picks.class_names : labelling.class_names)
    class_names_.emplace(class_names_.size(), name);
  has_masks_ = std::ranges::any_of(seen, [](const auto& each) { return each.second.values_in_masks.any(); });
  // A record may have the names of its objects beside their numbers.
  for (const auto& [location, sighting] : seen) learn_names(sighting.sample);
  std::map<std::string, SplitCounts> loaded;
  for (const auto& [split, spread] : picks.spread) {
    SplitCounts& counts = loaded[split] = count_seen(spread, seen);
    counts.are_samples_counted = picks.has_every_record;
  }
  for (const auto& [split, records] :
       decoded != nullptr ? decoded->records : std::map<std::string, SplitCounts>()) {
    SplitCounts& counts = loaded[split];
    if (!records.classes.empty()) counts = records;
    counts.samples = std::max(counts.samples, records.samples);
    counts.are_samples_counted = true;
  }
  for (auto& [split, counts] : loaded) {
    SplitCounts& known = splits_[split];
    if (!known.classes.empty()) continue;
    counts.samples = std::max(counts.samples, known.samples);
    known = std::move(counts);
  }
  std::erase_if(splits_, [](const auto& each) { return each.second.samples == 0; });
  tell_texts_from_classes();
}

// A list or a table may have a transcription where others have a class. Nearly each is then different.
void Census::tell_texts_from_classes() {
  constexpr size_t kFewestTexts = 8;
  std::set<Bytes> names;
  uint64_t labels = 0;
  uint64_t labelled = 0;
  for (const auto& [split, counts] : splits_) {
    labelled += counts.samples - counts.backgrounds;
    for (const auto& [name, count] : counts.classes) {
      names.insert(name);
      labels += count;
    }
  }
  are_classes_texts_ =
      may_be_texts_ && labels == labelled && names.size() >= kFewestTexts && 2 * names.size() > labels;
  for (auto& [split, counts] : splits_) {
    if (are_classes_texts_) counts.classes.clear();
  }
}

void Census::learn_names(const sample::Sample& sample) {
  if (std::ranges::count(sample.shown, Label::Kind::kClass, &Label::kind) != 0) {
    may_be_texts_ = may_be_texts_ || sample.labels.empty();
    return;
  }
  const auto objects =
      static_cast<size_t>(std::ranges::count(sample.shown, Label::Kind::kObject, &Label::kind));
  for (size_t i = 0; i < objects && objects == sample.labels.size(); ++i) {
    if (const std::string& name = sample.shown[i].name; !name.empty() && !parse_number<int64_t>(name))
      class_names_.emplace(sample.labels[i], name);
  }
}

std::string Census::name_of(const std::string& label) const {
  const auto known = class_names_.find(parse_number<int64_t>(label).value_or(-1));
  return known != class_names_.end() && !known->second.empty() ? known->second : label;
}

void Census::name(Label& label) const {
  if (label.kind == Label::Kind::kClass && are_classes_texts_) label.kind = Label::Kind::kText;
  if (label.kind != Label::Kind::kText) label.name = name_of(label.name);
}

std::map<std::string, SplitCounts> Census::splits() const {
  std::map<std::string, SplitCounts> named = splits_;
  for (auto& [split, counts] : named) {
    for (const auto& [label, count] : std::exchange(counts.classes, {}))
      counts.classes[name_of(label)] += count;
  }
  return named;
}

// A class that is declared and never used belongs in the table too.
std::vector<std::string> Census::classes() const {
  std::set<std::pair<int64_t, std::string>> ranked;
  for (const auto& [split, counts] : splits_) {
    for (const auto& [label, count] : counts.classes)
      ranked.emplace(parse_number<int64_t>(label).value_or(INT64_MAX), label);
  }
  const bool has_numbers = !ranked.empty() && ranked.begin()->first != INT64_MAX;
  for (const auto& [number, name] : class_names_) {
    // The 0 of a mask is its background.
    if (has_numbers && !name.empty() && (number != 0 || !has_masks_))
      ranked.emplace(number, std::to_string(number));
  }
  std::vector<std::string> names;
  std::set<std::string> known;
  for (const auto& [rank, label] : ranked) {
    if (known.insert(name_of(label)).second) names.push_back(name_of(label));
  }
  return names;
}

}  // namespace dsverify::gallery
