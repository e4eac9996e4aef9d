#include "recover/supply.hpp"

#include <algorithm>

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

unsigned Supply::Pieces::readers() const {
  const auto is_remote = [](const Dataset& copy) { return copy.remote != nullptr; };
  return std::any_of(supply_.copies_.begin(), supply_.copies_.end(), is_remote) ? io::kReadersOfASlowLink / 3
                                                                                : 0;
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

bool Supply::Pieces::matches(const Piece& piece, Bytes bytes) const {
  if (bytes.size() != piece.size) return false;
  if (!target_.expected->pages) return hash::sha256(bytes) == piece.digest;
  hash::ExtentDigest digest;
  hash::hash_extents(supply_.run_.runtime.kernel, hash::Algorithms::kSha256, piece.offset, bytes,
                     {&digest, 1});
  return digest.sha256 == piece.digest;
}

bool Supply::Pieces::find(const Piece& piece, const std::function<void(Bytes)>& use) {
  const auto accept = [&](Bytes bytes) {
    const bool is_right = matches(piece, bytes);
    if (is_right) use(bytes);
    return is_right;
  };
  if (supply_.spares_ != nullptr && supply_.spares_->offer(target_, piece, accept)) return true;
  if (supply_.only_counts_) {
    supply_.fetched_ += piece.size;
    return true;
  }
  for (const std::unique_ptr<io::File>& copy : copies()) {
    try {
      const io::Chunk chunk = copy->read(piece.offset, piece.size);
      supply_.fetched_ += chunk.before_gaps().size();
      if (accept(chunk.bytes())) return true;
    } catch (const io::Unreachable&) {
      supply_.note_unreachable(std::current_exception());
    }
  }
  supply_.throw_if_any_unreachable();
  return false;
}

Finding Supply::Pieces::explain_lack() {
  int error = error_in_opening_;
  for (const std::unique_ptr<io::File>& copy : copies()) {
    // A small remote file was only taken to have its size.
    const bool knows_its_version = target_.expected->pages || copy->local_path();
    if (knows_its_version && copy->changed()) return {Cause::kSourceChanged};
    if (const std::optional<io::Gap> gap = copy->failure()) error = gap->error;
  }
  if (error == EACCES || error == EPERM || error == EMFILE || error == ESTALE)
    return {Cause::kCannotRead, "", "in the copy: " + std::generic_category().message(error)};
  return {supply_.has_a_copy_moved_on() ? Cause::kSourceChanged : Cause::kUnrepaired};
}

}  // namespace dsverify::recover
