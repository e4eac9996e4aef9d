// The keys that a database has to have, by an index that is no plain list of them.
#pragma once

#include "formats/container/walk.hpp"
#include "meaning/conventions/databases/meta_info.hpp"

namespace dsverify::conventions {

using OnKey = std::function<void(Bytes)>;

// Those that it lists, or the frames of the clips that it lists. A key comes twice if it is listed twice.
void for_each_listed_key(const MetaInfo& meta_info, const container::Walk& walk, const OnKey& on_key);

// The key of a value's shape, or the reverse.
std::string twin_of_key(Bytes key);

}  // namespace dsverify::conventions
