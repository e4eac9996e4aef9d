#include "support/archives.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

#include "support/samples.hpp"

namespace dsverify::test {
namespace {

using Archive = std::unique_ptr<archive, decltype(&archive_free)>;

void require_ok(const Archive& archive, int status) {
  if (status != ARCHIVE_OK) throw std::runtime_error(archive_error_string(archive.get()));
}

}  // namespace

Members members_of(const Records& records) { return {records.begin(), records.end()}; }

Members labelled_images(size_t count, size_t first) {
  Members members;
  for (size_t i = first; i < first + count; ++i) {
    members.emplace_back(fmt::format("{:06}.jpg", i), jpeg(i));
    members.emplace_back(fmt::format("{:06}.cls", i), std::to_string(i % 3));
  }
  return members;
}

std::string tar_of(const Members& members, const std::string& format, const std::string& filter) {
  std::string bytes;
  const Archive out(archive_write_new(), archive_free);
  require_ok(out, archive_write_set_format_by_name(out.get(), format.c_str()));
  if (!filter.empty()) require_ok(out, archive_write_add_filter_by_name(out.get(), filter.c_str()));
  if (!filter.empty() || format == "zip") archive_write_set_bytes_in_last_block(out.get(), 1);
  if (filter == "gzip") require_ok(out, archive_write_set_options(out.get(), "gzip:!timestamp"));
  const auto append = [](archive*, void* to, const void* data, size_t size) {
    static_cast<std::string*>(to)->append(static_cast<const char*>(data), size);
    return static_cast<la_ssize_t>(size);
  };
  require_ok(out, archive_write_open(out.get(), &bytes, nullptr, append, nullptr));
  for (const auto& [name, content] : members) {
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                              archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    archive_entry_set_size(entry.get(), static_cast<la_int64_t>(content.size()));
    // A fraction of a second takes a pax header, as with WebDataset's own writer.
    archive_entry_set_mtime(entry.get(), 1'700'000'000, 500);
    require_ok(out, archive_write_header(out.get(), entry.get()));
    archive_write_data(out.get(), content.data(), content.size());
  }
  require_ok(out, archive_write_close(out.get()));
  return bytes;
}

Extracted read_with_libarchive(const fs::path& file) {
  Extracted extracted;
  const Archive in(archive_read_new(), archive_free);
  archive_read_support_format_tar(in.get());
  archive_read_support_filter_gzip(in.get());
  archive_read_support_filter_zstd(in.get());
  if (archive_read_open_filename(in.get(), file.c_str(), 512) != ARCHIVE_OK) return extracted;
  archive_entry* entry = nullptr;
  int status = ARCHIVE_OK;
  while ((status = archive_read_next_header(in.get(), &entry)) == ARCHIVE_OK) {
    std::string content(static_cast<size_t>(archive_entry_size(entry)), '\0');
    if (archive_read_data(in.get(), content.data(), content.size()) != archive_entry_size(entry))
      return extracted;
    if (archive_entry_filetype(entry) == AE_IFREG) extracted.records[archive_entry_pathname(entry)] = content;
  }
  extracted.ended_well = status == ARCHIVE_EOF;
  return extracted;
}

std::string with_field(std::string archive, size_t header, size_t field, Bytes value) {
  constexpr size_t kChecksumField = 148;
  archive.replace(header + field, value.size(), value).replace(header + kChecksumField, 8, 8, ' ');
  unsigned sum = 0;
  for (const char byte : archive.substr(header, 512)) sum += static_cast<uint8_t>(byte);
  return archive.replace(header + kChecksumField, 7, fmt::format("{:06o}{}", sum, '\0'));
}

}  // namespace dsverify::test
