// What a format has to provide. It surveys a file and locates its records; reading, hashing, sorting,
// comparing and decoding are shared.
#pragma once

#include "core/io/helpers.hpp"
#include "core/io/source.hpp"
#include "formats/container/lmdb/head.hpp"
#include "formats/container/walk.hpp"
#include "formats/media/sample/cells.hpp"
#include "formats/media/sample/sample.hpp"

namespace dsverify::container {

// A file that has been surveyed. It holds no descriptor, so each method is given the file again.
class Container {
 public:
  virtual ~Container() = default;

  // Only if the survey found that its records can be read. Throws io::Error if it cannot spill, and
  // Cancelled.
  virtual Walk walk(const io::Source& file, const WalkPlan& plan) const = 0;
  // What --quick can add to the survey, from a header or a footer.
  virtual Notes judge_quickly(const io::Source& file) const = 0;

  // Only if it holds rows. The cells point into `value`. A record that has none is no sample.
  virtual std::vector<sample::Cell> cells_of(Bytes /*value*/) const { return {}; }
  // By their numbers, if it declares them.
  virtual std::vector<std::string> class_names() const { return {}; }

  // Only a database needs these three.
  // The first few of its main tree, without a walk. None if the way to them is damaged.
  virtual std::vector<std::string> first_keys(const io::Source& /*file*/) const { return {}; }
  // Why its bytes are not the manifest's, though the walk found the same records.
  virtual Finding explain_difference(const Walk& /*walk*/) const { return {Cause::kRewritten}; }
  // Survey::version, as it is now.
  virtual std::string read_version(const io::Source& /*file*/) const { return {}; }
};

// What a manifest recorded of a database.
struct Listed {
  lmdb::Header header;  // Survey::header, as it was
  uint64_t covered = 0;
  bool has_records = false;
  bool cut_was_ignored = false;
};

// How far a file can be understood.
enum class Access { kNone, kBytes, kRecords };

// What a first, short look at a file tells.
struct Survey {
  Access access = Access::kNone;
  Notes notes{};
  uint64_t covered = 0;  // how many bytes matter, from the start
  bool seekable = true;  // whether some of its records can be read without all that come before
  std::unique_ptr<Container> container{};

  // The rest is for databases.
  uint64_t claimed = 0;  // the length that its header implies
  uint32_t page_size = 0;
  std::optional<lmdb::Header> header{};       // for the manifest to record
  bool as_listed = false;                     // the header is the manifest's
  std::optional<Finding::Commits> commits{};  // if it is at another commit than the manifest
  std::string version{};                      // bytes that each commit changes, as size and times may not
};

// What makes a copy the same as its source.
enum class Identity {
  kBytes,
  kRecords,  // a database, whose bytes may differ
};

enum class Holds {
  kValues,     // under keys that say nothing of them
  kShard,      // files, which make up WebDataset's samples
  kFiles,      // each on its own
  kRows,       // records that have cells
  kStream,     // compressed bytes, and no records
  kNoRecords,  // its survey and its `load` judge it, and to a manifest it is a plain file
};

// What is asked of a format that loads a whole file.
struct Loading {
  sample::Keep keep;
  io::Helpers& helpers;
  // Given each sample, from any thread. The name is empty if the file is the sample.
  std::function<void(Bytes name, sample::Sample&)> on_sample;
  bool only_shapes = false;  // so that the rest of the file need not be read
};

class Store;

// A format is recognised by this many bytes, or all of a shorter file.
constexpr size_t kGlimpseSize = 512;

struct Format {
  Bytes name;  // in reports and manifests
  Identity identity;
  Holds holds;
  // Whether a file with this path should be of this format. Null if `sample_endings` say so.
  bool (*promises)(Bytes path);
  // Whether a file that starts like this is of this format.
  bool (*claims)(Bytes start, const io::Source& file);
  // For a file that is promised or claimed. It has no access and no error if it is a plain file after all.
  Survey (*survey)(const io::Source& file, const std::optional<Listed>& listed);

  // These five are for a format that has no records.
  // Judges all of a file, as the survey does and more.
  Notes (*load)(const io::Source& file, const Loading& loading) = nullptr;
  // Whether that is among its own rules. Otherwise it needs --decode.
  bool loads_unasked = false;
  // If each file is one sample, as an image is: how their names end, in lower case.
  std::span<const Bytes> sample_endings{};
  // If a file can be the header of a store. Null if this one is not.
  std::unique_ptr<Store> (*open_store)(const io::Source& header) = nullptr;
  // The folder that the path is named as a piece of, whether or not that has a header. Empty if there is
  // none.
  Bytes (*store_named_in)(Bytes path) = nullptr;

  // For repair, of databases only.
  // Whether some process has the file open as a database.
  bool (*in_use)(const std::string& path) = nullptr;
  // Whether it has been written to or rebuilt on purpose, so that mending it would destroy data.
  bool (*is_other_data)(const io::Source& file, const lmdb::Header& listed_header,
                        const hash::Kernel& kernel) = nullptr;
};

}  // namespace dsverify::container
