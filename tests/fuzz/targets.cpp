#include "fuzz/targets.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <webp/decode.h>

#include "core/base/text.hpp"
#include "core/io/inner_sources.hpp"
#include "core/io/path.hpp"
#include "dsverify/dsverify.hpp"
#include "formats/container/formats.hpp"
#include "formats/container/hdf5/lzf.hpp"
#include "formats/container/lmdb/scan.hpp"
#include "formats/container/lmdb/walk.hpp"
#include "formats/container/stores.hpp"
#include "formats/container/tar/header.hpp"
#include "formats/manifest/checksum_list.hpp"
#include "formats/manifest/reader.hpp"
#include "formats/manifest/sections.hpp"
#include "formats/media/decode/decoders.hpp"
#include "formats/media/sample/sample.hpp"
#include "formats/media/sample/shard_names.hpp"
#include "fuzz/judges.hpp"
#include "meaning/conventions/conventions.hpp"
#include "meaning/conventions/databases/index.hpp"
#include "meaning/conventions/databases/meta_info.hpp"
#include "meaning/conventions/shards/shard_index.hpp"
#include "meaning/infer/infer.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::test {
namespace {

class MemoryFile {
 public:
  explicit MemoryFile(Bytes content) {
    if (!file_.write_at(0, content)) throw std::bad_alloc();
  }
  std::string path() const { return "/proc/self/fd/" + std::to_string(file_.get()); }

 private:
  io::Descriptor file_{memfd_create("input", 0)};
};

bool lmdb_pages(Bytes input) {
  Monitor monitor;
  io::Context context{monitor};
  const MemoryFile memory(input);
  const io::LocalFile file(memory.path(), context);
  const lmdb::Head head = lmdb::read_head(file);
  if (head.state != lmdb::Head::State::kWalkable) return false;
  lmdb::missing_pages_are_free(file, head);
  lmdb::scan(file, head, [](const lmdb::ScannedPart&) {});
  const lmdb::Walk walk = lmdb::walk(file, head, {hash::choose_kernel("openssl"), true});
  return !head.faults && !walk.structure && !walk.cut;
}

// Every way to walk it, and whether they agree.
bool is_sound(Bytes format, const io::Source& file) {
  container::claimed_format(file);
  const container::Survey survey = container::format_named(format)->survey(file, std::nullopt);
  if (survey.access != container::Access::kRecords) return survey.notes.causes().empty();
  const container::Container& container = *survey.container;
  container.judge_quickly(file);
  const container::Walk skipping =
      container.walk(file, {.kernel = {}, .wanted = [](uint64_t) { return false; }});
  const container::Walk checking = container.walk(file, {});
  const auto split = [&](std::span<const container::Value> values) {
    for (const container::Value& value : values) container.cells_of(value.bytes);
  };
  const container::Walk reading =
      container.walk(file, {.kernel = hash::choose_kernel("openssl"), .hash_records = true, .visit = split});
  if ((checking.sound && !skipping.sound) || (checking.sound && !reading.sound) ||
      checking.record_count != reading.record_count)
    std::abort();
  return reading.sound;
}

bool is_sound(Bytes format, Bytes input) {
  Monitor monitor;
  io::Context context{monitor};
  const MemoryFile memory(input);
  return is_sound(format, io::LocalFile(memory.path(), context));
}

FuzzTarget any_of_formats(const std::vector<Bytes>& formats) {
  return [=](Bytes input) {
    return std::count_if(formats.begin(), formats.end(),
                         [&](Bytes format) { return is_sound(format, input); }) != 0;
  };
}

// The input is a RecordIO file's .idx, a NUL, and the file.
class IndexedRecords final : public io::InnerSource {
 public:
  IndexedRecords(io::Context& context, Bytes index, Bytes records)
      : InnerSource(context, "a.rec", records.size()), index_(index), records_(records) {}

