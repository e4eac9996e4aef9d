#include "operations/reading/store.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include "core/io/file.hpp"
#include "core/io/path.hpp"
#include "core/report/phrases.hpp"
#include "dsverify/dsverify.hpp"
#include "formats/container/lmdb/lookup.hpp"
#include "formats/manifest/checksum_list.hpp"

namespace dsverify::reading {
namespace {

[[noreturn]] void fail_to_read(const std::string& path, int error) {
  constexpr std::array kOfTheData = {ENOENT, ENOTDIR, EISDIR, ELOOP, ESPIPE, EIO, ESTALE, EBADMSG, EUCLEAN};
  if (std::ranges::count(kOfTheData, error) == 0) throw io::Error(io::Error::Access::kRead, path, error);
  throw Lost(printable(io::name_of(path)) + " cannot be read: " + std::generic_category().message(error));
}

// Unlike an io::File it shares no buffers, whose lock a fork could leave held, and it follows the file's
// size.
class PlainFile {
 public:
  explicit PlainFile(std::string path)
      : path_(std::move(path)), descriptor_(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (!descriptor_) fail_to_read(path_, errno);
  }

  uint64_t size() const {
    struct stat status {};
    if (::fstat(descriptor_.get(), &status) != 0) fail_to_read(path_, errno);
    return static_cast<uint64_t>(status.st_size);
  }

  std::string read(uint64_t offset, uint64_t length) const {
    if (length > 16 * kMiB && offset + length > size()) fail_as_cut();
    std::string bytes(length, '\0');
    const auto [got, error] = descriptor_.read_at(offset, bytes, length);
    if (error != 0) fail_to_read(path_, error);
    if (got < length) fail_as_cut();
    return bytes;
  }

 private:
  [[noreturn]] void fail_as_cut() const {
    throw Lost(fmt::format("{} is truncated: it ends after {} bytes", printable(io::name_of(path_)),
                           report::number(size())));
  }

  std::string path_;
  io::Descriptor descriptor_;
};

lmdb::Head head_of(const std::string& path) {
  Monitor uncounted;
  io::Context context{uncounted};
  const io::Opened opened = io::try_to_open(path, context);
  if (!opened.file) fail_to_read(path, opened.error);
  lmdb::Head head = lmdb::read_head(*opened.file);
  if (head.state != lmdb::Head::State::kWalkable)
    throw Lost(printable(io::name_of(path)) + " does not start as an LMDB database does");
  return head;
}

class DatabaseStore final : public Store {
 public:
  DatabaseStore(const std::string& path, const std::string& tree) : head_(head_of(path)), file_(path) {
    const std::optional<lmdb::TreeRecord> found = lmdb::find_tree(read_, head_, tree);
    if (!found) throw Lost("its named database cannot be found");
    tree_ = *found;
  }

  std::string fetch(Bytes key, const Facts& facts) const override {
    lmdb::Lookup lookup = lmdb::look_up(read_, head_, tree_, key);
    // A digest shows whether a value is right, whatever became of the pages around it.
    if (lookup.value && !lookup.is_tree && (lookup.sound || facts.has_digest))
      return std::move(*lookup.value);
    throw Lost(lookup.sound ? "the database no longer has it" : "a page on the way to it is corrupt");
  }

  void require_current() const override {
    const size_t size = head_.raw.size() / 2;
    const std::string metas = file_.read(0, size) + file_.read(head_.page_size, size);
    if (head_.other_meta && metas != head_.raw) throw Overtaken();
  }

 private:
  lmdb::Head head_;
  PlainFile file_;
  lmdb::ReadRange read_ = [this](uint64_t offset, uint64_t size) { return file_.read(offset, size); };
  lmdb::TreeRecord tree_;
};

class ArchiveStore final : public Store {
 public:
  explicit ArchiveStore(const std::string& path) : file_(path) {}

  std::string fetch(Bytes /*key*/, const Facts& facts) const override {
    if (!facts.was_found) throw Lost("it was not to be found when the archive was opened");
    std::string value = file_.read(facts.offset, facts.size);
    if (!facts.has_digest &&
        hash::sha256(file_.read(facts.offset - kMemberHeaderSize, kMemberHeaderSize)) != facts.digest)
      throw Lost("the archive has been written anew since it was opened");
    return value;
  }

 private:
  PlainFile file_;
};

class FolderStore final : public Store {
 public:
  explicit FolderStore(std::string folder) : folder_(std::move(folder)) {}

  std::string fetch(Bytes key, const Facts& facts) const override {
    const PlainFile file(io::join(folder_, key));
    const uint64_t size = file.size();
    if (facts.size != manifest::kUnknownSize && size != facts.size)
      throw Lost(fmt::format("it has {} bytes, and should have {}", report::number(size),
                             report::number(facts.size)));
    return file.read(0, size);
  }

 private:
  std::string folder_;
};

}  // namespace

std::unique_ptr<Store> open_database(const std::string& file, const std::string& tree) {
  return std::make_unique<DatabaseStore>(file, tree);
}

std::unique_ptr<Store> open_archive(const std::string& file) { return std::make_unique<ArchiveStore>(file); }

std::unique_ptr<Store> open_folder(const std::string& folder) {
  return std::make_unique<FolderStore>(folder);
}

}  // namespace dsverify::reading
