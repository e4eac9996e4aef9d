#include "integrity/dataset/dataset.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "core/base/slices.hpp"
#include "core/base/text.hpp"
#include "core/io/atomic_file.hpp"
#include "core/io/path.hpp"
#include "formats/manifest/signature.hpp"
#include "formats/media/sample/impostor.hpp"
#include "integrity/dataset/remote_dataset.hpp"

namespace dsverify {

namespace {

using container::is_database;
using container::kLockSuffix;

constexpr Bytes kDecimalDigits = "0123456789";

// As a partial file, it is no part of a dataset to any release.
std::string name_of_journal(Work work) {
  constexpr auto kEndings = std::to_array<Bytes>({"sync", "journal", "undo"});
  return std::string(io::Partial::kMark).append(kEndings.at(static_cast<size_t>(work)));
}

// Whether a container's name is at the start of this one, as a.tar is in a.tar.00.
bool starts_with_name_of_container(Bytes name) {
  for (; !name.empty(); name.remove_suffix(1)) {
    if (container::promised_format(name) != nullptr) return true;
  }
  return false;
}

// The paths that `split` may have given the piece `step` further on. It counts in the last letter, or in the
// last number, which may have an ending after it if it follows the container's name: a.tar.000.gz.part.
std::vector<std::string> paths_of_piece(Bytes path, int step) {
  std::vector<std::string> paths{std::string(path)};
  paths[0].back() = static_cast<char>(path.back() + step);
  const Bytes name = io::name_of(path);
  const size_t end = name.find_last_of(kDecimalDigits) + 1;
  const size_t begin = name.substr(0, end).find_last_not_of(kDecimalDigits) + 1;
  const std::optional<uint32_t> number = parse_number<uint32_t>(name.substr(begin, end - begin));
  if (number && (end == name.size() || starts_with_name_of_container(name.substr(0, begin)))) {
    paths.push_back(
        io::join(io::folder_of(path), fmt::format("{}{:0{}}{}", name.substr(0, begin),
                                                  int64_t{*number} + step, end - begin, name.substr(end))));
  }
  return paths;
}

// The next piece, or else the one before, if this is one of those that `split` makes of a container:
// a.tar.00, a.part01, or xaa by default.
std::optional<std::string> neighbouring_piece(const io::Listing& listing, Bytes path) {
  const std::string stem(path.substr(0, path.size() - std::min<size_t>(path.size(), 2)));
  const bool lettered = listing.find(stem + "aa") != nullptr && listing.find(stem + "ab") != nullptr;
  if (!lettered && !io::extension_of(path).starts_with("part") &&
      !starts_with_name_of_container(io::name_of(path)))
    return std::nullopt;
  for (const int step : {1, -1}) {
    for (std::string& other : paths_of_piece(path, step)) {
      if (listing.find(other) != nullptr) return std::move(other);
    }
  }
  return std::nullopt;
}

// Whole shards may be numbered as pieces are, and then the one before or after starts as this one does. In
// tar that says nothing, since a piece often starts with a header.
bool is_piece(const Dataset& dataset, const std::string& path, const container::Format& format,
              io::Context& context) {
  const std::optional<std::string> neighbour = neighbouring_piece(dataset.listing, path);
  if (!neighbour) return false;
  if (format.holds == container::Holds::kShard) return true;
  const io::Opened opened = dataset.open(*neighbour, context);
  return !opened.file || container::claimed_format(*opened.file) != &format;
}

bool is_manifest_name(Bytes name) { return name == kManifestName || name.ends_with(kSidecarSuffix); }

bool is_side_file(Bytes name) {
  const size_t dot = name.rfind('.');
  if (dot == Bytes::npos || !is_manifest_name(name.substr(0, dot))) return false;
  const Bytes ending = name.substr(dot + 1);
  return ending == side::kOrigin || ending.starts_with(side::kKept) || ending.starts_with(side::kStaged);
}

// A file such as x-lock is one only beside a database x.
std::set<const File*> locks_of_single_files(const Dataset& dataset, io::Context& context) {
  std::vector<const File*> candidates;
  for (const File& file : dataset.listing.files) {
    if (file.path.name().ends_with(kLockSuffix)) candidates.push_back(&file);
  }
  const auto confirm = [&](size_t i) {
    std::string locked = candidates[i]->path.text();
    locked.resize(locked.size() - kLockSuffix.size());
    const File* database = dataset.listing.find(locked);
    if (!is_database(database != nullptr ? format_of(dataset, *database, context)
                                         : container::promised_format(locked)))
      candidates[i] = nullptr;
  };
  parallel::for_each_index(candidates.size(), confirm, parallel::kWaitsOnCalls);
  return {candidates.begin(), candidates.end()};
}

}  // namespace

Dataset Dataset::locate(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) throw io::Error(io::Error::Access::kRead, path);
  if (S_ISDIR(status.st_mode)) return of_folder(path);
  if (!S_ISREG(status.st_mode)) throw io::Error(io::Error::Access::kRead, path, ESPIPE);
  return of_file(path);
}

Dataset Dataset::of_folder(const std::string& path) {
  Dataset dataset;
  dataset.root = path;
  dataset.located = io::Stamp::of(path);
  return dataset;
}

Dataset Dataset::of_file(const std::string& path) {
  Dataset dataset;
  const std::filesystem::path file(path);
  dataset.root = file.has_parent_path() ? file.parent_path() : ".";
  if (file.filename() != container::kDataFileName) dataset.single_file = file.filename();
  dataset.located = io::Stamp::of(dataset.root);
  return dataset;
}

Dataset Dataset::of_path(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored) ? of_folder(path) : of_file(path);
}

