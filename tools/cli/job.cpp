#include "cli/job.hpp"

#include <fmt/format.h>
#include <sys/statvfs.h>

#include <cstdlib>

#include "base/text.hpp"
#include "dsverify/dsverify.hpp"
#include "report/phrases.hpp"

namespace dsverify::cli {
namespace {

// The innermost launcher first: torchrun and mpirun are started by Slurm.
constexpr auto kLaunchers = std::to_array<std::pair<const char*, const char*>>({
    {"RANK", "WORLD_SIZE"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
    {"SLURM_PROCID", "SLURM_NTASKS"},
    {"JOB_COMPLETION_INDEX", "JOB_COMPLETIONS"},
    {"JOB_COMPLETION_INDEX", "WORLD_SIZE"},
});

// Docker and Kubernetes give 64 MB. A few workers' batches of photographs take about this.
constexpr uint64_t kEnoughSharedMemory = kGiB;

std::optional<uint64_t> number_in(const char* variable) {
  const char* value = std::getenv(variable);
  return parse_number<uint64_t>(value != nullptr ? value : "");
}

Shard shard_of_launcher(std::optional<uint64_t> given_count) {
  for (const auto& [rank, size] : kLaunchers) {
    const std::optional<uint64_t> index = number_in(rank);
    const std::optional<uint64_t> count = given_count ? given_count : number_in(size);
    if (index && count) return {*index, *count};
  }
  if (number_in("JOB_COMPLETION_INDEX"))
    throw UsageError("Kubernetes does not say how many shards there are: use --shard auto/N");
  throw UsageError(
      "--shard auto found no rank from Slurm, torchrun, Open MPI or Kubernetes: use --shard I/N");
}

}  // namespace

std::optional<Shard> parse_shard(Bytes text) {
  if (text == "auto") return shard_of_launcher(std::nullopt);
  const size_t slash = text.find('/');
  const auto index = parse_number<uint64_t>(text.substr(0, slash));
  const auto count = parse_number<uint64_t>(text.substr(slash + 1));
  if (slash == Bytes::npos || !count) return std::nullopt;
  if (text.starts_with("auto/")) return shard_of_launcher(count);
  return index ? std::optional(Shard{*index, *count}) : std::nullopt;
}

std::string shared_memory_warning(const std::string& path) {
  struct statvfs status {};
  // A tmpfs without a limit reports no blocks.
  if (::statvfs(path.c_str(), &status) != 0 || status.f_blocks == 0) return "";
  const uint64_t free_bytes = uint64_t{status.f_bavail} * status.f_frsize;
  if (free_bytes >= kEnoughSharedMemory) return "";
  return fmt::format(
      "warning: {} has only {} free. Data loader workers die with \"Bus error\" when it fills, though the "
      "data is sound.\n"
      "       Give Docker --shm-size=8g, or mount an emptyDir with medium: Memory there.\n",
      path, report::size(free_bytes));
}

}  // namespace dsverify::cli
