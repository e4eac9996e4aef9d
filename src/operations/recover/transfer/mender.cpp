#include "operations/recover/transfer/mender.hpp"

#include <fcntl.h>

#include "core/base/parallel.hpp"
#include "core/io/atomic_file.hpp"
#include "core/io/folders.hpp"
#include "core/io/path.hpp"
#include "operations/recover/journal/destination.hpp"

namespace dsverify::recover {
namespace {

using hash::kExtentSize;
using Access = io::Error::Access;
using State = Need::State;

constexpr uint64_t kWritebackStep = 16 * kMiB;
constexpr size_t kExtentsPerRequest = 8;
// So many hide the time of a request even on a fast link.
constexpr unsigned kFewestRequests = 6;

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
    const int fd = ::open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0666);
    require(fd >= 0);
    return file_ = io::Descriptor(fd);
  }

  std::string path_;
  std::mutex mutex_;
  io::Descriptor file_;
};

uint64_t size_of(const std::vector<Piece>& pieces) {
  uint64_t size = 0;
  for (const Piece& piece : pieces) size += piece.size;
  return size;
}

std::vector<Piece> pieces_of(const Need& need, std::span<const uint64_t> extents) {
  const manifest::Entry& entry = *need.target->expected;
  if (!entry.pages) return {{0, entry.size, entry.digest}};
  const std::vector<hash::ExtentDigest> digests = need.target->manifest->reader->extents(*entry.pages);
  std::vector<Piece> pieces;
  for (const uint64_t extent : extents)
    pieces.push_back({extent * kExtentSize, need.size_of({&extent, 1}), digests.at(extent).sha256});
  return pieces;
}

// The next few that follow one another, which take one request.
std::vector<Piece> take_request(std::span<const Piece>& rest, size_t most) {
  size_t count = std::min<size_t>(1, rest.size());
  while (count < std::min(most, rest.size()) && rest[count].offset == rest[count - 1].offset + kExtentSize)
    ++count;
  const std::span<const Piece> taken = rest.first(count);
  rest = rest.subspan(count);
  return {taken.begin(), taken.end()};
}

}  // namespace

void Mender::report_lack(Need& need, Finding finding) {
  need.state = State::kLacking;
  if (finding.cause == Cause::kUnrepaired) finding.cause = manner_.if_lacking;
  finding.path = need.target->path();
  run_.findings.add(std::move(finding));
}

bool Mender::holds_piece(const Need& need, const std::string& place, uint64_t offset,
                         const Piece& piece) const {
  const io::Opened opened = io::try_to_open(place, run_.runtime.io);
  return opened.file && offset < std::max<uint64_t>(opened.file->size(), 1) &&
         supply_.is_right(*need.target, piece, opened.file->read(offset, piece.size).bytes());
}

