#include "verify/inventory.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/parallel.hpp"
#include "io/path.hpp"
#include "sample/impostor.hpp"
#include "sample/shard_names.hpp"
#include "verify/file_reading.hpp"

namespace dsverify::verify {
namespace {

using Oddity = io::Listing::Oddity;

constexpr auto kItself = [](const std::string& path) -> const std::string& { return path; };

// Whether any of the sorted `items` lies in `folder`.
template <class Items>
bool any_inside(const Items& items, const std::string& folder, auto path_of) {
  const std::string start = folder + "/";
  const auto first = std::partition_point(items.begin(), items.end(),
                                          [&](const auto& item) { return path_of(item) < start; });
  return first != items.end() && path_of(*first).starts_with(start);
}

// An old manifest does not say which of its files are containers.
std::set<std::string> patterns_of_listed_shards(const Manifests& manifests) {
  std::set<std::string> patterns;
  for (const Manifest& manifest : manifests) {
    for (const manifest::Entry& entry : manifest.contents().files) {
      if (sample::has_image_extension(entry.path)) continue;
      if (const std::optional<std::string> path = manifest.to_dataset(entry.path))
        patterns.insert(sample::pattern_of_shard(*path));
    }
  }
  return patterns;
}

class InventoryTaker {
 public:
  InventoryTaker(Run& run, const Manifests& manifests, const Selection& selection)
      : run_(run), manifests_(manifests), selection_(selection), listing_(run.dataset.listing) {
    items_.reserve(listing_.files.size());
    for (const File& file : listing_.files) items_.push_back({&file});
  }

  Inventory take() {
    match_entries();
    set_aside_extras();
    pair_unicode_forms();
    for (const auto& [path, item] : missing_) inventory_.missing.insert(path);
    if (selection_.trace_moves) pair_moves();
    report_oddities();
    report_absent_data_files();
    report_missing_and_extra();
    report_folders();
    report_strays();
    sort_by_kind();
    if (inventory_.files == 0 && !reported_)
      add({selection_.only.empty() ? Cause::kEmptyFolder : Cause::kNothingSelected});
    return std::move(inventory_);
  }

 private:
  void add(Finding finding, bool excused = false) {
    reported_ = reported_ || run_.findings.severity(finding.cause) < Severity::kWarning;
    run_.findings.add(std::move(finding), excused);
  }
  bool selected(Bytes path) const {
    return selection_.only.empty() || io::matches_any(selection_.only, path);
  }
  bool excluded(Bytes path) const {
    return std::any_of(manifests_.begin(), manifests_.end(),
                       [&](const Manifest& manifest) { return manifest.excludes(path); });
  }
  const Manifest* governor(Bytes path) const {
    const auto found = std::find_if(manifests_.begin(), manifests_.end(),
                                    [&](const Manifest& manifest) { return manifest.governs(path); });
    return found == manifests_.end() ? nullptr : &*found;
  }
  bool excused(Cause cause, Bytes path) const {
    return governor(path) != nullptr && governor(path)->ignores(cause);
  }
  // What lies in a folder that could not be listed is unverified, not missing.
  bool hidden(Bytes path) const {
    for (;; path = io::folder_of(path)) {
      if (unreadable_.contains(path)) return true;
      if (path.empty()) return false;
    }
  }

  void match_entries() {
    for (const Oddity& oddity : listing_.oddities) {
      if (oddity.kind == Oddity::Kind::kUnreadable) unreadable_.insert(oddity.path);
    }
    for (const Manifest& manifest : manifests_) {
      for (const manifest::Entry& entry : manifest.contents().files) {
        std::optional<std::string> path = manifest.to_dataset(entry.path);
        if (!path || !selected(*path)) continue;
        if (const File* file = listing_.find(*path)) {
          Item& item = items_[static_cast<size_t>(file - listing_.files.data())];
          if (item.expected == nullptr) item = {file, &entry, &manifest};
        } else if (!hidden(*path) && (manifest.reader || !is_bookkeeping(*path))) {
          missing_.try_emplace(std::move(*path), Item{nullptr, &entry, &manifest});
        }
      }
    }
  }

