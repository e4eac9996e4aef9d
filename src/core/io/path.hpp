// Paths inside a dataset: bytes, relative, separated by '/'. The dataset's own folder is "".
#pragma once

#include <string>
#include <vector>

#include "core/base/bytes.hpp"

namespace dsverify::io {

std::string join(Bytes folder, Bytes name);
Bytes folder_of(Bytes path);
Bytes name_of(Bytes path);
// In lower case, without its dot.
std::string extension_of(Bytes path);

Bytes without_extension(Bytes path);
// `path` as seen from `folder`, if it lies below it.
std::optional<Bytes> relative_to(Bytes folder, Bytes path);

// False for an absolute path, and for one with a NUL or an empty, "." or ".." component.
bool stays_inside(Bytes path);

// A glob with a '/' is held against the path and each of its folders; one without, against each
// name in the path.
bool matches_any(const std::vector<std::string>& globs, Bytes path);

// The glob that matches this path alone, and what is inside it.
std::string glob_of(Bytes path);

// Unicode form C, or the bytes themselves if they are not UTF-8.
std::string composed(Bytes path);

}  // namespace dsverify::io
