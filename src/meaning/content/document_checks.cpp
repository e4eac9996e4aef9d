// Holds the files that speak of many samples to the samples that are there, whatever their convention.
#include <algorithm>
#include <unordered_set>

#include "core/io/path.hpp"
#include "meaning/content/checks.hpp"
#include "meaning/infer/vocabulary.hpp"
#include "meaning/profile/profiler.hpp"

namespace dsverify::content {

using namespace model;

namespace {

using infer::Resolution;

class DocumentCheck {
 public:
  DocumentCheck(const Checking& checking, const Citation& citation)
      : checking_(checking),
        reporter_(checking.reporter),
        items_(checking.tree.items),
        citation_(citation),
        document_(*citation.document),
        annotations_(document_.annotations),
        location_(checking.tree.location_of(*citation.item)) {}

  void run(bool has_class_folders) {
    reporter_.add_flaws(
        *citation_.item, annotations_.flaws, checking_.decoding.classes, [&](const Flaw& flaw) {
          return flaw.image && !document_.resolutions.empty() ? document_.resolutions[0].targets[*flaw.image]
                                                              : nullptr;
        });
    if (annotations_.sets.empty() && annotations_.selections.empty() && !annotations_.positions &&
        annotations_.predicted_classes == 0)
      return;
    reporter_.mark(*citation_.item, mark::kUnderstood);
    reporter_.credit(annotations_.title.empty() ? document_.convention->title : annotations_.title);
    if (annotations_.positions) count_rows();
    report_absent_splits();
    if (document_.leads_anywhere()) check_references();
    if (!document_.leads_anywhere() && !annotations_.positions) return;
    if (!annotations_.labels.empty()) checking_.decoding.note_labels();
    if (checking_.decoding.profiler != nullptr)
      add_to_profile(*checking_.decoding.profiler, !has_class_folders);
  }

 private:
  void add(Cause cause, const Remark& remark) {
    reporter_.add_at(location_, finding_with(cause, "", remark));
  }

  void count_rows() {
    const std::vector<Item*>& samples = checking_.relations.samples_of(*citation_.split);
    if (std::ranges::any_of(samples, [](const Item* each) { return each->kind == Item::Kind::kContainer; }))
      return add(Cause::kSkipped, {Reason::kSamplesNotCounted});
    if (!annotations_.has_positions_for(samples.size()))
      return reporter_.add_at(location_, {.cause = Cause::kRowCount,
                                          .detail = citation_.split->name,
                                          .expected = samples.size(),
                                          .actual = annotations_.positions});
    if (checking_.relations.samples_in_order(citation_)) return;
    Part by_bytes = *citation_.part;
    Part by_numbers = *citation_.part;
    by_bytes.order = Part::Order::kBytes;
    by_numbers.order = Part::Order::kNumeric;
    add(Cause::kUnsure, Remark::of(Reason::kTwoOrders, {line_of(by_bytes), line_of(by_numbers)}));
  }

  // One warning for the file, however many of its splits or columns lead nowhere.
  void report_absent_splits() {
    for (size_t set = 0; set < document_.resolutions.size() && !citation_.split->partial; ++set) {
      const ReferenceSet& listed = annotations_.sets[set];
      const std::vector<Resolution::Group>& groups = document_.resolutions[set].groups;
      for (const Resolution::Group& group : groups) {
        if (listed.may_be_absent || (set != 0 && listed.names == ReferenceSet::Names::kNumbers &&
                                     listed.references[0].name.find('/') == Bytes::npos))
          continue;
        if (group.warning)
          return add(group.lender.empty() ? Cause::kOddLayout : Cause::kSkipped, group.warning);
        if (group.root) continue;
        return add(Cause::kSkipped,
                   set != 0 ? Remark{Reason::kPartnersAbsent, std::string(listed.references[0].name)}
                   : groups.size() > 1 ? Remark{Reason::kSplitAbsent, std::string(group.split)}
                                       : Remark{Reason::kForeignList});
      }
    }
  }