  // A checksum list may name lock files, manifests and itself, which the listing leaves out.
  bool is_bookkeeping(const std::string& path) const {
    std::error_code ignored;
    return path.ends_with(container::kLockFileName) ||
           std::filesystem::is_regular_file(run_.dataset.on_disk(path), ignored);
  }

  void set_aside_extras() {
    std::erase_if(items_, [&](const Item& item) {
      if (item.expected != nullptr) return false;
      const std::string path(item.file->path);
      if (!selected(path) || excluded(path)) return true;
      const Manifest* manifest = governor(path);
      if (manifest == nullptr) inventory_.ungoverned.push_back(item.file);
      if (manifest == nullptr || manifest->failed) return false;
      extras_.emplace(path, item.file);
      return true;
    });
  }

  void pair_unicode_forms() {
    if (missing_.empty() || extras_.empty()) return;
    std::map<std::string, std::string> missing_by_form;
    for (const auto& [path, item] : missing_) missing_by_form.emplace(io::composed(path), path);
    Finding finding{.cause = Cause::kUnicodeForm, .count = 0};
    std::erase_if(extras_, [&](const auto& extra) {
      const auto listed = missing_by_form.extract(io::composed(extra.first));
      if (!listed) return false;
      Item item = missing_.extract(listed.mapped()).mapped();
      item.file = extra.second;
      items_.push_back(item);
      if (finding.examples.size() < kMaxExamples) finding.examples.push_back({"", extra.first});
      finding.count = finding.count.value_or(0) + 1;
      return true;
    });
    if (finding.examples.empty()) return;
    finding.path = finding.examples[0].name;
    add(finding);
  }

  void pair_moves() {
    if (missing_.empty() || extras_.empty()) return;
    std::multimap<hash::Sha256, std::string> by_digest;
    std::set<uint64_t> sizes;
    const Manifest* list = nullptr;
    for (const auto& [path, item] : missing_) {
      if (item.expected->database() != nullptr) continue;
      by_digest.emplace(item.expected->digest, path);
      sizes.insert(item.expected->size);
      if (!item.manifest->reader) list = item.manifest;
    }
    std::vector<FileRequest> requests;
    for (const auto& [path, file] : extras_) {
      const bool md5 = list != nullptr && list->list.md5;
      if (file->stamp.size == 0 || (list == nullptr && !sizes.contains(file->stamp.size))) continue;
      requests.push_back({.file = file, .sha256 = !md5, .md5 = md5});
    }
    std::vector<hash::Sha256> digests(requests.size());
    read_files(run_, requests,
               [&](size_t i, FileContent& content, Verdicts&) { digests[i] = content.digest; });
    for (size_t i = 0; i < requests.size(); ++i) {
      const auto match = by_digest.lower_bound(digests[i]);
      if (match == by_digest.end() || match->first != digests[i]) continue;
      const File& file = *requests[i].file;
      add({Cause::kFileMoved, match->second, std::string(file.path)});
      if (would_be_loaded(file) && run_.findings.severity(Cause::kFileExtra) == Severity::kError) {
        // With the move ignored, the new place still has to be reported.
        if (run_.findings.severity(Cause::kFileMoved) != Severity::kError)
          add({Cause::kFileExtra, std::string(file.path)});
        run_.findings.list({file.path, Cause::kFileExtra});
      }
      ++inventory_.files;
      missing_.erase(match->second);
      extras_.erase(std::string(file.path));
      by_digest.erase(match);
    }
  }

  bool would_be_loaded(const File& file) {
    if (sample::has_image_extension(file.path)) return true;
    const container::Format* format = format_of(run_.dataset, file, run_.runtime.io);
    return container::is_database(format) || (format != nullptr && is_named_as_listed_shard(file.path));
  }

