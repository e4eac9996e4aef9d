#include "commands/job.hpp"

#include <filesystem>
#include <map>

#include "core/io/path.hpp"

namespace dsverify::commands {
namespace {

using Role = jobs::DatasetLock::Role;

// Each takes two of the job's descriptors.
constexpr size_t kMostLinkedPlaces = 100;

jobs::DatasetLock lock_of(const std::string& path) { return jobs::DatasetLock(Dataset::of_path(path)); }

// Where the links of a dataset lead. Several links into one folder count as a link to that folder.
class LinkedPlaces {
 public:
  void add(const std::string& link) {
    std::error_code error;
    const std::filesystem::path target = std::filesystem::read_symlink(link, error);
    if (error) return;
    const std::filesystem::path place = std::filesystem::path(link).parent_path() / target;
    const auto [known, is_new] = by_folder_.emplace(place.parent_path(), place);
    if (!is_new && !std::filesystem::is_directory(place, error)) known->second = known->first;
    if (!is_new && known->second != known->first) by_folder_.emplace(place, place);
  }

  // Too many give way to the folders above them.
  std::set<std::filesystem::path> outside(const std::string& dataset) const {
    std::error_code ignored;
    const std::string own = std::filesystem::canonical(dataset, ignored);
    std::set<std::filesystem::path> places;
    for (const auto& [folder, place] : by_folder_) {
      const std::filesystem::path real = std::filesystem::canonical(place, ignored);
      if (!real.empty() && real != own && !io::relative_to(own, real.native())) places.insert(real);
    }
    while (places.size() > kMostLinkedPlaces) {
      for (const std::filesystem::path& place : std::exchange(places, {})) places.insert(place.parent_path());
    }
    return places;
  }

 private:
  std::map<std::filesystem::path, std::filesystem::path> by_folder_;
};

}  // namespace

Admission admit_for_job(const std::string& source, const std::string& dataset, CheckOptions options) {
  LinkedPlaces linked;
  options.on_link = [&](const std::string& link) { linked.add(link); };
  std::vector<jobs::DatasetLock> locks(1);
  // The check reports a dataset that is absent, and nothing writes to one on another machine.
  if (source.empty() && io::Stamp::of(dataset)) {
    locks[0] = lock_of(dataset);
    locks[0].become(Role::kChecker, options.monitor);
  }
  Admission admission{source.empty() ? check(dataset, options)
                                     : stage_under_lock(source, dataset, options, locks[0])};
  if (admission.report.verdict != Verdict::kOk) return admission;
  for (const std::filesystem::path& place : linked.outside(dataset)) locks.push_back(lock_of(place));
  for (jobs::DatasetLock& lock : locks) lock.become(Role::kJob, options.monitor);
  if (admission.report.dataset_id) locks[0].show_version(*admission.report.dataset_id);
  for (jobs::DatasetLock& lock : locks) {
    for (io::Descriptor& file : std::move(lock).release()) admission.locks.push_back(std::move(file));
  }
  return admission;
}

}  // namespace dsverify::commands
