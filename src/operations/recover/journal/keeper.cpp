#include "operations/recover/journal/keeper.hpp"

#include <fcntl.h>

#include <filesystem>

#include "core/hash/extent.hpp"
#include "core/io/path.hpp"
#include "operations/recover/journal/destination.hpp"
#include "operations/recover/journal/side_files.hpp"

namespace dsverify::recover {
namespace {

// Adds pieces to a level's file of bytes. They count only once the level's index has been written again.
class PieceWriter {
 public:
  // Files of any owner end up in it, so only ours may read it.
  PieceWriter(Level& level, std::string path)
      : level_(level),
        path_(std::move(path)),
        file_(::open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600)) {
    require(bool(file_));
    size_ = Mark::of(path_).size;
  }

  void add(const hash::Xxh128& digest, Bytes bytes) {
    if (!level_.pieces.try_emplace(digest, Level::Range{size_, bytes.size()}).second) return;
    require(file_.write_at(size_, bytes));
    size_ += bytes.size();
  }
  void sync() const {
    require(::fsync(file_.get()) == 0);
    if (Mark::of(path_).size != size_) throw io::Error(io::Error::Access::kWrite, path_, EFBIG);
  }

 private:
  void require(bool done) const {
    if (!done) throw io::Error(io::Error::Access::kWrite, path_);
  }

  Level& level_;
  std::string path_;
  io::Descriptor file_;
  uint64_t size_ = 0;
};

// A bad sector is kept as zeros, since its bytes are gone already. Any other failure may pass.
io::Chunk read_extent(const io::File& file, uint64_t extent) {
  io::Chunk chunk = file.read(extent * hash::kExtentSize, hash::kExtentSize);
  if (const std::optional<io::Gap> gap = file.failure(); gap && gap->error != EIO && gap->error != 0)
    throw io::Error(io::Error::Access::kRead, file.name(), gap->error);
  return chunk;
}

// So that undo can tell them from what a user has written since.
void note_written_extents(Run& run, const Step& step, const StepPlaces& places, Level& level) {
  const Patch& patch = step.patch;
  level.written.insert(patch.digests.begin(), patch.digests.end());
  const io::LocalFile file(places.file, run.runtime.io);
  const io::LocalFile staged(places.staged, run.runtime.io);
  // Of a file that is only cut, the last extent changes too.
  if (patch.cuts && patch.length != 0 && patch.length <= file.size()) {
    const uint64_t last = hash::extent_count(patch.length) - 1;
    level.written.insert(hash::xxh128(read_extent(file, last).bytes().substr(0, patch.size_of({last}))));
  }
  for (const Patch::Extent& extent : patch.extents) {
    std::string bytes(staged.read(extent.slot * hash::kExtentSize, patch.size_of(extent)).bytes());
    const uint64_t end = extent.number * hash::kExtentSize + bytes.size();
    if (!patch.cuts && bytes.size() < hash::kExtentSize && end < file.size())
      bytes += read_extent(file, extent.number).bytes().substr(bytes.size());
    level.written.insert(hash::xxh128(bytes));
  }
}

void keep_extents(Run& run, const Step& step, const StepPlaces& places, KeptFile& kept, PieceWriter& pieces) {
  const io::LocalFile file(places.file, run.runtime.io);
  const std::vector<bool> displaced = step.displaced_extents();
  const uint64_t known =
      step.patch.digests.empty() ? 0 : std::min(step.patch.length, kept.size) / hash::kExtentSize;
  for (uint64_t extent = 0; extent < displaced.size(); ++extent) {
    const bool is_known = extent < known && step.patch.digests[extent] != hash::Xxh128{};
    if (!displaced[extent] && is_known) {
      kept.extents.push_back(step.patch.digests[extent]);
      continue;
    }
    const io::Chunk chunk = read_extent(file, extent);
    kept.extents.push_back(hash::xxh128(chunk.bytes()));
    if (displaced[extent] && step.moved_to.empty()) pieces.add(kept.extents.back(), chunk.bytes());
  }
}

KeptFile keep_file(Run& run, const Step& step, const StepPlaces& places, Level& level, PieceWriter& pieces) {
  using enum KeptFile::Kind;
  struct stat status {};
  if (step.kind == Step::Kind::kRemoveFolder) return {step.path, kFolder};
  if (!step.before.exists || ::lstat(places.file.c_str(), &status) != 0) return {step.path, kNothing};
  std::error_code ignored;
  if (S_ISLNK(status.st_mode)) return {step.path, kLink, std::filesystem::read_symlink(places.file, ignored)};
  KeptFile kept{.path = step.path,
                .kind = kFile,
                .target = step.moved_to,
                .size = step.before.size,
                .modified_ns = step.before.modified_ns,
                .mode = status.st_mode & ALLPERMS,
                .owner = status.st_uid,
                .group = status.st_gid};
  keep_extents(run, step, places, kept, pieces);
  if (step.kind == Step::Kind::kPatch) note_written_extents(run, step, places, level);
  return kept;
}

void complete_file(Run& run, const Step& step, const StepPlaces& places, const KeptFile& kept, Level& level,
                   PieceWriter& pieces) {
  const io::Opened opened = io::try_to_open(places.file, run.runtime.io);
  if (!opened.file) return;
  const std::vector<bool> displaced = step.displaced_extents();
  const auto count =
      std::min<uint64_t>({displaced.size(), kept.extents.size(), hash::extent_count(opened.file->size())});
  for (uint64_t extent = 0; extent < count; ++extent) {
    if (!displaced[extent] || level.pieces.contains(kept.extents[extent])) continue;
    const io::Chunk chunk = read_extent(*opened.file, extent);
    if (hash::xxh128(chunk.bytes()) == kept.extents[extent]) pieces.add(kept.extents[extent], chunk.bytes());
  }
  if (step.kind == Step::Kind::kPatch) note_written_extents(run, step, places, level);
}

}  // namespace

