// The parts of the text report that the HTML one has too.
#pragma once

#include <array>

#include "dsverify/report.hpp"

namespace dsverify::report {

struct MapMark {
  char mark;
  std::string_view name;
  std::string_view meaning;
};

// The characters of Finding::map.
inline constexpr auto kMapMarks = std::to_array<MapMark>({{'.', "sound", "no damage seen"},
                                                          {'x', "spot", "a spot"},
                                                          {'#', "run", "a stretch of damage"},
                                                          {'_', "absent", "missing"}});

// What follows the dataset's name on the last line.
std::string summary_of(const Report& report);
// The profile, the GPU and the memory plan, as far as there are any.
std::string tables_of(const Report& report);

// The notes that name what was kept, which are shown even when nothing else is.
std::string notes_of_keeping(const Report& report, bool colour);

}  // namespace dsverify::report
