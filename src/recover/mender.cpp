#include "recover/mender.hpp"

#include <fcntl.h>

#include <filesystem>

#include "base/parallel.hpp"
#include "io/atomic_file.hpp"
#include "io/path.hpp"
#include "recover/destination.hpp"
#include "recover/writing.hpp"
#include "verify/file_reading.hpp"
#include "verify/portion.hpp"
#include "verify/sweep.hpp"

namespace dsverify::recover {
namespace {

namespace fs = std::filesystem;
using hash::kExtentSize;
using Access = io::Error::Access;

// A file that is written in place. It is opened, and created, only when there is something to write.
class Output {
 public:
  explicit Output(std::string path) : path_(std::move(path)) {}

  void write(uint64_t offset, Bytes bytes) { require(file().write_at(offset, bytes)); }
  void truncate(uint64_t size) { require(::ftruncate(file().get(), static_cast<off_t>(size)) == 0); }
  void sync() const { require(!file_ || ::fsync(file_.get()) == 0); }

 private:
  void require(bool done) const {
    if (!done) throw io::Error(Access::kWrite, path_);
  }

  const io::Descriptor& file() {
    const std::lock_guard lock(mutex_);
    if (file_) return file_;
    make_folders(io::folder_of(path_));
    const int fd = ::open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0666);
    require(fd >= 0);
    return file_ = io::Descriptor(fd);
  }

  std::string path_;
  std::mutex mutex_;
  io::Descriptor file_;
};

// Null unless it is a database.
const container::Format* database_format(const Target& target) {
  const manifest::Container* database = target.expected->database();
  return database != nullptr ? container::format_named(database->format) : nullptr;
}

std::optional<Reason> objection_to_patching(const Target& target, const std::string& place) {
  std::error_code ignored;
  if (!fs::exists(place, ignored)) return std::nullopt;
  if (!fs::is_regular_file(place, ignored)) return Reason::kNotAFile;
  if (fs::hard_link_count(place, ignored) > 1) return Reason::kHardLinks;
  if (const container::Format* format = database_format(target); format != nullptr && format->in_use(place))
    return Reason::kInUse;
  return std::nullopt;
}

}  // namespace

std::string Mender::path_in(const Dataset& copy, const Target& target) const {
  if (!copy.single_file.empty()) return copy.on_disk(copy.single_file);
  const std::string same_name = copy.on_disk(target.listed());
  return run_.dataset.single_file.empty() || io::Stamp::of(same_name)
             ? same_name
             : copy.on_disk(container::kDataFileName);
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
  if (const std::optional<std::string> place = writable_place(path); place && !dry_run_) make_folders(*place);
}

void Mender::credit(const Target& target, uint64_t bytes) {
  ++files_;
  run_.findings.add(
      {.cause = dry_run_ ? Cause::kRepairable : Cause::kRepaired, .path = target.path(), .length = bytes});
}

