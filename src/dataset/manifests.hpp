// Finding the manifests that govern a dataset.
#pragma once

#include <deque>
#include <memory>

#include "dataset/run.hpp"
#include "manifest/checksum_list.hpp"
#include "manifest/reader.hpp"

namespace dsverify {

// A manifest or checksum list, and how its paths map to the dataset's.
struct Manifest {
  std::string path;                            // on disk
  std::unique_ptr<manifest::Reader> reader{};  // null for a checksum list, and if it could not be read
  manifest::ChecksumList list{};
  bool failed = false;
  hash::Xxh128 checksum{};

  std::string scope{};  // the part of the dataset that it governs: a folder, or one file
  bool one_file = false;
  std::string prefix{};  // what it calls that part

  const manifest::Contents& contents() const { return reader ? reader->contents() : list.contents; }
  bool ignores(Cause cause) const;

  // The dataset's name for a path that it lists; null outside its part.
  std::optional<std::string> to_dataset(Bytes listed) const;
  bool governs(Bytes dataset_path) const;
  bool excludes(Bytes dataset_path) const;
};

// Nearest first.
using Manifests = std::deque<Manifest>;

// The one named by `chosen` if that is not empty; else the dataset's own, or the nearest above it
// that lists something in it. Reports those that cannot be read.
Manifests find_main_manifest(Run& run, const std::string& chosen);

// Lists the dataset, without what its main manifest excludes and without the file `chosen`.
void list_dataset(Run& run, const Manifests& main, const std::string& chosen);
// Adds those inside a listed dataset.
void add_nested_manifests(Run& run, Manifests& manifests);

// Whether the file starts as a manifest does.
bool is_manifest(const std::string& path);

// Runs `use`, and reports the manifest if it turns out to be damaged or unreadable. Says whether all went
// well.
bool consult(Run& run, const std::string& manifest_path, const std::function<void()>& use);

}  // namespace dsverify
