// Files of arrays, whose headers say how long they are. Nothing else in them can be proved.
#pragma once

#include "formats/container/format.hpp"

namespace dsverify::arrays {

extern const container::Format kNpy;
extern const container::Format kSafetensors;

// The survey of a file that has to be at least `promised` bytes long.
container::Survey survey_of_length(const io::Source& file, uint64_t promised);
container::Survey survey_of_cut_header();
container::Survey survey_of_broken_rule(const char* rule);

}  // namespace dsverify::arrays
