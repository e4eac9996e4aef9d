#include "integrity/verify/roll_call.hpp"

#include <filesystem>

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
  const std::vector<File>& files = run.dataset.listing.files;
  size_t next = 0;
  std::string buffer;
  manifests.for_each_entry([&](const Manifest& manifest, const manifest::Entry& entry, std::string path) {
    if (!selects(path)) return;
    // Both are in order, so the next file is nearly always the one.
    const bool is_next = next < files.size() && files[next].path.write_to(buffer) == path;
    if (const File* file = is_next ? &files[next] : run.dataset.listing.find(path)) {
      next = static_cast<size_t>(file - files.data());
      items[next++] = {file, &entry, &manifest};
    } else if (is_hidden(path)) {
      ++hidden;
    } else if (!dsverify::is_bookkeeping(io::name_of(path)) && (manifest.reader || !is_bookkeeping(path))) {
      // Release 0.1 took a signature for data, and listed it, as 0.2 does with the files beside a manifest.
      missing.try_emplace(std::move(path), Item{nullptr, &entry, &manifest});
    }
  });
}

// A checksum list may name lock files, manifests and itself, which the listing leaves out.
bool RollCall::is_bookkeeping(const std::string& path) const {
  std::error_code ignored;
  return io::name_of(path) == container::kLockFileName ||
         std::filesystem::is_regular_file(run.dataset.on_disk(path), ignored);
}

void RollCall::set_aside_extras() {
  std::erase_if(items, [&](const Item& item) {
    if (item.expected != nullptr) return false;
    const std::string path = item.file->path.text();
    const bool excluded = manifests.exclude(path);
    if (excluded) run.ledger.mark(*item.file, mark::kExcluded);
    if (excluded || !selects(path)) return true;
    if (manifests.governor(path) == nullptr) ungoverned.push_back(item.file);
    if (!is_governed(path)) return false;
    extras.emplace(path, item.file);
    return true;
  });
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
