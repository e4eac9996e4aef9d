#include "operations/recover/journal/released_sync.hpp"

#include "core/io/atomic_file.hpp"
#include "core/io/path.hpp"
#include "core/io/whole_files.hpp"
#include "formats/manifest/wire.hpp"
#include "integrity/dataset/manifest.hpp"
#include "operations/recover/journal/destination.hpp"
#include "operations/recover/journal/journal.hpp"
#include "operations/recover/journal/manifests.hpp"

namespace dsverify::recover {
namespace {

std::string start_of_name(Bytes kind) { return std::string(io::Partial::kMark).append(kind); }

}  // namespace

void migrate_released_sync(const Dataset& dataset) {
  const std::optional<Journal> journal = Journal::find(dataset, Work::kSync);
  if (!journal || !journal->is_of_another_form) return;
  const std::string bytes = io::read_start(dataset.journal(Work::kSync), manifest::kMaxBlockSize);
  std::vector<std::string> half_written;
  std::vector<Manifest> old;
  try {
    manifest::Decoder wire(bytes);
    wire.list(half_written, [&](std::string& path) { wire.text(path); });
    wire.list(old, [&](Manifest& each) {
      wire.text(each.scope.path);
      wire.number(each.scope.one_file);
      wire.fixed(each.checksum);
    });
  } catch (const manifest::Damaged&) {
    return;
  }
  for (const Manifest& each : old) {
    const hash::Xxh128 name = hash::xxh128(dataset.single_file + std::string(view(each.checksum)));
    const std::string copy = dataset.on_disk(start_of_name("old-") + to_hex(view(name)));
    const std::string path = usual_path_of(each);
    if (io::stays_inside(path) && !lies_behind_link(dataset, path) && is_manifest(copy))
      io::copy_file(copy, dataset.on_disk(path));
  }
  journal->abandon(dataset);
}

bool is_left_by_released_sync(Bytes name) {
  return name.starts_with(start_of_name("old-")) || name.starts_with(start_of_name("aside-"));
}

}  // namespace dsverify::recover
