#include "integrity/verify/download.hpp"

#include "core/io/path.hpp"
#include "integrity/verify/file_reading.hpp"

namespace dsverify::verify {

void report_flaws_of_download(Run& run, const Manifest& download, const Concerns& concerns) {
  if (download.list.flaws.empty() || download.scope.one_file) return;
  std::map<Cause, Finding> findings;
  std::map<Cause, std::vector<std::string>> files;
  uint64_t absent = 0;
  for (const manifest::DownloadFlaw& flaw : download.list.flaws) {
    const std::optional<Bytes> inside = flaw.path.empty() ? "" : io::relative_to(download.prefix, flaw.path);
    const std::string path(inside.value_or(""));
    if (!inside || !concerns(path)) continue;
    add_example(findings.try_emplace(flaw.cause, Finding{flaw.cause}).first->second,
                flaw.name.empty() ? path : flaw.name);
    if (path.empty()) continue;
    files[flaw.cause].push_back(path);
    run.ledger.mark(path, marks_of(flaw.cause, run.findings.severity(flaw.cause)));
    if (flaw.cause == Cause::kNotDownloaded || flaw.cause == Cause::kDownloadUnfinished) ++absent;
  }
  const std::span<const manifest::Entry> entries = download.entries();
  const auto present = std::count_if(entries.begin(), entries.end(), [&](const manifest::Entry& entry) {
    return concerns(download.to_dataset(entry.path));
  });
  for (auto& [cause, finding] : findings) {
    finding.total = static_cast<uint64_t>(present) + absent;
    run.findings.add_for_files(std::move(finding), files[cause]);
  }
}

void compare_with_download(Run& run, const Manifest& download, const std::vector<manifest::Entry>& described,
                           const Concerns& concerns) {
  const io::Listing& listing = run.dataset.listing;
  std::vector<FileRequest> requests;
  std::vector<const manifest::Entry*> due;
  for (const manifest::Entry& listed : download.entries()) {
    const std::string path = download.to_dataset(listed.path);
    if (!concerns(path)) continue;
    const File* file = listing.find(path);
    if (file == nullptr) {
      // A by-product or a lock file is there, though the listing lacks it.
      if (!run.dataset.has(path)) run.findings.add({Cause::kUnlikeDownload, path, "is missing"});
      continue;
    }
    const manifest::Entry& entry = described.at(static_cast<size_t>(file - listing.files.data()));
    const hash::WholeDigest::Kind kind = download.kind_of(listed);
    // Git's own hashes, and that of a database's bytes, take another read.
    if (kind != hash::WholeDigest::Kind::kSha256 || entry.database() != nullptr) {
      requests.push_back({.file = file, .digest = kind});
      due.push_back(&listed);
      run.runtime.plan(file->stamp.size);
    } else if (entry.digest != listed.digest) {
      run.findings.add({Cause::kUnlikeDownload, path, "has other bytes"});
    }
  }
  read_files(run, requests, [&](size_t i, FileContent& content, Verdicts& findings) {
    if (content.digest != due[i]->digest)
      findings.push_back({{Cause::kUnlikeDownload, requests[i].file->path.text(), "has other bytes"}});
  });
}

}  // namespace dsverify::verify
