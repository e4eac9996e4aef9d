// A deflate stream between zlib's header and its checksum (RFC 1950).
#pragma once

#include <functional>

#include "core/base/bytes.hpp"

namespace dsverify::flate {

// Whether `stream` is just one sound stream, and `take` has accepted each piece of what it holds.
bool inflate_zlib_stream(Bytes stream, const std::function<bool(Bytes)>& take);

}  // namespace dsverify::flate
