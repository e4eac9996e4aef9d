#include "operations/jobs/dataset_lock.hpp"

#include <fcntl.h>

#include <filesystem>
#include <map>
#include <random>
#include <thread>

#include "core/hash/crc.hpp"
#include "core/hash/digest.hpp"
#include "core/io/path.hpp"

namespace dsverify::jobs {
namespace {

using Role = DatasetLock::Role;

// From the top, the offset of a lock holds the role, the dataset's identity and the holder's process id.
constexpr unsigned kProcessBits = 24;
constexpr unsigned kIdentityBits = 32;
constexpr uint64_t kProcesses = uint64_t{1} << kProcessBits;

// A lock in this further role has a hash of the job's dataset id in place of the process id.
constexpr auto kVersion = static_cast<Role>(static_cast<uint8_t>(Role::kJob) + 1);

uint64_t hash_of_version(Bytes dataset_id) { return hash::crc32c(0, dataset_id) % kProcesses; }

uint64_t first_offset(Role role, uint64_t identity) {
  return (static_cast<uint64_t>(role) << kIdentityBits | identity) << kProcessBits;
}

// `name` is that of a dataset which is one file. The folder's inode is the same on every machine, and tells
// apart two copies whose manifests are hard links of each other.
uint64_t identity_of(const std::string& folder, Bytes name) {
  const uint64_t inode = io::Stamp::of(folder).value_or(io::Stamp{}).inode;
  return load<uint32_t>(view(hash::xxh128(std::string(raw_bytes(inode)).append(name))), 0);
}

struct flock lock_range(int type, uint64_t offset, uint64_t length) {
  struct flock range {};
  range.l_type = static_cast<int16_t>(type);
  range.l_start = static_cast<off_t>(offset);
  range.l_len = static_cast<off_t>(length);
  return range;
}

void lock_byte(uint64_t offset, const std::vector<io::Descriptor>& files) {
  struct flock range = lock_range(F_RDLCK, offset, 1);
  for (const io::Descriptor& file : files) ::fcntl(file.get(), F_OFD_SETLK, &range);
}

// The descriptors' own locks do not count.
std::optional<uint64_t> process_with(Role role, uint64_t identity, const std::vector<io::Descriptor>& files) {
  const uint64_t first = first_offset(role, identity);
  for (const io::Descriptor& file : files) {
    struct flock found = lock_range(F_WRLCK, first, kProcesses);
    if (::fcntl(file.get(), F_OFD_GETLK, &found) != 0 || found.l_type == F_UNLCK) continue;
    // Another program may have locked the whole file.
    if (found.l_len == 1) return static_cast<uint64_t>(found.l_start) - first;
  }
  return std::nullopt;
}

std::vector<io::Descriptor> open_for_locks(const std::string& folder, Bytes name) {
  const std::string manifest =
      io::join(folder, name.empty() ? kManifestName : std::string(name).append(kSidecarSuffix));
  std::vector<io::Descriptor> files;
  for (const std::string& path : {folder, manifest}) {
    if (io::Descriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)})
      files.push_back(std::move(file));
  }
  return files;
}

// Links are resolved, so that every name of a dataset leads to the same lock.
std::filesystem::path real_place_of(const Dataset& dataset) {
  std::error_code ignored;
  const std::filesystem::path typed =
      std::filesystem::absolute(dataset.on_disk(dataset.single_file), ignored);
  return std::filesystem::weakly_canonical(typed, ignored);
}

// `written` is the identity of the dataset that is to be changed.
std::optional<Holder> holder_of(const std::string& folder, Bytes name, uint64_t written,
                                const HolderFilter& counts) {
  const std::vector<io::Descriptor> files = open_for_locks(folder, name);
  const uint64_t identity = identity_of(folder, name);
  // A checker becomes a job before it lets go, so in this order one of the two is always seen.
  for (const Role role : {Role::kChecker, Role::kJob}) {
    const std::optional<uint64_t> process = process_with(role, identity, files);
    if (!process) continue;
    const Holder holder{io::join(folder, name), *process, process_with(kVersion, identity, files)};
    // While a dataset has a writer, a checker of that very dataset is only trying, and will step back.
    if (role == Role::kChecker && identity == written) continue;
    if (!counts || counts(holder)) return holder;
  }
  return std::nullopt;
}

