#include "formats/manifest/hub.hpp"

#include <functional>
#include <map>
#include <nlohmann/json.hpp>

#include "core/base/text.hpp"
#include "core/io/file.hpp"
#include "core/io/path.hpp"
#include "formats/manifest/dataset_card.hpp"

namespace dsverify::manifest {
namespace {

namespace fs = std::filesystem;
using Kind = hash::WholeDigest::Kind;

constexpr size_t kSha1Digits = 40;
constexpr size_t kSha256Digits = 64;
constexpr Bytes kClientFolder = ".cache/huggingface";
constexpr Bytes kMetadataEnding = ".metadata";
constexpr const char* kCardName = "README.md";
constexpr uint64_t kLargestCard = 4 * kMiB;
constexpr uint64_t kLargestTree = kGiB;
// The Hub keeps anything larger in LFS.
constexpr uint64_t kLargestGitBlob = 10 * kMiB;

bool is_hash(Bytes text) {
  return (text.size() == kSha1Digits || text.size() == kSha256Digits) && from_hex(text);
}

// Empty if it cannot be read: the files that it speaks for are then reported as not listed.
std::string content_of(const fs::path& path, uint64_t limit) {
  try {
    return io::read_start(path, limit);
  } catch (const io::Error&) {
    return {};
  }
}

void for_each_file(const fs::path& folder,
                   const std::function<void(const fs::directory_entry&, const std::string& path)>& on_file) {
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error);
       !error && entry != fs::recursive_directory_iterator(); entry.increment(error))
    on_file(*entry, entry->path().lexically_relative(folder));
}

// The client writes a file under a name such as HASH.incomplete or NAME.HASH.RANDOM.incomplete, and renames
// it when it is whole. Empty for any other name.
std::string hash_of_incomplete(Bytes name) {
  if (!name.ends_with(".incomplete")) return {};
  for (Bytes rest = name; rest.find('.') != Bytes::npos;) {
    rest = io::without_extension(rest);
    if (const Bytes part = rest.substr(rest.rfind('.') + 1); is_hash(part)) return std::string(part);
  }
  return {};
}

// No loader takes such a file for samples.
bool is_documentation(Bytes path) {
  const Bytes name = io::name_of(path);
  return name.starts_with('.') || name.starts_with("LICENSE") || name.ends_with(".md") ||
         name.ends_with(".py");
}

struct HubFile {
  std::string hash;
  std::optional<uint64_t> size{};
  std::string commit{};  // that it was downloaded for
};

using HubFiles = std::map<std::string, HubFile>;

// Recent clients keep the whole listing of a commit, which also has the sizes.
std::optional<HubFiles> read_tree(const fs::path& trees, const std::string& commit) {
  const auto tree =
      nlohmann::json::parse(content_of(trees / (commit + ".json"), kLargestTree), nullptr, false);
  if (!tree.contains("files") || !tree["files"].is_object()) return std::nullopt;
  HubFiles files;
  for (const auto& [path, listed] : tree["files"].items()) {
    const char* field =
        listed.contains("lfs_sha256") && listed["lfs_sha256"].is_string() ? "lfs_sha256" : "blob_id";
    if (!listed.contains(field) || !listed[field].is_string() || !io::stays_inside(path)) continue;
    HubFile file{.hash = listed[field].get<std::string>(), .commit = commit};
    if (listed.contains("size") && listed["size"].is_number_unsigned())
      file.size = listed["size"].get<uint64_t>();
    if (is_hash(file.hash)) files[path] = std::move(file);
  }
  return files;
}

class Download {
 public:
  explicit Download(fs::path folder) : folder_(std::move(folder)) {}

  // Each file is a link to a blob that is named by its hash. That blob may itself be a link, to a name that
  // is no SHA-256.
  void read_snapshot() {
    commit_ = folder_.filename();
    for_each_file(folder_, [&](const fs::directory_entry& entry, const std::string& path) {
      std::error_code not_a_link;
      const fs::path target = fs::read_symlink(entry.path(), not_a_link);
      if (target.parent_path().filename() == "blobs" && is_hash(target.filename().native()))
        files_[path] = {.hash = target.filename(), .commit = commit_};
    });
    const fs::path repository = folder_.parent_path().parent_path();
    std::error_code ignored;
    for_each_file(repository / "blobs", [&](const fs::directory_entry& entry, const std::string& name) {
      const std::string hash = hash_of_incomplete(name);
      if (!hash.empty() && !fs::exists(repository / "blobs" / hash, ignored))
        incomplete_[hash] = entry.path();
    });
    const bool shares_blobs = std::distance(fs::directory_iterator(folder_.parent_path(), ignored), {}) > 1;
    settle(read_tree(repository / "trees", commit_), shares_blobs);
  }

