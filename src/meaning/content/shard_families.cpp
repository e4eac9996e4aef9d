#include "core/io/path.hpp"
#include "formats/media/sample/shard_names.hpp"
#include "meaning/content/shard_indexes.hpp"

namespace dsverify::content {
namespace {

using sample::NumberedShard;

// A name can promise any number of shards. Beyond this many absences, they are counted and not looked at.
constexpr uint64_t kMostAbsencesLookedAt = 100'000;

struct ShardFamily {
  const verify::Item* first = nullptr;
  NumberedShard pattern;  // of the member with the fewest digits
  std::set<uint64_t> numbers{};
  bool unindexed = false;  // some of it is in no index
};

// Such as years, or ImageNet's synsets: they do not count up from the start, and few follow each other.
bool are_ids(const std::set<uint64_t>& numbers) {
  const uint64_t lowest = *numbers.begin();
  const bool dense = 2 * numbers.size() >= *numbers.rbegin() - lowest + 1;
  const auto followed = static_cast<size_t>(std::count_if(
      numbers.begin(), numbers.end(), [&](uint64_t number) { return numbers.contains(number + 1); }));
  const bool in_runs = 2 * followed >= numbers.size();
  return lowest <= 1 ? !dense && !in_runs : !dense || followed == 0;
}

// From the first number that the family should have to just past the last.
std::pair<uint64_t, uint64_t> range_due(const ShardFamily& family) {
  const uint64_t lowest = *family.numbers.begin();
  const uint64_t highest = *family.numbers.rbegin();
  if (const std::optional<uint64_t> count = family.pattern.count) {
    const uint64_t first = lowest != 0 && highest == *count ? 1 : 0;
    return {first, first + *count};
  }
  return {lowest, are_ids(family.numbers) ? lowest : highest + 1};
}

// Arrays, checkpoints and logs are numbered by sample, step or day, and may skip any number.
bool is_numbered_as_shard(Bytes path, const container::Format& format) {
  if (format.holds == container::Holds::kFiles) return io::extension_of(path) == "zip";
  return format.holds == container::Holds::kShard || format.holds == container::Holds::kRows;
}

// A name such as train-00001-of-00003.tar.bak has a count too, but no loader looks for the rest of its
// family.
bool promises_its_family(Bytes path, const NumberedShard& shard) {
  return shard.count && !io::name_of(path).starts_with('.') &&
         (shard.ends_in_count() || container::promised_format(path) != nullptr);
}

bool is_due(const Shards& shards, const std::string& path, const PathSet& spoken_for) {
  return !spoken_for.contains(path) && !shards.may_lack(path) && !shards.inventory.missing.contains(path) &&
         shards.scope.selects(path) && !io::matches_any(shards.run.dataset.excludes, path);
}

void report_gaps(const Shards& shards, const ShardFamily& family, const PathSet& spoken_for) {
  const auto [first, end] = range_due(family);
  const uint64_t looked_at = std::min(end, first + family.numbers.size() + kMostAbsencesLookedAt);
  std::vector<std::string> absent;
  for (uint64_t number = first; number < looked_at; ++number) {
    if (family.numbers.contains(number)) continue;
    std::string path = family.pattern.path_of(number);
    if (is_due(shards, path, spoken_for) && shards.run.dataset.listing.find(path) == nullptr)
      absent.push_back(std::move(path));
  }
  if (absent.empty()) return;

  const bool is_promised = promises_its_family(family.first->file->path.text(), family.pattern);
  Finding finding{.cause = is_promised ? Cause::kCountedShardMissing : Cause::kShardGap,
                  .path = absent[0],
                  .total = end - first};
  for (const std::string& path : absent) add_example(finding, path);
  finding.count = absent.size() + (end - looked_at);
  if (family.first->ignores(finding.cause)) return shards.run.findings.add(finding, /*excused=*/true);
  shards.run.findings.add_for_files(finding, absent);
}

}  // namespace

void check_shard_families(const Shards& shards, const PathSet& spoken_for) {
  if (!shards.run.dataset.single_file.empty()) return;
  std::map<std::pair<std::string, std::string>, ShardFamily> families;
  const auto add = [&](const verify::Item& item, const container::Format* format) {
    if (container::is_database(format) || !shards.counts(item)) return;
    const std::string path = item.file->path.text();
    const std::optional<NumberedShard> shard = NumberedShard::parse(path);
    if (!shard) return;
    const bool is_numbered = format != nullptr && (shard->count || is_numbered_as_shard(path, *format));
    if (!is_numbered && !promises_its_family(path, *shard)) return;
    ShardFamily& family =
        families.try_emplace({shard->before, shard->after}, ShardFamily{&item, *shard}).first->second;
    family.pattern.digits = std::min(family.pattern.digits, shard->digits);
    family.numbers.insert(shard->number);
    family.unindexed = family.unindexed || !spoken_for.contains(path);
  };
  for (const auto& [item, format] : shards.inventory.containers) add(item, format);
  // Files of arrays are plain by now, and so is what a download lists.
  for (const verify::Item& item : shards.inventory.plain_files) {
    if (item.file->path.name().find("-of-") != Bytes::npos)
      add(item, container::promised_format(item.file->path.name()));
  }
  for (const auto& [name, family] : families) {
    if (family.unindexed) report_gaps(shards, family, spoken_for);
  }
}

}  // namespace dsverify::content
