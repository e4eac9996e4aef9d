#include "core/io/remote.hpp"

#include "core/base/parallel.hpp"

namespace dsverify::io {
namespace {

constexpr uint64_t kDownloadPiece = 2 * kMiB;
constexpr unsigned kPiecesAtOnce = 8;

bool are_different_versions(uint64_t one, uint64_t other) { return one != 0 && other != 0 && one != other; }

}  // namespace

// One byte is asked for, since an address that is signed for GET refuses HEAD.
Remote::Reply Remote::look_at(const std::string& path) {
  const parallel::StorageCall call;
  char first = 0;
  try {
    return open(path)->read(0, {&first, 1});
  } catch (const Forbidden&) {
    return {EACCES};
  }
}

int Remote::download(const std::string& path, const std::function<void(Bytes)>& on_piece, uint64_t begin,
                     uint64_t end) {
  const auto has_changed = [&] { return Unreachable(path, "it changed while it was being read"); };
  const std::unique_ptr<Handle> handle = open(path);
  std::string start(std::min(kDownloadPiece, end - begin), '\0');
  const Reply first = handle->read(begin, start);
  if (first.error != 0) return first.error;
  on_piece({start.data(), first.got});
  end = std::min(end, first.size);
  if (end <= begin + kDownloadPiece) return 0;

  std::atomic<bool> has_two_versions = false;
  const auto read_piece = [&](uint64_t offset) {
    std::string piece(std::min(kDownloadPiece, end - offset), '\0');
    const Reply reply = handle->read(offset, piece);
    if (reply.got != piece.size() || reply.size != first.size) throw has_changed();
    if (are_different_versions(reply.version, first.version)) has_two_versions = true;
    return piece;
  };
  const auto fetch = [&](size_t i) -> parallel::Task {
    return [&on_piece, piece = read_piece(begin + (i + 1) * kDownloadPiece)] { on_piece(piece); };
  };
  parallel::in_order(divide_up(end - begin, kDownloadPiece) - 1, fetch, {kPiecesAtOnce});
  // A manifest starts with a checksum of all the rest, so this tells a new one from another mirror.
  if (has_two_versions && read_piece(begin) != start) throw has_changed();
  return 0;
}

RemoteFile::RemoteFile(std::shared_ptr<Remote> remote, std::string path, const Stamp& stamp, Context& context)
    : File(std::move(path), context), remote_(std::move(remote)), handle_(remote_->open(path_)) {
  stamp_ = stamp;
}

// A few hide the time of a request even on a fast link.
unsigned RemoteFile::readers() const {
  return parallel::calls_are_slow() ? 2 * kReadersOfASlowLink : kPiecesAtOnce;
}

std::unique_ptr<Source> RemoteFile::open_sibling(const std::string& name) const {
  return try_to_open(remote_, name, context()).file;
}

Descriptor::Transfer RemoteFile::transfer(uint64_t offset, std::span<char> out, size_t needed) const {
  const Remote::Reply reply = handle_->read(offset, out.first(needed));
  if (reply.error != 0 && reply.error != ENOENT) return {reply.got, reply.error};
  uint64_t earlier = 0;
  version_.compare_exchange_strong(earlier, reply.version);
  if (reply.error == ENOENT || reply.size != size()) changed_ = true;
  if (are_different_versions(earlier, reply.version)) has_two_versions_ = true;
  return {reply.got};
}

Opened try_to_open(const std::shared_ptr<Remote>& remote, std::string path, Context& context) {
  const Remote::Reply reply = remote->look_at(path);
  if (reply.error != 0) return {nullptr, reply.error};
  return {std::make_unique<RemoteFile>(remote, std::move(path), Stamp{.size = reply.size}, context)};
}

}  // namespace dsverify::io
