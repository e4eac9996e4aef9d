#include "formats/container/tar/locator.hpp"

#include <deque>

#include "core/findings/findings.hpp"
#include "core/io/path.hpp"
#include "formats/container/decompress.hpp"
#include "formats/container/opening.hpp"
#include "formats/container/tar/reader.hpp"
#include "formats/media/sample/impostor.hpp"
#include "formats/media/sample/members.hpp"

namespace dsverify::tar {
namespace {

using container::Located;
using container::Stream;

// zstd gives nothing before it has a whole block.
constexpr uint64_t kLongestCompressedBlock = 132 * kKiB;

// As `split` names them: a.tar.00, or a.tar.gz.partab.
bool is_named_as_piece(Bytes key) { return ascii_lower(io::name_of(key)).find(".tar.") != Bytes::npos; }

// An archive that is open, and the streams that it is read through.
struct Level {
  Level(std::unique_ptr<Stream> member, Stream& source, std::string prefix, const io::Source& file)
      : part(std::move(member)),
        plain(starts_as_tar(source.peek(kBlock)) ? nullptr : container::decompressed(source)),
        reader(plain ? *plain : source, std::move(prefix), file) {}

  std::unique_ptr<Stream> part;
  std::unique_ptr<Stream> plain;
  Reader reader;
};

class MemberLocator final : public container::Locator {
 public:
  MemberLocator(Stream& stream, const io::Source& file) : file_(file) {
    levels_.emplace_back(nullptr, stream, "", file);
  }

  std::optional<Located> next() override {
    while (!levels_.empty()) {
      Reader& reader = levels_.back().reader;
      std::optional<Member> member = reader.next();
      if (!member) {
        close(reader);
      } else if (is_archive(*member, reader.stream())) {
        open(*member, reader.stream());
      } else {
        const bool starts = starts_sample(member->key);
        return Located{std::move(member->key), member->size, &reader.stream(), starts, !member->sparse};
      }
    }
    return std::nullopt;
  }

  void conclude(container::Walk& walk) override {
    walk.sound = sound_;
    walk.notes = notes_;
    walk.damage.cut = Cause::kContainerCut;
    walk.damage.broken = Cause::kContainerBroken;
  }

 private:
  static bool is_archive(const Member& member, Stream& stream) {
    if (member.sparse) return false;
    const bool named = has_tar_name(member.key);
    if (!named && (member.size < kBlock || is_named_as_piece(member.key))) return false;
    const Bytes start = stream.peek(std::min(member.size, kBlock));
    if (has_valid_checksum(start)) return true;
    // Manifests list one in xz or bzip2 as a single record, so it is left to WalkPlan::open.
    if (!named || is_other_format(start) || container::starts_as_xz(start) ||
        container::starts_as_bzip2(start))
      return false;
    if (!container::starts_as_compressed(start)) return true;
    return !is_other_format(
        container::decompressed_start(stream.peek(std::min(member.size, kLongestCompressedBlock)), kBlock));
  }

  void open(const Member& member, Stream& stream) {
    if (levels_.size() == kMostNestedArchives) {
      sound_ = false;
      return note(finding_with(Cause::kContainerBroken, "", {Reason::kArchivesTooDeep}));
    }
    auto part = std::make_unique<container::Part>(stream, member.size);
    Stream& source = *part;
    levels_.emplace_back(std::move(part), source, member.key + "/", file_);
  }

  // The archive around a damaged one is read on.
  void close(const Reader& reader) {
    sound_ = sound_ && reader.whole();
    if (const std::optional<Finding>& finding = reader.finding()) {
      if (levels_.size() == 1) {
        notes_.replace(*finding);
      } else {
        note_nested(*finding, reader.prefix());
      }
    }
    levels_.pop_back();
  }

  // The first says what is wrong, and all are counted. The outermost archive's own fault replaces them.
  void note_nested(const Finding& finding, Bytes prefix) {
    note(finding);
    Finding& noted = notes_.note(finding.cause);
    noted.faults = noted.faults.value_or(0) + 1;
    if (noted.examples.size() < kMaxExamples)
      noted.examples.push_back({"", std::string(prefix.substr(0, prefix.size() - 1))});
  }

  void note(const Finding& finding) {
    if (!notes_.has(finding.cause)) notes_.replace(finding);
  }

  bool starts_sample(Bytes key) {
    const std::optional<Bytes> stem = sample::stem_of_member(key);
    if (!stem || stem == stem_) return false;
    stem_ = *stem;
    return true;
  }

  const io::Source& file_;
  std::deque<Level> levels_;
  std::string stem_;
  Notes notes_;
  bool sound_ = true;
};

}  // namespace

bool has_tar_name(Bytes path) {
  return container::name_ends_in(path, {".tar", ".tgz", ".tar.gz", ".tzst", ".tar.zst", ".tar.zstd", ".txz",
                                        ".tar.xz", ".tbz", ".tbz2", ".tar.bz2"});
}

bool starts_as_tar(Bytes start) { return has_ustar_magic(start) || has_valid_checksum(start); }

bool is_other_format(Bytes start) {
  using enum Reason;
  constexpr std::array kOthers = {kZip, kSevenZip, kRar};
  const bool pickle = start.size() >= 2 && start[0] == '\x80' && start[1] >= 2 && start[1] <= 5;
  const Reason what = sample::impostor(start).value_or(kNone);
  return !starts_as_tar(start) && (pickle || std::count(kOthers.begin(), kOthers.end(), what) != 0);
}

std::unique_ptr<container::Locator> new_locator(Stream& stream, const io::Source& file) {
  return std::make_unique<MemberLocator>(stream, file);
}

}  // namespace dsverify::tar
