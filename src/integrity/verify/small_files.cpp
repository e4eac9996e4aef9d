#include "integrity/verify/small_files.hpp"

#include <algorithm>

#include "core/base/slices.hpp"

namespace dsverify::verify {
namespace {

FileRequest request_for(const Item& item, const Judge& judge, Hash hash) {
  FileRequest request{.file = item.file, .bytes = judge.wants(item)};
  if (item.expected == nullptr) return request;

  request.xxh128 = hash == Hash::kXxh3 && item.manifest->reader && !item.expected->pages;
  if (!request.xxh128) request.digest = item.manifest->kind_of(*item.expected);
  return request;
}

bool differs(const Item& item, const FileRequest& request, const FileContent& content) {
  if (item.expected == nullptr) return false;
  return request.xxh128 ? content.xxh128 != item.expected->xxh128 : content.digest != item.expected->digest;
}

}  // namespace

Covered check_small_files(Run& run, const std::vector<Item>& items, std::vector<uint32_t> places,
                          Judge& judge, Hash hash, StopPolicy& stop) {
  Covered covered;
  std::atomic<bool> judged = false;
  sort_by_inode(places, [&](uint32_t place) { return items[place].file; });
  for (std::span<const uint32_t> rest = places; !rest.empty() && !stop.should_stop();) {
    const std::span<const uint32_t> some = rest.first(std::min(rest.size(), kFilesAtOnce));
    rest = rest.subspan(some.size());
    std::vector<FileRequest> requests(some.size());
    parallel::for_each_slice(some.size(), [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) requests[i] = request_for(items[some[i]], judge, hash);
    });
    if (std::ranges::any_of(requests, [](const FileRequest& each) { return each.digest || each.xxh128; }))
      covered.phases.insert(Phase::kSweep);
    const auto on_file = [&](size_t i, FileContent& content, Verdicts& findings) {
      const Item& item = items[some[i]];
      if (differs(item, requests[i], content)) {
        findings.push_back({{Cause::kFileCorrupt, item.file->path.text()}});
      } else if (requests[i].bytes) {
        judged = true;
        judge.judge_file(item, content.bytes, findings);
      }
      // An error may yet be dropped, if it comes after the one that stops the reading.
      const auto stops = [&](const FileVerdict& each) {
        return !each.excused && stop.stops_at(each.finding.cause);
      };
      if (std::none_of(findings.begin(), findings.end(), stops))
        run.ledger.mark(*item.file,
                        item.expected != nullptr ? mark::kFinished | mark::kCompared : mark::kFinished);
    };
    read_files(run, requests, on_file, &stop);
  }
  if (judged) covered.phases.insert(Phase::kDecode);
  return covered;
}

}  // namespace dsverify::verify