  // A loader's glob takes such a one along with the others.
  bool is_named_as_listed_shard(Bytes path) {
    if (!listed_patterns_) listed_patterns_ = patterns_of_listed_shards(manifests_);
    return listed_patterns_->contains(sample::pattern_of_shard(path));
  }

  void report_oddities() {
    for (const auto& [path, kind, error] : listing_.oddities) {
      if (excluded(path)) continue;
      // --only may have asked for something inside a folder that cannot be listed.
      if (kind == Oddity::Kind::kUnreadable) add(read_failure(path, error));
      if (kind == Oddity::Kind::kUnreadable || missing_.contains(path) || !selected(path)) continue;
      const bool loaded = sample::has_image_extension(path) || io::name_of(path) == container::kDataFileName;
      if (kind == Oddity::Kind::kBrokenLink && loaded) {
        add({Cause::kBrokenImageLink, path}, excused(Cause::kBrokenImageLink, path));
      } else if (kind == Oddity::Kind::kSpecial && loaded) {
        add(finding_with(Cause::kCannotRead, path, {Reason::kSpecialFile}));
      } else {
        const Reason what = kind == Oddity::Kind::kSpecial ? Reason::kSpecialFile
                            : kind == Oddity::Kind::kLoop  ? Reason::kLinkLoop
                                                           : Reason::kBrokenLink;
        add(finding_with(Cause::kSkipped, path, {what}), excused(Cause::kSkipped, path));
      }
    }
  }

  // A lock file on its own shows that a database was here. Browsers rename large downloads.
  void report_absent_data_files() {
    for (const std::string& folder : run_.dataset.lock_folders) {
      const std::string path = io::join(folder, container::kDataFileName);
      if (listing_.find(path) != nullptr || !selected(path) || hidden(path) ||
          io::Stamp::of(run_.dataset.on_disk(path))) {
        continue;
      }
      const bool listed = missing_.erase(path) != 0;
      if (!listed && governor(path) != nullptr && !governor(path)->failed) continue;
      const auto renamed = std::find_if(listing_.files.begin(), listing_.files.end(), [&](const File& file) {
        return io::folder_of(file.path) == folder && io::name_of(file.path).find(".mdb") != Bytes::npos;
      });
      const std::string other(renamed == listing_.files.end() ? "" : renamed->path);
      extras_.erase(other);
      add({Cause::kDataFileMissing, path, other});
      inventory_.files += listed ? 1 : 0;
    }
  }

  void report_missing_and_extra() {
    inventory_.files += missing_.size();
    for (const auto& [path, item] : missing_) {
      Finding finding{Cause::kFileMissing, path};
      if (item.expected->container) finding.count = item.expected->container->records;
      add(finding);
    }
    for (const auto& [path, file] : extras_)
      add({would_be_loaded(*file) ? Cause::kFileExtra : Cause::kHarmlessExtra, path});
  }

  // Only folders with nothing in them: the others show through their files.
  void report_folders() {
    if (!selection_.only.empty()) return;
    std::set<std::string> present;
    std::set<std::string> listed;
    for (const std::string& folder : listing_.folders) present.insert(io::composed(folder));
    for (const Manifest& manifest : manifests_) {
      for (const std::string& folder : manifest.contents().folders) {
        if (const std::optional<std::string> path = manifest.to_dataset(folder))
          listed.insert(io::composed(*path));
      }
      for (const std::string& folder : empty_folders(manifest.contents())) {
        const std::optional<std::string> path = manifest.to_dataset(folder);
        if (path && !present.contains(io::composed(*path)) && !hidden(*path))
          add({Cause::kFolderMissing, *path});
      }
    }
    for (const std::string& folder : listing_.folders) {
      const Manifest* manifest = governor(folder);
      if (manifest == nullptr || !manifest->reader || listed.contains(io::composed(folder)) ||
          excluded(folder))
        continue;
      if (listing_.has_files_in(folder) || any_inside(listing_.folders, folder, kItself)) continue;
      if (!hidden(folder)) add({Cause::kFolderExtra, folder});
    }
  }

