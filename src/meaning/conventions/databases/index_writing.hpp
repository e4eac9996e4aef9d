// Writes a database's index again, in the codec that it had.
#pragma once

#include <vector>

#include "core/base/bytes.hpp"

namespace dsverify::conventions {

// `old_value` is one that read_count() understands.
std::string count_like(Bytes old_value, uint64_t count);
std::string msgpack_count(uint64_t count);

// `old_value` is one that read_key_list() understands. The keys are bytes, text or integers, as its own are.
std::string key_list_like(Bytes old_value, const std::vector<std::string>& keys);
bool is_msgpack_list(Bytes value);

}  // namespace dsverify::conventions