  static bool are_sound(Bytes input) {
    Monitor monitor;
    io::Context context{monitor};
    const Bytes index = input.substr(0, input.find('\0'));
    return is_sound("recordio",
                    IndexedRecords(context, index, input.substr(std::min(index.size() + 1, input.size()))));
  }

  std::unique_ptr<io::Source> open_sibling(const std::string& name) const override {
    return std::make_unique<io::MemorySource>(context(), name, index_);
  }

 private:
  io::Chunk read_inside(uint64_t offset, uint64_t size) const override {
    return {std::nullopt, offset, records_.substr(offset, size)};
  }

  Bytes index_;
  Bytes records_;
};

// A survey looks at less than a load does, so it may not find more.
FuzzTarget loaded_as(Bytes name) {
  return [format = container::format_named(name)](Bytes input) {
    Monitor monitor;
    io::Context context{monitor};
    const io::MemorySource file(context, "", input);
    io::Helpers helpers;
    bool has_loaded = false;
    const Notes notes = format->load(
        file,
        {{.fingerprint = true, .values = true}, helpers, [&](Bytes, sample::Sample&) { has_loaded = true; }});
    if (has_loaded && (!notes.causes().empty() || !format->survey(file, std::nullopt).notes.causes().empty()))
      std::abort();
    return has_loaded;
  };
}

// The input is a header, a NUL, and a chunk.
bool zarr_store(Bytes input) {
  Monitor monitor;
  io::Context context{monitor};
  const Bytes header = input.substr(0, input.find('\0'));
  const io::MemorySource chunk(context, "", input.substr(std::min(header.size() + 1, input.size())));
  bool sound = false;
  for (const Bytes name : {".zarray", "zarr.json"}) {
    const auto store = container::format_named("zarr")->open_store(io::MemorySource(context, name, header));
    if (!store) continue;
    store->has_piece("c/0/1");
    sound = store->judge_piece(chunk).causes().empty() || sound;
    store->conclude(1);
  }
  return sound;
}

bool lzf_chunk(Bytes input) {
  std::vector<char> room(4 * kKiB);
  return hdf5::unpack_lzf(input, room) != 0;
}

// With and without pixels, which have to fill its shape.
FuzzTarget decoded_as(decode::Format format, Bytes signature) {
  return [=](Bytes input) {
    const decode::Image judged =
        input.starts_with(signature) ? decode::load_image(format, input, {}) : decode::failed_image("");
    if (judged.state != decode::Image::State::kLoaded && judged.shape.elements() == 0) return false;
    if (judged.shape.elements() > 4 * kMiB) return false;
    const decode::Image drawn = decode::load_image(format, input, {.pixels = true});
    const bool has_loaded = drawn.state == decode::Image::State::kLoaded;
    if (drawn.state != judged.state || (has_loaded && drawn.pixels.size() != drawn.shape.elements()))
      std::abort();
    return has_loaded;
  };
}

// Checksums would stop every mutation of a record, so the input is also tried as one.
bool tfrecord_shard(Bytes input) {
  sample::cells_of_example(input);
  return is_sound("tfrecord", input);
}

// A header's checksum would stop every mutation, so the input is also tried with its checksums mended.
bool tar_archive(Bytes input) {
  constexpr size_t kChecksum = 148;
  std::string mended(input);
  for (size_t at = 0; at + tar::kBlock <= mended.size(); at += tar::kBlock) {
    if (!tar::has_ustar_magic(Bytes(mended).substr(at))) continue;
    mended.replace(at + kChecksum, 8, 8, ' ');
    unsigned sum = 0;
    for (const char byte : Bytes(mended).substr(at, tar::kBlock)) sum += static_cast<uint8_t>(byte);
    mended.replace(at + kChecksum, 7, fmt::format("{:06o}{}", sum, '\0'));
  }
  is_sound("tar", mended);
  return is_sound("tar", input);
}

// Checksums and compression would stop every mutation at the door. So the input is the content of a
// block, which is packed here and given to each decoder; and then it is tried as a whole file.
bool manifest_file(Bytes input) {
  const std::string block = manifest::compress(input);
  const MemoryFile memory(input);
  manifest::Contents contents;
  const std::vector<std::function<void()>> readings = {
      [&] { manifest::decode_directory(block); },
      [&] { manifest::decode_summary(block, contents); },
      [&] { manifest::decode_files(block, contents); },
      [&] { manifest::decode_folders(block, contents); },
      [&] { manifest::decode_index(block); },
      [&] { manifest::decode_containers(block, contents.files); },
      [&] { manifest::Reader(memory.path()).read_all(); }};
  bool sound = false;
  for (const auto& read : readings) {
    try {
      read();
      sound = true;
    } catch (const manifest::Damaged&) {
      sound = false;
    }
  }
  return sound;
}

// With every other format of a value, since they nest.
bool pickle_value(Bytes input) {
  conventions::read_count(input);
  const bool listed = conventions::read_key_list(input, [](Bytes) {});
  conventions::is_damaged_index(input);
  const bool has_keys = !conventions::MetaInfo::of_pickle("", input).keys.empty();
  return sample::load_value(input, {.fingerprint = true}).state == sample::Sample::State::kLoaded || listed ||
         has_keys;
}

// With the other text files.
bool checksum_list(Bytes input) {
  size_t bad_line = 0;
  conventions::MetaInfo::of_text(input, bad_line);
  using enum conventions::ShardIndexKind;
  for (const auto kind : {kStats, kSizes, kLength, kInfo, kWids, kTfds, kHubState, kHubDict, kMosaic})
    conventions::read_shard_index(kind, "0_stats.json", input);
  sample::HubFeatures::parse(input);
  sample::pattern_of_shard(input);
  sample::NumberedShard::parse(input);
  try {
    return !manifest::parse_checksum_list(input).contents.files.empty();
  } catch (const manifest::Damaged&) {
    return false;
  }
}

// Every item has the same content.
class OneContent final : public model::ItemReader {
 public:
  explicit OneContent(Bytes content) : memory_(content) {}

