#include "meaning/content/second_look.hpp"

#include <algorithm>

#include "core/base/parallel.hpp"
#include "formats/media/sample/members.hpp"
#include "meaning/content/contents.hpp"

namespace dsverify::content {
namespace {

// The locations of one file, in order.
using Wanted = std::span<const Location* const>;

// A database has no way to visit some keys alone, but each of its values lies in one piece.
void visit_values(const io::Source& file, const container::Walk& keys, Wanted wanted,
                  const container::Visitor& visit) {
  constexpr size_t kValuesInTask = 16;
  container::RecordCursor cursor(*keys.records);
  auto next = wanted.begin();
  parallel::drain(
      [&]() -> parallel::Task {
        std::vector<std::pair<container::Value, uint64_t>> values;
        for (; !cursor.done() && next != wanted.end() && values.size() < kValuesInTask; cursor.next()) {
          const auto here = std::pair<Bytes, Bytes>(keys.trees[cursor.tree()].name, cursor.key());
          const auto place_of = [](const Location* each) {
            return std::pair<Bytes, Bytes>(each->database, each->key.value());
          };
          while (next != wanted.end() && place_of(*next) < here) ++next;
          const container::RecordState& state = cursor.state();
          if (next != wanted.end() && place_of(*next) == here && state.loss == container::Loss::kNone &&
              state.size <= container::kLargestVisitedValue)
            values.push_back(
                {{cursor.tree(), here.first, place_of(*next).second, state.size, {}}, state.offset});
        }
        if (values.empty()) return {};
        return [&, values]() mutable {
          for (auto& [value, offset] : values) {
            const io::Chunk chunk = file.read(offset, value.size);
            value.bytes = chunk.bytes();
            visit({&value, 1});
          }
        };
      },
      {.when_slow = io::kReadersOfASlowLink});
}

void look_into_container(Run& run, Decoding& decoding, const File& listed, const io::Source& file,
                         Wanted wanted, uint64_t last_offset) {
  verify::Subject subject({&listed}, container::recognised_format(listed.path.text(), file));
  if (subject.format == nullptr) return;
  subject.survey = subject.format->survey(file, std::nullopt);
  if (!subject.has_records()) return;
  verify::Loaded loaded;
  const std::unique_ptr<verify::RecordJudge> judge = judge_of_records(run, decoding, subject, loaded, false);
  container::WalkPlan plan = container::WalkPlan::for_keys(run.runtime.kernel);
  if (subject.is_database()) {
    const container::Walk keys = subject.survey.container->walk(file, plan);
    judge->join(plan, file);
    return visit_values(file, keys, wanted, plan.visit);
  }

  std::vector<Bytes> samples;
  for (const Location* each : wanted) samples.push_back(key_of_sample(*subject.format, each->key.value()));
  std::ranges::sort(samples);
  plan.chosen = [&](Bytes key) {
    // The key may be that of an archive which has a wanted member.
    const std::string folder = std::string(key) + "/";
    const auto inside = std::ranges::lower_bound(samples, Bytes(folder));
    return std::ranges::binary_search(samples, key_of_sample(*subject.format, key)) ||
           (inside != samples.end() && inside->starts_with(folder));
  };
  plan.last_offset = last_offset;
  judge->join(plan, file);
  subject.survey.container->walk(file, plan);
}

}  // namespace

Bytes key_of_sample(const container::Format& format, Bytes key) {
  return format.holds == container::Holds::kShard ? sample::stem_of_member(key).value_or(key) : key;
}

void SecondLook::take(Run& run, DescriptionCheck* described, std::span<const Location> locations) const {
  Decoding decoding({.decode = true});
  decoding.keep = keep;
  decoding.on_sample = on_sample;
  decoding.on_content = on_content;
  decoding.is_second_look = true;
  decoding.described = described;
  const Scope scope;
  const container::Stores no_stores;
  FileDecoder files(run, decoding, scope, no_stores);

  std::vector<const Location*> sorted;
  for (const Location& location : locations) sorted.push_back(&location);
  std::ranges::sort(sorted, [](const Location* a, const Location* b) { return *a < *b; });
  std::vector<Wanted> by_file;
  for (auto first = sorted.begin(), end = first; first != sorted.end(); first = end) {
    end =
        std::find_if(first, sorted.end(), [&](const Location* each) { return each->path != (*first)->path; });
    by_file.emplace_back(first, end);
  }
  const auto look_at = [&](size_t index) {
    const Wanted wanted = by_file[index];
    const File* listed = run.dataset.listing.find(wanted[0]->path);
    if (listed == nullptr || !container::sample_ending_of(wanted[0]->path).empty()) return;
    const auto last_offset = last_offsets.find(wanted[0]->path);
    verify::with_file(run, *listed, [&](const io::File& file) {
      if (wanted[0]->key)
        return look_into_container(run, decoding, *listed, file, wanted,
                                   last_offset != last_offsets.end() ? last_offset->second : UINT64_MAX);
      verify::Verdicts unreported;
      files.decode({listed}, file.read(0, verify::kLargestWholeFile).bytes(), unreported);
    });
  };
  parallel::for_each_index(by_file.size(), look_at, {.when_slow = io::kReadersOfASlowLink / 4});
}

}  // namespace dsverify::content
