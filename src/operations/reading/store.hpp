// Where a reader's values lie. A store only fetches them: the reader holds them to their digests.
#pragma once

#include <memory>
#include <optional>
#include <stdexcept>

#include "core/hash/digest.hpp"
#include "formats/container/record.hpp"

namespace dsverify::reading {

// What is known of a record before it is read. A manifest's index has only the digest.
struct Facts {
  hash::Sha256 digest{};  // of its value; or without one, of the header before it in an archive
  uint64_t offset = container::kNotStored;  // in an archive
  uint64_t size = 0;                        // in an archive or a folder
  hash::WholeDigest::Kind digest_kind = hash::WholeDigest::Kind::kSha256;
  bool has_digest = true;
  bool was_found = true;  // when its archive was opened
  std::array<char, 5> unused{};
};

// The data does not give a value. Its message says why.
class Lost : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A commit has come between the opening of a database and the end of a read, which may have met reused pages.
class Overtaken : public Lost {
 public:
  Overtaken() : Lost("the database is being written to faster than it can be read") {}
};

// It stands for its files as they were when it was made, and may be used from many threads.
// Making one and fetching throw Lost, and io::Error for what is no fault of the data.
class Store {
 public:
  virtual ~Store() = default;
  virtual std::string fetch(Bytes key, const Facts& facts) const = 0;
  // Throws Overtaken if what it has fetched may be no record's value.
  virtual void require_current() const {}
};

// So many bytes before a member say which it is.
constexpr uint64_t kMemberHeaderSize = 512;

// The main tree has the empty name.
std::unique_ptr<Store> open_database(const std::string& file, const std::string& tree);
std::unique_ptr<Store> open_archive(const std::string& file);
std::unique_ptr<Store> open_folder(const std::string& folder);

}  // namespace dsverify::reading
