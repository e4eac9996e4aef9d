#include "formats/container/formats.hpp"

#include <array>

#include "formats/container/arrays/arrays.hpp"
#include "formats/container/arrow/arrow.hpp"
#include "formats/container/avi/avi.hpp"
#include "formats/container/compressed/compressed.hpp"
#include "formats/container/hdf5/hdf5.hpp"
#include "formats/container/lmdb/database.hpp"
#include "formats/container/matroska/matroska.hpp"
#include "formats/container/mds/mds.hpp"
#include "formats/container/mp4/mp4.hpp"
#include "formats/container/nifti/nifti.hpp"
#include "formats/container/opening.hpp"
#include "formats/container/parquet/parquet.hpp"
#include "formats/container/recordio/recordio.hpp"
#include "formats/container/tar/archive.hpp"
#include "formats/container/tfrecord/tfrecord.hpp"
#include "formats/container/zarr/zarr.hpp"
#include "formats/container/zip/archive.hpp"

namespace dsverify::container {
namespace {

// The first that claims a file has it, and the same goes for a name.
constexpr std::array kFormats = {
    &lmdb::kFormat,        &tar::kFormat,      &zip::kFormat,      &parquet::kFormat, &arrow::kFormat,
    &tfrecord::kFormat,    &recordio::kFormat, &mds::kFormat,      &hdf5::kFormat,    &arrays::kNpy,
    &arrays::kSafetensors, &mp4::kFormat,      &matroska::kFormat, &avi::kFormat,     &nifti::kFormat,
    &zarr::kFormat,        &compressed::kGzip, &compressed::kZstd, &compressed::kXz,  &compressed::kBzip2,
};

const Format* first_that(const std::function<bool(const Format&)>& fits) {
  for (const Format* format : kFormats) {
    if (fits(*format)) return format;
  }
  return nullptr;
}

Bytes ending_in(const Format& format, Bytes path) {
  for (const Bytes ending : format.sample_endings) {
    if (name_ends_in(path, {ending})) return path.substr(path.size() - ending.size());
  }
  return {};
}

}  // namespace

std::span<const Format* const> formats() { return kFormats; }

const Format* format_named(Bytes name) {
  return first_that([&](const Format& format) { return format.name == name; });
}

const Format* promised_format(Bytes path) {
  return first_that([&](const Format& format) {
    return format.promises != nullptr ? format.promises(path) : !ending_in(format, path).empty();
  });
}

Bytes sample_ending_of(Bytes path) {
  for (const Format* format : kFormats) {
    if (const Bytes ending = ending_in(*format, path); !ending.empty()) return ending;
  }
  return {};
}

bool is_named_as_volume(Bytes path) { return !ending_in(nifti::kFormat, path).empty(); }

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
