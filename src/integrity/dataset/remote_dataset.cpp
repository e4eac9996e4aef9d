#include "integrity/dataset/remote_dataset.hpp"

#include <algorithm>
#include <map>

#include "core/base/parallel.hpp"
#include "core/hash/digest.hpp"
#include "core/io/path.hpp"
#include "formats/manifest/sections.hpp"
#include "integrity/remote/connect.hpp"

namespace dsverify {
namespace {

using RemoteEntry = io::Remote::Entry;
using OddityKind = io::Listing::Oddity::Kind;

constexpr uint8_t kUnreadableEntry = RemoteEntry::kOddity + static_cast<uint8_t>(OddityKind::kUnreadable);

// An address that is signed for one file is refused for any other.
io::Remote::Reply look_if_allowed(io::Remote& remote, const std::string& path) {
  try {
    return remote.look_at(path);
  } catch (const io::Refused&) {
    return {EACCES};
  }
}

std::vector<RemoteEntry> look_for_each(const Dataset& dataset, std::vector<std::string> paths) {
  std::vector<RemoteEntry> entries(paths.size());
  const auto look = [&](size_t i) {
    const io::Remote::Reply reply = dataset.remote->look_at(dataset.on_disk(paths[i]));
    if (reply.error == 0) entries[i] = {std::move(paths[i]), RemoteEntry::kFile, reply.size};
    if (reply.error == EACCES) entries[i] = {std::move(paths[i]), kUnreadableEntry, EACCES};
  };
  parallel::for_each_index(paths.size(), look, parallel::kWaitsOnCalls);
  std::erase_if(entries, [](const RemoteEntry& entry) { return entry.path.empty(); });
  return entries;
}

// A store lists an object that it keeps gzipped by its size in the store. So a file is asked for its own size
// before it is taken to be cut.
void correct_sizes(const Dataset& dataset, const Dataset::Expected& expected,
                   std::vector<RemoteEntry>& entries) {
  std::vector<RemoteEntry*> doubtful;
  for (RemoteEntry& entry : entries) {
    const std::optional<uint64_t> due = expected.size_of ? expected.size_of(entry.path) : std::nullopt;
    if (entry.kind == RemoteEntry::kFile &&
        (due ? entry.size != *due : dataset.remote->may_list_packed_sizes()))
      doubtful.push_back(&entry);
  }
  const auto ask = [&](size_t i) {
    const io::Remote::Reply reply = dataset.remote->look_at(dataset.on_disk(doubtful[i]->path));
    if (reply.error == 0) doubtful[i]->size = reply.size;
  };
  parallel::for_each_index(doubtful.size(), ask, parallel::kWaitsOnCalls);
}

std::vector<RemoteEntry> entries_of(Dataset& dataset, const Dataset::Expected& expected) {
  if (!dataset.single_file.empty()) return look_for_each(dataset, {dataset.single_file});
  if (std::optional<std::vector<RemoteEntry>> entries = dataset.remote->list(dataset.root)) {
    correct_sizes(dataset, expected, *entries);
    return std::move(*entries);
  }
  if (!expected.files)
    throw io::Unreachable(dataset.root,
                          "it is no file, the server cannot list it, and no manifest names its files; if it "
                          "is a folder, run `dsverify manifest` on it at the source");
  dataset.may_have_more = true;
  return look_for_each(dataset, expected.files());
}

class RemoteListing {
 public:
  RemoteListing(const Dataset& dataset, const io::ListingRules& rules)
      : rules_(rules), device_(load<uint64_t>(view(hash::xxh128(dataset.root)), 0)) {}

  // In order of path.
  void add(const RemoteEntry& entry) {
    const Bytes name = io::name_of(entry.path);
    if (rules_.excludes && rules_.excludes(entry.path)) {
      listing_.excluded += entry.kind != RemoteEntry::kFolder && rules_.counts(name) ? 1U : 0U;
    } else if (entry.kind >= RemoteEntry::kOddity) {
      listing_.oddities.push_back({entry.path, static_cast<OddityKind>(entry.kind - RemoteEntry::kOddity),
                                   static_cast<int>(entry.size)});
    } else if (!io::stays_inside(entry.path)) {
      listing_.oddities.push_back({entry.path, OddityKind::kSpecial});
    } else if (entry.kind == RemoteEntry::kFolder) {
      folder(entry.path);
    } else {
      const io::Stamp stamp{device_, listing_.files.size() + 1, entry.size};
      listing_.files.push_back({listing_.paths.add(folder(io::folder_of(entry.path)), name), stamp});
    }
  }

  io::Listing finish() && {
    for (const auto& [text, path] : folders_) listing_.folders.push_back(path);
    return std::move(listing_);
  }

 private:
  io::Path folder(Bytes path) {
    if (path.empty()) return {};
    if (const auto known = folders_.find(path); known != folders_.end()) return known->second;
    const io::Path added = listing_.paths.add(folder(io::folder_of(path)), io::name_of(path));
    return folders_.emplace(path, added).first->second;
  }

  const io::ListingRules& rules_;
  uint64_t device_;
  io::Listing listing_;
  std::map<std::string, io::Path, std::less<>> folders_;
};

}  // namespace

Dataset Dataset::reach(const std::string& source, io::Context& context) {
  const std::optional<remote::Address> address = remote::Address::parse(source);
  if (!address) return locate(source);
  Dataset dataset;
  dataset.remote = remote::connect(*address, context);
  dataset.root = address->shown();
  dataset.located = stamp_of_remote_manifest(dataset);
  if (dataset.located || address->names_a_folder()) return dataset;

  const io::Remote::Reply itself = look_if_allowed(*dataset.remote, dataset.root);
  if (itself.error != 0 && itself.error != EISDIR && dataset.remote->has_folders())
    throw io::Error(io::Error::Access::kRead, dataset.root, itself.error);
  // Some stores mark a folder with an empty object.
  if (itself.error != 0 || (itself.size == 0 && io::extension_of(dataset.root).empty())) return dataset;
  dataset.root = address->shown_folder();
  if (address->file_name() != container::kDataFileName) dataset.single_file = address->file_name();
  dataset.located = stamp_of_remote_manifest(dataset);
  return dataset;
}

std::optional<io::Stamp> stamp_of_remote_manifest(const Dataset& dataset) try {
  const parallel::StorageCall call;
  std::string header(manifest::kHeaderSize, '\0');
  const io::Remote::Reply reply = dataset.remote->open(dataset.default_manifest())->read(0, header);
  if (reply.error != 0) return std::nullopt;
  return io::Stamp{.size = reply.size,
                   .changed_ns = static_cast<int64_t>(load<uint64_t>(view(hash::xxh128(header)), 0))};
} catch (const io::Refused&) {
  return std::nullopt;
}

void list_remote(Dataset& dataset, const io::ListingRules& rules, const Dataset::Expected& expected) {
  std::vector<RemoteEntry> entries = entries_of(dataset, expected);
  if (!dataset.remote->has_folders()) {
    for (const io::Path folder : expected.folders) entries.push_back({folder.text(), RemoteEntry::kFolder});
  }
  std::sort(entries.begin(), entries.end(),
            [](const RemoteEntry& a, const RemoteEntry& b) { return a.path < b.path; });
  RemoteListing listing(dataset, rules);
  for (const RemoteEntry& entry : entries) listing.add(entry);
  dataset.listing = std::move(listing).finish();
}

}  // namespace dsverify
