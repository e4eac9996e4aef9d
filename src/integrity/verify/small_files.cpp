#include "integrity/verify/small_files.hpp"

#include <algorithm>

namespace dsverify::verify {
namespace {

FileRequest request_for(const Item& item, const Judge& judge, Hash hash) {
  FileRequest request{.file = item.file, .bytes = judge.wants(item)};
  if (item.expected == nullptr) return request;

  request.xxh128 = hash == Hash::kXxh3 && item.manifest->reader && !item.expected->pages;
  if (!request.xxh128) request.digest = item.manifest->kind_of(*item.expected);
  return request;
}

bool differs(const Item& item, const FileContent& content) {
  if (item.expected == nullptr) return false;
  return content.request.xxh128 ? content.xxh128 != item.expected->xxh128
                                : content.digest != item.expected->digest;
}

}  // namespace

Covered check_small_files(Run& run, const std::vector<Item>& items, std::vector<uint32_t> places,
                          Judge& judge, Hash hash, StopPolicy& stop) {
  if (places.empty() || stop.should_stop()) return {};
  Covered covered;
  if (std::ranges::any_of(places, [&](uint32_t place) { return items[place].expected != nullptr; }))
    covered.phases.insert(Phase::kSweep);
  std::atomic<bool> walked = false;
  std::atomic<bool> decoded = false;
  const auto on_file = [&](size_t place, FileContent& content, Verdicts& findings) {
    const Item& item = items[place];
    if (differs(item, content)) {
      findings.push_back({{Cause::kFileCorrupt, item.file->path.text()}});
    } else if (content.request.bytes) {
      (judge.phase_of(item) == Phase::kWalk ? walked : decoded) = true;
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
  read_files(run,
             {.indexes = std::move(places),
              .file_at = [&](size_t place) -> const File& { return *items[place].file; },
              .request_at = [&](size_t place) { return request_for(items[place], judge, hash); }},
             on_file, &stop);
  if (walked) covered.phases.insert(Phase::kWalk);
  if (decoded) covered.phases.insert(Phase::kDecode);
  return covered;
}

}  // namespace dsverify::verify
