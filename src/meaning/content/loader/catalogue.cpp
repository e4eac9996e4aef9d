#include "meaning/content/loader/catalogue.hpp"

#include "core/base/parallel.hpp"
#include "formats/container/formats.hpp"
#include "formats/media/sample/impostor.hpp"
#include "formats/media/sample/layouts.hpp"
#include "formats/media/sample/members.hpp"
#include "integrity/verify/file_reading.hpp"
#include "meaning/annotation/names.hpp"

namespace dsverify::content {
namespace {

using Entry = Catalogue::Entry;

uint32_t hash_of_stem(Bytes name) {
  return static_cast<uint32_t>(std::hash<std::string>()(ascii_lower(annotation::image_stem(name))));
}

std::string path_of_record(Bytes container, Bytes key) {
  while (key.starts_with('/') || key.starts_with("./")) key.remove_prefix(key.find('/') + 1);
  return key.empty() ? std::string(folder_for_container(container))
                     : io::join(folder_for_container(container), key);
}

bool has_named_records(const container::Format& format) {
  using enum container::Holds;
  return format.holds == kValues || format.holds == kShard || format.holds == kFiles;
}

// What cannot be read is reported by the phases that read it.
void with_container(
    Run& run, const std::string& path,
    const std::function<void(const io::File&, const container::Container&, bool is_database)>& use) {
  const auto [file, error] = run.dataset.open(path, run.runtime.io);
  const container::Format* format = file ? container::recognised_format(path, *file) : nullptr;
  if (format == nullptr) return;
  const container::Survey survey = format->survey(*file, std::nullopt);
  if (survey.access == container::Access::kRecords)
    use(*file, *survey.container, container::is_database(format));
}

container::WalkPlan plan_for_keys(const Run& run) {
  return {.kernel = run.runtime.kernel, .wanted = [](uint64_t) { return false; }};
}

void take_size(Entry& entry, const sample::Tensor& tensor) {
  entry.size = {static_cast<uint32_t>(tensor.shape.width), static_cast<uint32_t>(tensor.shape.height)};
  entry.orientation = tensor.traits.orientation;
}

void take_size(Entry& entry, Bytes content) {
  const sample::Sample sample = sample::load_value(content, sample::Keep::kNothing);
  if (sample.state == sample::Sample::State::kLoaded) take_size(entry, sample.tensors[0]);
}

}  // namespace

Bytes folder_for_container(Bytes path) {
  return io::name_of(path) == container::kDataFileName ? io::folder_of(path) : path;
}

uint32_t Catalogue::add_folder(Folder folder) {
  const auto number = static_cast<uint32_t>(folders_.size());
  by_lower_path_.emplace(ascii_lower(folder.path), number);
  folders_.push_back(std::move(folder));
  return number;
}

void Catalogue::add(uint32_t folder, Bytes name, bool is_sample) {
  entries_.push_back({.name = name, .stem = hash_of_stem(name), .folder = folder, .is_sample = is_sample});
}

void Catalogue::sort() {
  std::sort(entries_.begin(), entries_.end(), [](const Entry& a, const Entry& b) {
    return std::pair(a.stem, a.folder) != std::pair(b.stem, b.folder)
               ? std::pair(a.stem, a.folder) < std::pair(b.stem, b.folder)
               : a.name.compare(b.name) < 0;
  });
}

void Catalogue::add_files() {
  const std::vector<File>& files = run_.dataset.listing.files;
  entries_.reserve(files.size());
  std::map<io::Path, uint32_t, io::InOrder> numbers;
  for (const File& file : files) {
    const auto [known, is_new] = numbers.try_emplace(file.path.folder());
    if (is_new) known->second = add_folder({file.path.folder().text()});
    const Bytes name = file.path.name();
    add(known->second, name, sample::has_image_extension(name) && !name.starts_with("._"));
  }
  sort();
}

void Catalogue::add_keys(const std::string& container, const container::Walk& walk, bool is_database) {
  std::map<std::string, uint32_t, std::less<>> numbers;
  for (container::RecordCursor cursor(*walk.records); cursor.in_tree(0); cursor.next()) {
    const Bytes key = cursor.key();
    if (is_database ? sample::is_bookkeeping(key)
                    : !sample::has_image_extension(key) || sample::is_macos_metadata(key))
      continue;
    const Bytes prefix = key.substr(0, key.rfind('/') + 1);
    auto known = numbers.find(prefix);
    if (known == numbers.end())
      known = numbers
                  .emplace(prefix, add_folder({path_of_record(container, io::folder_of(key)), container,
                                               std::string(prefix)}))
                  .first;
    add(known->second, names_.keep(key.substr(prefix.size())), true);
  }
}

void Catalogue::add_records(const verify::Inventory& inventory) {
  has_records_ = true;
  const size_t files = entries_.size();
  std::vector<std::string> paths;
  for (const auto& [item, format] : inventory.containers) {
    if (has_named_records(*format) && io::extension_of(item.file->path.name()) != "npz")
      paths.push_back(item.file->path.text());
  }
  parallel::in_order(paths.size(), [&](size_t i) -> parallel::Task {
    parallel::Task take = [] {};
    with_container(
        run_, paths[i], [&](const io::File& file, const container::Container& container, bool is_database) {
          const auto walk = std::make_shared<container::Walk>(container.walk(file, plan_for_keys(run_)));
          take = [&, i, walk, is_database] {
            if (entries_.size() - files + walk->record_count > kMostRecords)
              return run_.findings.add(finding_with(Cause::kSkipped, paths[i], {Reason::kTooManyRecords}));
            if (walk->sound) add_keys(paths[i], *walk, is_database);
          };
        });
    return take;
  });
  sort();
}

Location Catalogue::location_of(const Entry& entry) const {
  const Folder& folder = folder_of(entry);
  return folder.container.empty()
             ? Location{path_of(entry)}
             : Location{folder.container, "", folder.key_prefix + std::string(entry.name)};
}

std::span<Entry> Catalogue::like(Bytes name) {
  const auto [first, end] =
      std::equal_range(entries_.begin(), entries_.end(), Entry{.stem = hash_of_stem(name)},
                       [](const Entry& a, const Entry& b) { return a.stem < b.stem; });
  return {first, end};
}

bool Catalogue::answers_to(const Entry& entry, Bytes name) const {
  return entry.name == name || annotation::image_stem(entry.name) == name ||
         (!folder_of(entry).container.empty() && entry.name == annotation::image_stem(name));
}

// Among those that are like its name, in the folders that have its folder's path in any case of letters.
Entry* Catalogue::find_if(Bytes path, const std::function<bool(const Entry&)>& fits) {
  const std::span<Entry> alike = like(io::name_of(path));
  for (auto [folder, end] = by_lower_path_.equal_range(ascii_lower(io::folder_of(path))); folder != end;
       ++folder) {
    const uint32_t number = folder->second;
    auto entry = std::partition_point(alike.begin(), alike.end(),
                                      [&](const Entry& each) { return each.folder < number; });
    for (; entry != alike.end() && entry->folder == number; ++entry) {
      if (fits(*entry)) return &*entry;
    }
  }
  return nullptr;
}

Entry* Catalogue::find(Bytes path) {
  return find_if(path, [&](const Entry& entry) {
    return folder_of(entry).path == io::folder_of(path) && answers_to(entry, io::name_of(path));
  });
}

const Entry* Catalogue::find_near(Bytes path) {
  const std::string name = ascii_lower(io::name_of(path));
  const Entry* other_case =
      find_if(path, [&](const Entry& entry) { return ascii_lower(entry.name) == name; });
  return other_case != nullptr ? other_case : find_if(path, [&](const Entry& entry) {
    return ascii_lower(annotation::image_stem(entry.name)) == annotation::image_stem(name);
  });
}

Entry::Role Catalogue::note(const Location& location, const sample::Tensor& tensor) {
  if (location.key && (!has_records_ || !location.database.empty())) return Entry::Role::kPrimary;
  const std::string path = location.key ? path_of_record(location.path, *location.key) : location.path;
  Entry* entry = find_if(path, [&](const Entry& each) {
    return each.name == io::name_of(path) && folder_of(each).path == io::folder_of(path);
  });
  if (entry == nullptr) return Entry::Role::kPrimary;
  // An archive may have two members of one name.
  const std::lock_guard lock(mutex_);
  take_size(*entry, tensor);
  entry->loaded = true;
  if (entry->role != Entry::Role::kClassMask) return entry->role;
  entry->has_indices = tensor.traits.palette || (tensor.shape.channels == 1 && !tensor.traits.deep);
  entry->values_read = tensor.traits.values.any();
  values_in_masks_ |= tensor.traits.values;
  for (uint8_t value = 0; value < UINT8_MAX; ++value)
    entry->highest_value = tensor.traits.values[value] ? value : entry->highest_value;
  return entry->role;
}

void Catalogue::learn_sizes(std::vector<Entry*> entries) {
  std::erase_if(entries, [](const Entry* entry) { return entry->has_size(); });
  std::sort(entries.begin(), entries.end());
  entries.erase(std::unique(entries.begin(), entries.end()), entries.end());
  parallel::for_each_index(entries.size(), [&](size_t i) {
    const File* listed = run_.dataset.listing.find(path_of(*entries[i]));
    if (listed == nullptr) return;
    verify::with_file(run_, *listed, [&](const io::File& file) {
      take_size(*entries[i], file.read(0, verify::kLargestWholeFile).bytes());
    });
  });
  std::map<std::string, std::map<std::string, Entry*, std::less<>>> records;
  for (Entry* entry : entries) {
    if (Location location = location_of(*entry); location.key) records[location.path][*location.key] = entry;
  }
  for (const auto& [container, by_key] : records) learn_sizes_in(container, by_key);
}

void Catalogue::learn_sizes_in(const std::string& container,
                               const std::map<std::string, Entry*, std::less<>>& by_key) {
  with_container(
      run_, container, [&](const io::File& file, const container::Container& opened, bool is_database) {
        container::WalkPlan plan = plan_for_keys(run_);
        if (!is_database) {
          plan.chosen = [&](Bytes key) { return by_key.contains(key); };
          plan.visit = [&](std::span<const container::Value> values) {
            const std::lock_guard lock(mutex_);
            for (const container::Value& value : values) {
              if (const auto wanted = by_key.find(value.key); wanted != by_key.end())
                take_size(*wanted->second, value.bytes);
            }
          };
        }
        const container::Walk walk = opened.walk(file, plan);
        for (container::RecordCursor cursor(*walk.records); is_database && cursor.in_tree(0); cursor.next()) {
          if (const auto wanted = by_key.find(cursor.key()); wanted != by_key.end())
            take_size(*wanted->second,
                      file.read(cursor.state().offset,
                                std::min(cursor.state().size, container::kLargestVisitedValue))
                          .bytes());
        }
      });
}

}  // namespace dsverify::content
