#include "operations/versions/stamps.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "dsverify/dsverify.hpp"
#include "operations/jobs/cache_folder.hpp"

namespace dsverify::versions {
namespace {

// A device's number can change with a restart.
uint64_t digest_of(io::Stamp stamp) {
  stamp.device = 0;
  return load<uint64_t>(view(hash::xxh128(raw_bytes(stamp))), 0) | 1U;
}

// By the folder's inode, so that a dataset can be renamed.
std::string path_of_stamps(const Dataset& dataset, const hash::Xxh128& manifest) {
  const std::string key = fmt::format("{} {} {} {}", version(), to_hex(view(manifest)),
                                      dataset.located.value_or(io::Stamp{}).inode, dataset.single_file);
  return jobs::entry_path(jobs::cache_folder_for(dataset), key, ".stamps");
}

}  // namespace

FileStamp FileStamp::of(const io::Stamp& stamp, std::chrono::system_clock::time_point read_from) {
  const bool settled =
      std::chrono::nanoseconds(stamp.changed_ns) < read_from.time_since_epoch() - jobs::tick_of(stamp);
  return {settled ? digest_of(stamp) : 0};
}

bool FileStamp::fits(const io::Stamp& stamp) const { return digest == digest_of(stamp); }

std::optional<Stamps> Stamps::recall(const Dataset& dataset, const hash::Xxh128& manifest) {
  const std::optional<std::string> body = jobs::read_entry(path_of_stamps(dataset, manifest));
  if (!body) return std::nullopt;
  Stamps stamps{body->substr(0, body->find('\n')), {}};
  stamps.files.reserve(body->size() / sizeof(FileStamp));
  for (size_t at = stamps.demands.size() + 1; at + sizeof(FileStamp) <= body->size(); at += sizeof(FileStamp))
    stamps.files.push_back(from_raw_bytes<FileStamp>(Bytes(*body).substr(at)));
  return stamps;
}

void Stamps::forget(const Dataset& dataset, const hash::Xxh128& manifest) {
  ::unlink(path_of_stamps(dataset, manifest).c_str());
}

void Stamps::remember(const Dataset& dataset, const hash::Xxh128& manifest) const {
  if (!jobs::has_change_times(dataset)) return;
  std::string body = demands + "\n";
  body.reserve(body.size() + files.size() * sizeof(FileStamp));
  for (const FileStamp& file : files) body += raw_bytes(file);
  jobs::write_entry(path_of_stamps(dataset, manifest), body);
}

std::string demands_of(const Options& options) {
  if (!options.decodes() && !options.strict) return "";
  const std::string described =
      options.description.empty() ? ""
                                  : to_hex(view(hash::xxh128(io::read_start(options.description, 8 * kMiB))));
  const WantedShape shape = options.shape.value_or(WantedShape{});
  return fmt::format("{} {} {} {}x{}x{}{}", options.decodes(), options.strict, options.classes.value_or(0),
                     shape.channels.value_or(0), shape.height.value_or(0), shape.width.value_or(0),
                     described);
}

}  // namespace dsverify::versions
