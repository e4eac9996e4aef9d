#include "integrity/remote/http_file.hpp"

#include <fmt/format.h>

#include "core/base/text.hpp"
#include "core/hash/digest.hpp"
#include "core/io/held_copy.hpp"
#include "core/io/path.hpp"

namespace dsverify::remote {
namespace {

using FileReply = io::Remote::Reply;
using HttpEnding = HttpServer::Ending;

// From a server that ignores ranges, so much is fetched only to be skipped. Beyond it, the file is fetched
// once and kept.
constexpr uint64_t kLongestSkipped = kMiB;

uint64_t version_in(const HttpHead& head) {
  const Bytes mark = head.field("etag").empty() ? head.field("last-modified") : head.field("etag");
  return mark.empty() ? 0 : load<uint64_t>(view(hash::xxh128(mark)), 0);
}

Bytes without_query(Bytes url) { return url.substr(0, url.find('?')); }

// A server answers for a folder by adding a slash.
bool is_of_a_folder(const HttpRequest& request, const HttpHead& head) {
  return without_query(head.url).ends_with("/" + std::string(io::name_of(without_query(request.url))) +
                                           "/") ||
         head.field("content-type") == "httpd/unix-directory";
}

// As where a session has expired, and the server asks for a login.
bool is_sent_to_a_page(const HttpRequest& request, const HttpHead& head) {
  return head.field("content-type").starts_with("text/html") &&
         io::name_of(without_query(head.url)) != io::name_of(without_query(request.url));
}

// `gsutil cp -z` stores a file gzipped, and Google may send it so, whatever we accept. Its tools unpack it.
// Other servers use this encoding for files that are themselves gzip.
bool is_packed_by_google(const HttpHead& head) {
  return head.field("x-goog-stored-content-encoding") == "gzip";
}

// "bytes FIRST-LAST/SIZE", or "bytes */SIZE".
struct ContentRange {
  explicit ContentRange(Bytes field) {
    const Bytes numbers = field.substr(field.find(' ') + 1);
    first = parse_number<uint64_t>(numbers.substr(0, numbers.find('-')));
    size = parse_number<uint64_t>(numbers.substr(numbers.find('/') + 1));
  }

  std::optional<uint64_t> first;
  std::optional<uint64_t> size;
};

// Takes the bytes of one range from the replies to as many requests as that needs.
class RangeReceiver {
 public:
  RangeReceiver(uint64_t offset, std::span<char> out) : offset_(offset), out_(out) {}

  std::string rest() const { return fmt::format("{}-{}", position(), offset_ + out_.size() - 1); }
  bool is_done() const { return reply_.got == out_.size() || (has_size_ && position() >= reply_.size); }
  bool needs_whole_file() const { return needs_whole_file_; }
  const FileReply& reply() const { return reply_; }
  bool is_packed() const { return is_packed_; }

  bool on_head(const HttpHead& head) {
    is_packed_ = is_packed_by_google(head);
    const ContentRange range(head.field("content-range"));
    // rclone's S3 server says 200 of a range too.
    const bool is_whole = head.status == 200 && !range.first;
    std::optional<uint64_t> size =
        is_whole ? parse_number<uint64_t>(head.field("content-length")) : range.size;
    if (head.status == 416 && !size && position() == 0) size = 0;
    body_at_ = is_whole ? 0 : range.first.value_or(position());
    needs_whole_file_ =
        !size || is_packed_ || body_at_ > position() || position() - body_at_ > kLongestSkipped;
    if (needs_whole_file_) return false;

    const bool has_changed = reply_.got != 0 && (*size != reply_.size || version_in(head) != reply_.version);
    reply_ = {0, *size, version_in(head), has_changed ? 0 : reply_.got};
    has_size_ = true;
    return head.status != 416 && !has_changed;
  }

  bool on_body(Bytes bytes) {
    const uint64_t skipped = std::min<uint64_t>(position() - body_at_, bytes.size());
    const size_t taken = bytes.substr(skipped).copy(out_.data() + reply_.got, out_.size() - reply_.got);
    reply_.got += taken;
    body_at_ += skipped + taken;
    return skipped + taken == bytes.size();
  }

