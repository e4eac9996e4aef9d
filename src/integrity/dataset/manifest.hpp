// One manifest or checksum list, and how its paths map to a dataset's.
#pragma once

#include <memory>
#include <span>

#include "formats/manifest/checksum_list.hpp"
#include "formats/manifest/reader.hpp"
#include "integrity/dataset/run.hpp"

namespace dsverify {

// What a manifest describes: a folder of a dataset, or one file.
struct Domain {
  // By the path of a manifest that has one of the usual names.
  static Domain described_by(Bytes manifest);

  std::string path{};
  bool one_file = false;

  bool contains(Bytes dataset_path) const;
};

struct Manifest {
  std::string path;                            // on disk
  std::unique_ptr<manifest::Reader> reader{};  // null for a checksum list, and if it could not be read
  manifest::ChecksumList list{};
  std::optional<Finding> failure{};  // why it cannot be used
  hash::Xxh128 checksum{};
  std::string digest{};  // the labelled SHA-256 of its bytes, if it is pinned
  std::string signer{};  // if a signature was asked for

  std::string signature{};  // if it was checked, or is to be copied
  Domain scope{};           // the part of the dataset that it describes
  std::string prefix{};     // what it calls that part; empty unless it was made of a folder above

  const manifest::Contents& contents() const { return reader ? reader->contents() : list.contents; }
  // How the digest of one of its files was made, unless that is a database.
  hash::WholeDigest::Kind kind_of(const manifest::Entry& entry) const;
  bool ignores(Cause cause) const;
  bool excludes(Bytes dataset_path) const;
  // For the path of a by-product in its scope: whether it lists that file or folder, or was told to.
  bool takes_in(Bytes dataset_path) const;

  // The files that it lists in its scope, or in a part of that.
  std::span<const manifest::Entry> entries() const { return entries_in(scope); }
  std::span<const manifest::Entry> entries_in(const Domain& part) const;
  // The folders that it lists in its scope.
  std::span<const io::Path> folders() const;
  // The dataset's name for one of those, and the reverse.
  std::string to_dataset(io::Path listed) const;
  std::string to_listed(Bytes dataset_path) const;
};

struct Opening {
  bool chosen = false;    // by the user, so that it may be a checksum list, or come from a pipe
  std::string pin{};      // the labelled SHA-256 that its bytes must have, if any
  std::string signers{};  // the file of the keys that may have signed it, if it has to be signed

  std::shared_ptr<io::Remote> remote{};  // where it lies, if not on this machine
  bool to_be_copied = false;  // it must not change once it is open, and its signature is wanted too

  bool is_pinned() const { return !pin.empty() || !signers.empty(); }
};

// It has still to be aimed at a part of the dataset.
Manifest open_manifest(const std::string& path, const Opening& opening, const std::string& tmp_dir);

// Whether the file starts as a manifest does.
bool is_manifest(const std::string& path);

// Runs `use`, and reports the manifest if it turns out to be damaged or unreadable. Says whether all went
// well.
bool consult(Run& run, const std::string& manifest_path, const std::function<void()>& use);

// For one that lies where the dataset does: whether another whole manifest has taken its place.
bool was_superseded(const Manifest& manifest, const Dataset& dataset);

// Reads all of a manifest, and warns of damage in the parts that the run has had no need of.
void warn_if_damaged_elsewhere(Run& run, const Manifest& manifest);

// Counts and names the files in `part` that one lists and the other does not, or lists with other contents.
// Both describe all of it, but either may leave out by-products. Null if there are none.
std::optional<Finding> disagreement(const Manifest& one, const Manifest& other, const Domain& part);

}  // namespace dsverify