std::vector<uint64_t> Mender::fetch_extents(Need& need, std::span<const uint64_t> extents,
                                            const std::string& place, bool side_by_side) {
  Supply::Pieces source(supply_, *need.target);
  Output output(place);
  const bool was_begun = side_by_side && Mark::of(place).exists;
  const auto offset_of = [&](const Piece& piece) {
    const auto slot = std::lower_bound(extents.begin(), extents.end(), piece.offset / kExtentSize);
    return side_by_side ? static_cast<uint64_t>(slot - extents.begin()) * kExtentSize : piece.offset;
  };
  std::mutex mutex;
  std::vector<uint64_t> lacking;
  const auto fetch_some = [&](std::vector<Piece> wanted) {
    const parallel::Reservation reserved(parallel::Memory::kBuffers, wanted.size() * kExtentSize);
    std::erase_if(wanted, [&](const Piece& piece) {
      return was_begun && holds_piece(need, place, offset_of(piece), piece);
    });
    const std::vector<Piece> unfound = source.find(wanted, [&](const Piece& piece, Bytes found) {
      if (!manner_.dry_run) output.write(offset_of(piece), found);
    });
    const std::lock_guard lock(mutex);
    for (const Piece& piece : unfound) lacking.push_back(piece.offset / kExtentSize);
    const uint64_t found = size_of(wanted) - size_of(unfound);
    need.bytes_found += found;
    bytes_ += found;
  };

  const std::vector<Piece> pieces = pieces_of(need, extents);
  // A short file gets its end only once the rest is there, so that it shows as cut until it is whole.
  const bool holds_end_back = !pieces.empty() && need.before.size < need.target->length() &&
                              pieces.back().offset + pieces.back().size == need.target->length();
  std::span<const Piece> rest = std::span(pieces).first(pieces.size() - (holds_end_back ? 1 : 0));
  parallel::drain(
      [&]() -> parallel::Task {
        const std::vector<Piece> wanted = take_request(rest, supply_.is_remote() ? kExtentsPerRequest : 1);
        return wanted.empty() ? nullptr : parallel::Task([&, wanted] { fetch_some(wanted); });
      },
      {supply_.is_remote() ? kFewestRequests : 0, io::kReadersOfASlowLink});
  const bool has_the_rest = lacking.empty() && need.lacking.empty();
  if (holds_end_back && !side_by_side) output.sync();
  if (holds_end_back && has_the_rest) fetch_some({pieces.back()});
  output.sync();
  if (!lacking.empty()) report_lack(need, source.explain_lack(lacking));
  if (holds_end_back && !has_the_rest) lacking.push_back(extents.back());
  return lacking;
}

// No journal guards a file that is written directly, and somebody may have made one there meanwhile.
bool Mender::has_appeared(Need& need, Way way, const std::string& place) {
  if (way == Way::kStaged || manner_.dry_run || need.before.exists || !Mark::of(place).exists) return false;
  need.state = State::kFailed;
  run_.findings.add({Cause::kChanged, need.target->path()});
  return true;
}

void Mender::fetch_large(Need& need, Way way) {
  const std::string place = real_path_of(run_.dataset, need.target->path());
  const std::string staged = run_.dataset.on_disk(need.staged_path(run_.dataset));
  // Even when it is written directly, a new file gets its name only at the end.
  const bool is_new_file = way == Way::kStaged || !need.before.exists;
  const std::vector<uint64_t> lacking =
      fetch_extents(need, way == Way::kStaged ? need.staged_extents() : need.direct_extents(),
                    is_new_file ? staged : place, is_new_file);
  need.lacking.insert(need.lacking.end(), lacking.begin(), lacking.end());
  std::sort(need.lacking.begin(), need.lacking.end());
  if (manner_.dry_run) return;
  if (way == Way::kStaged) {
    // A file that is only to be cut has no extents to stage.
    if (!Mark::of(staged).exists) io::AtomicFile(staged).commit_unsynced();
    if (need.is_whole) io::take_over(staged, place);
  } else if (!is_new_file) {
    const bool is_too_long = need.cuts && Mark::of(place).size > need.target->length();
    if (is_too_long && need.lacking.empty()) Output(place).truncate(need.target->length());
  } else if (need.lacking.empty() || (manner_.leaves_part_of_file && Mark::of(staged).exists)) {
    if (!has_appeared(need, way, place)) carry_out({}, {place, staged});
  }
}

void Mender::fetch_small(Need& need, Way way) {
  const std::string place = real_path_of(run_.dataset, need.target->path());
  const std::string to = way == Way::kStaged ? run_.dataset.on_disk(need.staged_path(run_.dataset)) : place;
  const std::vector<Piece> whole = pieces_of(need, {});
  const parallel::Reservation reserved(parallel::Memory::kBuffers, whole[0].size);
  if (way == Way::kStaged && Mark::of(to).size == whole[0].size && holds_piece(need, to, 0, whole[0])) return;
  Supply::Pieces source(supply_, *need.target);
  const auto write = [&](const Piece&, Bytes found) {
    if (manner_.dry_run || has_appeared(need, way, place)) return;
    io::AtomicFile file(to);
    file.append(found);
    if (need.before.exists) file.take_over(place);
    file.commit_unsynced();
  };
  if (!source.find(whole, write).empty()) return report_lack(need, source.explain_lack({}));
  need.bytes_found = whole[0].size;
  bytes_ += whole[0].size;
}

