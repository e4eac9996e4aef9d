#include "formats/container/parquet/page_header.hpp"

#include "formats/container/parquet/thrift.hpp"
#include "formats/container/ranges.hpp"

namespace dsverify::parquet {
namespace {

constexpr const char* kBadPageHeader = "the header of a page is damaged";
// Old writers left the dictionary's header out of a chunk's size.
constexpr uint64_t kUncountedHeader = 100;

void read_data_fields(ThriftReader& in, PageHeader& page) {
  in.read_struct({1, 2, 3, 4}, [&](int field) {
    if (field == 1) page.values = in.read_size();
    if (field == 2) page.encoding = in.read_integer();
    if (field == 3) page.definition_encoding = in.read_integer();
    if (field == 4) page.repetition_encoding = in.read_integer();
  });
}

void read_dictionary_fields(ThriftReader& in, PageHeader& page) {
  in.read_struct({1, 2}, [&](int field) {
    if (field == 1) page.values = in.read_size();
    if (field == 2) page.encoding = in.read_integer();
  });
}

void read_v2_fields(ThriftReader& in, PageHeader& page) {
  in.read_struct({1, 2, 3, 4, 5, 6}, [&](int field) {
    if (field == 1) page.values = in.read_size();
    if (field == 4) page.encoding = in.read_integer();
    if (field == 5) page.definition_size = in.read_size();
    if (field == 6) page.repetition_size = in.read_size();
    if (field == 7) page.compressed = in.read_bool();
  });
}

PageHeader parse_page_header(Bytes bytes, uint64_t offset) {
  ThriftReader in(bytes, kBadPageHeader);
  PageHeader page;
  in.read_struct({1, 2, 3}, [&](int field) {
    if (field == 1) page.type = in.read_integer();
    if (field == 2) page.size = in.read_size();
    if (field == 3) page.stored_size = in.read_size();
    if (field == 4) page.crc = static_cast<uint32_t>(in.read_integer());
    if (field == 5 && page.type == PageHeader::kData) read_data_fields(in, page);
    if (field == 7 && page.type == PageHeader::kDictionary) read_dictionary_fields(in, page);
    if (field == 8 && page.type == PageHeader::kDataV2) read_v2_fields(in, page);
  });
  page.offset = offset + bytes.size() - in.bytes_left();
  return page;
}

}  // namespace

// A header does not say how long it is, and may hold two whole values as statistics.
PageHeader PageHeaders::read() {
  const uint64_t end = std::min(chunk_.offset + chunk_.size + kUncountedHeader, file_.size());
  for (uint64_t size = 256;; size *= 16) {
    try {
      const PageHeader page =
          parse_page_header(container::read_range(file_, next_, std::min(size, end - next_)).bytes, next_);
      container::require(container::fits(page.offset, page.stored_size, end) && page.size <= INT32_MAX &&
                             page.values <= INT32_MAX,
                         kBadPageHeader);
      return page;
    } catch (const container::Malformed&) {
      if (size >= std::min(PageHeader::kLongest, end - next_)) throw;
    }
  }
}

std::optional<PageHeader> PageHeaders::next() {
  while (values_ < chunk_.values) {
    const PageHeader page = read();
    const bool first = std::exchange(next_, page.offset + page.stored_size) == chunk_.offset;
    if (page.type == PageHeader::kDictionary) {
      container::require(first, kBadPageHeader);
      return page;
    }
    if (!page.has_data()) continue;
    container::require(page.values <= chunk_.values - values_,
                       "the pages of a column have more values than the footer says");
    values_ += page.values;
    return page;
  }
  return std::nullopt;
}

}  // namespace dsverify::parquet
