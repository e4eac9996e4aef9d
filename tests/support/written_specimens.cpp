// The specimens whose writers and readers are Python's.
#include "support/changes.hpp"
#include "support/specimens.hpp"
#include "support/writers.hpp"

namespace dsverify::test {
namespace {

using namespace std::string_literals;

const Strings kCut = {"error truncated"};
const Strings kBroken = {"error structure"};
const Strings kFailsChecksum = {"error record-corrupt"};
const Strings kDiffers = {"error file-corrupt"};

// From the start of one of ten_records().
Change at_value(size_t number, int64_t distance, const std::function<Change(uint64_t)>& change) {
  return near(ten_records().at(record_key(number)).substr(0, 16), 0, distance, change);
}

Strings rows(const std::string& code, size_t first, size_t end = 10) {
  Strings keys;
  for (size_t i = first; i < end; ++i) keys.push_back(std::to_string(i));
  return each(code, keys);
}

Strings members(const std::string& code, size_t first, size_t end = 10) {
  Strings keys;
  for (size_t i = first; i < end; ++i) keys.push_back(record_key(i));
  return each(code, keys);
}

Oddity written(const std::string& format, const std::string& options, const Records& records = ten_records(),
               const Change& then = {}) {
  // Each test of the suite has a copy of every specimen.
  const auto write = [=, shared = std::make_shared<const Records>(records)](const fs::path& file) {
    write_as(format, file, *shared, options);
    if (then) then(file);
  };
  return {options, write, records.size()};
}

Specimen specimen(const std::string& name, const std::string& format, const std::string& file_name,
                  const std::string& options = "") {
  return {.name = name,
          .format = format,
          .file_name = file_name,
          .write = [=](const fs::path& file,
                       const Records& records) { write_as(format, file, records, options); },
          .read = [=](const fs::path& file) { return read_as(format, file); },
          .code_for_impostor = "wrong-format",
          .checksums_values = format == "zip" || format == "tfrecord",
          .needs_writers = true,
          .numbers_records = format != "zip",
          .shows_every_cut = format != "tfrecord"};
}

Specimen stored_zip() {
  const std::string entry = "PK\1\2";
  const Strings whole_file = {"file-corrupt a.zip"};
  const Strings fifth = members("file-corrupt", 5, 6);
  Specimen zip = specimen("zip", "zip", "a.zip");
  zip.faults = {
      {"a value's bit", at_value(5, 100, flip_at), kFailsChecksum, kDiffers, fifth},
      {"a bit of a name", at_value(5, -1, flip_at), kBroken, kDiffers, fifth},
      {"a local signature", near("PK\3\4", 5, 0, flip_at), kBroken, kDiffers, fifth},
      {"a listed checksum", near(entry, 5, 16, flip_at), kFailsChecksum, kDiffers, fifth},
      {"a listed size", near(entry, 5, 24, flip_at), kFailsChecksum, kDiffers, fifth},
      {"a listed flag of encryption", near(entry, 5, 8, flip_at), kBroken, kDiffers, fifth},
      {"an entry's signature", near(entry, 5, 0, flip_at), kBroken, kDiffers, whole_file},
      {"the count of entries", near("PK\5\6", 0, 10, flip_at), kBroken, kDiffers, whole_file},
      {"a cut in a member", at_value(5, 100, cut_at), kCut, kCut, members("truncated", 5)},
      {"a cut between members", near("PK\3\4", 5, 0, cut_at), kCut, kCut, members("truncated", 5)},
      {"a cut in the directory", near(entry, 5, 9, cut_at), kCut, kCut, {"truncated a.zip"}},
      {"its last byte", drop_last(1), kCut, kCut, {"truncated a.zip"}},
      {"a zeroed tail",
       at_value(5, 100, zero_from),
       {"error truncated", "error record-corrupt"},
       kDiffers,
       members("file-corrupt", 5)},
      {"two joined", rewrite([](const std::string& bytes) { return bytes + bytes; }), kBroken, kDiffers,
       whole_file},
  };
  zip.oddities = {
      written("zip", R"("zip64": true)"),
      written("zip", R"("zip64": true, "streamed": true)"),
      written("zip", R"("comment": "a comment", "folders": true)"),
      written("zip", "", {}),
      written("zip", R"("method": 8)", {{"empty", ""}, {"zeros", std::string(9 * kMiB, '\0')}}),
      written("zip", "", ten_records(),
              rewrite([](const std::string& bytes) { return "#!/bin/sh\n" + bytes; })),
      written("zip", "", ten_records(),
              rewrite([](const std::string& bytes) { return bytes + std::string(512, '\0'); })),
  };
  return zip;
}

Specimen streamed_zip() {
  Specimen zip = specimen("zip_deflated_and_streamed", "zip", "a.zip", R"("method": 8, "streamed": true)");
  zip.faults = {
      {"a value's bit", at_value(5, 100, flip_at), kFailsChecksum, kDiffers, members("file-corrupt", 5, 6)},
      {"a cut in a member", at_value(5, 100, cut_at), kCut, kCut, members("truncated", 5)}};
  return zip;
}

// Row groups have four rows.
Specimen hub_parquet() {
  Specimen parquet = specimen("parquet", "parquet", "a.parquet");
  parquet.faults = {
      {"a value's bit", at_value(5, 100, flip_at), {}, kDiffers, rows("file-corrupt", 5, 6)},
      {"a value's length", at_value(6, -2, flip_at), kBroken, kDiffers, rows("file-corrupt", 6, 8)},
      {"a page's header", at_value(4, -30, [](uint64_t at) { return put(at, std::string(20, '\0')); }),
       kBroken, kDiffers, rows("file-corrupt", 4, 8)},
      {"a cut", at_value(5, 100, cut_at), kCut, kCut, rows("truncated", 0)},
      {"a zeroed tail", at_value(5, 100, zero_from), kCut, kDiffers, rows("file-corrupt", 0)},
      {"a missing stretch", rewrite([](std::string bytes) { return bytes.erase(5000, 4096); }), kBroken, kCut,
       rows("truncated", 0)},
      {"its first byte", flip_at(0), kBroken, kDiffers, {"file-corrupt a.parquet"}},
  };
  for (const std::string codec : {"snappy", "gzip", "brotli", "zstd", "lz4"})
    parquet.oddities.push_back(
        written("parquet", R"("other_types": true, "use_dictionary": true, "compression": ")" + codec + '"'));
  for (const char* options :
       {R"("shape": "lists", "data_page_size": 1, "write_batch_size": 2)", R"("shape": "elsewhere")",
        R"("other_types": true, "data_page_version": "2.0", "compression": "zstd")",
        R"("version": "1.0", "other_types": true, "use_deprecated_int96_timestamps": true)",
        R"("write_page_index": true, "write_statistics": true)",
        R"("column_encoding": {"image.bytes": "DELTA_BYTE_ARRAY", "label": "DELTA_BINARY_PACKED"})"})
    parquet.oddities.push_back(written("parquet", options));
  parquet.oddities.push_back(written("parquet", "", {}));
  parquet.oddities.push_back(written("parquet", R"("use_dictionary": true)", {}));
  return parquet;
}

Specimen checksummed_parquet() {
  Specimen parquet = specimen(
      "parquet_v2_snappy_crc", "parquet", "a.parquet",
      R"("shape": "binary", "compression": "snappy", "data_page_version": "2.0", "write_page_checksum": true,
         "use_dictionary": true, "row_group_size": 100, "data_page_size": 1, "write_batch_size": 2, "dictionary_pagesize_limit": 1)");
  parquet.faults = {
      {"a value's bit", at_value(5, 100, flip_at), kFailsChecksum, kDiffers, rows("file-corrupt", 5, 6)},
      {"a bit of the dictionary", at_value(1, 100, flip_at), kFailsChecksum, kDiffers,
       rows("file-corrupt", 1, 2)}};
  return parquet;
}

// The schema is the first message, and batches have four rows.
Specimen arrow_stream() {
  const auto at_batch = [](size_t number, int64_t distance, const std::function<Change(uint64_t)>& change) {
    return near("\xFF\xFF\xFF\xFF", number + 1, distance, change);
  };
  Specimen arrow = specimen("arrow_stream", "arrow", "a.arrow");
  arrow.faults = {
      {"a value's bit", at_value(5, 100, flip_at), {}, kDiffers, rows("file-corrupt", 5, 6)},
      {"an offset", near("\x28\x23\0\0\x50\x46"s, 1, 3, flip_at), kBroken, kDiffers,
       rows("file-corrupt", 4, 8)},
      {"a cut in a batch", at_value(5, 100, cut_at), kCut, kCut, rows("truncated", 4)},
      {"a cut between batches", at_batch(0, 0, cut_at), kCut, kCut, rows("truncated", 0)},
      {"zeros from a batch on", at_batch(0, 0, zero_from), kBroken, kDiffers, rows("file-corrupt", 0)},
      {"no end marker", drop_last(8), kCut, kCut, {"truncated a.arrow"}},
      {"a cut in the schema", cut_at(100), kCut, kCut, rows("truncated", 0)},
      {"two joined",
       rewrite([](const std::string& bytes) { return bytes + bytes; }),
       kBroken,
       kDiffers,
       {"file-corrupt a.arrow"}},
  };
  for (const char* options :
       {R"("other_types": true)", R"("other_types": true, "compression": "zstd")", R"("shape": "lists")",
        R"("shape": "large")", R"("shape": "views")", R"("use_legacy_format": true, "metadata_version": 3)"})
    arrow.oddities.push_back(written("arrow", options));
  arrow.oddities.push_back(written("arrow", "", {}));
  return arrow;
}

Specimen arrow_file() {
  Specimen arrow = specimen("arrow_file_lz4", "arrow", "a.arrow",
                            R"("as_file": true, "compression": "lz4", "shape": "binary")");
  arrow.faults = {{"a value's bit", at_value(5, 100, flip_at), {}, kDiffers, rows("file-corrupt", 5, 6)},
                  {"a cut in a batch", at_value(5, 100, cut_at), kCut, kCut, rows("truncated", 4)},
                  {"its last byte", drop_last(1), kCut, kCut, {"truncated a.arrow"}}};
  arrow.oddities = {written("arrow", R"("as_file": true, "other_types": true)")};
  return arrow;
}

// Without an Example around it, a value follows its header of twelve bytes.
Specimen plain_tfrecord() {
  Specimen shard = specimen("tfrecord", "tfrecord", "a.tfrecord", R"("payload": "bare")");
  const auto zero_two_headers = [](uint64_t at) { return put(at, std::string(10'000, '\0')); };
  shard.faults = {
      {"a value's bit", at_value(5, 100, flip_at), kFailsChecksum, kDiffers, rows("file-corrupt", 5, 6)},
      {"a length's bit", at_value(5, -12, flip_at), kFailsChecksum, kDiffers, rows("file-corrupt", 5, 6)},
      {"the first length's bit", flip_at(0), kFailsChecksum, kDiffers, rows("file-corrupt", 0, 1)},
      {"a checksum's bit", at_value(5, 9000, flip_at), kFailsChecksum, kDiffers, rows("file-corrupt", 5, 6)},
      {"zeros over two headers", at_value(5, -12, zero_two_headers), kFailsChecksum, kDiffers,
       rows("file-corrupt", 5, 7)},
      {"zeros from a header on", at_value(5, -12, zero_from), kBroken, kDiffers, rows("file-corrupt", 5)},
      {"a cut in a value", at_value(5, 100, cut_at), kCut, kCut, rows("truncated", 5)},
      {"a cut in a header", at_value(5, -3, cut_at), kCut, kCut, rows("truncated", 5)},
      {"a cut in a checksum", drop_last(1), kCut, kCut, rows("truncated", 9)},
      {"a cut between records", at_value(5, -12, cut_at), {}, kCut, rows("truncated", 5)},
  };
  // The second has a length that starts as zlib does, and the third as gzip does.
  shard.oddities = {
      written("tfrecord", "", {}),
      written("tfrecord", R"("payload": "bare")", {{"a", std::string(0x9C78, 'a')}}),
      written("tfrecord", R"("payload": "bare")",
              {{"a", std::string(0x088B1F, 'a')}, {"b", ""}, {"c", std::string(9 * kMiB, 'c')}}),
      written("tfrecord", R"("compression": "ZLIB")"), written("tfrecord", R"("compression": "GZIP")", {})};
  return shard;
}

Specimen gzipped_tfrecord() {
  Specimen shard = specimen("tfrecord_gzip", "tfrecord", "a.tfrecord.gz", R"("compression": "GZIP")");
  shard.shows_every_cut = true;
  shard.faults = {{"no trailer", drop_last(8), kCut, kCut, {"truncated a.tfrecord.gz"}}};
  return shard;
}

// A value follows eight bytes of framing and 24 of labels.
Specimen indexed_recordio() {
  const std::string magic = "\x0A\x23\xD7\xCE";
  Specimen rec = specimen("recordio", "recordio", "train.rec");
  rec.faults = {
      {"a value's bit", at_value(5, 100, flip_at), {}, kDiffers, rows("file-corrupt", 5, 6)},
      {"a bit of the magic", at_value(5, -32, flip_at), kBroken, kDiffers, rows("file-corrupt", 5, 6)},
      {"the first magic", flip_at(0), kBroken, kDiffers, rows("file-corrupt", 0, 1)},
      {"a longer length", at_value(5, -26, flip_at), kBroken, kDiffers, rows("file-corrupt", 5, 6)},
      {"a cut in a value", at_value(5, 100, cut_at), kCut, kCut, rows("truncated", 5)},
      {"a cut between records", at_value(5, -32, cut_at), kCut, kCut, rows("truncated", 5)},
      {"zeros from a header on", at_value(5, -32, zero_from), kBroken, kDiffers, rows("file-corrupt", 5)},
  };
  rec.oddities = {written("recordio", R"("indexed": false)"),
                  written("recordio", "", {{"a", "1234" + magic + magic + "567"}, {"b", magic}}),
                  written("recordio", R"("insightface": true)")};
  rec.oddities.back().records += 2;
  return rec;
}

// A value follows the sizes of the two columns that have none of their own.
Specimen plain_mds() {
  Specimen shard = specimen("mds", "mds", "shard.00000.mds");
  shard.faults = {
      {"a value's bit", at_value(5, 100, flip_at), {}, kDiffers, rows("file-corrupt", 5, 6)},
      {"a value's size", at_value(5, -8, flip_at), kBroken, kDiffers, rows("file-corrupt", 5, 6)},
      {"an offset", flip_at(4 + 5 * 4), kBroken, kDiffers, rows("file-corrupt", 4, 6)},
      {"the list of columns", near("{", 0, 0, flip_at), kBroken, kDiffers, rows("file-corrupt", 0)},
      {"a cut in a value", at_value(5, 100, cut_at), kCut, kCut, rows("truncated", 5)},
      {"a cut between samples", at_value(5, -8, cut_at), kCut, kCut, rows("truncated", 5)},
      {"more at its end",
       rewrite([](const std::string& bytes) { return bytes + "?"; }),
       kBroken,
       kDiffers,
       {"file-corrupt shard.00000.mds"}},
  };
  shard.oddities = {written("mds", R"("compression": "gz", "keep_index": true)")};
  return shard;
}

Specimen zstd_mds() {
  Specimen shard = specimen("mds_zstd", "mds", "shard.00000.mds.zstd", R"("compression": "zstd")");
  shard.faults = {{"a value's bit", at_value(5, 100, flip_at), {}, kDiffers, rows("file-corrupt", 5, 6)}};
  return shard;
}

}  // namespace

std::vector<Specimen> written_specimens() {
  return {stored_zip(),       streamed_zip(), hub_parquet(),    checksummed_parquet(),
          arrow_stream(),     arrow_file(),   plain_tfrecord(), gzipped_tfrecord(),
          indexed_recordio(), plain_mds(),    zstd_mds()};
}

}  // namespace dsverify::test
