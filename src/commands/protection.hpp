// Which files no command may write its output over.
#pragma once

#include <string>

namespace dsverify::commands {

// Whether `file` is a manifest, or is listed by one beside it or above it.
bool is_manifest_or_listed(const std::string& file);
// Whether it is listed by the manifest that the user has chosen for a dataset.
bool is_listed_by(const std::string& chosen, const std::string& dataset, const std::string& file);

// Whether the dataset has it under any name, as through a link. This lists the dataset.
bool is_file_of(const std::string& dataset, const std::string& file);

}  // namespace dsverify::commands
