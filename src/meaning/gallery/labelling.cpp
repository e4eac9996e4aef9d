#include "meaning/gallery/labelling.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::gallery {

using namespace model;

namespace {

// Each line has a name, which may follow its number.
std::vector<std::string> names_in_table(Bytes content) {
  std::vector<std::string> plain;
  std::vector<std::string> numbered;
  for (const Line& line : lines_of(content)) {
    const Bytes text = trimmed(line.text);
    const size_t gap = std::min(text.find_first_of(" \t:,"), text.size());
    const std::optional<size_t> number = parse_number<size_t>(text.substr(0, gap));
    if (plain.empty() && number == 1) numbered.emplace_back();
    if (number == numbered.size() && gap < text.size()) numbered.emplace_back(trimmed(text.substr(gap + 1)));
    plain.emplace_back(text);
  }
  return numbered.size() >= std::max<size_t>(plain.size(), 2) ? numbered : plain;
}

// A dataset may have the same labels in several forms. So a sample takes each kind of label from one source:
// the first that has any.
class LabelGatherer {
 public:
  LabelGatherer(const Browsing& browsing, const std::set<const Item*>& wanted)
      : browsing_(browsing),
        items_(browsing.structure.tree.items),
        relations_(browsing.structure.relations()),
        wanted_(wanted),
        sources_(items_.all().size()) {}

  Labelling gather() {
    found_.class_names = browsing_.structure.description.class_names;
    take_class_folders();
    for (const content::Pairing& pairing : relations_.pairings) {
      if (pairing.part->convention != nullptr) take_files_of_labels(pairing);
    }
    for (const content::Citation& citation : relations_.citations) {
      if (citation.document != nullptr) take_document(citation);
    }
    if (found_.class_names.empty()) take_table_of_classes();
    count_samples();
    return std::move(found_);
  }

 private:
  using Source = uint32_t;  // from 1
  static constexpr Source kFolders = 1;

  void add(const Item& sample, Label label) {
    if (label.kind != Label::Kind::kObject && label.name.empty()) return;
    auto& sources = sources_[items_.place_of(sample)];
    const Source of_class = sources[static_cast<size_t>(Label::Kind::kClass)];
    // Words that lie in folders have their transcriptions in a list.
    if (label.kind == Label::Kind::kClass && of_class == kFolders && source_ != kFolders &&
        !parse_number<int64_t>(label.name) && label.name != io::name_of(items_.folder_of(sample).path))
      label.kind = Label::Kind::kText;
    Source& source = sources.at(static_cast<size_t>(label.kind));
    if (source != 0 && source != source_) return;
    source = source_;
    found_.unstated_boxes.note(label);
    // Boxes in a class folder would count its class twice.
    if (label.kind != Label::Kind::kText && (of_class == 0 || of_class == source_))
      for_each_split_of(sample, [&](SplitCounts& counts) { ++counts.classes[label.name]; });
    if (wanted_.contains(&sample)) found_.labels[&sample].push_back(std::move(label));
  }

  void for_each_split_of(const Item& sample, const std::function<void(SplitCounts&)>& visit) {
    const std::vector<std::string> splits = browsing_.splits_of(sample);
    if (splits.empty()) visit(found_.splits[""]);
    for (const std::string& split : splits) visit(found_.splits[split]);
  }

  // One folder that has all the samples is no class.
  void take_class_folders() {
    const auto has_images = [](const Folder& folder) { return folder.images != 0; };
    if (std::ranges::count_if(items_.folders(), has_images) < 2 && browsing_.structure.description.guessed)
      return;
    for (const Split& split : browsing_.structure.description.splits) {
      if (std::ranges::none_of(split.samples, &Pattern::has_class)) continue;
      for (const Item* sample : relations_.samples_of(split))
        add(*sample, {Label::Kind::kClass, std::string(split.class_in(items_.path_of(*sample)))});
    }
  }

  void take_files_of_labels(const content::Pairing& pairing) {
    std::multimap<const Item*, const Item*> samples;
    std::vector<const Item*> files;
    for (const auto& [sample, part] : pairing.pairs) {
      if (sources_[items_.place_of(*sample)][static_cast<size_t>(Label::Kind::kObject)] != 0) continue;
      if (!samples.contains(part)) files.push_back(part);
      samples.emplace(part, sample);
    }
    ++source_;
    std::mutex mutex;
    browsing_.read(files, [&](const Item& file, Bytes content) {
      const content::Pairing* own = relations_.claim_on(file).pairing;
      const Labels labels = pairing.part->convention->read_labels(
          content, own != nullptr && own->source != nullptr ? own->source->annotations.bounds : Bounds());
      const std::lock_guard lock(mutex);
      for (auto [each, end] = samples.equal_range(&file); each != end; ++each) {
        for (const Label& label : labels.shown) add(*each->second, label);
      }
    });
  }

