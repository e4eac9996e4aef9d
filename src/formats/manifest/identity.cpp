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
  for (const Entry& file : files) {
    std::string item(1, file.database() == nullptr ? 'F' : file.database()->opaque ? 'P' : 'D');
    append_sized(item, file.path.text());
    item += view(file.digest);
    stream.update(item);
  }
  return stream.finish();
}

}  // namespace dsverify::manifest
