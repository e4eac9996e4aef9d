#include "recover/mender.hpp"

#include <fcntl.h>

#include <filesystem>

#include "base/parallel.hpp"
#include "io/atomic_file.hpp"
#include "io/folders.hpp"
#include "io/path.hpp"
#include "recover/destination.hpp"
#include "verify/portion.hpp"
#include "verify/sweep.hpp"

namespace dsverify::recover {
namespace {

namespace fs = std::filesystem;
using hash::kExtentSize;
using Access = io::Error::Access;

constexpr uint64_t kWritebackStep = 16 * kMiB;
constexpr size_t kExtentsPerRequest = 8;
// So many hide the time of a request even on a fast link.
constexpr unsigned kFewestRequests = 6;

uint64_t size_of(const std::vector<Piece>& pieces) {
  uint64_t size = 0;
  for (const Piece& piece : pieces) size += piece.size;
  return size;
}

// A file that is written in place. It is opened, and created, only when there is something to write.
class Output {
 public:
  explicit Output(std::string path) : path_(std::move(path)) {}

  void write(uint64_t offset, Bytes bytes) {
    require(file().write_at(offset, bytes));
    // Only a head start for sync(), which reports any failure.
    if ((offset + bytes.size()) % kWritebackStep == 0)
      ::sync_file_range(file().get(), static_cast<off_t>(round_down(offset, kWritebackStep)), kWritebackStep,
                        SYNC_FILE_RANGE_WRITE);
  }
  void truncate(uint64_t size) { require(::ftruncate(file().get(), static_cast<off_t>(size)) == 0); }
  void sync() const { require(!file_ || ::fsync(file_.get()) == 0); }

 private:
  void require(bool done) const {
    if (!done) throw io::Error(Access::kWrite, path_);
  }

  const io::Descriptor& file() {
    const std::lock_guard lock(mutex_);
    if (file_) return file_;
    io::make_folders(io::folder_of(path_));
    const int fd = ::open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0666);
    require(fd >= 0);
    return file_ = io::Descriptor(fd);
  }

  std::string path_;
  std::mutex mutex_;
  io::Descriptor file_;
};

}  // namespace

void Mender::mend(const std::vector<Target>& targets) {
  std::vector<const Target*> small;
  std::vector<const Target*> large;
  for (const Target& target : targets) {
    if (target.file != nullptr) run_.runtime.plan(target.length());
    (target.expected->pages ? large : small).push_back(&target);
  }
  const auto mend_one = [&](size_t i) {
    consult(run_, large[i]->manifest->path, [&] { mend_large(*large[i]); });
  };
  // One at a time, so that a disk sees one stream; unless it is the calls that take the time.
  size_t next = 0;
  while (next < large.size() && !parallel::calls_are_slow()) mend_one(next++);
  parallel::for_each_index(large.size() - next, [&](size_t i) { mend_one(next + i); },
                           {.when_slow = io::kReadersOfASlowLink});
  for (const Manifest& manifest : manifests_) {
    for (const std::string& folder : verify::empty_folders(manifest)) {
      if (manifests_.governor(folder) == &manifest) make_folder(folder);
    }
  }
  mend_small(small);
}

std::optional<std::string> Mender::writable_place(const std::string& path) {
  const Place place = place_of(run_.dataset, path);
  if (place.in_dataset == path) return place.on_disk;
  // A link to a file that should have the same bytes is mended with it.
  const manifest::Entry* link = manifests_.entry_of(path);
  const manifest::Entry* target = manifests_.entry_of(place.in_dataset);
  if (link == nullptr || target == nullptr || link->digest != target->digest)
    run_.findings.add(finding_with(Cause::kRepairRefused, path, {Reason::kBehindLink}));
  return std::nullopt;
}

void Mender::make_folder(const std::string& path) {
  std::error_code ignored;
  if (fs::is_directory(run_.dataset.on_disk(path), ignored)) return;
  if (const std::optional<std::string> place = writable_place(path); place && !manner_.dry_run)
    io::make_folders(*place);
}

void Mender::credit(const Target& target, uint64_t bytes) {
  ++files_;
  if (manner_.if_mended)
    run_.findings.add({.cause = *manner_.if_mended, .path = target.path(), .length = bytes});
}

