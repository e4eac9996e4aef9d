// The parsers that we wrote, each fed arbitrary bytes. A target returns whether it took them for sound.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "core/base/bytes.hpp"

namespace dsverify::test {

using FuzzTarget = std::function<bool(Bytes input)>;

const std::map<std::string, FuzzTarget>& fuzz_targets();

}  // namespace dsverify::test
