// StyleGAN's zip archives, which have their own index of labels in dataset.json.
#pragma once

#include "integrity/verify/judge.hpp"
#include "meaning/content/decoding.hpp"

namespace dsverify::content {

constexpr Bytes kStyleGanLabels = "dataset.json";

bool has_only_images_beside_such_a_file(const container::Walk& walk);
// Other tools write a dataset.json too, and COCO's is often called so.
bool starts_as_stylegan_labels(Bytes text);

// For a walk that found every member.
void check_archive_labels(const Runtime& runtime, Decoding& decoding, const verify::Subject& subject,
                          const io::Source& file, const container::Walk& walk, FileFindings& findings);

}  // namespace dsverify::content
