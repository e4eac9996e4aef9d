#include "cli/job.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>

#include "core/base/machine.hpp"
#include "core/base/text.hpp"
#include "core/report/phrases.hpp"
#include "dsverify/dsverify.hpp"

namespace dsverify::cli {
namespace {

// The innermost launcher first: torchrun and mpirun are started by Slurm.
constexpr auto kLaunchers = std::to_array<std::pair<const char*, const char*>>({
    {"RANK", "WORLD_SIZE"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
    {"SLURM_PROCID", "SLURM_NTASKS"},
    {"JOB_COMPLETION_INDEX", "JOB_COMPLETIONS"},
    {"JOB_COMPLETION_INDEX", "WORLD_SIZE"},
});

// Docker and Kubernetes give 64 MB. A few workers' batches of photographs take about this.
constexpr uint64_t kEnoughSharedMemory = kGiB;

std::optional<uint64_t> number_in(const char* name) { return parse_number<uint64_t>(variable(name)); }

// A task of an array counts from 0 if the array has as many as there are shards. Otherwise it may be one that
// was submitted again, under its own number.
Shard shard_of_array_task(uint64_t id, uint64_t count) {
  if (number_in("SLURM_ARRAY_TASK_COUNT") != count) return {id, count};
  const uint64_t step = std::max<uint64_t>(1, number_in("SLURM_ARRAY_TASK_STEP").value_or(1));
  const uint64_t first = number_in("SLURM_ARRAY_TASK_MIN").value_or(0);
  return {(id - first) / step, count};
}

// `shard` is what Slurm's variables give. A batch script itself has rank 0, however many tasks its job has.
Shard checked_under_slurm(const Shard& shard, bool count_was_given) {
  const bool in_batch_script = number_in("SLURM_JOB_ID") && !number_in("SLURM_STEP_ID") && shard.index == 0;
  const uint64_t tasks = number_in("SLURM_STEP_NUM_TASKS")
                             .value_or(number_in("SLURM_NTASKS").value_or(in_batch_script ? 1 : shard.count));
  const std::optional<uint64_t> array_task = number_in("SLURM_ARRAY_TASK_ID");
  if (array_task && count_was_given && tasks == 1 && shard.count > 1)
    return shard_of_array_task(*array_task, shard.count);
  if (in_batch_script && shard.count > 1)
    throw UsageError("--shard auto would check shard 0 alone: start dsverify with srun, or use --shard I/N");
  if (tasks < shard.count)
    throw UsageError(fmt::format("--shard auto/{} would leave shards unchecked, as Slurm has started {}",
                                 shard.count, report::counted(tasks, "task")));
  return shard;
}

Shard shard_of_launcher(std::optional<uint64_t> given_count) {
  for (const auto& [rank, size] : kLaunchers) {
    const std::optional<uint64_t> index = number_in(rank);
    const std::optional<uint64_t> count = given_count ? given_count : number_in(size);
    if (!index || !count) continue;
    const Shard shard{*index, *count};
    return Bytes(rank) == "SLURM_PROCID" ? checked_under_slurm(shard, given_count.has_value()) : shard;
  }
  if (number_in("JOB_COMPLETION_INDEX"))
    throw UsageError("Kubernetes does not say how many shards there are: use --shard auto/N");
  throw UsageError("--shard auto found no rank from Slurm, torchrun, MPI or Kubernetes: use --shard I/N");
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

io::Descriptor kept_for_job(io::Descriptor file) {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < limit.rlim_max) {
    ++limit.rlim_cur;
    ::setrlimit(RLIMIT_NOFILE, &limit);
  }
  constexpr int kLowestNumber = 100;
  io::Descriptor moved(::fcntl(file.get(), F_DUPFD_CLOEXEC, kLowestNumber));
  return moved ? std::move(moved) : std::move(file);
}

std::string shared_memory_warning(const std::filesystem::space_info& space) {
  // A tmpfs without a limit reports no capacity, and an absent one the most that there can be.
  if (space.capacity == 0 || space.available >= kEnoughSharedMemory) return "";
  return fmt::format(
      "warning: /dev/shm has only {} free. Data loader workers die with \"Bus error\" when it fills, though "
      "the "
      "data is sound.\n"
      "       Give Docker --shm-size=8g, or mount an emptyDir with medium: Memory there.\n",
      report::size(space.available));
}

}  // namespace dsverify::cli
