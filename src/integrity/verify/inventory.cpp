#include "integrity/verify/inventory.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

#include "core/base/parallel.hpp"
#include "core/base/text.hpp"
#include "core/io/path.hpp"
#include "formats/media/sample/impostor.hpp"
#include "formats/media/sample/shard_names.hpp"
#include "integrity/verify/file_reading.hpp"
#include "integrity/verify/roll_call.hpp"

namespace dsverify::verify {
namespace {

// Error pages and pointers are smaller than this.
constexpr uint64_t kLargestStandIn = kMiB;

void report_unicode_forms(const RollCall& roll) {
  if (roll.in_other_form.empty()) return;
  Finding finding{.cause = Cause::kUnicodeForm,
                  .path = roll.in_other_form[0]->path.text(),
                  .count = roll.in_other_form.size()};
  for (size_t i = 0; i < std::min(kMaxExamples, roll.in_other_form.size()); ++i)
    finding.examples.push_back({"", roll.in_other_form[i]->path.text()});
  roll.run.findings.add(finding);
}

// One misspelt glob among several would leave its part unchecked, with nothing to show for it.
std::vector<std::string> globs_that_select_nothing(const RollCall& roll) {
  std::vector<std::string> idle;
  for (const std::string& glob : roll.selection.only) {
    const std::vector<std::string> alone{glob};
    const auto is_present = [&](const File& file) { return io::matches_any(alone, file.path.text()); };
    const auto is_missing = [&](const auto& missing) { return io::matches_any(alone, missing.first); };
    const std::vector<File>& files = roll.run.dataset.listing.files;
    if (std::none_of(files.begin(), files.end(), is_present) &&
        std::none_of(roll.missing.begin(), roll.missing.end(), is_missing))
      idle.push_back(glob);
  }
  return idle;
}

const container::Format* format_for(Run& run, const Item& item, const Selection& selection) {
  const auto sniff = [&] { return format_of(run.dataset, *item.file, run.runtime.io); };
  if (item.expected == nullptr) return sniff();
  if (item.expected->container) {
    const container::Format* listed = container::format_named(item.expected->container->format);
    // What a manifest has as a compressed file may be a volume.
    const bool is_stream = listed != nullptr && listed->holds == container::Holds::kStream;
    return is_stream && selection.decodes ? sniff() : listed;
  }
  if (!item.manifest->reader) {
    const container::Format* format = sniff();
    const bool may_show_a_cut = selection.skips_files && item.lacks_listed_size();
    return container::is_database(format) || selection.decodes || may_show_a_cut ? format : nullptr;
  }
  const bool could_name_damage = item.expected->pages || has_wrong_size(item);
  if (!selection.decodes && !(selection.names_damage && could_name_damage)) return nullptr;
  const container::Format* format = sniff();
  return container::is_database(format) ? nullptr : format;
}

// Says whether it has found nothing. Whoever reads the file next reports a failure to.
bool passes_survey(Run& run, const Item& item, const container::Format& format) {
  bool passes = true;
  with_file(run, *item.file, [&](const io::File& file) {
    const Notes notes = format.survey(file, std::nullopt).notes;
    if (file.failure() || file.changed()) return;
    passes = notes.causes().empty();
    if (passes) run.ledger.mark(*item.file, mark::kUnderstood);
    for (const Cause cause : notes.causes()) {
      Finding finding = notes.at(cause);
      finding.path = item.file->path.text();
      run.findings.add(std::move(finding), item.ignores(cause));
    }
  });
  return passes;
}

// For a format that has no records. Null if the file needs no more than this survey, and its bytes.
const container::Format* survey_and_choose_loader(Run& run, const Item& item, const container::Format& format,
                                                  const Selection& selection) {
  const bool is_unlisted = item.expected == nullptr;
  const bool may_be_cut = selection.skips_files && item.lacks_listed_size();
  if ((is_unlisted || may_be_cut) && !passes_survey(run, item, format)) return nullptr;
  return format.load != nullptr && (selection.decodes || (is_unlisted && format.loads_unasked)) ? &format
                                                                                                : nullptr;
}

// Whoever loads a header reports a failure to read it.
void find_stores(Run& run, container::Stores& stores) {
  std::vector<const File*> headers;
  for (const File& file : run.dataset.listing.files) {
    if (container::Stores::is_header(file.path.name())) headers.push_back(&file);
  }
  const auto add = [&](size_t i) {
    with_file(run, *headers[i], [&](const io::File& header) { stores.add(headers[i]->path.text(), header); });
  };
  parallel::for_each_index(headers.size(), add, parallel::kWaitsOnCalls);
}

// Copying with a glob leaves hidden headers behind.
void report_stores_without_headers(Run& run, const std::vector<Item>& items,
                                   const container::Stores& stores) {
  std::error_code ignored;
  const std::string root =
      (std::filesystem::absolute(run.dataset.root, ignored) / "").lexically_normal().parent_path().filename();
  std::map<std::string, Finding, std::less<>> by_folder;
  for (const Item& item : items) {
    if (!is_digit(item.file->path.name().back()) || item.ignores(Cause::kHeaderMissing)) continue;
    const std::string path = item.file->path.text();
    if (const std::optional<std::string> folder = stores.store_without_header(root, path))
      add_example(by_folder.try_emplace(*folder, Finding{Cause::kHeaderMissing, *folder}).first->second,
                  path);
  }
  for (auto& [folder, finding] : by_folder) run.findings.add(std::move(finding));
}

// A shard such as train-00001-of-01024 has no extension to promise a format, but its family does.
void adopt_formats_of_families(const std::vector<Item>& items,
                               std::vector<const container::Format*>& formats) {
  std::map<std::pair<std::string, std::string>, const container::Format*> families;
  for (const bool adopting : {false, true}) {
    for (size_t i = 0; i < items.size(); ++i) {
      const io::Path path = items[i].file->path;
      if (items[i].expected != nullptr || path.name().find("-of-") == Bytes::npos) continue;
      const std::optional<sample::NumberedShard> shard = sample::NumberedShard::parse(path.text());
      if (!shard || !shard->count) continue;
      const container::Format*& of_family = families[{shard->before, shard->after}];
      if (adopting && formats[i] == nullptr) formats[i] = of_family;
      if (formats[i] != nullptr && formats[i]->holds == container::Holds::kRows) of_family = formats[i];
    }
  }
}

// Null unless it is a clip or a volume. One that is unchanged is still read again if its partner has changed.
const container::Format* loader_of_sample(Run& run, const File& file) {
  if (container::sample_ending_of(file.path.name()).empty()) return nullptr;
  const container::Format* format = format_of(run.dataset, file, run.runtime.io);
  return format != nullptr && format->load != nullptr ? format : nullptr;
}

void sort_by_kind(Run& run, std::vector<Item> items, const Selection& selection, Inventory& inventory) {
  std::vector<const container::Format*> formats(items.size());
  const auto look_at = [&](size_t i) {
    const container::Stores::Entry* store =
        inventory.stores.empty() ? nullptr : inventory.stores.find(items[i].file->path.text());
    if (store != nullptr) {
      ++store->pieces;
      items[i].loader = store->format;
    }
    if (const manifest::Entry* kept =
            selection.earlier != nullptr ? selection.earlier->entry_of(*items[i].file) : nullptr) {
      formats[i] = kept->container ? container::format_named(kept->container->format) : nullptr;
      if (selection.decodes && formats[i] == nullptr && store == nullptr)
        items[i].loader = loader_of_sample(run, *items[i].file);
      return;
    }
    formats[i] = store == nullptr ? format_for(run, items[i], selection) : nullptr;
    if (formats[i] != nullptr && formats[i]->holds == container::Holds::kNoRecords)
      items[i].loader =
          survey_and_choose_loader(run, items[i], *std::exchange(formats[i], nullptr), selection);
    if (formats[i] == nullptr && has_wrong_size(items[i])) run.findings.add(size_fault(run, items[i]));
  };
  parallel::for_each_index(items.size(), look_at, parallel::kWaitsOnCalls);
  adopt_formats_of_families(items, formats);
  // In place: there may be millions.
  size_t plain = 0;
  for (size_t i = 0; i < items.size(); ++i) {
    const Item item = items[i];
    if (container::is_database(formats[i]) && item.expected != nullptr && !item.manifest->reader) {
      // A checksum list covers a database as it does any file, and its own rules still apply.
      inventory.containers.push_back({{item.file}, formats[i]});
      items[plain++] = item;
    } else if (formats[i] != nullptr) {
      inventory.containers.push_back({item, formats[i]});
    } else if (!has_wrong_size(item)) {
      items[plain++] = item;
    }
  }
  items.resize(plain);
  inventory.plain_files = std::move(items);
}

// What a failed download has left in place of a listed file, if that is what it is.
Reason stand_in_for(Run& run, const File& file) {
  using enum Reason;
  const std::string extension = io::extension_of(file.path.name());
  if (file.stamp.size > kLargestStandIn || extension.ends_with("ml") || extension == "htm") return kNone;
  const io::Opened opened = run.dataset.open(file.path.text(), run.runtime.io);
  const Reason what =
      opened.file ? sample::impostor(opened.file->read(0, 4 * kKiB).bytes()).value_or(kNone) : kNone;
  return sample::is_stand_in(what) && what != kEmpty && what != kZeros ? what : kNone;
}

bool has_nothing_in(const auto& files, const std::vector<io::Path>& folders, io::Path folder) {
  const std::string path = folder.text();
  return io::all_inside(files, path, io::kItsPath).empty() &&
         io::all_inside(folders, path, io::kThePath).empty();
}

}  // namespace

bool has_wrong_size(const Item& item) {
  return item.expected != nullptr && item.expected->size != manifest::kUnknownSize &&
         item.file->stamp.size != item.expected->size;
}

Finding size_fault(Run& run, const Item& item) {
  const uint64_t size = item.file->stamp.size;
  return {.cause = size < item.expected->size ? Cause::kFileTruncated : Cause::kFileCorrupt,
          .path = item.file->path.text(),
          .expected = item.expected->size,
          .actual = size,
          .reason = stand_in_for(run, *item.file)};
}

std::vector<std::string> empty_folders(const Manifest& manifest) {
  std::vector<std::string> empty;
  for (const io::Path folder : manifest.folders()) {
    if (has_nothing_in(manifest.contents().files, manifest.contents().folders, folder))
      empty.push_back(manifest.to_dataset(folder));
  }
  return empty;
}

std::vector<std::string> empty_folders(const io::Listing& listing) {
  std::vector<std::string> empty;
  for (const io::Path folder : listing.folders) {
    if (has_nothing_in(listing.files, listing.folders, folder)) empty.push_back(folder.text());
  }
  return empty;
}

void report_unfinished_work(Run& run) {
  for (const auto& [work, cause] : {std::pair{Work::kSync, Cause::kSyncUnfinished},
                                    {Work::kClean, Cause::kCleanUnfinished},
                                    {Work::kUndo, Cause::kUndoUnfinished}}) {
    if (const std::optional<std::string> folder = run.dataset.unfinished(work))
      run.findings.add_for_files({cause, *folder}, {});
  }
}

Inventory take_inventory(Run& run, const Manifests& manifests, const Selection& selection) {
  run.ledger.open(run.dataset.listing);
  RollCall roll(run, manifests, selection);
  Inventory inventory{.files = roll.items.size(), .ungoverned = std::move(roll.ungoverned)};
  for (const auto& [path, item] : roll.missing) inventory.missing.insert(path);

  const std::vector<std::string> idle_globs = globs_that_select_nothing(roll);
  const uint64_t faults_before = run.findings.count_of_faults();
  report_unicode_forms(roll);
  if (selection.trace_moves) inventory.files += report_moves(roll);
  report_oddities(roll);
  inventory.files += report_stand_ins(roll);
  inventory.files += report_missing_and_extra(roll);
  report_folders(roll);
  report_strays(roll);
  // A copy that matches its manifest is whole, whatever was begun.
  const bool may_be_whole =
      selection.compares_all && inventory.ungoverned.empty() && roll.extras.empty() && run.findings.clean();
  if (!may_be_whole && !selection.is_for_clean) report_unfinished_work(run);
  if (inventory.files == 0 && run.findings.count_of_faults() == faults_before)
    run.findings.add({selection.only.empty() ? Cause::kEmptyFolder : Cause::kNothingSelected});
  if (inventory.files != 0) {
    for (const std::string& glob : idle_globs) run.findings.add({Cause::kGlobUnmatched, "", glob});
  }
  if (selection.decodes) {
    find_stores(run, inventory.stores);
    report_stores_without_headers(run, roll.items, inventory.stores);
  }
  sort_by_kind(run, std::move(roll.items), selection, inventory);
  run.ledger.settle();
  return inventory;
}

}  // namespace dsverify::verify
