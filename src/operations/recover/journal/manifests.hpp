// The manifests of a dataset that is written to, and those that it takes over from a copy.
#pragma once

#include "integrity/dataset/manifests.hpp"

namespace dsverify::recover {

// A second dataset, whose findings are not the command's.
struct Visit {
  Visit(Runtime& runtime, Dataset dataset)
      : findings(options, runtime.io.tmp_dir), run{runtime, findings, std::move(dataset)} {}

  const Options options{};
  Findings findings;
  Run run;
};

// It also lists the dataset, which need not exist.
Manifests find_manifests(Run& run, const std::string& chosen);
void list_if_present(Run& run, const Manifests& manifests, const std::string& chosen);

// The chosen one, or those inside the copy that `run` has, aimed at the destination. It reports any that is
// not whole, and counts the files of the copy that none governs.
Manifests manifests_to_copy(Run& run, const Dataset& destination, const std::string& chosen, Opening opening,
                            uint64_t& ungoverned);

// For a file or a folder.
bool lists(const Manifests& manifests, const std::string& path);

// Where a check will look for it, as a path in the dataset.
std::string usual_path_of(const Manifest& manifest);
// Whether the dataset has those very bytes there.
bool is_in_place(const Dataset& dataset, const Manifest& manifest);

// These throw io::Error.
void write_manifest_to(const Manifest& manifest, const std::string& path);
void write_signature_to(const Manifest& manifest, const std::string& path);
// With their signatures.
void copy_manifests(const Dataset& dataset, const Manifests& manifests);

}  // namespace dsverify::recover
