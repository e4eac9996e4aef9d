#include "integrity/remote/serve.hpp"

#include <future>
#include <mutex>

#include "core/base/parallel.hpp"
#include "core/hash/digest.hpp"
#include "core/io/listing.hpp"
#include "formats/manifest/wire.hpp"
#include "integrity/remote/protocol.hpp"

namespace dsverify::remote {
namespace {

constexpr parallel::Threads kServingThreads{4, 64};
constexpr std::chrono::milliseconds kBetweenSignsOfLife(300);

std::vector<io::Remote::Entry> entries_below(const std::string& folder, const Monitor& monitor) {
  using Entry = io::Remote::Entry;
  io::Listing listing;
  parallel::with_threads(kServingThreads, [&] { listing = io::list_tree(folder, {}, monitor); });
  std::vector<Entry> entries;
  entries.reserve(listing.files.size() + listing.folders.size() + listing.oddities.size());
  for (const io::Listing::Regular& file : listing.files)
    entries.push_back({file.path.text(), Entry::kFile, file.stamp.size});
  for (const io::Path path : listing.folders) entries.push_back({path.text(), Entry::kFolder});
  for (const auto& [path, kind, error] : listing.oddities)
    entries.push_back(
        {path, static_cast<uint8_t>(Entry::kOddity + static_cast<int>(kind)), static_cast<uint64_t>(error)});
  return entries;
}

class FarEnd {
 public:
  explicit FarEnd(std::ostream& replies) : replies_(replies) {}

  void answer(const RequestHead& request, const std::string& path) {
    if (request.kind == RequestHead::kList) return list(request, path);
    const auto [file, error] = io::try_to_open(path, context_);
    if (!file) return send({request.id, static_cast<uint64_t>(error == ENOTDIR ? ENOENT : error)}, "");
    const io::Chunk chunk = file->read(request.offset, std::min(request.size, kLongestRead));
    const auto failure = static_cast<uint64_t>(file->failure().value_or(io::Gap{}).error);
    send({request.id, failure, file->size(), load<uint64_t>(view(hash::xxh128(raw_bytes(file->stamp()))), 0)},
         chunk.before_gaps());
  }

 private:
  void list(const RequestHead& request, const std::string& folder) {
    std::future<std::string> listing = std::async(std::launch::async, [&] {
      const std::vector<io::Remote::Entry> entries = entries_below(folder, monitor_);
      manifest::Encoder wire;
      lay_out_listing(wire, entries);
      return manifest::compress(wire.bytes());
    });
    while (listing.wait_for(kBetweenSignsOfLife) == std::future_status::timeout) send({}, "");
    send({request.id}, listing.get());
  }

  void send(ReplyHead head, Bytes bytes) {
    head.length = bytes.size();
    const std::lock_guard lock(mutex_);
    replies_ << view(convert_head<HeadBytes>(head)) << bytes << std::flush;
  }

  Monitor monitor_;
  io::Context context_{monitor_};
  std::mutex mutex_;
  std::ostream& replies_;
};

}  // namespace

void serve(std::istream& requests, std::ostream& replies) {
  // Otherwise each read would flush the replies, from another thread than their writer's.
  requests.tie(nullptr);
  replies << kGreeting << std::flush;
  FarEnd far_end(replies);
  const auto next = [&]() -> parallel::Task {
    HeadBytes bytes{};
    if (!requests.read(bytes.data(), bytes.size())) return {};
    const auto head = convert_head<RequestHead>(bytes);
    std::string path(std::min(head.length, kLongestPath), '\0');
    if (head.length > kLongestPath || !requests.read(path.data(), static_cast<std::streamsize>(path.size())))
      return {};
    return [&far_end, head, path] { far_end.answer(head, path); };
  };
  parallel::with_threads(kServingThreads, [&] { parallel::drain(next, parallel::kWaitsOnCalls); });
}

}  // namespace dsverify::remote
