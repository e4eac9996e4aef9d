#include "operations/recover/journal/side_files.hpp"

#include <filesystem>

#include "core/hash/digest.hpp"
#include "core/io/atomic_file.hpp"

namespace dsverify::recover {
namespace {

const std::string& scratch_start() {
  static const std::string start = std::string(side::kStaged) + "scratch-";
  return start;
}

void remove_side_files(const Dataset& dataset, Bytes start) {
  for (const std::string& ending : side_files_of(dataset, start))
    ::unlink(dataset.on_disk(dataset.side_file(ending)).c_str());
}

}  // namespace

void write_record(const std::string& path_on_disk, Bytes magic, Bytes body) {
  io::AtomicFile file(path_on_disk);
  file.append(std::string(magic).append(body).append(view(hash::xxh128(body))));
  file.commit();
}

std::optional<std::string> read_record(const std::string& path_on_disk, Bytes magic) {
  constexpr size_t kChecksumSize = sizeof(hash::Xxh128);
  const std::optional<io::Stamp> stamp = io::Stamp::of(path_on_disk);
  if (!stamp || stamp->size < magic.size() + kChecksumSize ||
      io::read_start(path_on_disk, magic.size()) != magic)
    return std::nullopt;
  const std::string bytes = io::read_start(path_on_disk, stamp->size);
  if (bytes.size() != stamp->size) return std::nullopt;
  std::string body = bytes.substr(magic.size(), bytes.size() - magic.size() - kChecksumSize);
  return bytes.ends_with(view(hash::xxh128(body))) ? std::optional(std::move(body)) : std::nullopt;
}

std::vector<std::string> side_files_of(const Dataset& dataset, Bytes start) {
  const std::string common = dataset.side_file("");
  const std::string wanted = dataset.side_file(start);
  std::vector<std::string> endings;
  std::error_code error;
  for (std::filesystem::directory_iterator each(dataset.root, error), end; each != end;
       each.increment(error)) {
    const std::string name = each->path().filename();
    // A name with a further dot is a user's, such as a backup.
    if (name.starts_with(wanted) && name.find('.', common.size()) == Bytes::npos)
      endings.push_back(name.substr(common.size()));
  }
  return endings;
}

std::string staged_name(const Dataset& dataset, Bytes contents) {
  return dataset.side_file(std::string(side::kStaged) + to_hex(view(hash::xxh128(contents))));
}

std::string scratch_name(const Dataset& dataset, Bytes contents) {
  return dataset.side_file(scratch_start() + to_hex(view(hash::xxh128(contents))));
}

void remove_scratch_files(const Dataset& dataset) { remove_side_files(dataset, scratch_start()); }

void remove_staged_files(const Dataset& dataset) { remove_side_files(dataset, side::kStaged); }

}  // namespace dsverify::recover