io::Opened Dataset::open(Bytes path, io::Context& context) const {
  if (!remote) return io::try_to_open(on_disk(path), context);
  if (const File* listed = listing.find(path))
    return {std::make_unique<io::RemoteFile>(remote, on_disk(path), listed->stamp, context)};
  return io::try_to_open(remote, on_disk(path), context);
}

bool Dataset::has(Bytes path) const {
  if (remote) return remote->look_at(on_disk(path)).error != ENOENT;
  return finds_on_disk(on_disk(path));
}

bool Dataset::finds_on_disk(const std::string& path) const {
  if (!io::Stamp::of(path)) return false;
  if (!is_manifest_name(io::name_of(path))) *relies_on_unlisted = true;
  return true;
}

bool Dataset::was_replaced() const {
  if (remote) return located && located != stamp_of_remote_manifest(*this);
  return located && !located->same_file(io::Stamp::of(root).value_or(io::Stamp{}));
}

std::string Dataset::on_disk(Bytes path) const { return io::join(root, path); }

std::string Dataset::default_manifest() const {
  return on_disk(single_file.empty() ? kManifestName : single_file + std::string(kSidecarSuffix));
}

std::string Dataset::side_file(Bytes ending) const {
  return std::string(io::name_of(default_manifest())).append(".").append(ending);
}

std::string Dataset::journal(Work work) const {
  return on_disk(name_of_journal(work) +
                 (single_file.empty() ? "" : to_hex(view(hash::xxh128(single_file)))));
}

std::optional<std::string> Dataset::unfinished(Work work) const {
  const std::string name = name_of_journal(work);
  if (!remote && io::Stamp::of(journal(work))) return single_file;
  std::error_code ignored;
  const std::filesystem::path real = remote ? "" : std::filesystem::canonical(on_disk(single_file), ignored);
  for (std::filesystem::path above = real; above.has_relative_path();) {
    above = above.parent_path();
    if (io::Stamp::of(above / name)) return above;
  }
  for (const std::string& partial : partials) {
    if (io::name_of(partial).starts_with(name)) return std::string(io::folder_of(partial));
  }
  return std::nullopt;
}

void Dataset::list(const std::vector<std::string>& globs, const std::vector<std::string>& own_files,
                   io::Context& context, const Expected& expected) {
  excludes = globs;
  if (!single_file.empty() && !remote) {
    if (context.fresh_times) io::refresh_times(AT_FDCWD, on_disk(single_file).c_str());
    listing.files.push_back(
        {listing.paths.add(single_file), io::Stamp::of(on_disk(single_file)).value_or(io::Stamp{})});
    return;
  }
  io::ListingRules rules{.counts = [](Bytes name) { return !is_bookkeeping(name); },
                         .fresh_times = context.fresh_times};
  if (!globs.empty()) rules.excludes = [&](Bytes path) { return io::matches_any(globs, path); };
  if (remote) {
    list_remote(*this, rules, expected);
  } else {
    listing = io::list_tree(root, rules, context.monitor);
  }
  std::vector<io::Stamp> own;
  for (const std::string& path : own_files) {
    if (const auto stamp = io::Stamp::of(path)) own.push_back(*stamp);
    if (const auto stamp = path.empty() ? std::nullopt : io::Stamp::of(signature_of(path)))
      own.push_back(*stamp);
  }
  const std::set<const File*> locks = locks_of_single_files(*this, context);
  const auto is_no_data = [&](const File& file) {
    return is_bookkeeping(file.path.name()) || locks.contains(&file) ||
           std::any_of(own.begin(), own.end(),
                       [&](const io::Stamp& stamp) { return stamp.same_file(file.stamp); });
  };
  for (const File& file : parallel::take_out_if(listing.files, is_no_data)) {
    const Bytes name = file.path.name();
    if (name == container::kLockFileName) lock_folders.push_back(file.path.folder().text());
    if (is_manifest_name(name)) manifests.push_back(file.path.text());
    if (io::Partial::has_name(name)) partials.push_back(file.path.text());
  }
  if (!single_file.empty()) return;
  by_products = ByProducts::taken_from(listing);
  std::erase_if(manifests, is_in_version_control);
  std::erase_if(lock_folders, is_in_version_control);
}

std::vector<io::FileSystem> Dataset::file_systems() const {
  std::set<uint64_t> devices;
  std::vector<io::FileSystem> found;
  for (const File& file : listing.files) {
    if (devices.insert(file.stamp.device).second)
      found.push_back(io::FileSystem::of(on_disk(file.path.text())));
  }
  return found;
}

bool is_bookkeeping(Bytes name) {
  return name == container::kLockFileName || is_manifest_name(name) || is_signature_name(name) ||
         is_side_file(name) || io::Partial::has_name(name);
}

std::string signature_of(Bytes manifest) { return std::string(manifest).append(manifest::kSignatureSuffix); }

bool is_signature_name(Bytes name) {
  return name.ends_with(manifest::kSignatureSuffix) &&
         is_manifest_name(name.substr(0, name.size() - manifest::kSignatureSuffix.size()));
}

const container::Format* format_of(const Dataset& dataset, const File& file, io::Context& context) {
  const Bytes name = file.path.name();
  if (name.starts_with("._") || sample::has_image_extension(name)) return nullptr;
  const container::Format* promised = container::promised_format(name);
  if (is_database(promised) || file.stamp.size < container::kShortestClaimed) return promised;
  const io::Opened opened = dataset.open(file.path.text(), context);
  const container::Format* format = opened.file ? container::recognised_format(name, *opened.file) : promised;
  if (promised != nullptr || format == nullptr || is_database(format)) return format;
  return is_piece(dataset, file.path.text(), *format, context) ? nullptr : format;
}

}  // namespace dsverify