void Mender::mend_large(const Target& target) {
  const uint64_t covered = target.expected->pages->covered;
  std::vector wrong(hash::extent_count(covered), true);
  const container::Format* database = database_format(target);
  bool too_long = false;
  if (target.file != nullptr) {
    const io::File file(run_.dataset.on_disk(target.path()), run_.runtime.io);
    if (database != nullptr &&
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

std::deque<io::File> Mender::open_copies(const Target& target) const {
  std::deque<io::File> copies;
  for (const Dataset& copy : copies_) {
    try {
      copies.emplace_back(path_in(copy, target), run_.runtime.io);
    } catch (const io::Error&) {
      // Another copy may have it.
    }
  }
  return copies;
}

void Mender::patch(const Target& target, const std::string& place, const std::vector<bool>& wrong) {
  const verify::ListedExtents expected(*target.manifest, *target.expected->pages, wrong, Hash::kSha256);
  const uint64_t covered = target.expected->pages->covered;
  const std::deque<io::File> copies = open_copies(target);
  run_.runtime.plan((dry_run_ ? 1 : 2) * verify::size_of_ours(wrong));
  Output output(place);
  verify::ExtentMap lacking(covered, covered);
  std::atomic<uint64_t> bytes = 0;
  const auto fetch = [&](uint64_t extent) {
    const uint64_t offset = extent * kExtentSize;
    const uint64_t size = std::min(kExtentSize, covered - offset);
    for (const io::File& copy : copies) {
      const io::Chunk piece = copy.read(offset, size);
      if (piece.bytes().size() != size) continue;
      hash::ExtentDigest digest;
      hash::hash_extents(run_.runtime.kernel, hash::Algorithms::kSha256, offset, piece.bytes(), {&digest, 1});
      if (digest.sha256 != expected[extent].sha256) continue;
      if (!dry_run_) output.write(offset, piece.bytes());
      bytes += size;
      bytes_ += size;
      return;
    }
    lacking.mark(extent);
  };
  const uint64_t last = wrong.size() - 1;
  uint64_t next = 0;
  parallel::drain(
      [&]() -> parallel::Task {
        while (next < last && !wrong[next]) ++next;
        return next < last ? parallel::Task([&, extent = next++] { fetch(extent); }) : nullptr;
      },
      {.when_slow = io::kReadersOfASlowLink});
  // A short file gets its end only once the rest is there, so that it shows as cut until it is whole.
  output.sync();
  const bool is_short = io::Stamp::of(place).value_or(io::Stamp{}).size < covered;
  if (wrong[last] && (!is_short || lacking.all_match())) fetch(last);
  const bool too_long =
      target.expected->database() == nullptr && io::Stamp::of(place).value_or(io::Stamp{}).size > covered;
  if (too_long && lacking.all_match() && !dry_run_) output.truncate(covered);
  output.sync();

  if (!lacking.all_match()) {
    Finding finding{Cause::kUnrepaired, target.path()};
    if (!copies.empty()) lacking.locate(finding);
    return run_.findings.add(finding);
  }
  if (!dry_run_ &&
      !expected.sweep(run_.runtime, io::File(place, run_.runtime.io), verify::Until::kEnd).all_match())
    return run_.findings.add({Cause::kNotAsWritten, target.path()});
  credit(target, bytes);
}

// One that is absent, or cannot be read, differs too.
std::vector<const Target*> Mender::differing(const std::vector<const Target*>& targets,
                                             const std::function<const File*(size_t)>& file_of) {
  std::vector<const Target*> wrong = targets;
  for (size_t next = 0; next < targets.size();) {
    std::vector<verify::FileRequest> requests;
    std::vector<size_t> places;
    for (; next < targets.size() && requests.size() < verify::kFilesAtOnce; ++next) {
      const File* file = file_of(next);
      if (file == nullptr || file->stamp.size != targets[next]->expected->size) continue;
      requests.push_back({.file = file, .digest = hash::WholeDigest::Kind::kSha256, .quiet = true});
      places.push_back(next);
    }
    verify::read_files(run_, requests, [&](size_t i, verify::FileContent& content, verify::Verdicts&) {
      if (content.digest == targets[places[i]]->expected->digest) wrong[places[i]] = nullptr;
    });
  }
  std::erase(wrong, nullptr);
  return wrong;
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
  return differing(targets, [&](size_t i) { return &files[i]; });
}

bool Mender::move_back(const std::string& from, const std::string& to) {
  const Place source = place_of(run_.dataset, from);
  const Place destination = place_of(run_.dataset, to);
  if (source.in_dataset != from || destination.in_dataset != to || io::Stamp::of(destination.on_disk))
    return false;
  if (!dry_run_) {
    make_folders(io::folder_of(destination.on_disk));
    if (std::rename(source.on_disk.c_str(), destination.on_disk.c_str()) != 0) return false;
    // A folder that is left empty would count as one class more.
    Bytes folder = io::folder_of(from);
    while (!folder.empty() && ::rmdir(run_.dataset.on_disk(folder).c_str()) == 0)
      folder = io::folder_of(folder);
  }
  ++files_;
  run_.findings.add({dry_run_ ? Cause::kMovable : Cause::kMovedBack, to, from});
  return true;
}

bool Mender::replace(const Target& target) {
  const std::optional<std::string> place = writable_place(target.path());
  if (!place) return false;
  std::error_code ignored;
  const fs::file_status old = fs::status(*place, ignored);
  if (fs::exists(old) && !fs::is_regular_file(old)) {
    run_.findings.add(finding_with(Cause::kRepairRefused, target.path(), {Reason::kNotAFile}));
    return false;
  }
  for (const Dataset& copy : copies_) {
    std::optional<io::Chunk> content;
    try {
      content.emplace(io::File(path_in(copy, target), run_.runtime.io).read(0, target.expected->size));
    } catch (const io::Error&) {
      continue;
    }
    if (hash::sha256(content->bytes()) != target.expected->digest) continue;
    if (!dry_run_) {
      make_folders(io::folder_of(*place));
      io::AtomicFile file(*place);
      file.append(content->bytes());
      file.take_over();
      file.commit_unsynced();
    }
    bytes_ += target.expected->size;
    return true;
  }
  run_.findings.add({Cause::kUnrepaired, target.path()});
  return false;
}

void Mender::mend_small(const std::vector<const Target*>& targets) {
  std::vector<const Target*> replaced = differing(targets, [&](size_t i) { return targets[i]->file; });
  for (const Target* target : replaced) run_.runtime.plan((dry_run_ ? 1 : 2) * target->expected->size);
  parallel::for_each_index(
      replaced.size(),
      [&](size_t i) {
        const parallel::Reservation reserved(parallel::Memory::kBuffers, replaced[i]->expected->size);
        if (!replace(*replaced[i])) replaced[i] = nullptr;
      },
      parallel::kWaitsOnCalls);
  std::erase(replaced, nullptr);
  // Once for all: a sync for each file would take longer than the copying.
  if (!dry_run_ && (files_ != 0 || !replaced.empty())) sync_file_system(run_.dataset.root);
  const std::vector<const Target*> unlike =
      dry_run_ ? std::vector<const Target*>() : not_as_written(replaced);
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
