#include "operations/versions/update.hpp"

#include "core/io/path.hpp"
#include "formats/container/formats.hpp"
#include "meaning/content/database_judge.hpp"
#include "operations/versions/diff.hpp"

namespace dsverify::versions {
namespace {

// Whoever removes a few files of a tiny dataset has most likely meant it.
constexpr uint64_t kSmallestGreatLoss = 10;

struct Holdings {
  uint64_t plain_files = 0;
  uint64_t records = 0;

  void add(const manifest::Entry& entry) {
    if (entry.container && entry.container->records != 0) {
      records += entry.container->records;
    } else {
      ++plain_files;
    }
  }
};

uint64_t excess(uint64_t value, uint64_t over) { return value - std::min(value, over); }

}  // namespace

Update::Update(Run& run, const std::string& manifest_path) : run_(run) {
  if (io::Stamp::of(manifest_path).value_or(io::Stamp{}).size == 0) return;
  old_ = opened(manifest_path);
  const Manifest& old = old_.front();
  if (old.failure) {
    run.findings.add(*old.failure);
  } else if (consult(run, old.path, [&] { old.reader->read_all(); })) {
    stamps_ = Stamps::recall(run.dataset, old.checksum);
  }
}

Manifests Update::opened(const std::string& path) const {
  Manifest manifest = open_manifest(path, {}, run_.runtime.io.tmp_dir);
  if (manifest.contents().single_file()) manifest.scope = {run_.dataset.single_file, true};
  Manifests manifests;
  manifests.add(std::move(manifest));
  return manifests;
}

void Update::inherit(ManifestOptions& options) const {
  if (old_.empty()) return;
  const manifest::Contents& old = old_.front().contents();
  options.exclude.insert(options.exclude.end(), old.excludes.begin(), old.excludes.end());
  options.include.insert(options.include.end(), old.includes.begin(), old.includes.end());
  options.ignore.insert(options.ignore.end(), old.ignored.begin(), old.ignored.end());
}

manifest::Demands Update::demands() const {
  if (old_.empty()) return {};
  const manifest::Contents& old = old_.front().contents();
  manifest::Demands demands = old.demands;
  // A manifest that has no section of demands still says whether its samples were loaded.
  if (std::count(old.phases.begin(), old.phases.end(), "decode") != 0) demands.decode = true;
  return demands;
}

void Update::for_each_listed(const OnListed& on_listed) const {
  const std::vector<File>& files = run_.dataset.listing.files;
  auto file = files.begin();
  std::string buffer;
  old_.for_each_entry([&](const Manifest& manifest, const manifest::Entry& entry, const std::string& path) {
    while (file != files.end() && file->path.write_to(buffer) < path) ++file;
    if (file == files.end() || buffer != path) return;
    const auto place = static_cast<size_t>(&entry - manifest.contents().files.data());
    on_listed(*file++, entry, stamps_ && place < stamps_->files.size() ? stamps_->files[place] : FileStamp{});
  });
}

// A commit through a mapping can leave a database's times as they were, but not its header.
bool Update::is_untouched(const File& file, const manifest::Entry& entry, const FileStamp& stamp) const {
  if (!stamp.fits(file.stamp)) return false;
  const manifest::Container* database = entry.database();
  if (database == nullptr) return true;
  const io::Opened opened = run_.dataset.open(file.path.text(), run_.runtime.io);
  const container::Listed listed{*database->header, entry.pages->covered, !database->opaque};
  return opened.file && container::format_named(database->format)->survey(*opened.file, listed).as_listed;
}

// These indexes are compared with a container while it is walked.
void Update::read_again_beside_changed_indexes(verify::Earlier& earlier) const {
  const io::Listing& listing = run_.dataset.listing;
  for (const File& file : listing.files) {
    const manifest::Entry* entry = earlier.entry_of(file);
    if (entry == nullptr || !entry->container) continue;
    const std::string path = file.path.text();
    const File* beside = entry->database() != nullptr
                             ? content::find_meta_info(listing, path)
                             : listing.find(std::string(io::without_extension(path)) + ".idx");
    if (beside != nullptr && earlier.entry_of(*beside) == nullptr) earlier.read_again(file);
  }
}

verify::Earlier* Update::keep_untouched(const Options& options) {
  if (old_.empty()) return nullptr;
  const std::string demands = demands_of(options);
  const Reason why_not = !stamps_                                          ? Reason::kNoStamps
                         : options.no_leaks                                ? Reason::kLeaksNeedAll
                         : !demands.empty() && demands != stamps_->demands ? Reason::kOtherDemands
                                                                           : Reason::kNone;
  if (why_not != Reason::kNone) {
    run_.findings.add(finding_with(Cause::kAllRead, "", {why_not}));
    return nullptr;
  }
  verify::Earlier& earlier = earlier_.emplace(run_.dataset.listing, *old_.front().reader);
  for_each_listed([&](const File& file, const manifest::Entry& entry, const FileStamp& stamp) {
    if (!is_untouched(file, entry, stamp)) return;
    earlier.keep(file, entry);
    if (stamp.samples != FileStamp::kUncounted) earlier.set_samples(file, stamp.samples);
  });
  read_again_beside_changed_indexes(earlier);
  return &earlier;
}

verify::Earlier* Update::keep_all_but(const std::set<std::string>& changed) {
  if (old_.empty()) return nullptr;
  run_.dataset.take_in([&](Bytes path) { return old_.take_in(path); });
  io::Listing& listing = run_.dataset.listing;
  std::erase_if(listing.files, [&](const File& file) { return old_.entry_of(file.path.text()) == nullptr; });
  old_.for_each_entry([&](const Manifest&, const manifest::Entry&, const std::string& path) {
    if (listing.find(path) == nullptr && !changed.contains(path) && !is_signature_name(io::name_of(path)))
      run_.findings.add({Cause::kFileMissing, path});
  });
  verify::Earlier& earlier = earlier_.emplace(listing, *old_.front().reader);
  for_each_listed([&](const File& file, const manifest::Entry& entry, const FileStamp&) {
    if (!changed.contains(file.path.text())) earlier.keep(file, entry);
  });
  return &earlier;
}

bool Update::has_changed(const std::string& path, const manifest::Contents& contents) const {
  if (old_.empty()) return true;
  const io::Listing& listing = run_.dataset.listing;
  const manifest::Entry* was = old_.entry_of(path);
  const File* file = listing.find(path);
  if (was == nullptr || file == nullptr) return was != nullptr || file != nullptr;
  return was->digest != contents.files.at(static_cast<size_t>(file - listing.files.data())).digest;
}

void Update::report_unexplained(const manifest::Contents& contents) const {
  if (old_.empty()) return;
  const std::vector<File>& files = run_.dataset.listing.files;
  const int64_t made = io::Stamp::of(old_.front().path).value_or(io::Stamp{}).modified_ns;
  // Only the stamps can show that a program has written to such a file.
  Finding backdated{stamps_ ? Cause::kBackdated : Cause::kMayHaveRotted};
  for_each_listed([&](const File& file, const manifest::Entry& was, const FileStamp& stamp) {
    const manifest::Entry& now = contents.files.at(static_cast<size_t>(&file - files.data()));
    if (now.digest == was.digest || now.size != was.size) return;
    if (is_untouched(file, was, stamp)) {
      run_.findings.add({run_.ledger.drifted() ? Cause::kChanged : Cause::kRotted, file.path.text()});
    } else if (file.stamp.modified_ns < made) {
      add_example(backdated, file.path.text());
    }
  });
  if (backdated.count) run_.findings.add(backdated);
}

void Update::report_great_loss(const manifest::Contents& contents) const {
  Holdings was;
  old_.for_each_entry([&](const Manifest&, const manifest::Entry& entry, const std::string& path) {
    const bool is_left_out = is_by_product(path) && !io::matches_any(contents.includes, path);
    if (!is_left_out && !io::matches_any(contents.excludes, path)) was.add(entry);
  });
  Holdings now;
  for (const manifest::Entry& entry : contents.files) now.add(entry);

  const auto report_if_great = [&](const char* noun, uint64_t lost, uint64_t total) {
    if (lost >= kSmallestGreatLoss && 2 * lost > total)
      run_.findings.add({.cause = Cause::kMostlyGone, .detail = noun, .count = lost, .total = total});
  };
  // Files that were packed have become records, and records that were unpacked have become files.
  const uint64_t packed = excess(now.records, was.records);
  const uint64_t unpacked = excess(now.plain_files, was.plain_files);
  report_if_great("file", excess(was.plain_files, now.plain_files + packed), was.plain_files);
  report_if_great("record", excess(was.records, now.records + unpacked), was.records);
}

void Update::restore_kept(Stamps& stamps) const {
  const File* first = run_.dataset.listing.files.data();
  for_each_listed([&](const File& file, const manifest::Entry&, const FileStamp& stamp) {
    if (earlier_ && earlier_->entry_of(file) != nullptr)
      stamps.files.at(static_cast<size_t>(&file - first)) = stamp;
  });
}

void Update::forget_old_stamps() const {
  if (!old_.empty()) Stamps::forget(run_.dataset, old_.front().checksum);
}

Changes Update::compare_with(const std::string& new_manifest,
                             const std::function<void(const Change&)>& on_change) const {
  const Manifests made = opened(new_manifest);
  if (made.front().failure) throw io::Error(io::Error::Access::kWrite, new_manifest, EIO);
  Changes changes = compare(run_.runtime, old_, made, on_change);
  if (!old_.empty()) changes.old_dataset_id = hash::labelled(old_.front().contents().dataset_id);
  return changes;
}

}  // namespace dsverify::versions
