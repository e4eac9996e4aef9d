#include "integrity/remote/hugging_face.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "core/base/machine.hpp"
#include "core/base/text.hpp"
#include "core/io/path.hpp"
#include "integrity/remote/http.hpp"

namespace dsverify::remote {
namespace {

using nlohmann::json;

std::optional<Address> hub_endpoint() {
  std::optional<Address> endpoint =
      Address::parse(first_set({variable("HF_ENDPOINT"), "https://huggingface.co"}));
  return endpoint && endpoint->is_http() ? endpoint : std::nullopt;
}

std::string stored_hub_token() {
  const std::string cache = first_set({variable("XDG_CACHE_HOME"), variable("HOME") + "/.cache"});
  const std::string home = first_set({variable("HF_HOME"), cache + "/huggingface"});
  std::string path = first_set({variable("HF_TOKEN_PATH"), home + "/token"});
  if (path.starts_with("~/")) path.replace(0, 1, variable("HOME"));
  // On a shared HF_HOME it may be someone else's.
  return ::access(path.c_str(), R_OK) == 0 ? io::read_start(path, 4 * kKiB) : "";
}

struct RepositoryName {
  explicit RepositoryName(const Address& address) {
    const std::vector<Bytes> names = fields_of(address.path, "/");
    if (address.host != "datasets" || names.size() < 2 || address.path.find("//") != Bytes::npos)
      throw io::Unreachable(address.shown(), "write it as hf://datasets/OWNER/NAME[@REVISION]");
    const size_t at = std::min(names[1].find('@'), names[1].size());
    id = io::join(names[0], names[1].substr(0, at));
    std::string written(names[1].substr(at));
    // Only the revisions that the Hub makes itself may have slashes that are not encoded.
    if (written == "@refs" && names.size() >= 4 && (names[2] == "convert" || names[2] == "pr"))
      written += "/" + io::join(names[2], names[3]);
    revision = written.size() > 1 ? percent_decoded(written.substr(1)) : "main";
    shown = address.origin() + "/" + id + written;
  }

  std::string id;  // OWNER/NAME
  std::string revision;
  std::string shown;  // the address of its top folder
};

// From a header such as <https://host/path?cursor=x>; rel="next".
std::string next_page_in(Bytes links) {
  const size_t relation = links.find("rel=\"next\"");
  const size_t begin = relation == Bytes::npos ? Bytes::npos : links.rfind('<', relation);
  return begin == Bytes::npos ? "" : std::string(links.substr(begin + 1, links.find('>', begin) - begin - 1));
}

class Repository final : public HttpServer {
 public:
  Repository(const Address& address, const Address& endpoint, const io::Context& context)
      : HttpServer(address, context),
        name_(address),
        endpoint_(endpoint.shown()),
        login_{.token = hub_token_for(endpoint), .from_netrc = true} {
    const Page page = fetch_page(name_.shown, [&] {
      return request_to(api() + "/revision/" + percent_encoded(name_.revision) + "?expand=sha");
    });
    const json answer = json::parse(page.body, nullptr, false);
    if (answer.contains("sha") && answer["sha"].is_string()) commit_ = answer["sha"];
    if (commit_.empty() || !from_hex(commit_))
      throw io::Unreachable(name_.shown, "the server names no commit");
  }

  HttpRequest request_for(const std::string& path) override {
    return request_to(endpoint_ + "/datasets/" + percent_encoded(name_.id, "/") + "/resolve/" + commit_ +
                      "/" + percent_encoded(inside(path), "/"));
  }

  Reply look_at(const std::string& path) override {
    return inside(path).empty() ? Reply{EISDIR} : HttpServer::look_at(path);
  }

  std::optional<std::vector<Entry>> list(const std::string& folder) override {
    std::vector<Entry> entries;
    for (const Published& file : published(folder)) entries.push_back({file.path, Entry::kFile, file.size});
    return entries;
  }

  bool publishes_hashes() const override { return true; }

  std::vector<Published> published(const std::string& folder) override {
    const std::lock_guard lock(listings_mutex_);
    if (!listings_.contains(folder)) listings_.emplace(folder, fetch_tree(folder));
    return listings_.at(folder);
  }

  std::string lasting_address(const std::string& path) const override {
    return "hf://datasets/" + name_.id + "@" + commit_ + path.substr(name_.shown.size());
  }

