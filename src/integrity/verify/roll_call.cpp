#include "integrity/verify/roll_call.hpp"

#include <filesystem>

#include "core/base/slices.hpp"
#include "core/io/path.hpp"

namespace dsverify::verify {

RollCall::RollCall(Run& given_run, const Manifests& given_manifests, const Selection& given_selection)
    : run(given_run), manifests(given_manifests), selection(given_selection) {
  const io::Listing& listing = run.dataset.listing;
  for (const io::Listing::Oddity& oddity : listing.oddities) {
    if (oddity.kind == io::Listing::Oddity::Kind::kUnreadable) unreadable_.insert(oddity.path);
  }
  items.reserve(listing.files.size());
  for (const File& file : listing.files) items.push_back({&file});
  match_entries();
  set_aside_extras();
  pair_unicode_forms();
  // Nothing more is done with a file that no manifest expects.
  for (const auto& [path, file] : extras) run.ledger.mark(*file, mark::kFinished);
}

bool RollCall::selects(Bytes path) const {
  if (selection.skips_version_control && is_in_version_control(path)) return false;
  return selection.only.empty() || io::matches_any(selection.only, path);
}

bool RollCall::is_hidden(Bytes path) const {
  for (;; path = io::folder_of(path)) {
    if (unreadable_.contains(path)) return true;
    if (path.empty()) return false;
  }
}

bool RollCall::is_governed(Bytes path) const {
  const Manifest* manifest = manifests.governor(path);
  return manifest != nullptr && !manifest->failure;
}

bool RollCall::excuses(Cause cause, Bytes path) const {
  const Manifest* manifest = manifests.governor(path);
  return manifest != nullptr && manifest->ignores(cause);
}

void RollCall::match_entries() {
  for (const Manifest& manifest : manifests) {
    const std::span<const manifest::Entry> entries = manifest.entries();
    parallel::slices_in_order(entries.size(), [&](size_t begin, size_t end) -> parallel::Task {
      return [&, absent = match(manifest, entries.subspan(begin, end - begin))] {
        for (const manifest::Entry* entry : absent) note_absent({nullptr, entry, &manifest});
      };
    });
  }
}

// Returns those that have no file.
std::vector<const manifest::Entry*> RollCall::match(const Manifest& manifest,
                                                    std::span<const manifest::Entry> entries) {
  const std::vector<File>& files = run.dataset.listing.files;
  std::vector<const manifest::Entry*> absent;
  size_t next = 0;
  std::string buffer;
  for (const manifest::Entry& entry : entries) {
    const std::string path = manifest.to_dataset(entry.path);
    if (!selects(path) || !manifests.is_governor(manifest, path)) continue;
    // Both are in order, so the next file is nearly always the one.
    const bool is_next = next < files.size() && files[next].path.write_to(buffer) == path;
    if (const File* file = is_next ? &files[next] : run.dataset.listing.find(path)) {
      next = static_cast<size_t>(file - files.data());
      items[next++] = {file, &entry, &manifest};
    } else {
      absent.push_back(&entry);
    }
  }
  return absent;
}

void RollCall::note_absent(const Item& item) {
  std::string path = item.manifest->to_dataset(item.expected->path);
  if (is_hidden(path)) {
    ++hidden;
  } else if (!dsverify::is_bookkeeping(io::name_of(path)) &&
             (item.manifest->reader || !is_bookkeeping(path))) {
    // Release 0.1 took a signature for data, and listed it, as 0.2 does with the files beside a manifest.
    missing.try_emplace(std::move(path), item);
  }
}

// A checksum list may name lock files, manifests and itself, which the listing leaves out.
bool RollCall::is_bookkeeping(const std::string& path) const {
  std::error_code ignored;
  return io::name_of(path) == container::kLockFileName ||
         std::filesystem::is_regular_file(run.dataset.on_disk(path), ignored);
}

void RollCall::set_aside_extras() {
  const auto is_set_aside = [&](const Item& item) {
    if (item.expected != nullptr) return false;
    const std::string path = item.file->path.text();
    return manifests.exclude(path) || !selects(path) || is_governed(path);
  };
  for (const Item& item : parallel::take_out_if(items, is_set_aside)) {
    std::string path = item.file->path.text();
    if (manifests.exclude(path)) {
      run.ledger.mark(*item.file, mark::kExcluded);
    } else if (selects(path)) {
      extras.emplace(std::move(path), item.file);
    }
  }
  for (const Item& item : items) {
    if (item.expected == nullptr &&
        (manifests.empty() || manifests.governor(item.file->path.text()) == nullptr))
      ungoverned.push_back(item.file);
  }
}

void RollCall::pair_unicode_forms() {
  if (missing.empty() || extras.empty()) return;
  std::map<std::string, std::string> missing_by_form;
  for (const auto& [path, item] : missing) missing_by_form.emplace(io::composed(path), path);
  std::erase_if(extras, [&](const auto& extra) {
    const auto listed = missing_by_form.extract(io::composed(extra.first));
    if (!listed) return false;
    items.emplace_back(missing.extract(listed.mapped()).mapped()).file = extra.second;
    in_other_form.push_back(extra.second);
    return true;
  });
}

}  // namespace dsverify::verify
