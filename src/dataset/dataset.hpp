// Which files a dataset consists of.
#pragma once

#include <string>
#include <vector>

#include "io/listing.hpp"

namespace dsverify::verify {

constexpr Bytes kManifestName = "dsverify.manifest";
constexpr Bytes kSidecarSuffix = ".dsverify";
constexpr Bytes kDataFileName = "data.mdb";

using File = io::Listing::Regular;

struct Dataset {
  // Throws io::Error. `db/data.mdb` means `db`.
  static Dataset locate(const std::string& path);
  // For one that need not exist yet.
  static Dataset of_folder(const std::string& path);
  static Dataset of_file(const std::string& path);

  // Fills in the members below. `own_files` are manifests that have a name of the user's choosing.
  void list(const std::vector<std::string>& excludes, const std::vector<std::string>& own_files,
            io::Context& context);

  std::string on_disk(Bytes path) const;
  std::string default_manifest() const;

  std::string root;         // the folder that paths start from
  std::string single_file;  // its name, if the dataset is one file

  io::Listing listing;                    // without lock files and manifests
  std::vector<std::string> manifests;     // those inside it
  std::vector<std::string> lock_folders;  // those that have a lock.mdb
};

// By its magic number, or by a name that only a database should have. Images are not opened, and a
// file that cannot be read is taken for a plain one: whoever reads it next reports that.
bool is_database(const Dataset& dataset, const File& file, io::Context& context);

}  // namespace dsverify::verify
