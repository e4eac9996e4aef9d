// Which files a dataset consists of.
#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include "core/io/file_system.hpp"
#include "core/io/listing.hpp"
#include "core/io/remote.hpp"
#include "formats/container/formats.hpp"
#include "integrity/dataset/by_products.hpp"

namespace dsverify {

constexpr Bytes kManifestName = "dsverify.manifest";
constexpr Bytes kSidecarSuffix = ".dsverify";

using File = io::Listing::Regular;

// The commands that change a dataset through a journal. A repair counts as a sync.
enum class Work { kSync, kClean, kUndo };

// Files beside a manifest, whose names begin as its does. They are no part of the dataset.
namespace side {
constexpr Bytes kOrigin = "origin";
constexpr Bytes kKept = "kept-";
constexpr Bytes kStaged = "new-";
}  // namespace side

struct Dataset {
  // Throws io::Error. `db/data.mdb` means `db`.
  static Dataset locate(const std::string& path);
  // The same, for one that may be on another machine. It also throws io::Unreachable.
  static Dataset reach(const std::string& source, io::Context& context);
  // For one that need not exist yet.
  static Dataset of_folder(const std::string& path);
  static Dataset of_file(const std::string& path);
  // As a folder if it is one now, and otherwise as a file.
  static Dataset of_path(const std::string& path);

  // What a manifest says is there, for a server that cannot list its files or has no folders.
  struct Expected {
    std::function<std::vector<std::string>()> files;
    std::span<const io::Path> folders;
    std::function<std::optional<uint64_t>(const std::string& path)> size_of;
  };
  // Fills in the members below. `own_files` are manifests that have a name of the user's choosing.
  void list(const std::vector<std::string>& globs, const std::vector<std::string>& own_files,
            io::Context& context, const Expected& expected = Expected());

  // Adds the by-products that are `wanted` to the listing. Nothing may point into its files yet.
  void take_in(const std::function<bool(Bytes path)>& wanted) { by_products.put_back(listing, wanted); }

  // The same place, for a listing of its own.
  Dataset unlisted() const {
    return {.remote = remote, .root = root, .single_file = single_file, .located = located};
  }

  io::Opened open(Bytes path, io::Context& context) const;
  // Whether something is there, listed or not.
  bool has(Bytes path) const;
  // The same for a path on this machine, which may lie outside the dataset.
  bool finds_on_disk(const std::string& path) const;

  // For a remote dataset it is an address, which has no secret in it.
  std::string on_disk(Bytes path) const;
  std::string default_manifest() const;
  // Its path in the dataset. `ending` starts with one of the names in `side`.
  std::string side_file(Bytes ending) const;
  // On disk. It is there only while that work is unfinished.
  std::string journal(Work work) const;
  // The folder that has such a journal: this one, one above it, or one inside it if it is listed.
  std::optional<std::string> unfinished(Work work) const;
  // Whether its path has come to lead elsewhere since it was located, as when a link is switched.
  bool was_replaced() const;
  // Those that its files lie on, once it is listed.
  std::vector<io::FileSystem> file_systems() const;

  std::shared_ptr<io::Remote> remote{};  // null on this machine
  std::string root;                      // the folder that paths start from
  std::string single_file;               // its name, if the dataset is one file

  std::optional<io::Stamp> located;  // the folder as it was; of a remote dataset, its manifest

  bool may_have_more = false;  // its server cannot list it, so only the expected files were looked for
  std::vector<std::string> excludes{};      // the globs that it was listed without
  io::Listing listing{};                    // without lock files, manifests and their signatures
  ByProducts by_products{};                 // those that the listing is without
  std::vector<std::string> manifests{};     // those inside it
  std::vector<std::string> partials{};      // files that dsverify was writing, or still is
  std::vector<std::string> lock_folders{};  // those that have a database's lock file
  // Whether has() or finds_on_disk() has found something other than a manifest. The listing then does not
  // show all that a verdict rests on.
  std::shared_ptr<std::atomic<bool>> relies_on_unlisted = std::make_shared<std::atomic<bool>>();
};

// Whether a file of this name is dsverify's own or a database's lock, and so no part of a dataset.
bool is_bookkeeping(Bytes name);

// The path of a manifest's signature.
std::string signature_of(Bytes manifest);
// Whether a file of this name signs a manifest that has one of the usual names.
bool is_signature_name(Bytes name);

// Null for a plain file. A name that only a database should have settles it; otherwise the first bytes do,
// and then the name. Images are not opened, and whoever reads a file next reports a failure to.
const container::Format* format_of(const Dataset& dataset, const File& file, io::Context& context);

}  // namespace dsverify