  void check_references() {
    for (size_t set = 0; set < document_.resolutions.size(); ++set) {
      for (const Resolution::Group& group : document_.resolutions[set].groups) {
        if (!group.unmet.empty() && !citation_.split->partial && !annotations_.sets[set].may_be_absent)
          report_unmet(group);
      }
    }
    const ReferenceSet& images = annotations_.sets[0];
    const std::vector<Item*>& targets = document_.resolutions[0].targets;
    if (images.names_each_once) report_repeats(targets);
    if (images.names_every_image) report_unlisted(targets);
    // A table may have many rows for one image.
    std::unordered_set<const Item*> blamed;
    for (size_t i = 0; i < targets.size(); ++i) {
      const Reference& image = images.references[i];
      if (targets[i] != nullptr && targets[i]->is_loaded && !blamed.contains(targets[i]) &&
          !checking_.compare_size(*targets[i], image.stated, image.reach, document_.path))
        blamed.insert(targets[i]);
    }
  }

  Remark hint_for(const std::string& path) const {
    const Item* near = items_.find_near(path);
    if (near == nullptr) return {is_utf8(path) ? Reason::kNone : Reason::kNotUtf8};
    const std::string other = items_.path_of(*near);
    return {ascii_lower(other) == ascii_lower(path) ? Reason::kOtherCase : Reason::kOtherExtension, other};
  }

  void report_unmet(const Resolution::Group& group) {
    const bool is_guessed = group.basis == Basis::kGuessed;
    if (is_guessed && !infer::is_nearly_all(group.met(), group.members.size()) &&
        !reporter_.is_ignored(location_.path, Cause::kListedImageMissing))
      return report_unsure(group);
    for (const Resolution::Unmet& unmet : group.unmet) {
      const Location location = checking_.tree.location_of(unmet.path);
      if (reporter_.is_missed(location.path)) continue;
      // Annotations in the same archive miss a file, as they would once it is unpacked.
      if (location.key && (!location_.key || location.path != location_.path)) {
        reporter_.blame(location, Cause::kListedRecordMissing, {Reason::kListedBy, document_.path});
        continue;
      }
      Finding finding{is_guessed ? Cause::kGuessedMissing : Cause::kListedImageMissing, "", document_.path};
      if (const Remark hint = hint_for(unmet.path))
        finding.examples.push_back({"", unmet.path, hint.detail, hint.reason});
      reporter_.add_at(location, std::move(finding));
    }
  }

  void report_unsure(const Resolution::Group& group) {
    Part part = *citation_.part;
    part.root = group.root;
    const std::string where =
        group.root && !group.root->folder.text().empty() ? group.root->folder.text() : ".";
    Finding finding = finding_with(
        Cause::kUnsure, "",
        Remark::of(Reason::kFewAreThere, {std::to_string(group.met()), std::to_string(group.members.size()),
                                          where, line_of(part), line_for_other(document_.path)}));
    for (const Resolution::Unmet& unmet : group.unmet) add_example(finding, unmet.path);
    reporter_.add_at(location_, std::move(finding));
  }

  void report_repeats(const std::vector<Item*>& targets) {
    std::vector<const Item*> sorted(targets.begin(), targets.end());
    std::ranges::sort(sorted);
    Finding finding{Cause::kListedTwice};
    for (size_t i = 1; i < sorted.size(); ++i) {
      if (sorted[i] != nullptr && sorted[i] == sorted[i - 1])
        add_example(finding, items_.path_of(*sorted[i]));
    }
    if (finding.count) reporter_.add_at(location_, std::move(finding));
  }

  // That is what a table looks like which was cut between two rows.
  void report_unlisted(const std::vector<Item*>& targets) {
    const std::unordered_set<const Item*> listed(targets.begin(), targets.end());
    std::set<const Folder*> folders;
    for (const Item* target : targets) {
      if (target != nullptr) folders.insert(&items_.folder_of(*target));
    }
    Finding finding = finding_with(Cause::kOddLayout, "", {Reason::kImagesUnlisted});
    for (const Folder* folder : folders) {
      for (const Item& item : items_.in(*folder)) {
        if (item.is_image() && !item.name.starts_with('.') && !listed.contains(&item))
          add_example(finding, items_.path_of(item));
      }
    }
    if (finding.count) reporter_.add_at(location_, std::move(finding));
  }

