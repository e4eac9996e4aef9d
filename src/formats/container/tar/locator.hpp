#pragma once

#include "formats/container/sequence.hpp"

namespace dsverify::tar {

// Counting the outermost.
constexpr size_t kMostNestedArchives = 8;

bool has_tar_name(Bytes path);
// Whether it starts as a header does, whole or damaged.
bool starts_as_tar(Bytes start);
// Whether it is sound data of another kind that is often named .tar, such as a PyTorch checkpoint.
bool is_other_format(Bytes start);

// Locates the members of an archive, plain or compressed, and those of the archives in it.
std::unique_ptr<container::Locator> new_locator(container::Stream& stream, const io::Source& file);

}  // namespace dsverify::tar