void Mender::mend_large(const Target& target) {
  const uint64_t covered = target.expected->pages->covered;
  std::vector wrong(hash::extent_count(covered), true);
  const container::Format* database = database_format(target);
  bool too_long = false;
  if (target.file != nullptr) {
    const io::LocalFile file(run_.dataset.on_disk(target.path()), run_.runtime.io);
    if (!manner_.changes_version && database != nullptr &&
        database->is_other_data(file, target.expected->container->header, run_.runtime.kernel))
      return run_.findings.add({Cause::kOtherData, target.path()});
    const verify::ListedExtents listed(*target.manifest, *target.expected->pages, wrong, Hash::kSha256);
    wrong = listed.sweep(run_.runtime, file, verify::Until::kEnd).differing();
    if (file.changed()) return run_.findings.add({Cause::kChanged, target.path()});
    too_long = database == nullptr && file.size() > covered;
  }
  if (!too_long && verify::size_of_ours(wrong) == 0) return;
  const std::optional<std::string> place = writable_place(target.path());
  if (!place) return;
  if (const std::optional<Reason> objection = objection_to_patching(target, *place))
    return run_.findings.add(finding_with(Cause::kRepairRefused, target.path(), {*objection}));
  patch(target, *place, wrong);
}

void Mender::report_lack(const Target& target, Finding finding) {
  if (finding.cause == Cause::kUnrepaired) finding.cause = manner_.if_lacking;
  finding.path = target.path();
  run_.findings.add(std::move(finding));
}

void Mender::patch(const Target& target, const std::string& place, const std::vector<bool>& wrong) {
  const verify::ListedExtents expected(*target.manifest, *target.expected->pages, wrong, Hash::kSha256);
  const uint64_t covered = target.expected->pages->covered;
  Supply::Pieces pieces(supply_, target);
  run_.runtime.plan((reads_back() ? 2 : 1) * verify::size_of_ours(wrong));
  Output output(place);
  verify::ExtentMap lacking(covered, covered);
  std::atomic<uint64_t> bytes = 0;
  const auto piece_at = [&](uint64_t extent) {
    return Piece{extent * kExtentSize, std::min(kExtentSize, covered - extent * kExtentSize),
                 expected[extent].sha256};
  };
  const auto write = [&](const Piece& piece, Bytes found) {
    if (!manner_.dry_run) output.write(piece.offset, found);
  };
  const auto fetch = [&](const std::vector<Piece>& wanted) {
    const parallel::Reservation reserved(parallel::Memory::kBuffers, wanted.size() * kExtentSize);
    const std::vector<Piece> unfound = pieces.find(wanted, write);
    for (const Piece& piece : unfound) lacking.mark(piece.offset / kExtentSize);
    bytes += size_of(wanted) - size_of(unfound);
    bytes_ += size_of(wanted) - size_of(unfound);
  };
  const uint64_t last = wrong.size() - 1;
  const size_t at_once = supply_.is_remote() ? kExtentsPerRequest : 1;
  uint64_t next = 0;
  parallel::drain(
      [&]() -> parallel::Task {
        std::vector<Piece> wanted;
        for (; next < last && wanted.size() < at_once && (wrong[next] || wanted.empty()); ++next) {
          if (wrong[next]) wanted.push_back(piece_at(next));
        }
        return wanted.empty() ? nullptr : parallel::Task([&, wanted] { fetch(wanted); });
      },
      {supply_.is_remote() ? kFewestRequests : 0, io::kReadersOfASlowLink});
  // A short file gets its end only once the rest is there, so that it shows as cut until it is whole.
  output.sync();
  const bool is_short = io::Stamp::of(place).value_or(io::Stamp{}).size < covered;
  if (wrong[last] && (!is_short || lacking.all_match())) fetch({piece_at(last)});
  const bool too_long = (manner_.changes_version || target.expected->database() == nullptr) &&
                        io::Stamp::of(place).value_or(io::Stamp{}).size > covered;
  if (too_long && lacking.all_match() && !manner_.dry_run) output.truncate(covered);
  output.sync();

  if (!lacking.all_match()) {
    Finding finding = pieces.explain_lack();
    if (finding.cause == Cause::kUnrepaired && pieces.has_copies()) lacking.locate(finding);
    return report_lack(target, finding);
  }
  if (reads_back() &&
      !expected.sweep(run_.runtime, io::LocalFile(place, run_.runtime.io), verify::Until::kEnd).all_match())
    return run_.findings.add({Cause::kNotAsWritten, target.path()});
  credit(target, bytes);
}

std::vector<const Target*> Mender::not_as_written(const std::vector<const Target*>& targets) {
  io::PathTree paths;
  std::vector<File> files;
  files.reserve(targets.size());
  for (const Target* target : targets) files.push_back({paths.add(target->path()), {}});
  const auto look_at = [&](size_t i) {
    files[i].stamp =
        io::Stamp::of(run_.dataset.on_disk(files[i].path.text())).value_or(io::Stamp{.size = UINT64_MAX});
  };
  parallel::for_each_index(files.size(), look_at, parallel::kWaitsOnCalls);
  return differing_files(run_, targets, [&](size_t i) { return &files[i]; });
}

