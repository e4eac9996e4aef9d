// Holds a download from Hugging Face to its own records.
#pragma once

#include "integrity/dataset/manifests.hpp"

namespace dsverify::verify {

// Whether a path of the dataset is this run's concern. It is empty for a flaw whose file is not known.
using Concerns = std::function<bool(const std::string& path)>;

// One finding for each cause. It reads no file.
void report_flaws_of_download(Run& run, const Manifest& download, const Concerns& concerns);

// Before a manifest is written that would overrule the download's hashes: reports the files that are absent
// or differ from them. `described` has an entry for each file of the listing.
void compare_with_download(Run& run, const Manifest& download, const std::vector<manifest::Entry>& described,
                           const Concerns& concerns);

}  // namespace dsverify::verify
