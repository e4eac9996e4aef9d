#include "formats/container/zip/members.hpp"

#include <string>
#include <vector>

#include "core/hash/crc.hpp"
#include "formats/container/blocks.hpp"
#include "formats/container/decompress.hpp"
#include "formats/container/opened_member.hpp"
#include "formats/container/ranges.hpp"

namespace dsverify::zip {
namespace {

using container::Piece;
using container::RecordState;
using container::Stream;

constexpr uint64_t kBlockToCheck = 4 * kMiB;
constexpr uint64_t kBlockToVisit = kMiB;
constexpr size_t kMembersPerBlock = 4096;
// A longer member is held whole only for a visitor.
constexpr uint64_t kLongestHeldToHash = 4 * kMiB;

struct Member {
  uint64_t offset;
  uint64_t limit;  // where the next one starts
  Entry entry;
  std::string name;
  bool wanted;
};

// What all blocks of an archive share.
struct Reading {
  container::Pass& pass;
  container::Faults& faults;
  Layout layout;
  // torch.save() can be told to write zeros for checksums.
  bool checkpoint = false;
};

// What came out of a member.
struct Content {
  Piece whole{};  // if it was held
  uint64_t size = 0;
  uint32_t crc = 0;
  hash::Sha256 digest{};  // if it was not
};

// Passes over the local header, and says whether it is the one that the directory describes.
bool has_own_header(Stream& span, const Member& member) {
  const Piece fixed = span.take(kLocalHeaderSize);
  const Bytes header = fixed.bytes;
  if (header.size() < kLocalHeaderSize || !header.starts_with(kLocalSignature)) return false;
  const Entry local = Entry::read(header.substr(4));
  const uint64_t extra_size = load<uint16_t>(header, 28);
  return span.take(load<uint16_t>(header, 26)).bytes == member.name && span.skip(extra_size) == extra_size &&
         local.method == member.entry.method && local.encrypted() == member.entry.encrypted();
}

class BlockReader {
 public:
  explicit BlockReader(const Reading& reading)
      : reading_(reading), plan_(reading.pass.plan()), batch_(reading.pass) {}

  void read(const std::vector<Member>& members) {
    read_and_deliver(members);
    for (const container::OpenedMember& member : opened_) member.open(plan_, reading_.pass.file());
  }

 private:
  void read_and_deliver(const std::vector<Member>& members) {
    const uint64_t begin = members[0].offset;
    const uint64_t size = members.back().limit - begin;
    const parallel::Reservation reserved(
        parallel::Memory::kBlocks,
        members[0].wanted ? 2 * std::min(size, kBlockToCheck) + held_bytes(members) : 0);
    // The last member takes a block a little past its usual size.
    container::RangeStream stream(reading_.pass.file(), begin, size,
                                  size < 2 * kBlockToCheck ? size : kBlockToCheck);
    for (const Member& member : members) {
      if (!member.wanted) {
        add(member, {.kind = RecordState::Kind::kUnchanged,
                     .size = member.entry.stored_size,
                     .offset = member.offset});
        continue;
      }
      stream.skip(member.offset - stream.offset());
      container::Part span(stream, member.limit - member.offset);
      read_member(member, span);
    }
    batch_.hash_and_deliver();
    owners_.clear();
  }

  bool is_opened(const Member& member) const {
    return plan_.opens && member.entry.kind == Entry::Kind::kFile && plan_.opens(member.name);
  }

  bool is_held(const Member& member) const {
    const Entry& entry = member.entry;
    if (is_opened(member)) return entry.size <= container::kLongestOpenedInMemory;
    return entry.kind == Entry::Kind::kFile &&
           (plan_.visit ? entry.size <= container::kLargestVisitedValue
                        : plan_.hash_records && entry.size <= kLongestHeldToHash);
  }

  uint64_t held_bytes(const std::vector<Member>& members) const {
    uint64_t bytes = 0;
    for (const Member& member : members) bytes += is_held(member) ? member.entry.size : 0;
    return bytes;
  }

  void add(const Member& member, const RecordState& state) {
    if (member.entry.kind == Entry::Kind::kFile) batch_.add_record(0, member.name, state);
  }

  void read_member(const Member& member, Stream& span) {
    const Entry& entry = member.entry;
    if (!has_own_header(span, member) || entry.stored_size > span.remaining()) {
      reading_.faults.add(Cause::kContainerBroken, member.offset, {Reason::kUnlikeDirectory, member.name});
      return add(member, container::lost_record(container::Loss::kBroken));
    }
    const uint64_t wraps =
        reading_.layout.wrapped ? round_down(span.remaining().value_or(0) - entry.stored_size, kWrap) : 0;
    container::Part stored(span, entry.stored_size + wraps);
    const bool known_method =
        entry.method == Entry::kStored || entry.method == Entry::kDeflated || entry.method == Entry::kZstd;
    if (entry.encrypted() || !known_method) return read_opaque(member, stored);

    const std::unique_ptr<Stream> plain = unpacked(entry, stored);
    Stream& source = plain ? *plain : stored;
    const bool held = is_held(member) &&
                      !(reading_.layout.wrapped && (wraps != 0 || entry.stored_size > 2 * entry.size + kKiB));
    std::optional<container::OpenedMember> opened;
    if (is_opened(member) && !held)
      opened.emplace(member.name, plain ? container::kNotStored : stored.offset(), entry.stored_size + wraps,
                     reading_.pass.file().context().tmp_dir);
    const Content content = held ? hold(source, entry.size)
                                 : pass_through(source, reading_.layout.wrapped ? UINT64_MAX : entry.size + 1,
                                                opened ? &*opened : nullptr);
    if (is_opened(member) && held) opened.emplace(member.name, content.whole);
    const bool sized =
        reading_.layout.wrapped ? content.size % kWrap == entry.size % kWrap : content.size == entry.size;
    const bool summed = content.crc == entry.crc || (reading_.checkpoint && entry.crc == 0);
    if (sized && summed && source.ending().kind == container::Ending::Kind::kWhole) {
      if (opened) opened_.push_back(std::move(*opened));
      return accept(member, content, held);
    }
    reading_.faults.add(Cause::kChecksumFails, container::kNotStored, {});
    add(member, container::corrupt_record());
  }