  void read(const model::Item& /*item*/, const std::function<void(const io::Source&)>& use) override {
    use(file);
  }
  void learn_sizes(std::vector<model::Item*> /*items*/) override {}
  bool is_on_disk(const std::string& /*path*/) const override { return false; }

 private:
  Monitor monitor_;
  io::Context context_{monitor_};
  MemoryFile memory_;

 public:
  const io::LocalFile file{memory_.path(), context_};
};

// As each convention, and then without its first row.
bool annotation_file(Bytes input) {
  OneContent reader(input);
  model::Items items;
  items.add_folder("");
  items.sort();
  const model::LabelSink sink{[](size_t, const Label&) {}, [](size_t) { return true; }};
  bool sound = false;
  for (const model::Convention* convention : conventions::kAll) {
    if (convention->read_labels != nullptr)
      sound = convention->read_labels(input, {}).fit == model::Labels::Fit::kSound || sound;
    if (convention->read_document == nullptr) continue;
    for (const Bytes extension : convention->document_extensions) {
      const std::string name = "data." + std::string(extension);
      const auto found = convention->read_document({name, reader.file, input.substr(0, model::kStartOfText),
                                                    items, reader, 10, extension.empty(), "", false, &sink});
      if (found && found->without) found->without(reader.file, {0});
      sound = sound || (found && !extension.empty() && found->flaws.by_cause().empty());
    }
  }
  return sound;
}

// The input is read as a description. Its lines are also the paths of a dataset, whose inferred description
// has to read back as it was written.
bool description_file(Bytes input) {
  model::Items items;
  items.add_folder("");
  std::set<Bytes> paths;
  for (const Line& line : lines_of(input.substr(0, kKiB))) {
    const std::optional<model::Item::Kind> kind = infer::kind_of_file(io::name_of(line.text));
    if (kind && io::stays_inside(line.text) && line.text.find('\0') == Bytes::npos &&
        paths.insert(line.text).second)
      items.add({.name = io::name_of(line.text),
                 .folder = items.add_folder(io::folder_of(line.text)),
                 .kind = *kind});
  }
  items.sort();
  OneContent reader(input);
  infer::Documents documents(items, reader, conventions::kAll, std::nullopt);
  const std::string text = model::write_description(infer::infer(items, reader, documents), {});
  model::read_description("inferred", text, conventions::kAll);
  try {
    return !model::read_description("given", input, conventions::kAll).splits.empty();
  } catch (const UsageError&) {
    return false;
  }
}

bool agreed(const Comparison& comparison) {
  if (!comparison.agrees) std::abort();
  return comparison.judged_fast;
}

bool jpeg_image(Bytes input) {
  // libjpeg would spend the fuzzer's time on filling memory.
  for (size_t at = input.find('\xFF'); at != Bytes::npos && at + 9 <= input.size();
       at = input.find('\xFF', at + 1)) {
    const auto side = [&](size_t offset) {
      return uint64_t{load<uint16_t>(input, at + offset, std::endian::big)};
    };
    if (Bytes("\xC0\xC1\xC2\xC9\xCA").find(input[at + 1]) != Bytes::npos && side(5) * side(7) > 4'000'000)
      return false;
  }
  return agreed(compare_routes(decode::Format::kJpeg, input));
}

bool deflate_stream(Bytes input) {
  const std::optional<bool> whole = inflaters_agree(input, SIZE_MAX);
  if (!leaps_agree(input, 64 + input.size() % 200).agrees) std::abort();
  if (whole == false || inflaters_agree(input, 1 + input.size() % 20) != whole) std::abort();
  return whole.has_value();
}

// Checksums would stop every mutation at the door, so they are mended.
bool png_image(Bytes input) {
  return agreed(compare_routes(decode::Format::kPng, with_mended_crcs(with_mended_adler(input))));
}

bool tiff_image(Bytes input) { return agreed(compare_routes(decode::Format::kTiff, input)); }

// A large canvas takes most of a second, and reaches no code that a small one does not.
bool webp_image(Bytes input) {
  constexpr int kLongestSide = 256;
  int width = 0;
  int height = 0;
  WebPGetInfo(reinterpret_cast<const uint8_t*>(input.data()), input.size(), &width, &height);
  return std::max(width, height) <= kLongestSide && agreed(compare_routes(decode::Format::kWebp, input));
}

}  // namespace

