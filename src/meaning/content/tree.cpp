#include "meaning/content/tree.hpp"

#include <algorithm>
#include <filesystem>

#include "core/base/parallel.hpp"
#include "core/io/inner_sources.hpp"
#include "core/io/path.hpp"
#include "integrity/verify/file_reading.hpp"
#include "meaning/content/database_judge.hpp"
#include "meaning/conventions/databases/layouts.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::content {

using namespace model;

namespace {

// Checkpoints, spreadsheets and .npz files are zip archives too, but no folders to their users.
bool stands_for_a_folder(Bytes name, const container::Format& format) {
  const std::string extension = io::extension_of(name);
  if (format.holds == container::Holds::kFiles) return extension == "zip" || extension.empty();
  return format.holds != container::Holds::kStream && io::without_extension(name) != "metadata";
}

Bytes without_start(Bytes key) {
  while (key.starts_with('/') || key.starts_with("./")) key.remove_prefix(key.find('/') + 1);
  return key;
}

void learn_size(Item& item, const io::Source& content) {
  if (container::sample_ending_of(item.name).empty()) {
    const sample::Sample sample = sample::load_value(content.read(0, verify::kLargestWholeFile).bytes(), {});
    if (sample.state == sample::Sample::State::kLoaded) take_size(item, sample.tensors[0]);
    return;
  }
  const container::Format* format = container::recognised_format(item.name, content);
  io::Helpers unused;
  const auto on_sample = [&](Bytes, sample::Sample& sample) { take_size(item, sample.tensors[0]); };
  if (!format->sample_endings.empty())
    format->load(content, {.keep = {}, .helpers = unused, .on_sample = on_sample, .only_shapes = true});
}

}  // namespace

Bytes folder_for_container(Bytes path) {
  return io::name_of(path) == container::kDataFileName ? io::folder_of(path) : path;
}

std::string path_of_record(Bytes folder, Bytes key) { return io::join(folder, without_start(key)); }

void take_size(Item& item, const sample::Tensor& tensor) {
  item.size = {static_cast<uint32_t>(tensor.shape.width), static_cast<uint32_t>(tensor.shape.height)};
  item.orientation = tensor.traits.orientation;
  item.has_indices = tensor.traits.palette ||
                     (tensor.shape.channels == std::max<uint64_t>(tensor.slices, 1) && !tensor.traits.deep);
  item.slices = static_cast<uint16_t>(std::min<uint64_t>(tensor.slices, UINT16_MAX));
}

Tree::Tree(Run& run, const verify::Inventory& inventory) : run_(run), held_(run.runtime.io.tmp_dir) {
  items.add_folder("");
  for (const io::Path folder : run.dataset.listing.folders) {
    if (const std::string path = folder.text(); path.find("__MACOSX") == Bytes::npos) items.add_folder(path);
  }
  add_files(inventory);
  take_clips_and_volumes_for_samples();
  if (formats_.empty() && std::ranges::none_of(items.all(), &Item::is_image)) {
    for (Item& item : items.all())
      item.kind = infer::is_numbered_array(item.name) ? Item::Kind::kImage : item.kind;
  }
  items.sort();
}

void Tree::add_files(const verify::Inventory& inventory) {
  const std::vector<File>& files = run_.dataset.listing.files;
  const auto place_of = [&](const File* file) { return static_cast<uint32_t>(file - files.data()); };
  std::vector<bool> selected(files.size());
  for (const verify::Item& each : inventory.plain_files) selected[place_of(each.file)] = true;
  for (const auto& [each, format] : inventory.containers) {
    selected[place_of(each.file)] = true;
    if (stands_for_a_folder(each.file->path.name(), *format)) formats_.emplace(place_of(each.file), format);
  }
  items.reserve(files.size());
  std::pair<io::Path, uint32_t> latest;  // a folder, and its number
  for (uint32_t place = 0; place < files.size(); ++place) {
    const io::Path path = files[place].path;
    if (formats_.contains(place)) {
      items.add({.folder = items.add_folder(folder_for(path.text())),
                 .file = place,
                 .kind = Item::Kind::kContainer});
      continue;
    }
    const std::optional<Item::Kind> kind = infer::kind_of_file(path.name());
    if (!kind) continue;
    if (path.folder() != latest.first) latest = {path.folder(), items.add_folder(path.folder().text())};
    const bool is_index = path.name() == conventions::kMetaInfoName;
    items.add({.name = path.name(),
               .folder = latest.second,
               .file = place,
               .kind = is_index ? Item::Kind::kField : *kind,
               .is_selected = selected[place]});
  }
}

// A few clips beside images are no samples, and neither are a few pictures beside volumes.
void Tree::take_clips_and_volumes_for_samples() {
  const auto is_one = [](const Item& item) {
    return item.kind == Item::Kind::kData && !container::sample_ending_of(item.name).empty();
  };
  if (std::ranges::count_if(items.all(), is_one) <= std::ranges::count_if(items.all(), &Item::is_image))
    return;
  for (Item& item : items.all()) item.kind = is_one(item) ? Item::Kind::kImage : item.kind;
}

Bytes Tree::folder_for(Bytes container) const {
  return container == run_.dataset.single_file ? "" : folder_for_container(container);
}

std::string Tree::path_of(const Location& location) const {
  return location.key ? path_of_record(folder_for(location.path), *location.key) : location.path;
}

std::string Tree::whole_path_of(Bytes path) const {
  std::error_code ignored;
  return std::filesystem::absolute(run_.dataset.on_disk(path), ignored).lexically_normal();
}

