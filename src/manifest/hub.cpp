#include "manifest/hub.hpp"

#include <functional>
#include <map>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "io/file.hpp"
#include "io/path.hpp"

namespace dsverify::manifest {
namespace {

namespace fs = std::filesystem;
using Kind = hash::WholeDigest::Kind;

constexpr size_t kSha1Digits = 40;
constexpr size_t kSha256Digits = 64;
constexpr Bytes kClientFolder = ".cache/huggingface";
constexpr Bytes kMetadataEnding = ".metadata";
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

struct HubFile {
  std::string hash;
  std::optional<uint64_t> size{};
};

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
        files_[path] = {target.filename()};
    });
    read_tree(folder_.parent_path().parent_path() / "trees");
  }

  // Each file has three lines of metadata: the commit, the hash, and the time.
  void read_local_folder() {
    std::pair<double, std::string> latest;
    for_each_file(
        folder_ / kClientFolder / "download", [&](const fs::directory_entry& entry, const std::string& path) {
          const std::string text = path.ends_with(kMetadataEnding) ? content_of(entry.path(), kKiB) : "";
          const std::vector<Line> lines = lines_of(text);
          if (lines.size() < 3 || !is_hash(lines[0].text) || !is_hash(lines[1].text)) return;
          files_[path.substr(0, path.size() - kMetadataEnding.size())] = {std::string(lines[1].text)};
          latest =
              std::max(latest, {parse_number<double>(lines[2].text).value_or(0), std::string(lines[0].text)});
        });
    commit_ = latest.second;
    read_tree(folder_ / kClientFolder / "trees");
  }

  std::optional<ChecksumList> to_list() {
    if (files_.empty()) return std::nullopt;
    ChecksumList list{.from_hub = true, .not_downloaded = std::move(not_downloaded_)};
    list.contents.excludes = {std::string(kClientFolder)};
    for (const auto& [path, file] : files_) {
      if (!io::stays_inside(path)) continue;
      Entry& entry = list.contents.files.emplace_back(
          Entry{list.contents.paths.add(path), file.size.value_or(kUnknownSize)});
      from_hex(file.hash).value_or("").copy(entry.digest.data(), entry.digest.size());
      list.kinds.push_back(kind_of(path, file.hash, entry.digest));
    }
    return list;
  }

 private:
  // Recent clients keep the repository's whole listing, which also has the sizes.
  void read_tree(const fs::path& trees) {
    const auto tree =
        nlohmann::json::parse(content_of(trees / (commit_ + ".json"), kLargestTree), nullptr, false);
    if (!tree.contains("files") || !tree["files"].is_object()) return;
    for (const auto& [path, listed] : tree["files"].items()) {
      const char* field =
          listed.contains("lfs_sha256") && listed["lfs_sha256"].is_string() ? "lfs_sha256" : "blob_id";
      if (!listed.contains(field) || !listed[field].is_string() || !io::stays_inside(path)) continue;
      HubFile file{listed[field].get<std::string>()};
      if (listed.contains("size") && listed["size"].is_number_unsigned())
        file.size = listed["size"].get<uint64_t>();
      if (is_hash(file.hash)) take_from_tree(path, std::move(file));
    }
  }

  void take_from_tree(const std::string& path, HubFile file) {
    std::error_code ignored;
    if (const auto known = files_.find(path); known != files_.end()) {
      // Otherwise it is of another commit.
      if (known->second.hash == file.hash) known->second = std::move(file);
    } else if (fs::exists(fs::symlink_status(folder_ / path, ignored))) {
      files_[path] = std::move(file);
    } else {
      not_downloaded_.push_back(path);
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
  std::map<std::string, HubFile> files_;
  std::vector<std::string> not_downloaded_;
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