const std::map<std::string, FuzzTarget>& fuzz_targets() {
  static const std::map<std::string, FuzzTarget> targets = {
      {"lmdb", lmdb_pages},
      {"manifest", manifest_file},
      {"tar", tar_archive},
      {"zip", any_of_formats({"zip"})},
      {"parquet", any_of_formats({"parquet"})},
      {"arrow", any_of_formats({"arrow"})},
      {"tfrecord", tfrecord_shard},
      {"recordio", any_of_formats({"recordio"})},
      {"recordio-index", IndexedRecords::are_sound},
      {"mds", any_of_formats({"mds"})},
      {"arrays", any_of_formats({"hdf5", "npy", "safetensors"})},
      {"mp4", loaded_as("mp4")},
      {"matroska", loaded_as("matroska")},
      {"avi", loaded_as("avi")},
      {"nifti", loaded_as("nifti")},
      {"zarr", zarr_store},
      {"lzf", lzf_chunk},
      {"gif", decoded_as(decode::Format::kGif, "GIF")},
      {"tga", decoded_as(decode::Format::kTga, "")},
      {"pickle", pickle_value},
      {"annotations", annotation_file},
      {"description", description_file},
      {"jpeg", jpeg_image},
      {"png", png_image},
      {"tiff", tiff_image},
      {"webp", webp_image},
      {"deflate", deflate_stream},
      {"checksums", checksum_list}};
  return targets;
}

}  // namespace dsverify::test