  // Null if it is stored as it is.
  static std::unique_ptr<Stream> unpacked(const Entry& entry, Stream& stored) {
    if (entry.method == Entry::kDeflated && entry.stored_size != 0) return container::inflated(stored);
    return entry.method == Entry::kZstd ? container::decompressed(stored) : nullptr;
  }

  // Its stored bytes stand for it.
  void read_opaque(const Member& member, Stream& stored) {
    const Remark why =
        member.entry.encrypted()
            ? Remark{Reason::kEncryptedMember, member.name}
            : Remark::of(Reason::kUnknownMethod, {member.name, std::to_string(member.entry.method)});
    reading_.faults.add(Cause::kPartlyChecked, member.offset, why);
    accept(member, pass_through(stored, UINT64_MAX), false);
  }

  static Content hold(Stream& source, uint64_t size) {
    Content content{source.take(size)};
    content.size = content.whole.bytes.size() + source.skip(1);
    content.crc = hash::crc32(0, content.whole.bytes);
    return content;
  }

  Content pass_through(Stream& source, uint64_t most, container::OpenedMember* opened = nullptr) const {
    Content content;
    std::optional<hash::Sha256Stream> digest;
    if (plan_.hash_records) digest.emplace();
    for (Piece piece; !(piece = source.take_some(most - content.size)).bytes.empty();
         content.size += piece.bytes.size()) {
      content.crc = hash::crc32(content.crc, piece.bytes);
      if (digest) digest->update(piece.bytes);
      if (opened != nullptr) opened->append(piece.bytes);
    }
    if (digest) content.digest = digest->finish();
    return content;
  }

  void accept(const Member& member, const Content& content, bool held) {
    if (member.entry.kind != Entry::Kind::kFile) return;
    const container::Value value{.key = member.name, .size = content.size, .bytes = content.whole.bytes};
    const RecordState state{.digest = content.digest, .size = content.size, .offset = container::kNotStored};
    if (held) {
      owners_.push_back(content.whole.owner);
      batch_.add_value(value, state);
    } else {
      batch_.add_record(0, member.name, state);
      batch_.announce(value);
    }
  }

  const Reading& reading_;
  const container::WalkPlan& plan_;
  container::Batch batch_;
  std::vector<std::shared_ptr<const void>> owners_;
  std::vector<container::OpenedMember> opened_;
};

// Cuts the members into blocks, each of which is all wanted or all unwanted.
class BlockPlanner {
 public:
  BlockPlanner(Reading& reading, const Entries& entries) : reading_(reading), cursor_(entries) {
    advance();
    reading.checkpoint = next_ && next_->name.ends_with("/data.pkl");
  }

  std::optional<container::Block> next() {
    if (!next_) return std::nullopt;
    const uint64_t enough = reading_.pass.plan().visit ? kBlockToVisit : kBlockToCheck;
    const uint64_t offset = next_->offset;
    const bool wanted = next_->wanted;
    std::vector<Member> members;
    for (uint64_t bytes = 0;
         next_ && next_->wanted == wanted && bytes < enough && members.size() < kMembersPerBlock; advance()) {
      bytes += std::max(next_->limit - next_->offset, std::min(next_->entry.size, enough));
      members.push_back(std::move(*next_));
    }
    return container::Block{
        offset, [&reading = reading_, members = std::move(members)] { BlockReader(reading).read(members); }};
  }

 private:
  void advance() {
    next_.reset();
    if (cursor_.done()) return;
    const auto& [offset, entry, name] = cursor_.entry();
    const container::WalkPlan& plan = reading_.pass.plan();
    Member member{offset, reading_.layout.end, entry, std::string(name),
                  reading_.pass.wanted(offset) || (plan.chosen && plan.chosen(name))};
    cursor_.next();
    if (!cursor_.done()) member.limit = std::get<0>(cursor_.entry());
    next_ = std::move(member);
  }

  const Reading& reading_;
  Entries::Cursor cursor_;
  std::optional<Member> next_;
};

}  // namespace

void read_members(container::Pass& pass, const Entries& entries, const Layout& layout,
                  container::Faults& faults) {
  Reading reading{pass, faults, layout};
  BlockPlanner planner(reading, entries);
  container::read_blocks(pass, [&] { return planner.next(); });
}

}  // namespace dsverify::zip