  // Each file has three lines of metadata: the commit, the hash, and the time. The commit that was asked for
  // last is the one that is meant.
  void read_local_folder() {
    std::pair<double, std::string> latest;
    for_each_file(
        folder_ / kClientFolder / "download", [&](const fs::directory_entry& entry, const std::string& path) {
          if (const std::string hash = hash_of_incomplete(io::name_of(path)); !hash.empty())
            incomplete_[hash] = entry.path();
          const std::string text = path.ends_with(kMetadataEnding) ? content_of(entry.path(), kKiB) : "";
          const std::vector<Line> lines = lines_of(text);
          if (lines.size() < 3 || !is_hash(lines[0].text) || !is_hash(lines[1].text)) return;
          files_[path.substr(0, path.size() - kMetadataEnding.size())] = {
              .hash = std::string(lines[1].text), .commit = std::string(lines[0].text)};
          latest =
              std::max(latest, {parse_number<double>(lines[2].text).value_or(0), std::string(lines[0].text)});
        });
    commit_ = latest.second;
    settle(read_tree(folder_ / kClientFolder / "trees", commit_), false);
  }

  std::optional<ChecksumList> to_list() {
    if (files_.empty()) return std::nullopt;
    ChecksumList list{.from_hub = true, .flaws = std::move(flaws_)};
    list.contents.excludes = {std::string(kClientFolder)};
    std::set<std::string> paths;
    for (const auto& [path, file] : files_) {
      if (!io::stays_inside(path)) continue;
      Entry& entry = list.contents.files.emplace_back(
          Entry{list.contents.paths.add(path), file.size.value_or(kUnknownSize)});
      from_hex(file.hash).value_or("").copy(entry.digest.data(), entry.digest.size());
      list.kinds.push_back(kind_of(path, file.hash, entry.digest));
      paths.insert(paths.end(), path);
    }
    for (std::string& split : splits_without_files(content_of(folder_ / kCardName, kLargestCard), paths))
      list.flaws.push_back({Cause::kDeclaredSplitAbsent, kCardName, std::move(split)});
    return list;
  }

 private:
  bool is_here(const std::string& path) const {
    std::error_code ignored;
    return fs::exists(fs::symlink_status(folder_ / path, ignored));
  }

  // Decides which files belong to the commit, and what is wrong with the rest.
  void settle(const std::optional<HubFiles>& tree, bool shares_blobs) {
    // The metadata of an earlier commit's file stays behind when the file is removed.
    std::erase_if(files_, [&](const auto& each) {
      const auto& [path, file] = each;
      const bool is_still_due = tree && tree->contains(path) && tree->at(path).hash == file.hash;
      return file.commit != commit_ && !is_still_due && !is_here(path);
    });
    if (tree) return hold_to(*tree);
    // The client renews the metadata of an unchanged file too, but only of one that it was asked for.
    for (const auto& [path, file] : files_) {
      if (file.commit != commit_) flaws_.push_back({Cause::kCommitsUnproven, path});
      incomplete_.erase(file.hash);
    }
    for (const auto& [hash, place] : incomplete_)
      flaws_.push_back(
          {shares_blobs ? Cause::kDownloadMayBeUnfinished : Cause::kDownloadUnfinished, "", place});
  }

  void hold_to(const HubFiles& tree) {
    // The client never removes a file that a later commit has dropped.
    for (auto file = files_.begin(); file != files_.end();) {
      const bool dropped = file->second.commit != commit_ && !tree.contains(file->first);
      if (dropped && !is_documentation(file->first)) flaws_.push_back({Cause::kOtherCommit, file->first});
      file = dropped && is_documentation(file->first) ? files_.erase(file) : std::next(file);
    }
    for (const auto& [path, due] : tree) {
      const auto known = files_.find(path);
      if (known != files_.end() && known->second.hash != due.hash) {
        if (known->second.commit != commit_) flaws_.push_back({Cause::kOtherCommit, path});
      } else if (known != files_.end() || is_here(path)) {
        files_[path] = due;
      } else {
        flaws_.push_back(
            {incomplete_.contains(due.hash) ? Cause::kDownloadUnfinished : Cause::kNotDownloaded, path});
      }
    }
  }

  // In a repository whose Git uses SHA-256, only trying tells Git's hashes from LFS's.
  Kind kind_of(const std::string& path, Bytes hex, const hash::Sha256& digest) const {
    if (hex.size() == kSha1Digits) return Kind::kGitSha1;
    if (commit_.size() == kSha1Digits) return Kind::kSha256;
    const std::string content = content_of(folder_ / path, kLargestGitBlob);
    hash::WholeDigest as_blob(Kind::kGitSha256, content.size());
    as_blob.update(content);
    return as_blob.finish() == digest ? Kind::kGitSha256 : Kind::kSha256;
  }

  fs::path folder_;
  std::string commit_;
  HubFiles files_;
  std::map<std::string, std::string> incomplete_;  // where each lies, by the hash that it was to have
  std::vector<DownloadFlaw> flaws_;
};

}  // namespace

std::optional<ChecksumList> read_hub_download(const fs::path& folder) {
  Download download(folder);
  if (folder.parent_path().filename() == "snapshots" && is_hash(folder.filename().native())) {
    download.read_snapshot();
  } else {
    download.read_local_folder();
  }
  return download.to_list();
}

}  // namespace dsverify::manifest
