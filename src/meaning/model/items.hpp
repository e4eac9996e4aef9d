// A dataset as one tree of items. An archive or a database is a folder, and its members or keys lie in it.
#pragma once

#include <functional>
#include <span>
#include <unordered_map>

#include "core/base/arena.hpp"
#include "core/io/source.hpp"
#include "meaning/model/pattern.hpp"

namespace dsverify::model {

struct Size {
  uint32_t width = 0;
  uint32_t height = 0;

  // Null unless both are numbers that a side can have.
  static std::optional<Size> of(std::optional<double> width, std::optional<double> height);
  std::string text() const { return std::to_string(width) + "x" + std::to_string(height); }
  bool operator==(const Size&) const = default;
};

struct Item {
  enum class Kind : uint8_t {
    kImage,      // or whatever else a loader may take for a sample
    kData,       // anything that may hold labels
    kField,      // its container's own layout explains it, or it is a description
    kContainer,  // it has no name, and lies in the folder that it stands for
  };

  bool is_image() const { return kind == Kind::kImage && !is_other; }
  bool has_size() const { return size.width != 0; }
  // After the rotation that EXIF asks for.
  Size upright() const { return orientation >= 5 ? Size{size.height, size.width} : size; }
  // Of a record. Its name is the end of it.
  Bytes key() const { return {name.data() - before_name, before_name + name.size()}; }

  Bytes name{};
  uint32_t folder = 0;
  uint32_t file = 0;  // the place in the listing of its file, or of its container
  uint16_t before_name = 0;
  Kind kind = Kind::kData;
  bool is_record = false;
  bool is_selected = true;  // by the command, and of the size that its manifest gives
  bool is_open = false;     // of a container: its records are items
  bool is_other = false;    // the description says that it is no part of any sample

  // The rest is learnt by loading it.
  bool is_seen = false;  // by this run, which therefore answers for it
  bool is_loaded = false;
  bool has_indices = false;  // one channel of up to 8 bits, or a palette
  bool values_read = false;
  uint8_t orientation = 1;
  uint16_t highest_value = 0;  // in a mask of classes, but for the 255 that means "ignore" in an image
  uint16_t slices = 0;         // of a volume
  Size size{};
};

struct Folder {
  Bytes path;
  uint32_t first_item = 0;
  uint32_t end_of_items = 0;
  uint32_t end_of_subtree = 0;  // the folders below it follow it, up to this one
  uint32_t images = 0;          // that lie directly in it
};

// It is filled by add(), and can be asked after sort(). Both invalidate every pointer into it.
class Items {
 public:
  // With the folders above it.
  uint32_t add_folder(Bytes path);
  void add(const Item& item) { items_.push_back(item); }
  void reserve(size_t items) { items_.reserve(items); }
  Bytes keep(Bytes name) { return names_.keep(name); }
  void sort();
  // Marks the items that match, or lie in a folder that is named, as no part of any sample, and no others.
  void set_aside(std::span<const Pattern> other);

  // In order of folder, and then of name.
  std::span<Item> all() { return items_; }
  std::span<Item> in(const Folder& folder);
  std::span<Item> below(const Folder& folder);
  size_t place_of(const Item& item) const { return static_cast<size_t>(&item - items_.data()); }

  std::span<const Folder> folders() const { return folders_; }
  // The folder itself, and all below it.
  std::span<const Folder> subtree(const Folder& folder) const;
  bool has_images_in_subtree(const Folder& folder) const;
  std::vector<const Folder*> children(const Folder& folder) const;
  const Folder* folder_at(Bytes path) const;
  const Folder& folder_of(const Item& item) const { return folders_[item.folder]; }
  // Those whose last name this is, in any case of letters.
  std::span<const Folder* const> folders_named(Bytes name);
  // Null unless the folder stands for one.
  Item* container_at(const Folder& folder);

  std::string path_of(const Item& item) const;
  Item* find(const Folder& folder, Bytes name);
  Item* find(Bytes path);
  // What a list means by the name. It may lack an image's extension, and so may a record's key.
  Item* find_named(const Folder& folder, Bytes name);
  // One whose path differs only in the case of its letters, or in an image's extension.
  const Item* find_near(Bytes path);
  // Of the images below a folder, with its dot. Loaders add the same one to every id.
  std::string usual_extension(Bytes path, Bytes otherwise);
  // Those in any folder that have the name's stem, in any case of letters, and a few others. Not thread-safe.
  std::span<Item* const> like(Bytes name);

  // A container that is not open is matched as a whole, by its own path or by that of any record.
  void for_each_match(const Pattern& pattern, const std::function<void(Item&, Pattern::Match)>& on_match);

 private:
  void sort_folders();
  void count_images();
  void index_names();
  size_t first_slot(size_t folder, Bytes name) const;

  Arena names_;
  std::vector<Folder> folders_;
  std::unordered_map<Bytes, uint32_t> folder_numbers_;
  std::vector<Item> items_;
  std::vector<uint32_t> slots_;  // a hash table of their places, by folder and name
  // These are built on first need.
  std::vector<uint32_t> stems_;  // their hashes, in order
  std::vector<Item*> by_stem_;
  std::unordered_map<std::string, std::vector<const Folder*>> folders_by_name_;
};

// The contents of items, of which inference takes a few samples.
class ItemReader {
 public:
  virtual ~ItemReader() = default;
  // Thread-safe. Does nothing if the item is not at hand, as the values of a database are not.
  virtual void read(const Item& item, const std::function<void(const io::Source&)>& use) = 0;
  // Loads those that have no size yet.
  virtual void learn_sizes(std::vector<Item*> items) = 0;
  // For a path that no item has, because it leads out of the dataset or is excluded from it.
  virtual bool is_on_disk(const std::string& path) const = 0;
  // For any path, where the answer decides no more than a warning. Unlike the above, it lets a pass be
  // cached.
  virtual bool leads_anywhere(const std::string& /*path*/) const { return true; }

  std::string start_of(const Item& item, uint64_t size);
};

// Without the ending of an image, a clip or a volume. Any other is kept.
Bytes image_stem(Bytes name);
// Without any, which may be as long as ".nii.gz".
Bytes without_ending(Bytes name);

// An even spread of at most `most` of the values.
template <class T>
std::vector<T> spread_of(const std::vector<T>& values, size_t most) {
  std::vector<T> some;
  for (size_t i = 0; i < values.size(); i += divide_up(values.size(), most)) some.push_back(values[i]);
  return some;
}

}  // namespace dsverify::model
