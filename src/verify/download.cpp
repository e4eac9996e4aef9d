#include "verify/download.hpp"

#include "io/path.hpp"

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

}  // namespace dsverify::verify
