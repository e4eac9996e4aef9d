// Scans that have a folder for each case, with the same names in each: case_7/imaging.nii.gz beside
// case_7/segmentation.nii.gz. It is the folder that names the sample.
#pragma once

#include "meaning/infer/links.hpp"

namespace dsverify::infer {

// Their items are taken. The splits are named by their purposes.
std::vector<model::Split> find_folders_of_cases(model::Items& items, LinkFinder& links);

}  // namespace dsverify::infer
