// The labels of the images in a zip archive: StyleGAN's dataset.json, or else class folders.
#pragma once

#include "integrity/verify/judge.hpp"
#include "meaning/content/decoding.hpp"

namespace dsverify::content {

// For a walk that found every member.
void check_archive_labels(const Runtime& runtime, Decoding& decoding, const verify::Subject& subject,
                          const io::Source& file, const container::Walk& walk, FileFindings& findings);

}  // namespace dsverify::content
