// Reports what is in a dataset besides its files: links, devices, empty folders and strays.
#include <algorithm>

#include "core/io/path.hpp"
#include "formats/media/sample/impostor.hpp"
#include "integrity/verify/roll_call.hpp"

namespace dsverify::verify {
namespace {

using Oddity = io::Listing::Oddity;

Reason reason_to_skip(Oddity::Kind kind) {
  if (kind == Oddity::Kind::kSpecial) return Reason::kSpecialFile;
  return kind == Oddity::Kind::kLoop ? Reason::kLinkLoop : Reason::kBrokenLink;
}

// A name may be in another Unicode form than the one that is looked for.
class FolderSet {
 public:
  explicit FolderSet(std::span<const io::Path> folders) : folders_(folders) {}

  bool contains(const std::string& path) {
    const auto found = io::first_from(folders_, path, io::kThePath);
    if (found != folders_.end() && found->text() == path) return true;
    if (!composed_) {
      composed_.emplace();
      for (const io::Path folder : folders_) {
        if (const std::string text = folder.text(); !is_ascii(text)) composed_->insert(io::composed(text));
      }
    }
    return composed_->contains(io::composed(path));
  }

 private:
  static bool is_ascii(Bytes text) {
    return std::all_of(text.begin(), text.end(), [](unsigned char c) { return c < 0x80; });
  }

  std::span<const io::Path> folders_;
  std::optional<std::set<std::string>> composed_;
};

void report_missing_folders(const RollCall& roll) {
  FolderSet present(roll.run.dataset.listing.folders);
  for (const Manifest& manifest : roll.manifests) {
    for (const std::string& path : empty_folders(manifest)) {
      if (roll.manifests.governor(path) == &manifest && !present.contains(path) && !roll.is_hidden(path))
        roll.run.findings.add({Cause::kFolderMissing, path});
    }
  }
}

// Those that are empty, and those with no image in them that lie beside folders of images.
std::set<std::string> possible_classes_without_images(const RollCall& roll) {
  const io::Listing& listing = roll.run.dataset.listing;
  const std::vector<std::string> empty = empty_folders(listing);
  std::set<std::string> folders(empty.begin(), empty.end());
  if (roll.extras.empty()) return folders;
  std::set<std::string, std::less<>> with_images;
  std::optional<io::Path> latest;
  for (const File& file : listing.files) {
    if (file.path.folder() == latest || !sample::has_image_extension(file.path.name())) continue;
    latest = file.path.folder();
    with_images.insert(latest->text());
  }
  std::map<Bytes, size_t> classes_in;
  for (const Bytes folder : with_images) classes_in[io::folder_of(folder)] += folder.empty() ? 0U : 1U;
  for (const auto& [path, file] : roll.extras) {
    const Bytes folder = io::folder_of(path);
    if (!folder.empty() && !with_images.contains(folder) && classes_in[io::folder_of(folder)] > 1)
      folders.emplace(folder);
  }
  return folders;
}

void report_extra_folders(const RollCall& roll) {
  std::map<const Manifest*, FolderSet> listed;
  for (const std::string& path : possible_classes_without_images(roll)) {
    const Manifest* manifest = roll.manifests.governor(path);
    if (manifest == nullptr || !manifest->reader || manifest->excludes(path) || roll.is_hidden(path))
      continue;
    if (!listed.try_emplace(manifest, manifest->folders()).first->second.contains(manifest->to_listed(path)))
      roll.run.findings.add({Cause::kFolderExtra, path});
  }
}

}  // namespace

void report_oddities(const RollCall& roll) {
  Run& run = roll.run;
  const auto add = [&](const Finding& finding) {
    const bool excused = roll.excuses(finding.cause, finding.path);
    if (const Marks marks = marks_of(finding.cause, run.findings.severity(finding.cause, excused)))
      run.ledger.add_absent(marks);
    run.findings.add(finding, excused);
  };
  run.ledger.add_absent(mark::kUnverified, roll.hidden);
  for (const auto& [path, kind, error] : run.dataset.listing.oddities) {
    if (roll.manifests.exclude(path)) continue;
    // --only may have asked for something inside a folder that cannot be listed.
    if (kind == Oddity::Kind::kUnreadable)
      add(run.dataset.may_have_more ? finding_with(Cause::kCannotRead, path, {Reason::kForbiddenOrAbsent})
                                    : read_failure(path, error));
    if (kind == Oddity::Kind::kUnreadable || roll.missing.contains(path) || !roll.selects(path)) continue;
    // Under a manifest, a container that is missed is listed.
    const bool loaded = sample::has_image_extension(path) || io::name_of(path) == container::kDataFileName ||
                        (container::promised_format(path) != nullptr && !roll.is_governed(path));
    if (!loaded || kind == Oddity::Kind::kLoop) {
      add(finding_with(Cause::kSkipped, path, {reason_to_skip(kind)}));
    } else if (kind == Oddity::Kind::kBrokenLink) {
      add({Cause::kBrokenImageLink, path});
    } else {
      add(finding_with(Cause::kCannotRead, path, {Reason::kSpecialFile}));
    }
  }
}

// Only folders without samples: the others show through their files.
void report_folders(const RollCall& roll) {
  if (!roll.selection.only.empty() || roll.manifests.empty()) return;
  report_missing_folders(roll);
  report_extra_folders(roll);
}

// The folders that editors and archivers leave among images, where loaders take them for classes.
void report_strays(const RollCall& roll) {
  const bool has_images = std::any_of(roll.items.begin(), roll.items.end(), [](const Item& item) {
    return sample::has_image_extension(item.file->path.name());
  });
  for (const io::Path folder : roll.run.dataset.listing.folders) {
    if (!has_images || (folder.name() != ".ipynb_checkpoints" && folder.name() != "__MACOSX")) continue;
    const std::string path = folder.text();
    if (roll.selects(path) && !roll.manifests.exclude(path))
      roll.run.findings.add(finding_with(Cause::kStrayFile, path, {Reason::kTakenForClass}),
                            roll.excuses(Cause::kStrayFile, path));
  }
}

}  // namespace dsverify::verify
