// A tar archive that is numbered among others has to be one, since a loader takes them all alike.
#pragma once

#include "integrity/verify/subject.hpp"

namespace dsverify::verify {

// On its own, a file such as 00001.tar may be a checkpoint or some other data. Among surveyed subjects, this
// makes it a `wrong-format` error if another of its family is a tar archive.
void hold_to_tar_families(std::vector<Subject>& subjects);

}  // namespace dsverify::verify
