#include "formats/container/formats.hpp"

#include <array>

#include "formats/container/arrays/arrays.hpp"
#include "formats/container/arrow/arrow.hpp"
#include "formats/container/compressed/compressed.hpp"
#include "formats/container/lmdb/database.hpp"
#include "formats/container/mds/mds.hpp"
#include "formats/container/parquet/parquet.hpp"
#include "formats/container/recordio/recordio.hpp"
#include "formats/container/tar/archive.hpp"
#include "formats/container/tfrecord/tfrecord.hpp"
#include "formats/container/zip/archive.hpp"

namespace dsverify::container {
namespace {

// The first that claims a file has it, and the same goes for a name.
constexpr std::array kFormats = {
    &lmdb::kFormat,        &tar::kFormat,      &zip::kFormat,      &parquet::kFormat, &arrow::kFormat,
    &tfrecord::kFormat,    &recordio::kFormat, &mds::kFormat,      &arrays::kHdf5,    &arrays::kNpy,
    &arrays::kSafetensors, &compressed::kGzip, &compressed::kZstd,
};

const Format* first_that(const std::function<bool(const Format&)>& fits) {
  for (const Format* format : kFormats) {
    if (fits(*format)) return format;
  }
  return nullptr;
}

}  // namespace

std::span<const Format* const> formats() { return kFormats; }

const Format* format_named(Bytes name) {
  return first_that([&](const Format& format) { return format.name == name; });
}

const Format* promised_format(Bytes path) {
  return first_that([&](const Format& format) { return format.promises(path); });
}

const Format* claimed_format(const io::Source& file) {
  const io::Chunk start = file.read(0, kGlimpseSize);
  return first_that([&](const Format& format) { return format.claims(start.bytes(), file); });
}

const Format* recognised_format(Bytes path, const io::Source& file) {
  const Format* claimed = claimed_format(file);
  const Format* promised = promised_format(path);
  if (claimed == nullptr) return promised;
  return claimed->holds == Holds::kStream && promised != nullptr && promised->holds != Holds::kStream
             ? promised
             : claimed;
}

}  // namespace dsverify::container
