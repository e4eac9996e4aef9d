#include "operations/recover/journal/restorer.hpp"

#include <fcntl.h>

#include <filesystem>

#include "core/hash/extent.hpp"
#include "core/io/atomic_file.hpp"
#include "core/io/path.hpp"
#include "formats/container/lmdb/names.hpp"
#include "operations/recover/journal/destination.hpp"
#include "operations/recover/journal/side_files.hpp"
#include "operations/recover/journal/targets.hpp"

namespace dsverify::recover {
namespace {

std::vector<hash::Xxh128> digests_of_extents(const io::File& file, std::vector<bool>& is_blank) {
  std::vector<hash::Xxh128> digests;
  for (uint64_t offset = 0; offset < file.size(); offset += hash::kExtentSize) {
    const io::Chunk chunk = file.read(offset, hash::kExtentSize);
    digests.push_back(hash::xxh128(chunk.bytes()));
    is_blank.push_back(all_zero(chunk.bytes()));
  }
  return digests;
}

// Files go before their folders, and folders come before their files. The manifests come last.
bool is_taken_before(const Step& one, const Step& other) {
  const auto phase = [](const Step& step) {
    const bool writes = step.kind == Step::Kind::kPut || step.kind == Step::Kind::kPatch;
    return std::pair(writes && is_bookkeeping(io::name_of(step.path)), writes ? Step::Kind::kPut : step.kind);
  };
  if (phase(one) != phase(other)) return phase(one) < phase(other);
  return one.kind == Step::Kind::kRemoveFolder ? one.path > other.path : one.path < other.path;
}

}  // namespace

Restorer::Restorer(Run& run, const Level& level)
    : run_(run),
      level_(level),
      bytes_(
          io::try_to_open(run.dataset.on_disk(bytes_of_level(run.dataset, level.number)), run.runtime.io)) {
  if (!bytes_.file && bytes_.error != ENOENT)
    throw io::Error(io::Error::Access::kRead, bytes_of_level(run.dataset, level.number), bytes_.error);
  for (const KeptFile& kept : level.files) {
    files_.emplace(kept.path, &kept);
    plan(kept);
  }
  std::sort(steps_.begin(), steps_.end(), is_taken_before);
  require_free_paths();
}

std::optional<io::Chunk> Restorer::read_piece(const KeptFile& kept, uint64_t extent) const {
  const auto found = level_.pieces.find(kept.extents[extent]);
  if (found != level_.pieces.end() && bytes_.file)
    return bytes_.file->read(found->second.offset, std::min(found->second.size, hash::kExtentSize));
  const io::Opened moved =
      kept.target.empty() ? io::Opened() : run_.dataset.open(kept.target, run_.runtime.io);
  if (!moved.file) return std::nullopt;
  return moved.file->read(extent * hash::kExtentSize, hash::kExtentSize);
}

void Restorer::plan(const KeptFile& kept) {
  using Kind = Step::Kind;
  const Dataset& dataset = run_.dataset;
  const std::string place = real_path_of(dataset, kept.path);
  const Mark now = Mark::of(place);
  std::error_code ignored;
  const bool is_folder = !now.exists && std::filesystem::is_directory(place, ignored);
  const size_t steps_before = steps_.size();
  if (is_folder && kept.kind != KeptFile::Kind::kFolder) steps_.push_back({Kind::kRemoveFolder, kept.path});
  const Step put{.path = kept.path, .staged = scratch_name(dataset, kept.path), .before = now};
  if (kept.kind == KeptFile::Kind::kFile) {
    plan_file(kept, put);
  } else if (kept.kind == KeptFile::Kind::kLink) {
    if (std::filesystem::read_symlink(place, ignored) != kept.target) steps_.push_back(put);
  } else {
    if (now.exists) steps_.push_back({.kind = Kind::kRemove, .path = kept.path, .before = now});
    if (kept.kind == KeptFile::Kind::kFolder && !is_folder) steps_.push_back({Kind::kMakeFolder, kept.path});
  }
  if (steps_.size() == steps_before || !now.exists) return;

  const Kind kind = steps_[steps_before].kind;
  const container::Format* database = database_at(run_, kept.path);
  const std::optional<Reason> objection = objection_to_patching(database, place);
  if (objection && (objection == Reason::kInUse || kind == Kind::kPatch))
    run_.findings.add(finding_with(Cause::kRepairRefused, kept.path, {*objection}));
  // A lock file would keep the folder of its database there.
  const std::string lock = lmdb::lock_file_of(kept.path);
  if (io::name_of(kept.path) == container::kDataFileName && kind == Kind::kRemove)
    steps_.push_back({.kind = Kind::kRemove, .path = lock, .before = Mark::of(dataset.on_disk(lock))});
}

void Restorer::plan_file(const KeptFile& kept, Step step) {
  const std::string place = real_path_of(run_.dataset, kept.path);
  std::error_code ignored;
  const bool is_file = std::filesystem::is_regular_file(std::filesystem::symlink_status(place, ignored));
  const bool is_whole = level_.has_all_of(kept) || !kept.target.empty();
  std::vector<hash::Xxh128> found;
  std::vector<bool> is_blank;
  if (is_file && (!is_whole || step.before.size == kept.size)) {
    found = digests_of_extents(io::LocalFile(place, run_.runtime.io), is_blank);
    if (found == kept.extents) return;
  }

  bool is_exact = true;
  step.patch.length = kept.size;
  for (uint64_t extent = 0; extent < std::max(found.size(), kept.extents.size()); ++extent) {
    const bool is_wanted = extent < kept.extents.size();
    const bool is_there = extent < found.size();
    if (!is_whole && is_wanted && is_there && found[extent] == kept.extents[extent]) continue;
    // A patch goes only over what a command has written.
    if (!is_whole && is_there && !is_blank[extent] && !level_.written.contains(found[extent]))
      is_exact = false;
    if (!is_wanted) continue;
    const std::optional<io::Chunk> piece = read_piece(kept, extent);
    if (!piece || hash::xxh128(piece->bytes()) != kept.extents[extent]) is_exact = false;
    if (piece) step.patch.extents.push_back({extent, step.patch.extents.size()});
  }
  is_exact_ = is_exact_ && is_exact;
  if (!is_exact) run_.findings.add({Cause::kCannotPutBack, kept.path});
  if (!is_exact && step.patch.extents.empty()) return;
  if (is_file && !is_whole) {
    step.kind = Step::Kind::kPatch;
    step.patch.cuts = true;
  } else {
    step.patch = {};
  }
  steps_.push_back(std::move(step));
}

// Nothing is put back through a link, or where a file or a folder of the user's has come to lie since.
void Restorer::require_free_paths() const {
  const Dataset& dataset = run_.dataset;
  std::set<std::string> going;
  std::set<Bytes> free_folders{""};
  const auto refuse = [&](Bytes path, Reason reason) {
    run_.findings.add(finding_with(Cause::kRepairRefused, path, {reason}));
  };
  for (const Step& step : steps_) {
    const bool removes = step.kind == Step::Kind::kRemove || step.kind == Step::Kind::kRemoveFolder;
    for (Bytes folder = io::folder_of(step.path); free_folders.insert(folder).second;
         folder = io::folder_of(folder)) {
      if (Mark::of(dataset.on_disk(folder)).exists && !going.contains(std::string(folder)))
        refuse(folder, Reason::kInTheWay);
    }
    if (removes) going.insert(step.path);
    if (step.kind == Step::Kind::kPut && !step.before.exists && !is_emptied(dataset, step.path, going))
      refuse(step.path, Reason::kInTheWay);
  }
}

void Restorer::stage_file(const KeptFile& kept, const Step& step) const {
  const std::string staged = run_.dataset.on_disk(step.staged);
  io::AtomicFile file(staged);
  const auto append_extent = [&](uint64_t extent) {
    const uint64_t size = std::min(hash::kExtentSize, kept.size - extent * hash::kExtentSize);
    const std::optional<io::Chunk> piece = read_piece(kept, extent);
    std::string bytes(piece ? piece->bytes() : "");
    bytes.resize(size);
    // The holes of a sparse file stay holes.
    const bool is_last = file.size() + size >= kept.size || step.kind == Step::Kind::kPatch;
    all_zero(bytes) && !is_last ? file.skip(size) : file.append(bytes);
  };
  for (const Patch::Extent& extent : step.patch.extents) append_extent(extent.number);
  for (uint64_t extent = 0; step.kind == Step::Kind::kPut && extent < kept.extents.size(); ++extent)
    append_extent(extent);
  file.commit_unsynced();
  if (step.kind == Step::Kind::kPatch) return;

  // A level may have come with the dataset from anywhere, so no program gets back its set-id bits.
  io::set_owner(staged, kept.owner, kept.group);
  ::chmod(staged.c_str(), kept.mode & ACCESSPERMS);
  constexpr int64_t kBillion = 1'000'000'000;
  const auto modified = static_cast<int64_t>(kept.modified_ns);
  const std::array<timespec, 2> times{{{0, UTIME_OMIT}, {modified / kBillion, modified % kBillion}}};
  ::utimensat(AT_FDCWD, staged.c_str(), times.data(), 0);
  if (Mark::of(staged).size != kept.size) throw io::Error(io::Error::Access::kWrite, staged, EFBIG);
}

void Restorer::stage() const {
  for (const Step& step : steps_) {
    if (step.staged.empty()) continue;
    const KeptFile& kept = *files_.at(step.path);
    const std::string staged = run_.dataset.on_disk(step.staged);
    if (kept.kind == KeptFile::Kind::kFile) {
      stage_file(kept, step);
    } else if (::symlink(kept.target.c_str(), staged.c_str()) != 0) {
      throw io::Error(io::Error::Access::kWrite, staged);
    }
  }
}

}  // namespace dsverify::recover
