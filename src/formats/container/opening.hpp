// The first bytes of a file, by which a format is known, and the answer to a file that is not what its name
// says.
#pragma once

#include <initializer_list>
#include <string>

#include "formats/container/format.hpp"
#include "formats/container/stream.hpp"

namespace dsverify::container {

// Error pages and placeholders are small. A larger file may be data in a format that we do not know.
constexpr uint64_t kLargestStandIn = kMiB;

// Gives the stream that a file's bytes stand for, or null if they stand for themselves.
using Unpacker = std::unique_ptr<Stream> (*)(Stream& stored);

struct Opening {
  std::string bytes;  // after decompression
  bool compressed = false;
  bool stream_fails = false;  // before it has given that many bytes
};

Opening read_opening(const io::Source& file, uint64_t size, Unpacker unpack);

// In any case of letters. macOS's ._ files are named like the data, and are none.
bool name_ends_in(Bytes path, std::initializer_list<Bytes> endings);

// What a failed download has left, or the format that the file really has, if its start shows that.
std::optional<Reason> impostor_in(const io::Source& file);
// `what` is the format with its article, such as "a zip archive".
Survey survey_of_wrong_format(const io::Source& file, Bytes what);
Survey survey_of_fault(const Finding& fault);
Survey survey_of_records(const io::Source& file, std::unique_ptr<Container> container, bool seekable = true);

}  // namespace dsverify::container
