#include "operations/recover/transfer/supply.hpp"

#include <algorithm>

#include "integrity/verify/sweep.hpp"

namespace dsverify::recover {

Supply::Supply(Run& run, const std::vector<Dataset>& copies, Spares* spares)
    : run_(run), copies_(copies), spares_(spares) {
  for (const Dataset& copy : copies) manifest_stamps_.push_back(io::Stamp::of(copy.default_manifest()));
}

void Supply::note_unreachable(std::exception_ptr failure) {
  const std::lock_guard lock(mutex_);
  if (!unreachable_) unreachable_ = std::move(failure);
}

void Supply::throw_if_any_unreachable() {
  const std::lock_guard lock(mutex_);
  if (unreachable_) std::rethrow_exception(unreachable_);
}

bool Supply::is_remote() const {
  return std::any_of(copies_.begin(), copies_.end(),
                     [](const Dataset& copy) { return copy.remote != nullptr; });
}

void Supply::prepare_for(const std::vector<const Target*>& targets) {
  if (spares_ != nullptr) spares_->look_for_files(targets);
}

io::Opened Supply::open_in(const Dataset& copy, const Target& target) const {
  std::string path = copy.single_file.empty() ? target.listed() : copy.single_file;
  if (copy.single_file.empty() && !run_.dataset.single_file.empty() && !copy.has(path))
    path = container::kDataFileName;
  if (!copy.remote || target.expected->pages) return copy.open(path, run_.runtime.io);
  // A small file then takes one request.
  return {std::make_unique<io::RemoteFile>(copy.remote, copy.on_disk(path),
                                           io::Stamp{.size = target.expected->size}, run_.runtime.io)};
}

// Whether one has got a new manifest, so that its files are another version's and not damaged.
bool Supply::has_a_copy_moved_on() {
  for (size_t i = 0; i < copies_.size() && !moved_on_; ++i) {
    const Dataset& copy = copies_[i];
    if (copy.was_replaced() ||
        (!copy.remote && io::Stamp::of(copy.default_manifest()) != manifest_stamps_[i]))
      moved_on_ = true;
  }
  return moved_on_;
}

Supply::Pieces::Pieces(Supply& supply, const Target& target) : supply_(supply), target_(target) {
  if (supply.spares_ != nullptr && target.expected->pages) supply.spares_->look_for_extents();
}

const std::vector<std::unique_ptr<io::File>>& Supply::Pieces::copies() {
  const std::lock_guard lock(mutex_);
  if (copies_) return *copies_;
  std::vector<std::unique_ptr<io::File>> files;
  for (const Dataset& copy : supply_.copies_) {
    try {
      io::Opened opened = supply_.open_in(copy, target_);
      if (opened.file) files.push_back(std::move(opened.file));
      if (opened.error != 0) error_in_opening_ = opened.error;
    } catch (const io::Unreachable&) {
      supply_.note_unreachable(std::current_exception());
    }
  }
  return copies_.emplace(std::move(files));
}

bool Supply::is_right(const Target& target, const Piece& piece, Bytes bytes) const {
  if (bytes.size() != piece.size) return false;
  if (!target.expected->pages) return hash::sha256(bytes) == piece.digest;
  hash::ExtentDigest digest;
  hash::hash_extents(run_.runtime.kernel, hash::Algorithms::kSha256, piece.offset, bytes, {&digest, 1});
  return digest.sha256 == piece.digest;
}

bool Supply::Pieces::accept(const Piece& piece, Bytes bytes, const Use& use) const {
  const bool is_right = supply_.is_right(target_, piece, bytes);
  if (is_right) use(piece, bytes);
  return is_right;
}

// Those that follow one another take one request.
void Supply::Pieces::fetch(const io::File& copy, std::vector<Piece>& pieces, const Use& use) {
  std::vector<Piece> lacking;
  for (auto first = pieces.begin(), end = first; first != pieces.end(); first = end) {
    uint64_t size = 0;
    for (; end != pieces.end() && end->offset == first->offset + size; ++end) size += end->size;
    std::optional<io::Chunk> chunk;
    try {
      chunk.emplace(copy.read(first->offset, size));
      supply_.fetched_ += chunk->before_gaps().size();
    } catch (const io::Unreachable&) {
      supply_.note_unreachable(std::current_exception());
    }
    for (const Piece& piece : std::span(first, end)) {
      const bool is_there = chunk && chunk->begin() <= piece.offset && piece.offset <= chunk->end();
      if (!is_there || !accept(piece, chunk->slice(piece.offset, piece.size), use)) lacking.push_back(piece);
    }
  }
  pieces = std::move(lacking);
}

std::vector<Piece> Supply::Pieces::find(std::vector<Piece> pieces, const Use& use) {
  std::erase_if(pieces, [&](const Piece& piece) {
    if (supply_.spares_ != nullptr &&
        supply_.spares_->offer(target_, piece, [&](Bytes bytes) { return accept(piece, bytes, use); }))
      return true;
    if (!supply_.only_counts_) return false;
    supply_.fetched_ += piece.size;
    return true;
  });
  for (size_t i = 0; !pieces.empty() && i < copies().size(); ++i) fetch(*copies()[i], pieces, use);
  if (!pieces.empty()) supply_.throw_if_any_unreachable();
  return pieces;
}

Finding Supply::Pieces::explain_lack(const std::vector<uint64_t>& extents) {
  int error = error_in_opening_;
  for (const std::unique_ptr<io::File>& copy : copies()) {
    // A small remote file was only taken to have its size.
    const bool knows_its_version = target_.expected->pages || copy->local_path();
    if (knows_its_version && copy->may_have_changed()) return {Cause::kSourceChanged};
    if (const std::optional<io::Gap> gap = copy->failure()) error = gap->error;
  }
  if (error == EACCES || error == EPERM || error == EMFILE || error == ESTALE)
    return {Cause::kCannotRead, "", "in the copy: " + std::generic_category().message(error)};
  if (supply_.has_a_copy_moved_on()) return {Cause::kSourceChanged};
  Finding finding{Cause::kUnrepaired};
  if (extents.empty() || copies().empty()) return finding;
  verify::ExtentMap lacking(target_.length(), target_.length());
  for (const uint64_t extent : extents) lacking.mark(extent);
  lacking.locate(finding);
  return finding;
}

}  // namespace dsverify::recover
