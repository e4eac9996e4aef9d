#pragma once

#include <string>

#include "dsverify/dsverify.hpp"

namespace dsverify::cli {

// One line of `dsverify list`, without its end.
std::string listing_line(const ListedItem& item, bool terminal);

}  // namespace dsverify::cli