  void take_document(const content::Citation& citation) {
    const infer::Document& document = *citation.document;
    if (found_.class_names.empty()) found_.class_names = document.annotations.class_names;
    std::vector<Item*> samples;
    if (document.leads_anywhere()) samples = document.resolutions[0].targets;
    if (document.annotations.has_positions_for(relations_.samples_of(*citation.split).size()))
      samples = relations_.samples_in_order(citation).value_or(samples);
    if (samples.empty()) return;
    ++source_;
    const auto sample_at = [&](size_t place) { return place < samples.size() ? samples[place] : nullptr; };
    const auto add_at = [&](size_t place, Label label) {
      if (label.kind == Label::Kind::kClass && !parse_number<int64_t>(label.name))
        found_.may_have_texts_for_classes = true;
      if (const Item* sample = sample_at(place)) add(*sample, std::move(label));
    };
    const auto first = std::ranges::find_if(samples, [](const Item* sample) { return sample != nullptr; });
    const auto declare = [&](const std::string& name) {
      if (first != samples.end())
        for_each_split_of(**first, [&](SplitCounts& counts) { counts.classes.try_emplace(name); });
    };
    browsing_.structure.documents().show_labels(
        *citation.item, document,
        {.add = add_at,
         .wants_details = [&](size_t place) { return wanted_.contains(sample_at(place)); },
         .declare_class = declare});
  }

  // Such as classes.txt. It says nothing about folders, nor about labels that it is too short for.
  void take_table_of_classes() {
    const auto table = std::ranges::find_if(items_.all(), infer::is_named_as_class_table, &Item::name);
    const auto is_from_folder = [](const auto& sources) {
      return std::ranges::count(sources, kFolders) != 0;
    };
    if (table == items_.all().end() || std::ranges::any_of(sources_, is_from_folder)) return;
    std::set<size_t> used;
    for (const auto& [split, counts] : found_.splits) {
      for (const auto& [label, count] : counts.classes) {
        if (const std::optional<size_t> number = parse_number<size_t>(label)) used.insert(*number);
      }
    }
    std::vector<std::string>& names = found_.class_names;
    browsing_.read({&*table}, [&](const Item& /*item*/, Bytes content) { names = names_in_table(content); });
    if (used.empty() || *used.rbegin() < names.size()) return;
    const bool counts_from_one = *used.rbegin() == names.size() && !used.contains(0);
    counts_from_one ? void(names.emplace(names.begin())) : names.clear();
  }

  void count_samples() {
    for (const Item& item : items_.all()) {
      if (!browsing_.is_sample(item)) continue;
      const bool has_labels = sources_[items_.place_of(item)] != std::array<Source, 3>{};
      for_each_split_of(item, [&](SplitCounts& counts) { counts.add_sample(has_labels); });
    }
  }

  const Browsing& browsing_;
  Items& items_;
  const content::Relations& relations_;
  const std::set<const Item*>& wanted_;
  Source source_ = kFolders;
  std::vector<std::array<Source, 3>> sources_;  // for each item, of its class, its text and its objects
  Labelling found_;
};

}  // namespace

void UnstatedBoxes::note(const Label& label) {
  if (label.unit != Label::Unit::kUnstated || !label.box) return;
  const Box& box = *label.box;
  ++boxes_;
  unlike_corners_ += box.width >= box.x && box.height >= box.y ? 0 : 1;
  unlike_fractions_ += std::max({box.x, box.y, box.width, box.height}) < 1.5 ? 0 : 1;
}

// Beside two corners, the usual forms are COCO's in pixels and YOLO's in fractions.
void UnstatedBoxes::settle(Label& label) const {
  if (label.unit != Label::Unit::kUnstated || !label.box) return;
  Box& box = *label.box;
  // Even wide boxes that start near the origin are unlike corners more often than this.
  constexpr uint64_t kBoxesForOneOdd = 50;
  const bool are_fractions = 2 * unlike_fractions_ < boxes_;
  label.unit = are_fractions ? Label::Unit::kFractions : Label::Unit::kPixels;
  if (kBoxesForOneOdd * unlike_corners_ < boxes_) {
    box = {box.x, box.y, box.width - box.x, box.height - box.y};
  } else if (are_fractions) {
    box = {box.x - box.width / 2, box.y - box.height / 2, box.width, box.height};
  }
}

Labelling Labelling::of(const Browsing& browsing, const std::set<const Item*>& wanted) {
  return LabelGatherer(browsing, wanted).gather();
}

}  // namespace dsverify::gallery