bool Mender::move_back(const std::string& from, const std::string& to) {
  const Place source = place_of(run_.dataset, from);
  const Place destination = place_of(run_.dataset, to);
  if (source.in_dataset != from || destination.in_dataset != to || io::Stamp::of(destination.on_disk))
    return false;
  if (!manner_.dry_run) {
    io::make_folders(io::folder_of(destination.on_disk));
    if (std::rename(source.on_disk.c_str(), destination.on_disk.c_str()) != 0) return false;
    // A folder that is left empty would count as one class more.
    Bytes folder = io::folder_of(from);
    while (!folder.empty() && ::rmdir(run_.dataset.on_disk(folder).c_str()) == 0)
      folder = io::folder_of(folder);
  }
  ++files_;
  run_.findings.add({manner_.dry_run ? Cause::kMovable : Cause::kMovedBack, to, from});
  return true;
}

bool Mender::replace(const Target& target, const Folders& behind_links) {
  std::optional<std::string> place = run_.dataset.on_disk(target.path());
  std::error_code ignored;
  fs::file_status old = fs::symlink_status(*place, ignored);
  if (fs::is_symlink(old) || behind_links.contains(io::folder_of(target.path()))) {
    place = writable_place(target.path());
    if (!place) return false;
    old = fs::status(*place, ignored);
  }
  // A real sync would have removed an old version's folder by now.
  const bool is_old_folder = manner_.changes_version && manner_.dry_run && fs::is_directory(old);
  if (fs::exists(old) && !fs::is_regular_file(old) && !is_old_folder) {
    run_.findings.add(finding_with(Cause::kRepairRefused, target.path(), {Reason::kNotAFile}));
    return false;
  }
  Supply::Pieces pieces(supply_, target);
  const auto write = [&](const Piece&, Bytes found) {
    if (manner_.dry_run) return;
    if (!fs::exists(old)) io::make_folders(io::folder_of(*place));
    io::AtomicFile file(*place);
    file.append(found);
    if (fs::exists(old)) file.take_over();
    file.commit_unsynced();
  };
  if (!pieces.find({{0, target.expected->size, target.expected->digest}}, write).empty()) {
    report_lack(target, pieces.explain_lack());
    return false;
  }
  bytes_ += target.expected->size;
  return true;
}

// Once for each folder: to follow every path would take longer than the copying.
Mender::Folders Mender::folders_behind_links(const std::vector<const Target*>& targets) const {
  std::map<std::string, bool> folders;
  for (const Target* target : targets) folders.emplace(io::folder_of(target->path()), false);
  std::vector<std::pair<std::string, bool>> all(folders.begin(), folders.end());
  parallel::for_each_index(
      all.size(),
      [&](size_t i) { all[i].second = lies_behind_link(run_.dataset, io::join(all[i].first, "file")); },
      parallel::kWaitsOnCalls);
  Folders behind_links;
  for (const auto& [folder, is_behind] : all) {
    if (is_behind) behind_links.insert(folder);
  }
  return behind_links;
}

void Mender::mend_small(const std::vector<const Target*>& targets) {
  std::vector<const Target*> replaced =
      differing_files(run_, targets, [&](size_t i) { return targets[i]->file; });
  supply_.prepare_for(replaced);
  const Folders behind_links = folders_behind_links(replaced);
  for (const Target* target : replaced) run_.runtime.plan((reads_back() ? 2 : 1) * target->expected->size);
  parallel::for_each_index(
      replaced.size(),
      [&](size_t i) {
        const parallel::Reservation reserved(parallel::Memory::kBuffers, replaced[i]->expected->size);
        if (!replace(*replaced[i], behind_links)) replaced[i] = nullptr;
      },
      parallel::kWaitsOnCalls);
  std::erase(replaced, nullptr);
  // Once for all: a sync for each file would take longer than the copying.
  if (!manner_.dry_run && (files_ != 0 || !replaced.empty())) io::sync_file_system(run_.dataset.root);
  const std::vector<const Target*> unlike =
      reads_back() ? not_as_written(replaced) : std::vector<const Target*>();
  const std::set<const Target*> failed(unlike.begin(), unlike.end());
  for (const Target* target : replaced) {
    if (failed.contains(target)) {
      run_.findings.add({Cause::kNotAsWritten, target->path()});
    } else {
      credit(*target, target->expected->size);
    }
  }
}

}  // namespace dsverify::recover