std::vector<std::string> files_to_keep(const Dataset& dataset, const std::vector<Step>& steps) {
  const std::string origin = dataset.side_file(side::kOrigin);
  std::vector<std::string> paths;
  for (const Step& step : steps) {
    if (step.keeps && step.displaces() && step.path != origin) paths.push_back(step.path);
  }
  return paths;
}

uint64_t bytes_to_keep(const Dataset& dataset, const std::vector<Step>& steps) {
  constexpr uint64_t kUnitOfBlocks = 512;
  uint64_t bytes = 0;
  for (const Step& step : steps) {
    struct stat status {};
    if (!step.keeps || !step.displaces() || !step.moved_to.empty() ||
        ::lstat(real_path_of(dataset, step.path).c_str(), &status) != 0)
      continue;
    const std::vector<bool> displaced = step.displaced_extents();
    const auto extents = static_cast<uint64_t>(std::count(displaced.begin(), displaced.end(), true));
    // The holes of a sparse file are all one piece.
    const uint64_t stored = static_cast<uint64_t>(status.st_blocks) * kUnitOfBlocks + hash::kExtentSize;
    bytes += std::min({extents * hash::kExtentSize, step.before.size, stored});
  }
  return bytes;
}

std::vector<Step> stage_level(Run& run, const Journal& journal, const Keeping& keeping) {
  const Dataset& dataset = run.dataset;
  Level level{unused_level_number(dataset), journal.work == Work::kUndo, keeping.version};
  std::vector<Step> steps;
  for (const std::string& path :
       {bytes_of_level(dataset, level.number), index_of_level(dataset, level.number)})
    steps.push_back({.path = path, .staged = scratch_name(dataset, path)});

  PieceWriter pieces(level, dataset.on_disk(steps[0].staged));
  // A path has two steps where a file becomes a folder, or the reverse. The first says what had it.
  std::set<Bytes> seen;
  for (const Step& step : journal.steps) {
    if (step.keeps && seen.insert(step.path).second)
      level.files.push_back(keep_file(run, step, journal.places_of(dataset, step), level, pieces));
  }
  for (const std::string& path : keeping.additions) {
    if (seen.insert(path).second) level.files.push_back({path});
  }
  pieces.sync();
  level.write_index(dataset.on_disk(steps[1].staged));
  return steps;
}

void complete_levels(Run& run, const Journal& journal, std::optional<uint64_t> going) {
  const Dataset& dataset = run.dataset;
  const std::vector<uint64_t> numbers = level_numbers(dataset);
  std::map<Bytes, const Step*> steps_by_path;
  for (const Step& step : journal.steps) {
    if (!numbers.empty() && step.before.exists) steps_by_path.emplace(step.path, &step);
  }
  for (const uint64_t number : numbers) {
    std::optional<Level> level = number == going ? std::nullopt : Level::read(dataset, number);
    if (!level) continue;
    std::optional<PieceWriter> pieces;
    for (const KeptFile& kept : level->files) {
      const auto found = steps_by_path.find(kept.target.empty() ? kept.path : kept.target);
      if (found == steps_by_path.end() || level->has_all_of(kept)) continue;
      if (!pieces) pieces.emplace(*level, dataset.on_disk(bytes_of_level(dataset, number)));
      complete_file(run, *found->second, journal.places_of(dataset, *found->second), kept, *level, *pieces);
    }
    if (!pieces) continue;
    pieces->sync();
    level->write_index(dataset.on_disk(index_of_level(dataset, number)));
  }
}

}  // namespace dsverify::recover
