#include "meaning/content/loader/references.hpp"

#include <unordered_set>

#include "core/base/parallel.hpp"
#include "core/base/text.hpp"
#include "meaning/annotation/names.hpp"
#include "meaning/annotation/read.hpp"
#include "meaning/content/profiler.hpp"

namespace dsverify::content {

using annotation::ReferenceSet;
using annotation::Trust;

bool References::Source::is_established(size_t set) const {
  size_t met = 0;
  size_t unmet = 0;
  for (const Resolution::Group& group : resolutions[set].groups) {
    met += group.met;
    unmet += group.unmet.size();
  }
  return annotations.sets[set].trust == Trust::kCertain ? met + unmet != 0 : met != 0 && met >= unmet;
}

// Otherwise it only looked like annotations of this dataset.
bool References::Source::is_relevant() const {
  return annotations.sets.empty() || annotations.sets[0].trust == Trust::kCertain || is_established(0);
}

void References::read(const std::vector<const File*>& candidates) {
  std::mutex mutex;
  const auto read_one = [&](size_t i) {
    const std::string path = candidates[i]->path.text();
    context_.read(*candidates[i], [&](const io::File& file) {
      std::optional<annotation::Annotations> annotations =
          annotation::read_annotations({path, file, context_.decoding.classes}, context_.run.dataset.listing);
      if (!annotations) return;
      context_.run.ledger.mark(*candidates[i], mark::kShared);
      const std::lock_guard lock(mutex);
      sources_.push_back({path, std::move(*annotations)});
    });
  };
  parallel::for_each_index(candidates.size(), read_one, {.when_slow = io::kReadersOfASlowLink});
  std::sort(sources_.begin(), sources_.end(),
            [](const Source& a, const Source& b) { return a.path < b.path; });
  name_divisions();
}

// Numbers tell divisions apart only in a folder where one split has files with different numbers.
void References::name_divisions() {
  const auto digits_of = [](const Source& source) {
    std::string digits(io::name_of(source.path));
    std::erase_if(digits, [](char c) { return !is_digit(c); });
    return digits;
  };
  std::map<std::pair<Bytes, Bytes>, std::string> first_digits;
  std::set<Bytes> numbered_folders;
  for (const Source& source : sources_) {
    const std::pair key(io::folder_of(source.path), annotation::sole_split(io::name_of(source.path)));
    if (!key.second.empty() &&
        first_digits.try_emplace(key, digits_of(source)).first->second != digits_of(source))
      numbered_folders.insert(key.first);
  }
  for (Source& source : sources_) {
    source.division = io::folder_of(source.path);
    if (numbered_folders.contains(source.division)) source.division += digits_of(source);
  }
}

bool References::resolve_all() {
  std::atomic<bool> wants_records = false;
  parallel::for_each_index(sources_.size(), [&](size_t i) {
    Source& source = sources_[i];
    source.resolutions.clear();
    for (const ReferenceSet& set : source.annotations.sets) {
      source.resolutions.push_back(resolve(context_.catalogue, context_.run.dataset, source.path, set));
      if (!set.folder && is_poorly_met(source.resolutions.back())) wants_records = true;
    }
  });
  return wants_records;
}

std::vector<Pairing> References::pairings() const {
  std::vector<Pairing> pairings;
  for (const Source& source : sources_) {
    for (size_t i = 1; i < source.annotations.sets.size(); ++i) {
      const ReferenceSet& set = source.annotations.sets[i];
      if (!set.has_masks() || !source.is_established(0) || !source.is_established(i)) continue;
      const bool of_classes = set.role == ReferenceSet::Role::kClassMasks;
      Pairing& pairing = pairings.emplace_back(
          Pairing{of_classes ? annotation::PartnerKind::kClassMask : annotation::PartnerKind::kOtherMask,
                  source.path});
      for (size_t place = 0; place < set.references.size(); ++place) {
        const Pairing::Pair pair{source.resolutions[0].targets[set.references[place].partner_of],
                                 source.resolutions[i].targets[place]};
        if (pair.image != nullptr && pair.partner != nullptr && pair.image != pair.partner)
          pairing.pairs.push_back(pair);
      }
    }
  }
  return pairings;
}

std::vector<const File*> References::files_among(const Resolution& resolution) const {
  std::vector<const File*> files;
  for (const Catalogue::Entry* target : resolution.targets) {
    if (target != nullptr)
      files.push_back(context_.run.dataset.listing.find(context_.catalogue.path_of(*target)));
  }
  std::erase(files, nullptr);
  return files;
}

std::vector<const File*> References::images_listed_by(Bytes path) const {
  for (const Source& source : sources_) {
    if (source.path == path && !source.resolutions.empty()) return files_among(source.resolutions[0]);
  }
  return {};
}

bool References::leads_nowhere(Bytes path) const {
  return std::any_of(sources_.begin(), sources_.end(), [&](const Source& source) {
    return source.path == path && (source.resolutions.empty() || !source.is_established(0));
  });
}

std::set<const File*> References::needed_files() const {
  std::set<const File*> needed;
  for (const Source& source : sources_) {
    for (size_t i = 0; i < source.resolutions.size(); ++i) {
      if (source.annotations.sets[i].role != ReferenceSet::Role::kFiles) continue;
      for (const File* file : files_among(source.resolutions[i])) needed.insert(file);
    }
  }
  return needed;
}

bool References::has_image_list() const {
  return std::any_of(sources_.begin(), sources_.end(), [](const Source& source) {
    return source.path.ends_with(".txt") && !source.resolutions.empty() && source.is_established(0);
  });
}

bool References::labels_objects() const {
  return std::any_of(sources_.begin(), sources_.end(), [](const Source& source) {
    return source.annotations.labels_objects && !source.resolutions.empty() && source.is_established(0);
  });
}

void References::report_flaws(const Source& source) {
  const auto image_of = [&](const annotation::Flaw& flaw) {
    const Catalogue::Entry* image = flaw.image ? source.resolutions[0].targets[*flaw.image] : nullptr;
    return image != nullptr ? context_.catalogue.path_of(*image) : "";
  };
  for (Finding& finding : findings_of(source.annotations.flaws, source.path, image_of)) {
    if (finding.cause == Cause::kListedLabel) finding.expected = context_.decoding.classes;
    context_.reporter.add(std::move(finding));
  }
}

Remark References::hint_for(const Resolution::Unmet& unmet) {
  const Catalogue::Entry* near = context_.catalogue.find_near(unmet.path);
  if (near == nullptr) return {is_utf8(unmet.path) ? Reason::kNone : Reason::kNotUtf8};
  const std::string path = context_.catalogue.path_of(*near);
  return {ascii_lower(path) == ascii_lower(unmet.path) ? Reason::kOtherCase : Reason::kOtherExtension, path};
}

void References::report_unmet(const Source& source, size_t set, const Resolution::Group& group) {
  const ReferenceSet& listed = source.annotations.sets[set];
  Finding guessed = finding_with(
      Cause::kGuessedMissing, source.path,
      listed.column.empty() ? Remark{Reason::kTakenForList} : Remark{Reason::kTakenForColumn, listed.column});
  for (const Resolution::Unmet& unmet : group.unmet) {
    if (context_.inventory.missing.contains(unmet.location.path)) continue;
    const Remark hint = hint_for(unmet);
    if (listed.trust == Trust::kGuessed) {
      add_example(guessed, std::string(listed.references[unmet.reference].name), hint);
    } else if (unmet.location.key) {
      context_.reporter.add(unmet.location, Cause::kListedRecordMissing, {Reason::kListedBy, source.path});
    } else {
      Finding finding{Cause::kListedImageMissing, unmet.path, source.path};
      if (hint) finding.examples.push_back({"", unmet.path, hint.detail, hint.reason});
      context_.reporter.add(std::move(finding));
    }
  }
  if (guessed.count) context_.reporter.add(std::move(guessed));
}

// One warning for the file, however many of its splits or columns lead nowhere.
void References::report_absent_splits(const Source& source) {
  for (size_t set = 0; set < source.resolutions.size(); ++set) {
    const ReferenceSet& listed = source.annotations.sets[set];
    for (const Resolution::Group& group : source.resolutions[set].groups) {
      if (listed.trust != Trust::kCertain || group.met != 0 || !group.unmet.empty()) continue;
      const Remark what = set != 0 ? Remark{Reason::kPartnersAbsent, std::string(listed.references[0].name)}
                          : source.resolutions[0].groups.size() > 1
                              ? Remark{Reason::kSplitAbsent, std::string(group.split)}
                              : Remark{Reason::kForeignList};
      return context_.reporter.add(finding_with(Cause::kSkipped, source.path, what));
    }
  }
}

// Splits are often numbered alike, so the references of one that is lost are all met by another's images.
void References::report_borrowed_images(const Source& source) {
  const Resolution& own = source.resolutions[0];
  if (own.groups.size() != 1 || own.groups[0].found_in_split.empty()) return;
  const Bytes lender = own.groups[0].found_in_split;
  std::unordered_set<const Catalogue::Entry*> taken;
  for (const Source& other : sources_) {
    if (!other.resolutions.empty() && other.division == source.division &&
        split_of_annotations(other.path) == lender)
      taken.insert(other.resolutions[0].targets.begin(), other.resolutions[0].targets.end());
  }
  const auto is_taken = [&](const Catalogue::Entry* target) {
    return target == nullptr || taken.contains(target);
  };
  if (!taken.empty() && std::all_of(own.targets.begin(), own.targets.end(), is_taken))
    context_.reporter.add(
        finding_with(Cause::kSkipped, source.path, {Reason::kOtherSplitsImages, std::string(lender)}));
}

void References::report_repeats(const Source& source) {
  Finding finding{Cause::kListedTwice, source.path};
  std::unordered_set<const Catalogue::Entry*> seen;
  for (const Catalogue::Entry* target : source.resolutions[0].targets) {
    if (target != nullptr && !seen.insert(target).second)
      add_example(finding, context_.catalogue.path_of(*target));
  }
  if (finding.count) context_.reporter.add(std::move(finding));
}

// That is what a table looks like which was cut between two rows.
void References::report_unlisted(const Source& source) {
  const std::vector<const File*> files = files_among(source.resolutions[0]);
  const std::set<const File*> listed(files.begin(), files.end());
  std::unordered_set<std::string> folders;
  for (const File* file : files) folders.insert(file->path.folder().text());
  Finding finding = finding_with(Cause::kOddLayout, source.path, {Reason::kImagesUnlisted});
  for (const File& file : context_.run.dataset.listing.files_in(io::folder_of(source.path))) {
    const bool is_image =
        annotation::image_stem(file.path.name()) != file.path.name() && !file.path.name().starts_with('.');
    if (is_image && !listed.contains(&file) && folders.contains(file.path.folder().text()))
      add_example(finding, file.path.text());
  }
  if (finding.count) context_.reporter.add(std::move(finding));
}

void References::compare_sizes(const Source& source) {
  const std::vector<Catalogue::Entry*>& targets = source.resolutions[0].targets;
  for (size_t i = 0; i < targets.size(); ++i) {
    const std::optional<Size>& stated = source.annotations.sets[0].references[i].stated;
    if (targets[i] == nullptr || !targets[i]->loaded || !stated) continue;
    if (const Remark complaint = complaint_about_size(*targets[i], *stated, source.path))
      context_.reporter.add(context_.catalogue.location_of(*targets[i]), Cause::kStatedSize, complaint);
  }
}

void References::add_to_profile(const Source& source, bool with_labels) const {
  Profiler& profiler = *context_.decoding.profiler;
  const annotation::Annotations& annotations = source.annotations;
  if (annotations.convention != annotation::kList && annotations.convention != annotation::kTable)
    profiler.add_layout(annotations.convention);
  for (const auto& [label, count] : annotations.labels) {
    if (with_labels) profiler.add_label(label, count);
  }
  const bool names_own_split = annotations.sets[0].trust != Trust::kGuessed;
  const Bytes own_split = names_own_split ? annotation::sole_split(io::name_of(source.path)) : "";
  for (size_t i = 0; i < annotations.sets[0].references.size(); ++i) {
    const Bytes stated = annotations.sets[0].references[i].split;
    const Catalogue::Entry* target = source.resolutions[0].targets[i];
    if (target != nullptr && !(stated.empty() && own_split.empty()))
      profiler.add_to_split(context_.catalogue.location_of(*target), source.division,
                            stated.empty() ? own_split : stated);
  }
}

void References::conclude(bool has_class_folders) {
  std::erase_if(sources_, [&](const Source& source) {
    return !source.is_relevant() || context_.is_damaged(source.path);
  });
  for (const Source& source : sources_) {
    report_flaws(source);
    if (source.resolutions.empty()) continue;
    context_.run.ledger.mark(source.path, mark::kUnderstood);
    context_.reporter.credit(source.annotations.convention);
    report_absent_splits(source);
    for (size_t set = 0; set < source.resolutions.size(); ++set) {
      for (const Resolution::Group& group : source.resolutions[set].groups) {
        if (source.is_established(set)) report_unmet(source, set, group);
      }
    }
    if (!source.is_established(0)) continue;
    const ReferenceSet& images = source.annotations.sets[0];
    if (images.names_each_once && images.trust != Trust::kGuessed) report_repeats(source);
    if (images.names_every_image) report_unlisted(source);
    report_borrowed_images(source);
    compare_sizes(source);
    if (!source.annotations.labels.empty()) context_.decoding.note_labels();
    if (context_.decoding.profiler != nullptr) add_to_profile(source, !has_class_folders);
  }
}

}  // namespace dsverify::content
