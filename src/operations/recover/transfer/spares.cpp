#include "operations/recover/transfer/spares.hpp"

#include <algorithm>
#include <set>

#include "integrity/verify/file_reading.hpp"
#include "integrity/verify/sweep.hpp"

namespace dsverify::recover {
namespace {

// An extent of zeros may be listed a million times, in files that are still to be filled.
constexpr unsigned kMostPlacesTried = 3;

uint64_t key_of(const hash::Sha256& digest) { return load<uint64_t>(view(digest), 0); }

}  // namespace

Spares::Spares(Run& run, std::vector<Target> known) : run_(run), known_(std::move(known)) {}

std::vector<const File*> Spares::unknown_files() const {
  std::vector<const File*> described;
  described.reserve(known_.size());
  for (const Target& each : known_) described.push_back(each.file);
  std::sort(described.begin(), described.end());
  std::vector<const File*> unknown;
  for (const File& file : run_.dataset.listing.files) {
    if (!std::binary_search(described.begin(), described.end(), &file)) unknown.push_back(&file);
  }
  return unknown;
}

void Spares::look_for_files(const std::vector<const Target*>& wanted) {
  if (wanted.empty() || run_.dataset.listing.files.empty()) return;
  std::set<hash::Sha256> digests;
  std::set<uint64_t> sizes;
  for (const Target* target : wanted) {
    digests.insert(target->expected->digest);
    sizes.insert(target->expected->size);
  }
  for (const Target& each : known_) {
    if (digests.contains(each.expected->digest)) files_.emplace(each.expected->digest, each.file);
  }
  std::vector<verify::FileRequest> requests;
  for (const File* file : unknown_files()) {
    if (sizes.contains(file->stamp.size))
      requests.push_back({.file = file, .digest = hash::WholeDigest::Kind::kSha256, .quiet = true});
  }
  verify::read_files(run_, requests, [&](size_t i, verify::FileContent& content, verify::Verdicts&) {
    const std::lock_guard lock(mutex_);
    if (digests.contains(content.digest)) files_.emplace(content.digest, requests[i].file);
  });
}

void Spares::add_extents(const File& file, const std::vector<hash::ExtentDigest>& digests) {
  for (uint64_t i = 0; i < std::min<uint64_t>(digests.size(), hash::extent_count(file.stamp.size)); ++i)
    extents_.push_back({key_of(digests[i].sha256), &file, i * hash::kExtentSize});
}

void Spares::look_for_extents() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(has_extents_, true)) return;
  for (const Target& each : known_) {
    if (each.expected->pages) add_extents(*each.file, each.manifest->reader->extents(*each.expected->pages));
  }
  for (const File* file : unknown_files()) {
    if (file->stamp.size < hash::kExtentSize) continue;
    verify::with_file(run_, *file, [&](const io::File& opened) {
      add_extents(*file, verify::digest_extents(run_.runtime, opened, opened.size()));
    });
  }
  std::stable_sort(extents_.begin(), extents_.end(),
                   [](const Extent& a, const Extent& b) { return a.key < b.key; });
}

bool Spares::offer(const Target& target, const Piece& piece, const std::function<bool(Bytes)>& accept) const {
  unsigned tried = 0;
  const auto try_place = [&](const File* file, uint64_t offset) {
    if (file == target.file && offset == piece.offset) return false;
    ++tried;
    const io::Opened opened = run_.dataset.open(file->path.text(), run_.runtime.io);
    return opened.file && accept(opened.file->read(offset, piece.size).bytes());
  };
  if (!target.expected->pages) {
    for (auto [each, end] = files_.equal_range(piece.digest); each != end && tried < kMostPlacesTried;
         ++each) {
      if (try_place(each->second, 0)) return true;
    }
    return false;
  }
  const uint64_t key = key_of(piece.digest);
  auto each = std::partition_point(extents_.begin(), extents_.end(),
                                   [&](const Extent& extent) { return extent.key < key; });
  for (; each != extents_.end() && each->key == key && tried < kMostPlacesTried; ++each) {
    if (try_place(each->file, each->offset)) return true;
  }
  return false;
}

}  // namespace dsverify::recover
