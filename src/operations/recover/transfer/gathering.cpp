#include "operations/recover/transfer/gathering.hpp"

#include <fcntl.h>

#include <filesystem>

#include "core/base/parallel.hpp"
#include "core/io/atomic_file.hpp"
#include "core/io/folders.hpp"
#include "core/io/path.hpp"
#include "operations/recover/journal/change.hpp"
#include "operations/recover/journal/side_files.hpp"
#include "operations/recover/transfer/room.hpp"

namespace dsverify::recover {
namespace {

// A large file is itself fetched by several requests at once.
constexpr unsigned kLargeFilesAtOnce = 4;
constexpr unsigned kSmallFilesAtOnce = 32;

}  // namespace

Gathering::Gathering(Run& run, const Dataset& source, const Manifest& hashes)
    : run_(run), source_(source), hashes_(hashes) {
  for (const manifest::Entry& entry : hashes.entries())
    files_.push_back({&entry, source.single_file.empty() ? entry.path.text() : run.dataset.single_file});
  const auto look_for = [&](size_t i) {
    Wanted& file = files_[i];
    if (!has_bytes_of(file, run.dataset.on_disk(file.path)))
      file.staged = staged_name(run.dataset, "whole " + file.path + std::string(view(file.entry->digest)));
  };
  parallel::for_each_index(files_.size(), look_for, parallel::kWaitsOnCalls);
  for (const Wanted& file : files_) {
    if (file.staged.empty()) continue;
    lacking_.push_back(&file);
    const uint64_t begun = std::min(Mark::of(run.dataset.on_disk(file.staged)).size, file.entry->size);
    // The sizes that a server states need not fit in any sum.
    bytes_to_fetch_ += std::min(file.entry->size - begun, UINT64_MAX / 2 - bytes_to_fetch_);
  }
}

bool Gathering::has_bytes_of(const Wanted& file, const std::string& place) const {
  constexpr uint64_t kPiece = 4 * kMiB;
  const uint64_t size = file.entry->size;
  const io::Opened opened = io::try_to_open(place, run_.runtime.io);
  if (!opened.file || opened.file->size() != size) return false;
  run_.runtime.plan(size);
  hash::WholeDigest digest(hashes_.kind_of(*file.entry), size);
  for (uint64_t offset = 0; offset < size; offset += kPiece)
    digest.update(opened.file->read(offset, kPiece).bytes());
  return !opened.file->failure() && digest.finish() == file.entry->digest;
}

bool Gathering::require_room() const {
  const std::optional<Finding> lack =
      lack_of_room(run_.dataset, {.needs = {}, .other_bytes = bytes_to_fetch_});
  if (lack) run_.findings.add(*lack);
  return !lack;
}

void Gathering::append_rest(const Wanted& file, const std::string& place) {
  const io::Descriptor output(::open(place.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666));
  if (!output) throw io::Error(io::Error::Access::kWrite, place);
  uint64_t offset = Mark::of(place).size;
  if (offset >= file.entry->size) return;
  const auto append = [&](Bytes piece) {
    if (!output.write_at(offset, piece)) throw io::Error(io::Error::Access::kWrite, place);
    offset += piece.size();
    bytes_fetched_ += piece.size();
    run_.runtime.io.monitor.bytes_read += piece.size();
  };
  source_.remote->download(source_.on_disk(file.entry->path.text()), append, offset, file.entry->size);
}

void Gathering::fetch_file(const Wanted& file) {
  const std::string place = run_.dataset.on_disk(file.staged);
  std::error_code ignored;
  // After a kill it may be linked to a file of the dataset, which must not be written to.
  if (std::filesystem::hard_link_count(place, ignored) != 1) ::unlink(place.c_str());
  // What an earlier run has left may be at fault, and not the source.
  for (int tries = Mark::of(place).exists ? 2 : 1; tries > 0; --tries) {
    append_rest(file, place);
    if (has_bytes_of(file, place)) return io::take_over(place, run_.dataset.on_disk(file.path));
    ::unlink(place.c_str());
  }
  run_.findings.add({Cause::kDamagedAtSource, file.path});
}

bool Gathering::fetch(SyncSummary& summary) {
  std::set<std::string> paths;
  std::vector<const Wanted*> large;
  std::vector<const Wanted*> small;
  for (const Wanted* file : lacking_) {
    paths.insert(file->path);
    (file->entry->size > manifest::kLargestSmallFile ? large : small).push_back(file);
  }
  if (!require_unused(run_, paths) || !require_room()) return false;
  run_.runtime.plan(bytes_to_fetch_);
  parallel::for_each_index(small.size(), [&](size_t i) { fetch_file(*small[i]); },
                           {.always = kSmallFilesAtOnce});
  parallel::for_each_index(large.size(), [&](size_t i) { fetch_file(*large[i]); },
                           {.always = kLargeFilesAtOnce});
  io::sync_file_system(run_.dataset.root);
  summary.bytes_fetched += bytes_fetched_;
  return run_.findings.count_of_faults() == 0;
}

Dataset Gathering::lay_out_in(const std::string& folder) const {
  for (const Wanted& file : files_) {
    const std::string link = io::join(folder, file.entry->path.text());
    const std::string target =
        std::filesystem::absolute(run_.dataset.on_disk(file.staged.empty() ? file.path : file.staged));
    io::make_folders(io::folder_of(link));
    if (::symlink(target.c_str(), link.c_str()) != 0) throw io::Error(io::Error::Access::kSpill, folder);
  }
  return Dataset::locate(io::join(folder, source_.single_file));
}

Moves Gathering::moves() const {
  Moves moves;
  for (const Wanted* file : lacking_) moves.emplace(file->path, file->staged);
  return moves;
}

}  // namespace dsverify::recover
