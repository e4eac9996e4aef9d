#pragma once

#include <istream>
#include <ostream>

namespace dsverify::remote {

// The far end of ssh. It answers requests until they end, and only ever reads files.
void serve(std::istream& requests, std::ostream& replies);

}  // namespace dsverify::remote
