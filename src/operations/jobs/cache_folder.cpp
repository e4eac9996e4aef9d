#include "operations/jobs/cache_folder.hpp"

#include <map>

#include "core/base/machine.hpp"
#include "core/hash/digest.hpp"
#include "core/io/atomic_file.hpp"
#include "core/io/path.hpp"

namespace dsverify::jobs {
namespace {

namespace fs = std::filesystem;

constexpr auto kKeptUnused = std::chrono::days(90);
constexpr auto kPrunedEvery = std::chrono::days(1);
constexpr size_t kChecksumDigits = 2 * sizeof(hash::Xxh128);

std::string checksum_of(Bytes body) { return to_hex(view(hash::xxh128(body))); }

fs::path configured_folder() {
  for (const auto& [name, below] :
       {std::pair{"DSVERIFY_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "dsverify"}, {"HOME", ".cache/dsverify"}}) {
    if (const std::string value = variable(name); !value.empty()) return fs::path(value) / below;
  }
  return {};
}

// The user may have chosen a folder that holds other things too.
bool is_entry_name(Bytes name) {
  constexpr auto kSuffixes = std::to_array<Bytes>({".pass", ".pass.lock", ".token", ".stamps", ".cleaned"});
  return name.size() > kChecksumDigits && from_hex(name.substr(0, kChecksumDigits)) &&
         std::count(kSuffixes.begin(), kSuffixes.end(), name.substr(kChecksumDigits)) != 0;
}

// Jobs that stage their data under a new path each time would leave entries for ever.
void prune(const fs::path& folder) {
  const fs::path marker = folder / "pruned";
  std::error_code absent;
  if (fs::last_write_time(marker, absent) > fs::file_time_type::clock::now() - kPrunedEvery) return;
  io::AtomicFile(marker).commit_unsynced();
  for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
    if (is_entry_name(file.path().filename().native()) &&
        file.last_write_time() < fs::file_time_type::clock::now() - kKeptUnused)
      fs::remove(file.path());
  }
}

// FAT's finest times are in hundredths of a second.
bool is_coarse(int64_t nanoseconds) { return nanoseconds % 10'000'000 == 0; }

// A driver that has no ctime gives the mtime in its place, or FAT's time of creation.
bool shows_own_change_time(const io::Stamp& stamp) {
  return stamp.changed_ns > stamp.modified_ns && !is_coarse(stamp.changed_ns);
}

}  // namespace

fs::path cache_folder_for(const Dataset& dataset) {
  if (configured_folder().empty()) return {};
  std::error_code error;
  const std::string place = fs::canonical(dataset.on_disk(dataset.single_file), error);
  fs::path folder = fs::weakly_canonical(fs::absolute(configured_folder(), error), error);
  if (place.empty() || folder == place || io::relative_to(place, folder.native())) return {};
  return folder;
}

std::string entry_path(const fs::path& folder, Bytes key, Bytes suffix) {
  return folder.empty() ? "" : folder / checksum_of(key).append(suffix);
}

std::optional<std::string> read_entry(const std::string& path) {
  try {
    std::string content = io::read_start(path, kGiB);
    if (content.size() < kChecksumDigits ||
        !content.starts_with(checksum_of(Bytes(content).substr(kChecksumDigits))))
      return std::nullopt;
    return std::move(content.erase(0, kChecksumDigits));
  } catch (const io::Error&) {
    return std::nullopt;
  }
}

void write_entry(const std::string& path, Bytes body) {
  if (path.empty()) return;
  try {
    fs::create_directories(fs::path(path).parent_path());
    io::AtomicFile file(path);
    file.append(checksum_of(body));
    file.append(body);
    // After a crash, the checksum tells an entry that is not whole.
    file.commit_unsynced();
    prune(fs::path(path).parent_path());
  } catch (const std::system_error&) {
    // The next run does the work again.
  }
}

bool has_change_times(const Dataset& dataset) {
  using enum io::FileSystem::ChangeTime;
  std::map<uint64_t, io::FileSystem::ChangeTime> by_device;
  for (const File& file : dataset.listing.files) {
    const auto [device, is_new] = by_device.try_emplace(file.stamp.device);
    if (is_new) device->second = io::FileSystem::of(dataset.on_disk(file.path.text())).change_time;
    if (device->second == kUpToItsDriver && shows_own_change_time(file.stamp)) device->second = kKept;
  }
  return std::all_of(by_device.begin(), by_device.end(),
                     [](const auto& device) { return device.second == kKept; });
}

std::chrono::nanoseconds tick_of(const io::Stamp& stamp) {
  using namespace std::chrono_literals;
  return is_coarse(stamp.changed_ns) ? 2s : 20ms;
}

}  // namespace dsverify::jobs