 private:
  uint64_t position() const { return offset_ + reply_.got; }

  uint64_t offset_;
  std::span<char> out_;
  FileReply reply_;
  uint64_t body_at_ = 0;  // where in the file the next bytes of the body belong
  bool has_size_ = false;
  bool needs_whole_file_ = false;
  bool is_packed_ = false;
};

class HttpFile final : public io::Remote::Handle {
 public:
  HttpFile(HttpServer& server, std::string path) : server_(server), path_(std::move(path)) {}

  FileReply read(uint64_t offset, std::span<char> out) override {
    const Patience::Wait wait(server_.patience());
    RangeReceiver range(offset, out);
    Patience::Tries tries;
    for (size_t furthest = 0; !range.is_done();) {
      if (is_kept_whole_ || range.needs_whole_file()) return read_from_copy(offset, out, range.is_packed());
      HttpRequest request = server_.request_for(path_);
      request.range = range.rest();
      bool is_folder = false;
      const auto on_head = [&](const HttpHead& head) {
        is_folder = is_of_a_folder(request, head);
        if (!is_folder && is_sent_to_a_page(request, head))
          throw io::Refused(path_, "the server sends us to a web page instead");
        return !is_folder && range.on_head(head);
      };
      const auto on_body = [&](Bytes bytes) {
        const bool wants_more = range.on_body(bytes);
        if (range.reply().got > furthest) tries = {};
        return wants_more;
      };
      const HttpEnding ending = server_.try_once(path_, request, {on_head, on_body, {}}, tries);
      if (is_folder || ending == HttpEnding::kAbsent) return {is_folder ? EISDIR : ENOENT};
      const bool got_nowhere = range.reply().got <= furthest && !range.is_done() && !range.needs_whole_file();
      if (ending == HttpEnding::kAnswered && got_nowhere)
        server_.patience().back_off(tries, path_, "the server does not send the range that it is asked for");
      furthest = std::max(furthest, range.reply().got);
    }
    return range.reply();
  }

 private:
  FileReply read_from_copy(uint64_t offset, std::span<char> out, bool is_packed) {
    std::unique_lock lock(mutex_);
    unpacks_ = unpacks_ || is_packed;
    is_kept_whole_ = true;
    if (!copy_) fetch_whole();
    lock.unlock();
    FileReply reply = whole_;
    reply.got = copy_->read(offset, out.size()).copy(out.data(), out.size());
    return reply;
  }

  void fetch_whole() {
    Patience::Tries tries;
    std::optional<uint64_t> last_size;
    while (true) {
      auto copy = std::make_unique<io::HeldCopy>(server_.tmp_dir());
      HttpHead head;
      const auto on_head = [&](const HttpHead& received) { return (head = received).status == 200; };
      const auto on_body = [&](Bytes bytes) {
        copy->append(bytes);
        return true;
      };
      HttpRequest request = server_.request_for(path_);
      request.unpacks = unpacks_;
      const HttpEnding ending = server_.try_once(path_, request, {on_head, on_body, {}}, tries);
      if (ending == HttpEnding::kTryAgain) continue;
      // A body with no mark at its end is taken for whole once it has ended in the same place twice.
      const bool is_whole = head.status == 200 &&
                            (head.marks_its_end || std::exchange(last_size, copy->size()) == copy->size());
      if (is_whole || ending == HttpEnding::kAbsent) {
        whole_ = {is_whole ? 0 : ENOENT, copy->size(), version_in(head)};
        copy_ = std::move(copy);
        return;
      }
      server_.patience().back_off(tries, path_, "the server does not send it whole");
    }
  }

  HttpServer& server_;
  std::string path_;
  std::atomic<bool> is_kept_whole_ = false;
  std::mutex mutex_;
  bool unpacks_ = false;
  std::unique_ptr<io::HeldCopy> copy_;
  FileReply whole_;
};

}  // namespace

std::unique_ptr<io::Remote::Handle> open_http_file(HttpServer& server, const std::string& path) {
  return std::make_unique<HttpFile>(server, path);
}

}  // namespace dsverify::remote
