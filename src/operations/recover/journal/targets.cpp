#include "operations/recover/journal/targets.hpp"

#include <fcntl.h>

#include <filesystem>
#include <map>

#include "core/base/parallel.hpp"
#include "core/io/path.hpp"
#include "integrity/verify/file_reading.hpp"
#include "integrity/verify/sweep.hpp"
#include "operations/recover/journal/destination.hpp"

namespace dsverify::recover {

namespace {

bool is_blank_from(const io::File& file, uint64_t offset) {
  const io::Descriptor opened(::open(file.name().c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  for (; offset < file.size(); offset += kMiB) {
    const off_t data = ::lseek(opened.get(), static_cast<off_t>(offset), SEEK_DATA);
    if (data < 0) return errno == ENXIO;
    offset = static_cast<uint64_t>(data);
    if (!all_zero(file.read(offset, kMiB).bytes())) return false;
  }
  return true;
}

}  // namespace

const container::Format* database_format(const Target& target) {
  const manifest::Container* database = target.expected->database();
  return database != nullptr ? container::format_named(database->format) : nullptr;
}

const container::Format* database_at(Run& run, Bytes path) {
  const File* file = run.dataset.listing.find(path);
  const container::Format* format = file != nullptr ? format_of(run.dataset, *file, run.runtime.io) : nullptr;
  return container::is_database(format) ? format : nullptr;
}

std::vector<Target> targets_of(const Dataset& dataset, const Manifests& manifests) {
  const std::vector<File>& files = dataset.listing.files;
  std::vector<Target> targets;
  targets.reserve(files.size());
  std::vector<bool> is_listed(files.size());
  manifests.for_each_entry(
      [&](const Manifest& manifest, const manifest::Entry& entry, const std::string& path) {
        if (is_bookkeeping(io::name_of(path))) return;
        const File* file = dataset.listing.find(path);
        if (file != nullptr) is_listed[static_cast<size_t>(file - files.data())] = true;
        targets.push_back({{file, &entry, &manifest}});
      });
  std::map<std::string, const File*> unlisted_by_form;
  for (size_t i = 0; i < files.size(); ++i) {
    if (!is_listed[i]) unlisted_by_form.emplace(io::composed(files[i].path.text()), &files[i]);
  }
  for (Target& target : targets) {
    if (target.file != nullptr || unlisted_by_form.empty()) continue;
    if (const auto renamed = unlisted_by_form.extract(io::composed(target.listed())))
      target.file = renamed.mapped();
  }
  return targets;
}

void leave_out_version_control(Run& run, std::vector<Target>& targets) {
  std::erase_if(targets, [&](const Target& target) {
    const std::string path = target.path();
    const std::optional<Bytes> folder = untouchable_folder_of(run.dataset, path);
    if (folder) run.findings.add({Cause::kLeftOut, std::string(*folder)});
    return folder.has_value();
  });
}

verify::Covered extent_of(const std::vector<Target>& targets) {
  verify::Covered covered{.files = targets.size()};
  for (const Target& target : targets) {
    if (target.expected->container) covered.records += target.expected->container->records;
    if (target.expected->pages) covered.phases.insert(verify::Phase::kSweep);
  }
  return covered;
}

std::vector<const Target*> differing_files(Run& run, const std::vector<const Target*>& targets,
                                           const std::function<const File*(size_t)>& file_of) {
  std::vector<const Target*> wrong = targets;
  std::vector<const File*> files(targets.size());
  verify::FilesToRead to_read{
      .file_at = [&](size_t i) -> const File& { return *files[i]; },
      .request_at = [&](size_t i) -> verify::FileRequest {
        return {.file = files[i], .digest = hash::WholeDigest::Kind::kSha256, .quiet = true};
      }};
  for (uint32_t i = 0; i < targets.size(); ++i) {
    files[i] = file_of(i);
    if (files[i] != nullptr && files[i]->stamp.size == targets[i]->expected->size)
      to_read.indexes.push_back(i);
  }
  verify::read_files(run, std::move(to_read), [&](size_t i, verify::FileContent& content, verify::Verdicts&) {
    if (content.digest == targets[i]->expected->digest) wrong[i] = nullptr;
  });
  std::erase(wrong, nullptr);
  return wrong;
}

void for_each_large_file(size_t count, const std::function<void(size_t)>& body) {
  size_t next = 0;
  while (next < count && !parallel::calls_are_slow()) body(next++);
  parallel::for_each_index(count - next, [&](size_t i) { body(next + i); },
                           {.when_slow = io::kReadersOfASlowLink});
}

bool matches_by_extents(Run& run, const Target& target, std::vector<bool> only) {
  const manifest::Pages& pages = *target.expected->pages;
  const io::Opened opened = run.dataset.open(target.path(), run.runtime.io);
  if (!opened.file) return false;
  // A reader may grow a database to the size of its map, which leaves a hole.
  const bool may_grow = target.expected->database() != nullptr;
  if (opened.file->size() != pages.covered && !(may_grow && is_blank_from(*opened.file, pages.covered)))
    return false;
  only.resize(hash::extent_count(pages.covered), true);
  const verify::ListedExtents listed(*target.manifest, pages, std::move(only), Hash::kSha256);
  return listed.sweep(run.runtime, *opened.file, verify::Until::kFirstDifference).all_match();
}

bool is_other_data(Run& run, const Target& target) {
  const container::Format* format = database_format(target);
  const io::Opened opened = run.dataset.open(target.path(), run.runtime.io);
  return format != nullptr && opened.file &&
         format->is_other_data(*opened.file, *target.expected->container->header, run.runtime.kernel);
}

std::optional<Reason> objection_to_patching(const container::Format* database, const std::string& place) {
  std::error_code ignored;
  if (!std::filesystem::exists(place, ignored)) return std::nullopt;
  if (!std::filesystem::is_regular_file(place, ignored)) return Reason::kNotAFile;
  if (database != nullptr && database->in_use(place)) return Reason::kInUse;
  if (std::filesystem::hard_link_count(place, ignored) > 1) return Reason::kHardLinks;
  return std::nullopt;
}

void report_what_is_left(Run& run, const Manifests& manifests, const std::string& chosen,
                         Coverage& coverage) {
  run.dataset.listing = {};
  Run afterwards{run.runtime, run.findings, run.dataset.unlisted()};
  list_dataset(afterwards, manifests, chosen);
  coverage.unopened =
      verify::take_inventory(afterwards, manifests, {.skips_version_control = true}).ungoverned.size();
  coverage.excluded = afterwards.dataset.listing.excluded;
}

}  // namespace dsverify::recover