Item* Tree::find(Bytes path, Bytes tree, std::optional<Bytes> key) {
  if (Item* file = key ? nullptr : items.find(path)) return file;
  const Folder* folder = items.folder_at(folder_for(path));
  Item* container = folder != nullptr ? items.container_at(*folder) : nullptr;
  if (container == nullptr) return key ? items.find(path) : nullptr;
  if (!container->is_open || !key) return container;
  return tree.empty() ? items.find(path_of_record(folder->path, *key)) : nullptr;
}

Item* Tree::find(const Location& location) {
  return find(location.path, location.database,
              location.key ? std::optional<Bytes>(*location.key) : std::nullopt);
}

const container::Format* Tree::format_of(const Location& record) const {
  const io::Listing& listing = run_.dataset.listing;
  const File* file = listing.find(record.path);
  const auto found =
      file != nullptr ? formats_.find(static_cast<uint32_t>(file - listing.files.data())) : formats_.end();
  return found != formats_.end() ? found->second : nullptr;
}

Location Tree::location_of(const Item& item) const {
  return {file_of(item).path.text(), "",
          item.is_record ? std::optional<std::string>(item.key()) : std::nullopt};
}

Location Tree::location_of(Bytes path) {
  for (Bytes above = io::folder_of(path); !path.starts_with('/') && !path.starts_with("../");
       above = io::folder_of(above)) {
    const Folder* folder = items.folder_at(above);
    if (const Item* container = folder != nullptr ? items.container_at(*folder) : nullptr;
        container != nullptr && container->is_open) {
      // Its keys may all start with "./".
      const Bytes key = items.below(*folder).back().key();
      const Bytes start = key.substr(0, key.size() - without_start(key).size());
      return {file_of(*container).path.text(), "",
              std::string(start).append(io::relative_to(above, path).value_or(path))};
    }
    if (above.empty()) break;
  }
  return {std::string(path)};
}

bool Tree::is_on_disk(const std::string& path) const {
  return run_.dataset.finds_on_disk(path.starts_with('/') ? path : run_.dataset.on_disk(path));
}

// Of another machine, nothing is known but the dataset.
bool Tree::leads_anywhere(const std::string& path) const {
  return run_.dataset.remote || io::Stamp::of(path.starts_with('/') ? path : run_.dataset.on_disk(path));
}

void Tree::read(const Item& item, const std::function<void(const io::Source&)>& use) {
  if (!item.is_record) {
    if (const std::optional<Finding> failure = verify::with_file(run_, file_of(item), use))
      run_.findings.add(*failure);
    return;
  }
  const uint64_t path_hash = std::hash<std::string>()(items.path_of(item));
  const auto held = std::ranges::lower_bound(held_members_, path_hash, {}, &Held::path_hash);
  if (held != held_members_.end() && held->path_hash == path_hash)
    use(io::HeldSource(run_.runtime.io, "", held_, held->offset, held->size));
}

void Tree::learn_sizes(std::vector<Item*> wanted) {
  std::erase_if(wanted, [](const Item* item) { return item->has_size(); });
  std::ranges::sort(wanted);
  wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());
  parallel::for_each_index(wanted.size(), [&](size_t i) {
    if (wanted[i]->is_record) return;
    verify::with_file(run_, file_of(*wanted[i]), [&](const io::File& file) { learn_size(*wanted[i], file); });
  });
  std::map<const File*, std::map<Bytes, Item*>> records;
  for (Item* item : wanted) {
    if (item->is_record) records[&file_of(*item)][item->key()] = item;
  }
  for (const auto& [file, by_key] : records) {
    container::is_database(formats_.at(by_key.begin()->second->file)) ? learn_sizes_in_database(by_key)
                                                                      : learn_sizes_in_archive(by_key);
  }
}

void Tree::learn_sizes_in_archive(const std::map<Bytes, Item*>& by_key) {
  container::WalkPlan plan = container::WalkPlan::for_keys(run_.runtime.kernel);
  plan.chosen = [&](Bytes key) { return by_key.contains(key); };
  plan.visit = [&](std::span<const container::Value> values) {
    const std::lock_guard lock(mutex_);
    for (const container::Value& value : values) {
      if (const auto wanted = by_key.find(value.key); wanted != by_key.end())
        learn_size(*wanted->second, io::MemorySource(run_.runtime.io, value.key, value.bytes));
    }
  };
  walk(*by_key.begin()->second, plan);
}

void Tree::learn_sizes_in_database(const std::map<Bytes, Item*>& by_key) {
  const Item& any = *by_key.begin()->second;
  const std::optional<container::Walk> keys = walk(any, container::WalkPlan::for_keys(run_.runtime.kernel));
  if (!keys) return;
  const std::string path = file_of(any).path.text();
  const File* index = find_meta_info(run_.dataset.listing, path);
  // Only a pickle speaks of bare pixels.
  const conventions::MetaInfo meta_info = index != nullptr && index->path.name() != conventions::kMetaInfoName
                                              ? read_meta_info_beside(run_, path)
                                              : conventions::MetaInfo();
  verify::with_file(run_, file_of(any), [&](const io::File& file) {
    const auto pixels = conventions::BarePixels::of(file, *keys, meta_info);
    for (container::RecordCursor cursor(*keys->records); cursor.in_tree(0); cursor.next()) {
      const auto wanted = by_key.find(cursor.key());
      if (wanted == by_key.end()) continue;
      const uint64_t size = std::min(cursor.state().size, container::kLargestVisitedValue);
      if (const auto shape = pixels && pixels->do_most_fit ? pixels->shape_of(cursor.key()) : std::nullopt) {
        take_size(*wanted->second, {.shape = *shape});
      } else {
        learn_size(*wanted->second,
                   io::MemorySource(run_.runtime.io, "", file.read(cursor.state().offset, size).bytes()));
      }
    }
  });
}

}  // namespace dsverify::content
