#include "commands/keys.hpp"

#include <algorithm>

#include "commands/frame.hpp"

namespace dsverify::commands {

std::optional<std::string> find_absent_key(const std::string& file, std::vector<std::string> keys,
                                           Monitor& monitor) {
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  std::vector<bool> found(keys.size());
  run_command(file, {.monitor = &monitor}, [&](Run& run, Draft& /*draft*/) {
    const io::LocalFile opened(file, run.runtime.io);
    const container::Format* format = container::recognised_format(file, opened);
    if (format == nullptr) return;
    const container::Survey survey = format->survey(opened, std::nullopt);
    if (survey.access != container::Access::kRecords) return;
    const container::Walk walk = survey.container->walk(
        opened,
        {.kernel = run.runtime.kernel, .wanted = [](uint64_t) { return false; }, .lists_unread_rows = true});
    for (container::RecordCursor record(*walk.records); !record.done(); record.next()) {
      const auto place = std::lower_bound(keys.begin(), keys.end(), record.key());
      if (place != keys.end() && *place == record.key())
        found[static_cast<size_t>(place - keys.begin())] = true;
    }
  });
  const auto absent = std::find(found.begin(), found.end(), false);
  if (absent == found.end()) return std::nullopt;
  return keys[static_cast<size_t>(absent - found.begin())];
}

}  // namespace dsverify::commands