  void add_to_profile(profile::Profiler& profiler, bool with_labels) const {
    const Bytes layout = annotations_.title.empty() ? document_.convention->layout : annotations_.title;
    if (!layout.empty()) profiler.add_layout(layout);
    for (const auto& [label, count] : annotations_.labels) {
      if (with_labels) profiler.add_label(label, count);
    }
  }

  const Checking& checking_;
  Reporter& reporter_;
  Items& items_;
  const Citation& citation_;
  const infer::Document& document_;
  const Annotations& annotations_;
  Location location_;
};

// For the documents of one part, which has to have every sample of its split.
void require_listing(const Checking& checking, std::span<const Citation> citations) {
  std::vector<const Item*> listed;
  for (const Citation& each : citations) {
    if (each.document == nullptr || each.document->resolutions.empty() ||
        each.document->annotations.sets[0].may_be_absent)
      return;
    const std::vector<Item*>& targets = each.document->resolutions[0].targets;
    listed.insert(listed.end(), targets.begin(), targets.end());
  }
  std::ranges::sort(listed);
  for (const Item* sample : checking.relations.samples_of(*citations[0].split)) {
    if (Checking::answers_for(*sample) && !std::ranges::binary_search(listed, sample))
      checking.reporter.blame(checking.tree.location_of(*sample), Cause::kPartnerAbsent,
                              {Reason::kNotListedBy, citations[0].part->path.text()});
  }
}

// The same for instances_train2017.json and instances_val2017.json.
std::string without_split(Bytes path) {
  std::string rest;
  for (const std::string& word : infer::words_of(path)) {
    if (!infer::says_only(word, infer::sense::kSplit)) rest.append(word).append(" ");
  }
  return rest;
}

// A converter that is run on each split numbers the classes in the order in which it meets them.
void compare_ids_of_classes(const Checking& checking, const std::vector<Citation>& citations) {
  std::map<std::string, std::vector<const Citation*>> families;
  for (const Citation& each : citations) {
    if (!each.document->annotations.ids_of_classes.empty())
      families[without_split(each.document->path)].push_back(&each);
  }
  for (auto& [name, family] : families) {
    const auto is_for_training = [](const Citation* each) {
      return infer::split_of(each->document->path) == "train";
    };
    std::stable_partition(family.begin(), family.end(), is_for_training);
    const infer::Document& main = *family[0]->document;
    for (const Citation* other : std::span(family).subspan(1)) {
      Flaws flaws;
      for (const auto& [label, id] : other->document->annotations.ids_of_classes) {
        const auto own = main.annotations.ids_of_classes.find(label);
        if (own != main.annotations.ids_of_classes.end() && own->second != id)
          flaws.add({Cause::kOddAnnotation, Remark::of(Reason::kOtherClassId, {id, main.path, own->second}),
                     label});
      }
      checking.reporter.add_flaws(*other->item, flaws, std::nullopt, [](const Flaw&) { return nullptr; });
    }
  }
}

}  // namespace

void check_documents(const Checking& checking, bool has_class_folders) {
  std::vector<Citation> citations = checking.relations.citations;
  std::erase_if(citations, [&](const Citation& each) {
    return each.document == nullptr || checking.reporter.is_damaged(*each.item) ||
           is_idle_cfg(checking, each);
  });
  for (auto first = citations.begin(), end = first; first != citations.end(); first = end) {
    end =
        std::find_if(first, citations.end(), [&](const Citation& each) { return each.part != first->part; });
    for (const Citation& citation : std::span(first, end))
      DocumentCheck(checking, citation).run(has_class_folders);
    if (first->part->basis == Basis::kDeclared && !first->part->optional)
      require_listing(checking, std::span(first, end));
  }
  compare_ids_of_classes(checking, citations);
}

}  // namespace dsverify::content