// Some file systems report a write as done, and leave the file short.
bool Mender::is_as_written(const Need& need, Way way) const {
  const bool is_staged = way == Way::kStaged;
  const std::string place = is_staged ? run_.dataset.on_disk(need.staged_path(run_.dataset))
                                      : real_path_of(run_.dataset, need.target->path());
  const std::span<const uint64_t> extents = is_staged ? need.staged_extents() : need.extents;
  const uint64_t size = is_staged && need.is_large() ? need.size_of(extents) : need.target->length();
  if (need.state == State::kWanted && Mark::of(place).size < size) return false;
  if (!reads_back()) return true;
  const std::vector<Piece> pieces = pieces_of(need, extents);
  std::atomic<bool> is_right = true;
  const auto read_back = [&](size_t i) {
    if (std::binary_search(need.lacking.begin(), need.lacking.end(), pieces[i].offset / kExtentSize)) return;
    const parallel::Reservation reserved(parallel::Memory::kBuffers, pieces[i].size);
    if (!holds_piece(need, place, is_staged ? i * kExtentSize : pieces[i].offset, pieces[i]))
      is_right = false;
  };
  parallel::for_each_index(pieces.size(), read_back, {.when_slow = io::kReadersOfASlowLink});
  return is_right;
}

void Mender::fetch(std::vector<Need>& needs, Way way) {
  std::vector<Need*> large;
  std::vector<Need*> small;
  std::vector<const Target*> small_targets;
  for (Need& need : needs) {
    const bool is_due = way == Way::kStaged ? need.has_step : need.has_direct_pieces();
    if (!is_due || need.state == State::kMoved || need.state == State::kFailed) continue;
    (need.is_large() ? large : small).push_back(&need);
    if (!need.is_large()) small_targets.push_back(need.target);
    const std::span<const uint64_t> extents =
        way == Way::kStaged ? need.staged_extents() : need.direct_extents();
    run_.runtime.plan((reads_back() ? 2 : 1) *
                      (need.is_large() ? need.size_of(extents) : need.target->length()));
  }
  for_each_large_file(large.size(), [&](size_t i) {
    if (!consult(run_, large[i]->target->manifest->path, [&] { fetch_large(*large[i], way); }))
      large[i]->state = State::kFailed;
  });
  supply_.prepare_for(small_targets);
  parallel::for_each_index(
      small.size(), [&](size_t i) { fetch_small(*small[i], way); }, parallel::kWaitsOnCalls);
  if (manner_.dry_run || (large.empty() && small.empty())) return;

  // Once for all: a sync for each file would take longer than the copying.
  io::sync_file_system(run_.dataset.root);
  if (way == Way::kStaged) {
    large.insert(large.end(), small.begin(), small.end());
    parallel::for_each_index(
        large.size(), [&](size_t i) { confirm(*large[i], way); }, parallel::kWaitsOnCalls);
  }
}

void Mender::confirm(Need& need, Way way) {
  if (manner_.dry_run || need.has_failed() || is_as_written(need, way)) return;
  need.state = State::kFailed;
  run_.findings.add({Cause::kNotAsWritten, need.target->path()});
}

void Mender::write_the_rest(std::vector<Need>& needs) {
  fetch(needs, Way::kDirect);
  const auto conclude = [&](size_t i) {
    Need& need = needs[i];
    if (need.state == State::kWanted) confirm(need, Way::kDirect);
    if (need.state != State::kWanted) return;
    ++files_;
    if (manner_.if_mended)
      run_.findings.add(
          {.cause = *manner_.if_mended, .path = need.target->path(), .length = need.bytes_found});
  };
  parallel::for_each_index(needs.size(), conclude, parallel::kWaitsOnCalls);
}

}  // namespace dsverify::recover
