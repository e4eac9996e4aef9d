// The body of an Arrow record batch.
#pragma once

#include "formats/container/arrow/message.hpp"
#include "formats/container/arrow/schema.hpp"

namespace dsverify::arrow {

// Holds the buffers to the schema, and every offset to what it points into. Data is read only as its rows
// are. Throws container::Malformed.
std::unique_ptr<container::RowReader> open_batch(const io::Source& file, const Schema& schema,
                                                 const Message& message);

// Of a dictionary too. Unpacks those that are compressed, one at a time, and says whether all were.
bool check_buffers(const io::Source& file, const Message& message);

}  // namespace dsverify::arrow