bool has_any_lock(const std::string& folder) {
  const io::Descriptor file(::open(folder.c_str(), O_RDONLY | O_CLOEXEC | O_DIRECTORY));
  const uint64_t first = first_offset(Role::kChecker, 0);
  struct flock found = lock_range(F_WRLCK, first, 0);
  return file && ::fcntl(file.get(), F_OFD_GETLK, &found) == 0 && found.l_type != F_UNLCK;
}

}  // namespace

DatasetLock::DatasetLock(const Dataset& dataset) {
  if (dataset.remote) return;
  const std::filesystem::path path = real_place_of(dataset);
  const bool is_folder = dataset.single_file.empty();
  name_ = is_folder ? "" : path.filename();
  folder_ = is_folder ? path : path.parent_path();
  identity_ = identity_of(folder_, name_);
}

bool DatasetLock::has_to_wait(Role role) const {
  if (role == Role::kJob) return false;
  if (process_with(Role::kWriter, identity_, files_)) return true;
  if (role == Role::kWriter) return process_with(Role::kChecker, identity_, files_).has_value();
  // The writer of a folder above may be about to change this one.
  for (std::filesystem::path above = folder_;; above = above.parent_path()) {
    const uint64_t identity = identity_of(above, "");
    if (identity != identity_ && process_with(Role::kWriter, identity, open_for_locks(above, "")))
      return true;
    if (!above.has_relative_path()) return false;
  }
}

// It shows its own lock before it looks for others, so of two that come at once at least one steps back.
bool DatasetLock::try_to_become(Role role) {
  if (folder_.empty()) return true;
  // The files are opened anew, since the manifest may have come or been replaced. To close the old ones
  // lets go of the old role.
  std::vector<io::Descriptor> old = std::exchange(files_, open_for_locks(folder_, name_));
  lock_byte(first_offset(role, identity_) + static_cast<uint64_t>(::getpid()) % kProcesses, files_);
  // One that has its turn does not step back for a writer that is only trying.
  const bool keeps_its_turn = !old.empty() && role != Role::kWriter;
  old.clear();
  if (keeps_its_turn || !has_to_wait(role)) return true;
  files_.clear();
  return false;
}

void DatasetLock::become(Role role, const Monitor* monitor) {
  while (!try_to_become(role)) pause(monitor);
}

void DatasetLock::show_version(Bytes dataset_id) const {
  lock_byte(first_offset(kVersion, identity_) + hash_of_version(dataset_id), files_);
}

// Its length is random, so that two which have both stepped back do not meet again.
void DatasetLock::pause(const Monitor* monitor) {
  if (monitor != nullptr && monitor->cancel) throw Cancelled();
  constexpr unsigned kLongestMilliseconds = 20;
  std::this_thread::sleep_for(std::chrono::milliseconds(1 + std::random_device()() % kLongestMilliseconds));
}

bool Holder::has_one_of(const std::vector<std::string>& dataset_ids) const {
  const auto is_its_own = [&](const std::string& id) { return hash_of_version(id) == version; };
  return std::any_of(dataset_ids.begin(), dataset_ids.end(), is_its_own);
}

std::optional<Holder> find_holder(const Dataset& dataset, const std::set<std::string>& paths,
                                  const HolderFilter& counts) {
  std::error_code ignored;
  const std::filesystem::path root =
      std::filesystem::weakly_canonical(std::filesystem::absolute(dataset.root, ignored), ignored);
  std::map<std::filesystem::path, std::vector<std::string>> names_by_folder;
  for (const std::string& path : paths) {
    const std::filesystem::path file = path == dataset.single_file ? real_place_of(dataset) : root / path;
    names_by_folder[file.parent_path()].push_back(file.filename());
    for (std::filesystem::path above = file.parent_path(); above.has_relative_path();) {
      above = above.parent_path();
      if (!names_by_folder.try_emplace(above).second) break;
    }
  }
  const uint64_t written = DatasetLock(dataset).identity();
  for (const auto& [folder, names] : names_by_folder) {
    if (std::optional<Holder> holder = holder_of(folder, "", written, counts)) return holder;
    // To ask after each of a million files would take seconds.
    if (dataset.single_file.empty() && !has_any_lock(folder)) continue;
    for (const std::string& name : names) {
      if (std::optional<Holder> holder = holder_of(folder, name, written, counts)) return holder;
    }
  }
  return std::nullopt;
}

}  // namespace dsverify::jobs
