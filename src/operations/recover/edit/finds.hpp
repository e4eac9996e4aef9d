// What can be recovered from a damaged database.
#pragma once

#include "core/findings/file_findings.hpp"
#include "formats/container/lmdb/scan.hpp"
#include "formats/container/lmdb/walk.hpp"
#include "formats/manifest/reader.hpp"
#include "integrity/dataset/run.hpp"

namespace dsverify::recover {

struct Finds {
  struct Tree {
    std::string name;
    uint16_t flags = 0;
  };

  explicit Finds(const std::string& tmp_dir) : records(std::make_unique<container::Records>(tmp_dir)) {}

  std::vector<Tree> trees;                      // the main one first
  container::Records::Batch batch;              // still to be added to:
  std::unique_ptr<container::Records> records;  // for a RecordCursor, with each value's offset and size

  uint64_t count = 0;
  std::optional<uint64_t> due;  // how many there were, if that is known

  void add(uint32_t tree, Bytes key, const lmdb::Span& value) {
    batch.add(tree, key, {.size = value.size, .offset = value.offset}, "");
    records->add_if_full(batch);
    ++count;
  }

  // Once all are added.
  container::Walk take_as_walk() {
    records->add(std::move(batch));
    container::Walk walk;
    for (const Tree& tree : trees)
      walk.trees.push_back({.name = tree.name,
                            .flags = tree.flags,
                            .repeats_keys = (tree.flags & lmdb::tree_flag::kDupSort) != 0});
    walk.records = std::move(records);
    return walk;
  }
};

// The database to search. Its head has a format and a page size even if it is not walkable.
struct DamagedDatabase {
  Run& run;
  const io::File& file;
  const lmdb::Head& head;
  FileFindings& findings;  // for the records that are known to be lost
};

// Each record of the manifest for which a value with its digest lies anywhere in the file.
void find_proven(const DamagedDatabase& damaged, const manifest::Reader& reader,
                 const manifest::Container& expected, Finds& finds);
// What the trees lead to; and where they have lost pages, the likeliest of what stray leaves hold.
void find_unproven(const DamagedDatabase& damaged, Finds& finds);

}  // namespace dsverify::recover
