#include "operations/jobs/mappings.hpp"

#include <fcntl.h>

#include <csignal>
#include <map>

#include "core/base/parallel.hpp"
#include "core/io/file_system.hpp"

namespace dsverify::jobs {
namespace {

// Linux writes a page out within about 30 seconds, unless it is set to wait longer.
constexpr std::chrono::hours kLongestDirty(1);
// More are left to syncfs, which also waits for every other writer on the drive.
constexpr size_t kMostSyncedSingly = 64;

io::Descriptor open_listed(const Dataset& dataset, const File& file) {
  return io::Descriptor(::open(dataset.on_disk(file.path.text()).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

// A lease is refused while the file is open for writing, as a mapping keeps it, and on another user's file.
// A writer that comes meanwhile waits for it to be dropped, and has us signalled: SIGURG does no harm.
bool has_no_writer(const io::Descriptor& file) {
  return ::fcntl(file.get(), F_SETSIG, SIGURG) == 0 && ::fcntl(file.get(), F_SETLEASE, F_RDLCK) == 0 &&
         ::fcntl(file.get(), F_SETLEASE, F_UNLCK) == 0;
}

void drop_those_without_writers(const Dataset& dataset, std::vector<const File*>& files) {
  std::atomic<size_t> in_doubt = 0;
  const auto try_lease = [&](size_t i) {
    if (in_doubt > kMostSyncedSingly) return;
    if (has_no_writer(open_listed(dataset, *files[i]))) {
      files[i] = nullptr;
    } else {
      ++in_doubt;
    }
  };
  parallel::for_each_index(files.size(), try_lease, parallel::kWaitsOnCalls);
  std::erase(files, nullptr);
}

}  // namespace

void make_mapped_writes_show(const Dataset& dataset) {
  const std::chrono::nanoseconds since =
      (std::chrono::system_clock::now() - kLongestDirty).time_since_epoch();
  std::map<uint64_t, std::vector<const File*>> recent_by_device;
  for (const File& file : dataset.listing.files) {
    if (file.stamp.changed_ns >= since.count()) recent_by_device[file.stamp.device].push_back(&file);
  }
  for (auto& each : recent_by_device) {
    std::vector<const File*>& files = each.second;
    if (io::FileSystem::of(dataset.on_disk(files[0]->path.text())).leases_see_mappings)
      drop_those_without_writers(dataset, files);
    const bool singly = files.size() <= kMostSyncedSingly;
    const auto sync = [&](size_t i) {
      if (const io::Descriptor file = open_listed(dataset, *files[i]))
        (singly ? ::fdatasync : ::syncfs)(file.get());
    };
    parallel::for_each_index(singly ? files.size() : 1, sync, parallel::kWaitsOnCalls);
  }
}

}  // namespace dsverify::jobs
