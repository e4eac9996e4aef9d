#include "formats/container/arrow/outline.hpp"

#include <algorithm>

#include "formats/container/ranges.hpp"

namespace dsverify::arrow {
namespace {

using container::kNotStored;
using container::require;

constexpr uint64_t kFileTail = sizeof(uint32_t) + kFileMagic.size();
constexpr uint64_t kFileStart = 8;

bool has_footer(const io::Source& file) {
  return file.size() >= kFileStart + kFileTail &&
         file.read(file.size() - kFileMagic.size(), kFileMagic.size()).bytes() == kFileMagic;
}

// Readers of a file go by its footer alone.
Head read_footer(const io::Source& file) {
  const auto length =
      load<uint32_t>(container::read_range(file, file.size() - kFileTail, kFileTail).bytes, 0);
  require(length <= file.size() - kFileTail - kFileStart, "its footer is damaged");
  const Verified<ipc::Footer> footer(file, file.size() - kFileTail - length, length);
  require(footer->schema() != nullptr, "its footer is damaged");
  std::vector<uint64_t> offsets;
  for (const auto* blocks : {footer->dictionaries(), footer->batches()}) {
    for (flatbuffers::uoffset_t i = 0; blocks != nullptr && i < blocks->size(); ++i)
      offsets.push_back(static_cast<uint64_t>(item_of(*blocks, i).offset()));
  }
  const bool modern = offsets.empty() || file.read(offsets[0], kContinuation.size()).bytes() == kContinuation;
  return {Schema::read(*footer->schema(), footer->version()), modern, true, 0, std::move(offsets)};
}

// The marker is optional, but the `datasets` library always writes it.
void note_missing_end(const Head& head, container::Faults& faults) {
  if (head.is_file) return faults.add(Cause::kContainerCut, kNotStored, {Reason::kNoFooter, "a footer"});
  faults.add(head.schema.from_hub ? Cause::kContainerCut : Cause::kNoEndMarker, kNotStored,
             {Reason::kEndsWithoutMarker});
}

class OutlineReader {
 public:
  OutlineReader(const io::Source& file, const Head& head, container::Faults& faults)
      : file_(file), head_(head), faults_(faults) {}

  Outline read() {
    try {
      if (head_.listed) {
        read_listed(*head_.listed);
      } else {
        read_stream();
      }
    } catch (const container::Malformed& fault) {
      faults_.add(Cause::kContainerBroken, offset_, {.detail = fault.what()});
    }
    return std::move(outline_);
  }

 private:
  void add(const Message& message) {
    const Verified<ipc::Message>& metadata = *message.metadata;
    const ipc::RecordBatch* batch = metadata->header_as_RecordBatch();
    require(batch != nullptr || metadata->header_as_DictionaryBatch() != nullptr,
            "a message is of the wrong kind");
    const auto rows = static_cast<uint64_t>(batch != nullptr ? batch->rows() : 0);
    require(rows <= container::kMostRows - outline_.rows, "its metadata is damaged");
    outline_.batches.push_back({offset_, message.end, rows});
    outline_.rows += rows;
  }

  // Batches that overlapped could have the same bytes read without end.
  void read_listed(const std::vector<uint64_t>& offsets) {
    uint64_t stored = 0;
    for (const uint64_t offset : offsets) {
      offset_ = offset;
      const Message message = Message::read(file_, offset, head_.modern);
      require(message.kind == Message::Kind::kMessage && message.end <= file_.size() &&
                  (stored += message.end - offset) <= file_.size(),
              "its footer places a batch outside the data");
      add(message);
    }
  }

  void read_stream() {
    for (offset_ = head_.first_message;;) {
      const Message message = Message::read(file_, offset_, head_.modern);
      if (message.kind != Message::Kind::kMessage) return conclude(message);
      add(message);
      if (message.end > file_.size())
        return faults_.add(Cause::kContainerCut, kNotStored, {Reason::kCutInMember, "a batch of rows"});
      offset_ = message.end;
    }
  }

  void conclude(const Message& last) {
    if (last.kind == Message::Kind::kCut) {
      faults_.add(Cause::kContainerCut, kNotStored,
                  {Reason::kCutBeforeRecord, std::to_string(outline_.rows)});
    } else if (last.kind == Message::Kind::kEndOfFile || head_.is_file) {
      note_missing_end(head_, faults_);
    } else if (last.end != file_.size()) {
      faults_.add(Cause::kContainerBroken, last.end, {Reason::kMoreAfterRecords});
    }
  }

  const io::Source& file_;
  const Head& head_;
  container::Faults& faults_;
  Outline outline_;
  uint64_t offset_ = 0;
};

}  // namespace

std::optional<Head> Head::read(const io::Source& file) {
  const io::Chunk chunk = file.read(0, 128);
  const Bytes start = chunk.bytes();
  const bool is_file = start.starts_with(kFileMagic);
  if (is_file && has_footer(file)) return read_footer(file);
  // Writers pad the magic with zeros, to 8 bytes or to 64.
  const uint64_t offset =
      is_file ? round_down(std::min(start.find_first_not_of('\0', kFileMagic.size()), start.size()), 8) : 0;
  const bool modern = start.substr(offset).starts_with(kContinuation);
  if (is_file && !modern) return std::nullopt;
  const Message first = Message::read(file, offset, modern);
  if (first.kind == Message::Kind::kCut || first.kind == Message::Kind::kEndOfFile) return std::nullopt;
  const ipc::Schema* schema = first.metadata ? (*first.metadata)->header_as_Schema() : nullptr;
  if (schema == nullptr || first.end != first.body)
    throw container::Malformed("it does not start with a schema");
  return Head{Schema::read(*schema, (*first.metadata)->version()), modern, is_file, first.end};
}

Outline Outline::read(const io::Source& file, const Head& head, container::Faults& faults) {
  return OutlineReader(file, head, faults).read();
}

void judge_ending(const io::Source& file, const Head& head, container::Faults& faults) {
  if (head.listed) return;
  const Bytes marker = Bytes("\xFF\xFF\xFF\xFF\0\0\0\0", 8).substr(head.modern ? 0 : kContinuation.size());
  if (!head.is_file && file.read(file.size() - marker.size(), marker.size()).bytes() == marker) return;
  // Only its messages tell a cut from a stream that was never closed.
  Outline::read(file, head, faults);
}

}  // namespace dsverify::arrow
