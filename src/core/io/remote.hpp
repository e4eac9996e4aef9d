// Files on another machine. integrity/remote has the ways to get at them.
#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "core/hash/digest.hpp"
#include "core/io/file.hpp"

namespace dsverify::io {

// The far end cannot be asked, which says nothing of the data. It ends a command, so that no reader can take
// it for damage.
class Unreachable : public std::exception {
 public:
  Unreachable(const std::string& place, const std::string& reason)
      : message_("cannot read " + place + ": " + reason) {}
  const char* what() const noexcept override { return message_.c_str(); }

 private:
  std::string message_;
};

// The server will not give us this file. It may give others.
class Refused : public Unreachable {
 public:
  using Unreachable::Unreachable;
};

// To those who may not list a bucket, S3 says this of an absent object too.
class Forbidden : public Refused {
 public:
  using Refused::Refused;
};

// Paths are addresses as reports show them. Thread-safe. Its methods throw Unreachable and Cancelled.
class Remote {
 public:
  struct Reply {
    int error = 0;         // as a system call would give it
    uint64_t size = 0;     // of the whole file
    uint64_t version = 0;  // zero if the server does not say; mirrors may differ in it
    size_t got = 0;
  };

  class Handle {
   public:
    virtual ~Handle() = default;
    // Fills `out`, which is not empty, unless the file ends first.
    virtual Reply read(uint64_t offset, std::span<char> out) = 0;
  };

  struct Entry {
    // An oddity has its Listing::Oddity::Kind added to kOddity.
    enum Kind : uint8_t { kFile, kFolder, kOddity };

    std::string path;  // from the folder that was listed
    uint8_t kind = kFile;
    uint64_t size = 0;  // of an oddity, its error
  };

  // A file with the hash that its server gives for it.
  struct Published {
    std::string path;  // from the folder that was listed
    uint64_t size = 0;
    hash::WholeDigest::Kind kind{};
    hash::Sha256 digest{};
  };

  virtual ~Remote() = default;

  // It asks nothing of the server yet. The handle must not outlive this.
  virtual std::unique_ptr<Handle> open(const std::string& path) = 0;
  // All that is below a folder. Null if the server cannot say. Also throws Error.
  virtual std::optional<std::vector<Entry>> list(const std::string& folder) = 0;
  // Whether a folder can be there with nothing in it.
  virtual bool has_folders() const { return false; }
  // Whether the listing so far may have given the size of a file as it is stored, and not as it is read.
  virtual bool may_list_packed_sizes() const { return false; }

  virtual bool publishes_hashes() const { return false; }
  // Of all that is below a folder, in order of path. Also throws Error.
  virtual std::vector<Published> published(const std::string& /*folder*/) { return {}; }
  // One that will mean the same version later, if the server has such addresses.
  virtual std::string lasting_address(const std::string& path) const { return path; }

  // A file that is forbidden has the error EACCES.
  virtual Reply look_at(const std::string& path);
  // Passes on one version of a file, in order, from `begin` up to its end or to `end`. Returns the error, if
  // there is no such file.
  int download(const std::string& path, const std::function<void(Bytes)>& on_piece, uint64_t begin = 0,
               uint64_t end = UINT64_MAX);
};

class RemoteFile final : public File {
 public:
  // The stamp has the size that the file is taken to have.
  RemoteFile(std::shared_ptr<Remote> remote, std::string path, const Stamp& stamp, Context& context);

  // As far as the replies so far have shown.
  bool changed() const override { return changed_; }
  bool may_have_changed() const override { return changed_ || has_two_versions_; }
  unsigned readers() const override;
  std::unique_ptr<Source> open_sibling(const std::string& name) const override;

 private:
  Descriptor::Transfer transfer(uint64_t offset, std::span<char> out, size_t needed) const override;

  std::shared_ptr<Remote> remote_;
  std::unique_ptr<Remote::Handle> handle_;
  mutable std::atomic<uint64_t> version_ = 0;
  mutable std::atomic<bool> changed_ = false;
  mutable std::atomic<bool> has_two_versions_ = false;
};

Opened try_to_open(const std::shared_ptr<Remote>& remote, std::string path, Context& context);

}  // namespace dsverify::io
