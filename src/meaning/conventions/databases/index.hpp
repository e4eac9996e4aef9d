// Reading a dataset's own index. Its codec is told by its bytes.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/base/bytes.hpp"

namespace dsverify::conventions {

// In ASCII, pickle or msgpack.
std::optional<uint64_t> read_count(Bytes value);

// A flat list in pickle, msgpack or JSON; integers stand for their decimal form. Returns false, and
// passes on nothing, if it is anything else.
bool read_key_list(Bytes value, const std::function<void(Bytes key)>& on_key);

// Whether an index that could not be read is damaged, and not just in a codec that we lack.
bool is_damaged_index(Bytes value);

}  // namespace dsverify::conventions
