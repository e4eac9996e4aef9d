#include "verify/plain_files.hpp"

#include <algorithm>

#include "content/file_decoding.hpp"
#include "verify/file_reading.hpp"
#include "verify/sweep.hpp"

namespace dsverify::verify {
namespace {

FileRequest request_for(const Item& item, Hash hash) {
  FileRequest request{item.file};
  if (item.expected == nullptr) return request;
  request.md5 = item.manifest->list.md5;
  request.xxh128 = hash == Hash::kXxh3 && item.manifest->reader && !item.expected->pages;
  request.sha256 = !request.md5 && !request.xxh128;
  return request;
}

// Indexes, since there may be millions.
using Choice = std::vector<uint32_t>;

Choice ours(const Portion& portion, const std::vector<Item>& items, Choice all) {
  if (portion.whole()) return all;
  std::vector<uint64_t> sizes;
  sizes.reserve(all.size());
  for (const uint32_t index : all) sizes.push_back(items[index].file->stamp.size);
  const std::vector<bool> taken = portion.files(sizes);
  Choice some;
  for (size_t i = 0; i < all.size(); ++i) {
    if (taken[i]) some.push_back(all[i]);
  }
  return some;
}

constexpr size_t kFilesAtOnce = 65'536;

void compare_whole_files(Operation& operation, const std::vector<Item>& items,
                         std::span<const uint32_t> chosen, FileDecoder& decoder,
                         const CheckOptions& options) {
  std::vector<FileRequest> requests;
  requests.reserve(chosen.size());
  for (const uint32_t index : chosen)
    requests.emplace_back(request_for(items[index], options.hash)).bytes = decoder.wants(items[index]);
  read_files(operation, requests, options.fail_fast, [&](size_t i, FileContent& content, Verdicts& findings) {
    const Item& item = items[chosen[i]];
    const manifest::Entry* expected = item.expected;
    if (expected != nullptr &&
        (requests[i].xxh128 ? content.xxh128 != expected->xxh128 : content.digest != expected->digest)) {
      findings.emplace_back(Finding{Cause::kFileCorrupt, std::string(item.file->path)}, false);
    } else if (requests[i].bytes) {
      decoder.decode(item, content.bytes, findings);
    }
  });
}

void sweep_large_file(Operation& operation, const Item& item, const CheckOptions& options) {
  const manifest::Pages& pages = *item.expected->pages;
  std::vector<hash::ExtentDigest> expected;
  if (!consult(operation, item.manifest->path, [&] { expected = item.manifest->reader->extents(pages); }))
    return;
  ExtentMap map;
  const std::optional<Finding> failure = with_file(operation, *item.file, [&](const io::File& file) {
    map = sweep(operation, file, pages.covered, operation.portion.extents_of(item.file->path, pages.covered),
                expected, options.hash, options.fail_fast);
  });
  if (failure) return operation.findings.add(*failure);
  if (map.all_match()) return;
  Finding finding{Cause::kFileCorrupt, std::string(item.file->path)};
  map.locate(finding);
  operation.findings.add(finding);
}

}  // namespace

uint64_t total_size(const std::vector<Item>& items) {
  uint64_t size = 0;
  for (const Item& item : items) size += item.file->stamp.size;
  return size;
}

void check_plain_files(Operation& operation, const Inventory& inventory, const CheckOptions& options) {
  FileDecoder decoder(operation, inventory, true);
  std::vector<const Item*> large;
  const std::vector<Item>& items = inventory.plain_files;
  Choice whole;
  whole.reserve(items.size());
  for (uint32_t index = 0; index < items.size(); ++index) {
    const Item& item = items[index];
    if (item.expected != nullptr) operation.ran(Phase::kSweep);
    if (item.expected != nullptr && item.expected->pages && !decoder.wants(item)) {
      large.push_back(&item);
    } else {
      whole.push_back(index);
    }
  }
  whole = ours(operation.portion, items, std::move(whole));
  // Some at a time, which saves 20 bytes a file. Sorting first keeps the order of inodes across them.
  std::stable_sort(whole.begin(), whole.end(), [&](uint32_t a, uint32_t b) {
    return items[a].file->stamp.inode < items[b].file->stamp.inode;
  });
  for (std::span<const uint32_t> rest = whole; !rest.empty();) {
    const std::span<const uint32_t> some = rest.first(std::min(rest.size(), kFilesAtOnce));
    rest = rest.subspan(some.size());
    compare_whole_files(operation, items, some, decoder, options);
    if (options.fail_fast && operation.findings.damaged() && !rest.empty()) {
      operation.limited_by("fail-fast");
      break;
    }
  }
  decoder.conclude();
  // One after another, each on all threads: a disk then sees one stream.
  for (const Item* item : large) {
    if (options.fail_fast && operation.findings.damaged()) return operation.limited_by("fail-fast");
    sweep_large_file(operation, *item, options);
  }
}

std::vector<manifest::Entry> describe_plain_files(Operation& operation, const Inventory& inventory,
                                                  manifest::Writer* writer) {
  const std::vector<Item>& items = inventory.plain_files;
  FileDecoder decoder(operation, inventory, false);
  std::vector<manifest::Entry> entries;
  std::vector<FileRequest> requests;
  std::map<size_t, std::vector<hash::ExtentDigest>> extents;
  entries.reserve(items.size() + inventory.databases.size());
  requests.reserve(items.size());
  for (const Item& item : items) {
    const bool large = item.file->stamp.size > manifest::kLargestSmallFile;
    if (large && writer != nullptr) extents.try_emplace(entries.size());
    entries.push_back({item.file->path, item.file->stamp.size});
    requests.push_back({.file = item.file,
                        .sha256 = true,
                        .xxh128 = !large,
                        .extents = large && writer != nullptr,
                        .bytes = decoder.wants(item)});
    operation.ran(Phase::kSweep);
  }
  read_files(operation, requests, false, [&](size_t i, FileContent& content, Verdicts& findings) {
    if (requests[i].bytes) decoder.decode(items[i], content.bytes, findings);
    entries[i].digest = content.digest;
    entries[i].xxh128 = content.xxh128;
    if (requests[i].extents) extents.at(i) = std::move(content.extents);
  });
  decoder.conclude();
  for (const auto& [i, digests] : extents) {
    entries[i].pages = std::make_unique<manifest::Pages>(writer->add_pages(digests, entries[i].size));
  }
  return entries;
}

}  // namespace dsverify::verify
