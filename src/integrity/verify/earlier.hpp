// The files that an update does not read, with the entries that they keep from the earlier manifest.
#pragma once

#include <map>

#include "formats/manifest/reader.hpp"
#include "integrity/dataset/dataset.hpp"

namespace dsverify::verify {

class Earlier {
 public:
  // Both must outlast it. It starts with no file kept.
  Earlier(const io::Listing& listing, const manifest::Reader& reader)
      : listing_(listing), reader_(reader), entries_(listing.files.size()) {}

  const manifest::Reader& reader() const { return reader_; }

  void keep(const File& file, const manifest::Entry& entry) { entries_[place_of(file)] = &entry; }
  // For a container, so that it can be held to its index.
  void set_samples(const File& file, uint64_t samples) { samples_[&file] = samples; }
  void read_again(const File& file) { entries_[place_of(file)] = nullptr; }

  // Null if the file is to be read.
  const manifest::Entry* entry_of(const File& file) const { return entries_[place_of(file)]; }
  std::optional<uint64_t> samples_of(const File& file) const {
    const auto found = samples_.find(&file);
    return found != samples_.end() ? std::optional(found->second) : std::nullopt;
  }
  bool keeps_any() const {
    return std::any_of(entries_.begin(), entries_.end(),
                       [](const manifest::Entry* entry) { return entry != nullptr; });
  }

 private:
  size_t place_of(const File& file) const { return static_cast<size_t>(&file - listing_.files.data()); }

  const io::Listing& listing_;
  const manifest::Reader& reader_;
  std::vector<const manifest::Entry*> entries_;
  std::map<const File*, uint64_t> samples_;
};

}  // namespace dsverify::verify
