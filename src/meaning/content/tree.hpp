// Fills the tree of items from a dataset's files and containers, and reads items for those who ask.
#pragma once

#include "core/io/held_copy.hpp"
#include "integrity/dataset/run.hpp"
#include "integrity/verify/inventory.hpp"
#include "meaning/model/items.hpp"

namespace dsverify::content {

// A record has the path that it would have if its container were a folder. If the dataset is one container,
// that folder is the dataset's own.
class Tree final : public model::ItemReader {
 public:
  static constexpr uint64_t kMostRecords = 20'000'000;

  // It starts with the files, and with no container open.
  Tree(Run& run, const verify::Inventory& inventory);

  // Those that are not open yet, and whose records have names.
  std::vector<model::Item*> closed_containers();
  // Each of these two invalidates every pointer to an item.
  // Opens those that are archives of files, and keeps at hand the members that may be annotations. The shards
  // of a WebDataset stay closed. `named` are paths to be kept at hand in any case.
  void open_exports(const std::vector<model::Item*>& containers, const std::set<Bytes>& named);
  // Only for the names of their records.
  void open_keys(const std::vector<model::Item*>& containers);

  // Whether it is an archive that is read as a folder of files, or a member of one.
  bool is_export(const model::Item& item) const { return exports_.contains(item.file); }
  bool is_like_a_file(const model::Item& item) const {
    return item.is_record ? is_export(item) : item.kind != model::Item::Kind::kContainer;
  }
  // For a record that is no item, its container if that is closed. Thread-safe.
  model::Item* find(Bytes path, Bytes tree, std::optional<Bytes> key);
  model::Item* find(const Location& location);
  // Of the container that has the record. Null if that stands for no folder.
  const container::Format* format_of(const Location& record) const;
  const File& file_of(const model::Item& item) const { return run_.dataset.listing.files[item.file]; }
  Location location_of(const model::Item& item) const;
  // For a path in the tree, at which there need be no item.
  Location location_of(Bytes path);
  std::string path_of(const Location& location) const;
  // From the root of the file system.
  std::string whole_path_of(Bytes path) const;
  // They are no items.
  std::span<const File> by_products() const { return run_.dataset.by_products.files(); }

  void read(const model::Item& item, const std::function<void(const io::Source&)>& use) override;
  void learn_sizes(std::vector<model::Item*> wanted) override;
  bool is_on_disk(const std::string& path) const override;
  bool leads_anywhere(const std::string& path) const override;
  // Then a folder may hold more than its items.
  bool has_excluded_files() const { return run_.dataset.listing.excluded != 0; }

  model::Items items;

 private:
  // A member in `held_`.
  struct Held {
    uint64_t path_hash;
    uint64_t offset;
    uint64_t size;
  };

  void take_clips_and_volumes_for_samples();
  void add_files(const verify::Inventory& inventory);
  Bytes folder_for(Bytes container) const;
  std::optional<container::Walk> walk(const model::Item& container, const container::WalkPlan& plan);
  bool looks_like_export(const model::Item& first, uint64_t size_of_family, bool is_alone);
  // Then it is no folder of files, and its own judge holds its images to those labels.
  bool has_its_own_labels(const model::Item& archive, const container::Walk& keys);
  void open(const std::vector<model::Item*>& containers, const std::set<Bytes>* named);
  void hold_annotations(Bytes folder, const std::set<Bytes>& named, container::WalkPlan& plan);
  void add_records(const model::Item& container, const container::Walk& walk, bool as_export);
  void learn_sizes_in_archive(const std::map<Bytes, model::Item*>& by_key);
  void learn_sizes_in_database(const std::map<Bytes, model::Item*>& by_key);

  Run& run_;
  std::unordered_map<uint32_t, const container::Format*> formats_;  // by their places in the listing
  std::set<uint32_t> exports_;                                      // likewise
  uint64_t records_ = 0;
  std::mutex mutex_;
  io::HeldCopy held_;
  std::vector<Held> held_members_;  // in order
};

// The folder that a container stands for.
Bytes folder_for_container(Bytes path);
// `folder` is that one.
std::string path_of_record(Bytes folder, Bytes key);

void take_size(model::Item& item, const sample::Tensor& tensor);

}  // namespace dsverify::content
