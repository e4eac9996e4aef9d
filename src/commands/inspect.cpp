#include "commands/inspect.hpp"

#include "commands/frame.hpp"
#include "commands/validation.hpp"
#include "integrity/verify/check_subjects.hpp"
#include "integrity/verify/small_files.hpp"
#include "integrity/verify/survey.hpp"
#include "meaning/content/contents.hpp"
#include "meaning/profile/memory_plan.hpp"
#include "meaning/profile/profiler.hpp"

namespace dsverify {

void commands::decode_on_its_own(Run& run, Draft& draft, content::Decoding& decoding,
                                 const std::function<void(content::Contents&)>& then) {
  const CheckOptions plain;
  verify::StopPolicy never(run.findings, plain);
  verify::Covered& covered = draft.covered;
  draft.decodes = true;

  const verify::Inventory inventory = verify::take_inventory(run, {}, {.decodes = true});
  covered += inventory.covered();
  content::Contents contents(run, decoding, inventory, {});
  contents.prepare();
  verify::Surveyed surveyed = verify::survey(run, inventory, contents);
  covered += verify::check_subjects(run, surveyed.databases, contents, plain, never);
  covered += verify::check_small_files(run, inventory.plain_files, std::move(surveyed.small_files), contents,
                                       plain.hash, never);
  covered += verify::check_subjects(run, surveyed.others, contents, plain, never);
  contents.conclude(covered);
  then(contents);
}

Report inspect(const std::string& dataset, const InspectOptions& options) {
  commands::validate(options.memory);
  return commands::run_command(
      dataset, options,
      [&](Run& run, commands::Draft& draft) {
        profile::Profiler profiler;
        content::Decoding decoding(options);
        decoding.asked = true;
        decoding.must_find_samples = false;
        decoding.counts_duplicates = true;
        decoding.profiler = &profiler;
        decoding.model = options.memory.model;
        list_dataset(run, find_main_manifest(run, ""), "");
        commands::decode_on_its_own(run, draft, decoding, [](content::Contents&) {});
        draft.report.memory =
            profile::plan_memory(draft.report.profile.emplace(std::move(profiler.profile())), options.memory);
      },
      Dataset::reach);
}

}  // namespace dsverify
