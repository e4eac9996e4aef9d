#include "core/base/slices.hpp"
#include "formats/manifest/manifest.hpp"

namespace dsverify::manifest {
namespace {

void append_sized(std::string& out, Bytes bytes) {
  append(out, static_cast<uint32_t>(bytes.size()));
  out += bytes;
}

}  // namespace

void RecordsDigest::add_tree(Bytes name, uint16_t flags) {
  pending_ += 'T';
  append_sized(pending_, name);
  append(pending_, flags);
}

void RecordsDigest::add_record(Bytes key, const hash::Sha256& digest) {
  pending_ += 'R';
  append_sized(pending_, key);
  pending_ += view(digest);
  if (pending_.size() < 16 * kKiB) return;
  stream_.update(pending_);
  pending_.clear();
}

hash::Sha256 RecordsDigest::finish() {
  stream_.update(pending_);
  return stream_.finish();
}

hash::Sha256 dataset_id(const std::vector<Entry>& files) {
  hash::Sha256Stream stream;
  parallel::slices_in_order(files.size(), [&](size_t begin, size_t end) -> parallel::Task {
    std::string items;
    for (const Entry& file : std::span(files).subspan(begin, end - begin)) {
      items += file.database() == nullptr ? 'F' : file.database()->opaque ? 'P' : 'D';
      append_sized(items, file.path.text());
      items += view(file.digest);
    }
    return [&stream, all = std::move(items)] { stream.update(all); };
  });
  return stream.finish();
}

}  // namespace dsverify::manifest