 private:
  std::string api() const { return endpoint_ + "/api/datasets/" + percent_encoded(name_.id, "/"); }
  std::string inside(const std::string& path) const {
    return path.substr(std::min(name_.shown.size() + 1, path.size()));
  }
  HttpRequest request_to(const std::string& url) const {
    return {.url = url, .login = login_, .ca_file = ca_file_};
  }

  Complaint read_complaint(const HttpRequest& /*request*/, const HttpHead& head, Bytes /*body*/) override {
    const std::string code(head.field("x-error-code"));
    if (code != "RepoNotFound" && code != "GatedRepo" && head.status != 401)
      return {code, code.empty() || code == "EntryNotFound"};
    return {code + (login_.token.empty() ? ". If it is private or gated, set HF_TOKEN, or run `hf auth login`"
                                         : ". Check the name, and that your token has access to it"),
            false};
  }

  std::vector<Published> fetch_tree(const std::string& folder) {
    const std::string top = inside(folder);
    const HttpRequest first = request_to(api() + "/tree/" + commit_ +
                                         (top.empty() ? "" : "/" + percent_encoded(top)) + "?recursive=true");
    std::vector<Published> files;
    std::set<std::string> seen;
    for (std::string url = first.url; !url.empty();) {
      const Page page = fetch_page(folder, [&] { return moved_to(first, url); });
      if (page.body.empty() && seen.empty()) throw io::Error(io::Error::Access::kRead, folder, ENOENT);
      if (!seen.insert(url).second || !add_files(page.body, top, files))
        throw io::Unreachable(folder,
                              "the server gives no whole listing with hashes. If the dataset is gated, "
                              "accept its terms and set HF_TOKEN");
      url = next_page_in(page.head.field("link"));
    }
    std::ranges::sort(files, {}, &Published::path);
    const auto have_one_path = [](const Published& a, const Published& b) { return a.path == b.path; };
    files.erase(std::unique(files.begin(), files.end(), have_one_path), files.end());
    return files;
  }

  // A large file has the SHA-256 of its bytes, and a small one only Git's own id. Says whether the page was
  // sound.
  static bool add_files(const std::string& page, Bytes top, std::vector<Published>& files) try {
    using Kind = hash::WholeDigest::Kind;
    constexpr size_t kSizeOfSha1 = 20;
    for (const json& entry : json::parse(page).get<json::array_t>()) {
      if (entry.at("type") != "file") continue;
      const bool is_large = entry.contains("lfs") && entry["lfs"].is_object();
      const json& stored = is_large ? entry["lfs"] : entry;
      const std::string digest = from_hex(stored.at("oid").get<std::string>()).value_or("");
      const std::string whole_path = entry.at("path");
      const std::optional<Bytes> path = io::relative_to(top, whole_path);
      const bool is_sha1 = !is_large && digest.size() == kSizeOfSha1;
      if (!path || !io::stays_inside(*path) || (!is_sha1 && digest.size() != sizeof(hash::Sha256)))
        return false;
      Published& file = files.emplace_back(Published{std::string(*path), stored.at("size").get<uint64_t>(),
                                                     is_large  ? Kind::kSha256
                                                     : is_sha1 ? Kind::kGitSha1
                                                               : Kind::kGitSha256});
      digest.copy(file.digest.data(), file.digest.size());
    }
    return true;
  } catch (const json::exception&) {
    return false;
  }

  RepositoryName name_;
  std::string endpoint_;
  Login login_;
  std::string ca_file_ = configured_ca_file();
  std::string commit_;
  std::mutex listings_mutex_;
  std::map<std::string, std::vector<Published>> listings_;
};

}  // namespace

std::shared_ptr<io::Remote> connect_to_hub(const Address& address, const io::Context& context) {
  if (!address.credentials.empty())
    throw io::Unreachable(address.shown(), "a token goes in HF_TOKEN, and not in the address");
  const std::optional<Address> endpoint = hub_endpoint();
  if (!endpoint) throw io::Unreachable("HF_ENDPOINT", "it has to start with http:// or https://");
  return std::make_shared<Repository>(address, *endpoint, context);
}

std::string hub_token_for(const Address& address) {
  const std::optional<Address> endpoint = hub_endpoint();
  if (!endpoint || endpoint->origin() != address.origin() || is_on(variable("HF_HUB_DISABLE_IMPLICIT_TOKEN")))
    return "";
  std::string token = first_set({variable("HF_TOKEN"), variable("HUGGING_FACE_HUB_TOKEN")});
  if (token.empty()) token = stored_hub_token();
  // A line break would end the header that it is sent in.
  std::erase_if(token, [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; });
  return token;
}

}  // namespace dsverify::remote
