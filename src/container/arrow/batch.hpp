// The body of an Arrow record batch.
#pragma once

#include "container/arrow/message.hpp"
#include "container/arrow/schema.hpp"

namespace dsverify::arrow {

// Holds the buffers to the schema, and every offset to what it points into. Data that is not compressed is
// read only as its rows are. Throws container::Malformed.
std::unique_ptr<container::RowReader> open_batch(const io::Source& file, const Schema& schema,
                                                 const Message& message);

// If so, such a reader has read all of the body, and holds it.
bool is_compressed(const Message& message);

}  // namespace dsverify::arrow
