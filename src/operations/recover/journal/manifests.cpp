#include "operations/recover/journal/manifests.hpp"

#include <unistd.h>

#include "core/io/atomic_file.hpp"
#include "core/io/folders.hpp"
#include "core/io/path.hpp"
#include "formats/manifest/signature.hpp"
#include "operations/recover/journal/destination.hpp"

namespace dsverify::recover {
namespace {

constexpr uint64_t kManifestPiece = 4 * kMiB;

std::string piece_of(const Manifest& manifest, uint64_t offset) {
  return manifest.reader->read_range(offset, std::min(kManifestPiece, manifest.reader->size() - offset));
}

bool holds_text(const std::string& path, Bytes text) {
  return io::Stamp::of(path) && io::read_start(path, text.size() + 1) == text;
}

}  // namespace

void list_if_present(Run& run, const Manifests& manifests, const std::string& chosen) {
  if (io::Stamp::of(run.dataset.on_disk(run.dataset.single_file))) list_dataset(run, manifests, chosen);
}

Manifests find_manifests(Run& run, const std::string& chosen) {
  Manifests manifests = find_main_manifest(run, chosen);
  list_if_present(run, manifests, chosen);
  if (chosen.empty()) add_nested_manifests(run, manifests);
  return manifests;
}

Manifests manifests_to_copy(Run& run, const Dataset& destination, const std::string& chosen, Opening opening,
                            uint64_t& ungoverned) {
  opening.to_be_copied = true;
  Manifests found = find_main_manifest(run, chosen, opening);
  const bool governs_all = !found.empty() && found.front().prefix.empty();
  if (!governs_all && chosen.empty() && !opening.is_pinned()) {
    list_dataset(run, found, "");
    add_nested_manifests(run, found, opening);
    for (const File& file : run.dataset.listing.files)
      ungoverned += found.governor(file.path.text()) == nullptr ? 1U : 0U;
  }
  Manifests manifests;
  for (Manifest& manifest : std::move(found).release()) {
    if (!manifest.prefix.empty() || !manifest.reader) continue;
    consult(run, manifest.path, [&] { manifest.reader->read_all(); });
    if (!run.dataset.single_file.empty() && !destination.single_file.empty())
      manifest.scope.path = destination.single_file;
    manifests.add(std::move(manifest));
  }
  return manifests;
}

bool lists(const Manifests& manifests, const std::string& path) {
  const Manifest* manifest = manifests.governor(path);
  if (manifest == nullptr) return false;
  const std::string listed = manifest->to_listed(path);
  const std::span<const io::Path> folders = manifest->folders();
  const auto folder = io::first_from(folders, listed, io::kThePath);
  return (folder != folders.end() && folder->text() == listed) || manifests.entry_of(path) != nullptr;
}

std::string usual_path_of(const Manifest& manifest) {
  return manifest.scope.one_file ? manifest.scope.path + std::string(kSidecarSuffix)
                                 : io::join(manifest.scope.path, kManifestName);
}

bool is_in_place(const Dataset& dataset, const Manifest& manifest) {
  Monitor uncounted;
  io::Context context{uncounted};
  const io::Opened opened = dataset.open(usual_path_of(manifest), context);
  if (!opened.file || !manifest.reader || opened.file->size() != manifest.reader->size()) return false;
  for (uint64_t offset = 0; offset < opened.file->size(); offset += kManifestPiece) {
    if (opened.file->read(offset, kManifestPiece).bytes() != piece_of(manifest, offset)) return false;
  }
  return true;
}

void write_manifest_to(const Manifest& manifest, const std::string& path) {
  io::make_folders(io::folder_of(path));
  io::AtomicFile file(path);
  try {
    while (file.size() < manifest.reader->size()) file.append(piece_of(manifest, file.size()));
  } catch (const manifest::Damaged&) {
    throw io::Error(io::Error::Access::kRead, manifest.path, EIO);
  } catch (const manifest::Unreadable& error) {
    throw io::Error(io::Error::Access::kRead, manifest.path, error.code().value());
  }
  file.commit();
}

void write_signature_to(const Manifest& manifest, const std::string& path) {
  io::AtomicFile file(path);
  file.append(manifest.signature);
  file.commit();
}

void copy_manifests(const Dataset& dataset, const Manifests& manifests) {
  for (const Manifest& manifest : manifests) {
    const std::string name = usual_path_of(manifest);
    // What lies behind a link is refused, file by file.
    if (lies_behind_link(dataset, name)) continue;
    const std::string signature_path = dataset.on_disk(signature_of(name));
    if (!is_in_place(dataset, manifest)) {
      ::unlink(signature_path.c_str());
      write_manifest_to(manifest, dataset.on_disk(name));
    }
    if (!manifest.signature.empty() && !holds_text(signature_path, manifest.signature))
      write_signature_to(manifest, signature_path);
  }
}

}  // namespace dsverify::recover
