#pragma once

#include "formats/container/formats.hpp"
#include "integrity/verify/inventory.hpp"

namespace dsverify::verify {

// A file that is examined on its own: a database, another container, or a large plain file.
struct Subject {
  Subject(const Item& given, const container::Format* its_format)
      : item(given), format(its_format), path(given.file->path.text()) {}

  Item item;
  const container::Format* format;  // null for a plain file
  std::string path;
  container::Survey survey{};
  Notes notes{};                     // what stands, whatever the rest of the file holds
  std::optional<io::Stamp> stamp{};  // as surveyed; null if it could not be read

  std::vector<bool> ours{};  // for each extent, whether this shard or sample has it
  bool divided = false;      // others may have some of its extents
  bool left_to_others = false;
  bool must_be_read = false;  // even by --quick and --sample, since nothing less shows a cut

  bool is_database() const { return container::is_database(format); }
  bool has_records() const { return survey.access == container::Access::kRecords; }
  // Whether it passes if, and only if, its bytes are the manifest's.
  bool held_to_bytes() const { return item.expected != nullptr && !is_database(); }
  bool has_wrong_size() const { return held_to_bytes() && verify::has_wrong_size(item); }
  const manifest::Container* listed() const {
    return item.expected != nullptr ? item.expected->container.get() : nullptr;
  }
};

}  // namespace dsverify::verify
