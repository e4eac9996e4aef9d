#include "formats/container/tar/rewrite.hpp"

#include <map>

#include "core/base/text.hpp"
#include "core/io/path.hpp"
#include "formats/container/decompress.hpp"
#include "formats/container/file_stream.hpp"
#include "formats/container/tar/locator.hpp"
#include "formats/container/tar/reader.hpp"
#include "formats/media/sample/members.hpp"

namespace dsverify::tar {
namespace {

// More files than this with one stem are no sample of WebDataset's.
constexpr size_t kMostMembersOfASample = 32;

class Unpacked {
 public:
  explicit Unpacked(const io::Source& file)
      : pass_(file, plan_),
        stored_(pass_),
        plain_(starts_as_tar(stored_.peek(kBlock)) ? nullptr : container::decompressed(stored_)) {}

  container::Stream& stream() { return plain_ ? *plain_ : stored_; }
  bool is_compressed() const { return plain_ != nullptr; }

 private:
  container::WalkPlan plan_ = container::WalkPlan::for_keys({});
  container::Pass pass_;
  container::FileStream stored_;
  std::unique_ptr<container::Stream> plain_;
};

// macOS's ._0.jpg stands for 0.jpg.
std::string owner_of(Bytes key) {
  const Bytes name = io::name_of(key);
  return name.starts_with("._") ? io::join(io::folder_of(key), name.substr(2)) : std::string(key);
}

// As in cat.0.jpg and cat.1.jpg. WebDataset names the frames of one sample so too, but then has many such
// samples.
bool is_numbered_image(Bytes key, Bytes stem, size_t of_that_stem, size_t stems) {
  return of_that_stem > kMostMembersOfASample ||
         (of_that_stem >= stems && key.size() > stem.size() + 1 && is_digit(key[stem.size() + 1]));
}

class Samples {
 public:
  Samples(const std::vector<Member>& members, const std::set<std::string>& keys) : keys_(keys) {
    std::map<Bytes, size_t> sizes;
    for (const Member& member : members) ++sizes[sample::stem_of_member(member.key).value_or("")];
    for (const Bytes key : keys) {
      const std::optional<Bytes> stem = sample::stem_of_member(key);
      if (stem)
        starts_.insert(std::string(is_numbered_image(key, *stem, sizes[*stem], sizes.size())
                                       ? io::without_extension(key)
                                       : *stem) +
                       ".");
    }
  }

  bool contain(const std::string& key) const {
    const std::string owner = owner_of(key);
    for (size_t dot = owner.find('.', owner.rfind('/') + 1); dot != Bytes::npos;
         dot = owner.find('.', dot + 1)) {
      if (starts_.contains(owner.substr(0, dot + 1))) return true;
    }
    return keys_.contains(key);
  }

 private:
  const std::set<std::string>& keys_;
  std::set<std::string> starts_;  // of the names of their members
};

uint64_t count_samples(const std::vector<Member>& members) {
  uint64_t samples = 0;
  std::optional<Bytes> previous;
  for (const Member& member : members) {
    const std::optional<Bytes> stem = sample::stem_of_member(member.key);
    if (stem && std::exchange(previous, stem) != stem) ++samples;
  }
  return samples;
}

}  // namespace

Cuts find_cuts(const io::Source& file, const std::set<std::string>& keys, Cut cut) {
  Unpacked archive(file);
  Reader reader(archive.stream(), "", file);
  std::vector<Member> members;
  std::set<std::string> unseen = keys;
  while (std::optional<Member> member = reader.next()) {
    unseen.erase(member->key);
    members.push_back(std::move(*member));
  }
  if (!reader.whole()) return {Reason::kDamagedContainer};
  if (!unseen.empty()) return {Reason::kInNestedArchive};
  if (reader.has_hard_links()) return {Reason::kArchiveHasHardLinks};

  Cuts cuts{.end = reader.end(), .samples = count_samples(members)};
  const Samples samples(members, keys);
  std::erase_if(members, [&](const Member& member) {
    cuts.keys.push_back(member.key);
    if (cut == Cut::kSamples ? !samples.contain(member.key)
                             : !keys.contains(member.key) && !keys.contains(owner_of(member.key)))
      return false;
    cuts.keys_cut.insert(member.key);
    cuts.members.push_back({member.begin, member.end});
    return true;
  });
  cuts.samples -= count_samples(members);
  return cuts;
}

void write_without(const io::Source& file, const Cuts& cuts, const container::Packer::Sink& sink) {
  Unpacked archive(file);
  container::Stream& stream = archive.stream();
  const std::unique_ptr<container::Packer> packer =
      container::Packer::like(file.read(0, archive.is_compressed() ? kBlock : 0).bytes(), sink);
  uint64_t length = 0;
  const auto copy_up_to = [&](uint64_t end) {
    while (stream.position() < end) {
      const container::Piece piece = stream.take_some(std::min(end - stream.position(), 4 * kMiB));
      if (piece.bytes.empty()) return;
      packer->write(piece.bytes);
      length += piece.bytes.size();
    }
  };
  for (const Splice& member : cuts.members) {
    copy_up_to(member.begin);
    stream.skip(member.end - member.begin);
  }
  copy_up_to(cuts.end);
  packer->write(std::string(round_up(length + kEndMarkerSize, kUsualRecord) - length, '\0'));
  packer->finish();
}

}  // namespace dsverify::tar
