// The files and records that annotations can refer to, with what decoding has learnt of each.
#pragma once

#include <bitset>
#include <mutex>
#include <span>

#include "core/io/path.hpp"
#include "formats/media/sample/sample.hpp"
#include "integrity/dataset/run.hpp"
#include "integrity/verify/inventory.hpp"
#include "meaning/annotation/annotations.hpp"

namespace dsverify::content {

using annotation::Size;

// A record has the path that it would have if its container were a folder.
class Catalogue {
 public:
  struct Entry {
    enum class Role : uint8_t { kPrimary, kPartner, kClassMask };

    // After the rotation that EXIF asks for.
    Size upright() const { return orientation >= 5 ? Size{size.height, size.width} : size; }
    bool has_size() const { return size.width != 0; }

    Bytes name{};
    uint32_t stem = 0;  // a hash of it, in lower case
    uint32_t folder = 0;
    Size size{};
    uint8_t orientation = 1;
    uint8_t highest_value = 0;  // in a mask of classes, but for the 255 that means "ignore"
    Role role = Role::kPrimary;
    bool is_sample = false;
    bool has_indices = false;  // one channel of up to 8 bits
    bool values_read = false;
    bool loaded = false;  // by the decode phase, so that this run answers for it
  };

  struct Folder {
    std::string path;
    std::string container{};  // empty for a folder of files
    std::string key_prefix{};
  };

  static constexpr uint64_t kMostRecords = 20'000'000;

  explicit Catalogue(Run& run) : run_(run) {}

  // These two invalidate every Entry*.
  void add_files();
  // Of archives and databases, whose keys are names.
  void add_records(const verify::Inventory& inventory);
  bool has_records() const { return has_records_; }

  std::span<Entry> entries() { return entries_; }
  const std::vector<Folder>& folders() const { return folders_; }
  const Folder& folder_of(const Entry& entry) const { return folders_[entry.folder]; }
  std::string path_of(const Entry& entry) const { return io::join(folder_of(entry).path, entry.name); }
  Location location_of(const Entry& entry) const;

  // Those that have the name's stem in any case of letters, and a few others.
  std::span<Entry> like(Bytes name);
  // A name may lack the extension that the entry has, and a record's key the one that the name has.
  bool answers_to(const Entry& entry, Bytes name) const;
  Entry* find(Bytes path);
  // One whose path differs only in the case of its letters, or in an image's extension.
  const Entry* find_near(Bytes path);

  // Thread-safe. Returns the sample's role.
  Entry::Role note(const Location& location, const sample::Tensor& tensor);
  // Loads those that this run has left to others, for their sizes.
  void learn_sizes(std::vector<Entry*> entries);
  const std::bitset<256>& values_in_masks() const { return values_in_masks_; }

 private:
  uint32_t add_folder(Folder folder);
  void add(uint32_t folder, Bytes name, bool is_sample);
  void add_keys(const std::string& container, const container::Walk& walk, bool is_database);
  void sort();
  Entry* find_if(Bytes path, const std::function<bool(const Entry&)>& fits);
  void learn_sizes_in(const std::string& container, const std::map<std::string, Entry*, std::less<>>& by_key);

  Run& run_;
  std::vector<Folder> folders_;
  std::multimap<std::string, uint32_t> by_lower_path_;
  std::vector<Entry> entries_;  // by stem, and then by folder
  Arena names_;
  bool has_records_ = false;
  std::mutex mutex_;
  std::bitset<256> values_in_masks_;
};

// The folder that a container stands for.
Bytes folder_for_container(Bytes path);

}  // namespace dsverify::content