  // What editors and file managers leave among images, where loaders then pick it up.
  void report_strays() {
    bool has_images = false;
    for (const Item& item : items_) {
      const std::string path(item.file->path);
      if (!sample::has_image_extension(path)) continue;
      has_images = true;
      if (item.expected == nullptr && !selection_.decodes_unlisted && io::name_of(path).starts_with("._")) {
        add(finding_with(Cause::kStrayFile, path, {Reason::kTakenForImage}));
      }
    }
    for (const std::string& folder : listing_.folders) {
      const Bytes name = io::name_of(folder);
      if (has_images && (name == ".ipynb_checkpoints" || name == "__MACOSX") && selected(folder) &&
          !excluded(folder)) {
        add(finding_with(Cause::kStrayFile, folder, {Reason::kTakenForClass}),
            excused(Cause::kStrayFile, folder));
      }
    }
  }

  const container::Format* format_for(const Item& item) const {
    using enum Selection::Opening;
    const auto sniff = [&] { return format_of(run_.dataset, *item.file, run_.runtime.io); };
    if (item.expected == nullptr) return sniff();
    if (item.expected->container) return container::format_named(item.expected->container->format);
    if (!item.manifest->reader) {
      const container::Format* format = sniff();
      return container::is_database(format) || selection_.opening == kAll ? format : nullptr;
    }
    const bool could_name_damage = item.expected->pages || size_fault(item);
    if (selection_.opening == kNone || (selection_.opening != kAll && !could_name_damage)) return nullptr;
    const container::Format* format = sniff();
    return container::is_database(format) ? nullptr : format;
  }

  void sort_by_kind() {
    inventory_.files += items_.size();
    std::vector<const container::Format*> formats(items_.size());
    parallel::for_each_index(
        items_.size(), [&](size_t i) { formats[i] = format_for(items_[i]); }, parallel::kWaitsOnCalls);
    // In place: there may be millions.
    size_t plain = 0;
    for (size_t i = 0; i < items_.size(); ++i) {
      const Item item = items_[i];
      if (container::is_database(formats[i]) && item.expected != nullptr && !item.manifest->reader) {
        // A checksum list covers a database as it does any file, and its own rules still apply.
        inventory_.containers.push_back({{item.file}, formats[i]});
        items_[plain++] = item;
      } else if (formats[i] != nullptr) {
        inventory_.containers.push_back({item, formats[i]});
      } else if (std::optional<Finding> fault = size_fault(item)) {
        fault->path = item.file->path;
        add(*fault);
      } else {
        items_[plain++] = item;
      }
    }
    items_.resize(plain);
    inventory_.plain_files = std::move(items_);
  }

  Run& run_;
  const Manifests& manifests_;
  const Selection& selection_;
  const io::Listing& listing_;
  std::vector<Item> items_;
  std::map<std::string, Item> missing_;
  std::map<std::string, const File*> extras_;
  std::set<std::string, std::less<>> unreadable_;
  std::optional<std::set<std::string>> listed_patterns_;
  Inventory inventory_;
  bool reported_ = false;  // something explains an absence of files
};

}  // namespace

std::optional<Finding> size_fault(const Item& item) {
  const uint64_t size = item.file->stamp.size;
  if (item.expected == nullptr || !item.manifest->reader || size == item.expected->size) return std::nullopt;
  return Finding{.cause = size < item.expected->size ? Cause::kFileTruncated : Cause::kFileCorrupt,
                 .expected = item.expected->size,
                 .actual = size};
}

std::vector<std::string> empty_folders(const manifest::Contents& contents) {
  const auto path_of = [](const manifest::Entry& file) { return file.path; };
  std::vector<std::string> empty;
  for (const std::string& folder : contents.folders) {
    if (!any_inside(contents.files, folder, path_of) && !any_inside(contents.folders, folder, kItself))
      empty.push_back(folder);
  }
  return empty;
}

Inventory take_inventory(Run& run, const Manifests& manifests, const Selection& selection) {
  return InventoryTaker(run, manifests, selection).take();
}

}  // namespace dsverify::verify
