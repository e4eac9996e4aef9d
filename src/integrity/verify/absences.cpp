// Reports the files that are missing, moved or extra.
#include <algorithm>

#include "core/base/parallel.hpp"
#include "core/io/path.hpp"
#include "formats/media/sample/impostor.hpp"
#include "formats/media/sample/shard_names.hpp"
#include "integrity/verify/download.hpp"
#include "integrity/verify/file_reading.hpp"
#include "integrity/verify/roll_call.hpp"

namespace dsverify::verify {
namespace {

using Paths = std::vector<std::string>;

// An old manifest does not say which of its files are containers.
std::set<std::string> patterns_of_listed_shards(const Manifests& manifests) {
  std::set<std::string> patterns;
  manifests.for_each_entry([&](const Manifest&, const manifest::Entry& entry, const std::string& path) {
    if (!sample::has_image_extension(entry.path.name())) patterns.insert(sample::pattern_of_shard(path));
  });
  return patterns;
}

// For each, whether a loader would pick it up. Its glob takes a shard that is named like the listed ones.
std::vector<bool> would_be_loaded(const RollCall& roll, const std::vector<const File*>& files) {
  std::vector<const container::Format*> formats(files.size());
  parallel::for_each_index(
      files.size(),
      [&](size_t i) { formats[i] = format_of(roll.run.dataset, *files[i], roll.run.runtime.io); },
      parallel::kWaitsOnCalls);
  std::optional<std::set<std::string>> patterns;
  std::vector<bool> loaded(files.size());
  for (size_t i = 0; i < files.size(); ++i) {
    loaded[i] = sample::has_image_extension(files[i]->path.name()) || container::is_database(formats[i]);
    if (loaded[i] || formats[i] == nullptr) continue;
    if (!patterns) patterns = patterns_of_listed_shards(roll.manifests);
    loaded[i] = patterns->contains(sample::pattern_of_shard(files[i]->path.text()));
  }
  return loaded;
}

void add_absent(Run& run, const Finding& finding) {
  run.ledger.add_absent(marks_of(finding.cause, run.findings.severity(finding.cause)));
  run.findings.add(finding);
}

// One finding for the files of a folder, which would otherwise fill the report.
void add_absent_folder(Run& run, Finding finding, const Paths& files) {
  run.ledger.add_absent(marks_of(finding.cause, run.findings.severity(finding.cause)), files.size());
  finding.count = files.size();
  for (size_t i = 0; i < kMaxExamples; ++i) finding.examples.push_back({"", files.at(i)});
  run.findings.add_for_files(std::move(finding), files);
}

void report_old_places(Run& run, const std::vector<Move>& moves) {
  std::map<std::pair<std::string, std::string>, Paths> by_folders;
  for (const auto& [from, to] : moves) {
    if (io::name_of(from) == to->path.name() && !io::folder_of(from).empty()) {
      by_folders[{std::string(io::folder_of(from)), to->path.folder().text()}].push_back(from);
    } else {
      add_absent(run, {Cause::kFileMoved, from, to->path.text()});
    }
  }
  for (const auto& [folders, files] : by_folders) {
    if (files.size() > kMaxExamples) {
      add_absent_folder(run, {Cause::kFolderMoved, folders.first, folders.second}, files);
      continue;
    }
    for (const std::string& from : files)
      add_absent(run, {Cause::kFileMoved, from, io::join(folders.second, io::name_of(from))});
  }
}

// The outermost folder around the path that has no file left. Empty if its own has some.
Bytes emptied_folder_of(const io::Listing& listing, Bytes path) {
  Bytes emptied;
  for (Bytes folder = io::folder_of(path); !folder.empty() && !listing.has_files_in(folder);
       folder = io::folder_of(folder))
    emptied = folder;
  return emptied;
}

void report_missing(const RollCall& roll) {
  std::map<Bytes, Paths> by_emptied_folder;
  Bytes folder;
  Bytes emptied;
  for (const auto& [path, item] : roll.missing) {
    if (std::exchange(folder, io::folder_of(path)) != io::folder_of(path))
      emptied = emptied_folder_of(roll.run.dataset.listing, path);
    by_emptied_folder[emptied].push_back(path);
  }
  for (const auto& [gone, files] : by_emptied_folder) {
    if (!gone.empty() && files.size() > kMaxExamples) {
      add_absent_folder(roll.run, {Cause::kFolderGone, std::string(gone)}, files);
      continue;
    }
    for (const std::string& path : files) {
      Finding finding{Cause::kFileMissing, path};
      if (const auto& container = roll.missing.at(path).expected->container)
        finding.count = container->records;
      add_absent(roll.run, finding);
    }
  }
}

// iCloud leaves .NAME.icloud in place of a file that it has not downloaded. Empty for any other name.
Bytes name_behind_placeholder(Bytes name) {
  constexpr Bytes kEnding = ".icloud";
  if (name.size() <= kEnding.size() + 1 || !name.starts_with('.') || !name.ends_with(kEnding)) return {};
  return name.substr(1, name.size() - 1 - kEnding.size());
}

// Returns the paths that they stand for.
std::set<std::string> report_placeholders(RollCall& roll) {
  std::set<std::string> explained;
  for (const File& file : roll.run.dataset.listing.files) {
    const Bytes name = name_behind_placeholder(file.path.name());
    if (name.empty()) continue;
    const std::string path = io::join(file.path.folder().text(), name);
    const bool loaded = sample::has_image_extension(name) || container::promised_format(name) != nullptr;
    const bool due =
        roll.missing.erase(path) != 0 || (loaded && !roll.is_governed(path) && roll.selects(path) &&
                                          !io::Stamp::of(roll.run.dataset.on_disk(path)));
    if (!due) continue;
    add_absent(roll.run, {Cause::kPlaceholder, path, file.path.text()});
    roll.extras.erase(file.path.text());
    explained.insert(path);
  }
  return explained;
}

// A lock file on its own shows that a database was here. Browsers rename large downloads.
void report_lone_lock(RollCall& roll, const std::string& folder, const std::string& path) {
  const Dataset& dataset = roll.run.dataset;
  if (dataset.listing.find(path) != nullptr || !roll.selects(path) || roll.is_hidden(path) ||
      io::Stamp::of(dataset.on_disk(path)))
    return;
  if (roll.missing.erase(path) == 0 && roll.is_governed(path)) return;
  const std::span<const File> near = dataset.listing.files_in(folder);
  const auto renamed = std::find_if(near.begin(), near.end(), [&](const File& file) {
    return file.path.name().find(".mdb") != Bytes::npos && file.path.folder().text() == folder;
  });
  const std::string other = renamed == near.end() ? "" : renamed->path.text();
  roll.extras.erase(other);
  add_absent(roll.run, {Cause::kDataFileMissing, path, other});
}

}  // namespace

std::vector<Move> trace_moves(const RollCall& roll) {
  std::multimap<hash::Sha256, std::string> by_digest;
  std::set<uint64_t> sizes;
  const Manifest* list = nullptr;
  for (const auto& [path, item] : roll.missing) {
    if (item.expected->database() != nullptr) continue;
    by_digest.emplace(item.expected->digest, path);
    sizes.insert(item.expected->size);
    if (!item.manifest->reader) list = item.manifest;
  }
  std::vector<FileRequest> requests;
  for (const auto& [path, file] : roll.extras) {
    if (file->stamp.size == 0 || (list == nullptr && !sizes.contains(file->stamp.size))) continue;
    requests.push_back({.file = file,
                        .digest = list != nullptr && list->list.md5 ? hash::WholeDigest::Kind::kMd5
                                                                    : hash::WholeDigest::Kind::kSha256});
  }
  std::vector<hash::Sha256> digests(requests.size());
  read_files(roll.run, requests,
             [&](size_t i, FileContent& content, Verdicts&) { digests[i] = content.digest; });
  std::vector<Move> moves;
  for (size_t i = 0; i < requests.size(); ++i) {
    const auto match = by_digest.lower_bound(digests[i]);
    if (match == by_digest.end() || match->first != digests[i]) continue;
    moves.push_back({std::move(by_digest.extract(match).mapped()), requests[i].file});
  }
  return moves;
}

uint64_t report_moves(RollCall& roll) {
  if (roll.missing.empty() || roll.extras.empty()) return 0;
  Findings& findings = roll.run.findings;
  const std::vector<Move> moves = trace_moves(roll);
  report_old_places(roll.run, moves);
  std::vector<const File*> new_places;
  for (const auto& [from, to] : moves) {
    roll.missing.erase(from);
    roll.extras.erase(to->path.text());
    new_places.push_back(to);
  }
  if (findings.severity(Cause::kFileExtra) != Severity::kError) return moves.size();
  const std::vector<bool> loaded = would_be_loaded(roll, new_places);
  for (size_t i = 0; i < new_places.size(); ++i) {
    if (!loaded[i]) continue;
    const std::string path = new_places[i]->path.text();
    // With the move ignored, the new place still has to be reported.
    if (findings.severity(Cause::kFileMoved) != Severity::kError) findings.add({Cause::kFileExtra, path});
    findings.list({path, Cause::kFileExtra});
    roll.run.ledger.mark(*new_places[i], mark::kFailed);
  }
  return moves.size();
}

uint64_t report_stand_ins(RollCall& roll) {
  const size_t missing = roll.missing.size();
  const std::set<std::string> explained = report_placeholders(roll);
  for (const std::string& folder : roll.run.dataset.lock_folders) {
    const std::string path = io::join(folder, container::kDataFileName);
    if (!explained.contains(path)) report_lone_lock(roll, folder, path);
  }
  return missing - roll.missing.size();
}

uint64_t report_missing_and_extra(RollCall& roll) {
  report_missing(roll);
  for (const Manifest& manifest : roll.manifests) {
    report_flaws_of_download(roll.run, manifest, [&](const std::string& path) {
      return roll.selects(path) && roll.manifests.governor(path) == &manifest;
    });
  }
  std::vector<const File*> extras;
  extras.reserve(roll.extras.size());
  for (const auto& [path, file] : roll.extras) {
    if (roll.selection.is_cache == nullptr || !roll.selection.is_cache(roll.run.dataset.listing, path))
      extras.push_back(file);
  }
  const std::vector<bool> loaded = would_be_loaded(roll, extras);
  for (size_t i = 0; i < extras.size(); ++i)
    roll.run.findings.add({loaded[i] ? Cause::kFileExtra : Cause::kHarmlessExtra, extras[i]->path.text()});
  return roll.missing.size();
}

}  // namespace dsverify::verify
