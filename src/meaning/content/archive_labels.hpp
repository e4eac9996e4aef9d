// StyleGAN's zip archives, which have their own index of labels in dataset.json.
#pragma once

#include "integrity/verify/judge.hpp"
#include "meaning/content/decoding.hpp"

namespace dsverify::content {

// Whether it has nothing but images and that index, and so is no folder of files.
bool has_its_own_labels(const container::Walk& walk);

// For a walk that found every member.
void check_archive_labels(const Runtime& runtime, Decoding& decoding, const verify::Subject& subject,
                          const io::Source& file, const container::Walk& walk, FileFindings& findings);

}  // namespace dsverify::content
