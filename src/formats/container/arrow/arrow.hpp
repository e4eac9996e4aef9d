#pragma once

#include "formats/container/format.hpp"

namespace dsverify::arrow {

extern const container::Format kFormat;

// For the schema that a Parquet file carries, in base64. Throws container::Malformed.
void check_embedded_schema(Bytes base64);

}  // namespace dsverify::arrow
