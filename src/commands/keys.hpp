#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dsverify/monitor.hpp"

namespace dsverify::commands {

// One of the keys that a container file does not have, if there is any. No value is read. Throws Cancelled.
std::optional<std::string> find_absent_key(const std::string& file, std::vector<std::string> keys,
                                           Monitor& monitor);

}  // namespace dsverify::commands
