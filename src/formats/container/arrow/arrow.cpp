// Arrow's IPC streams and files as a format.
#include "formats/container/arrow/arrow.hpp"

#include <openssl/evp.h>

#include "formats/container/arrow/batch.hpp"
#include "formats/container/arrow/outline.hpp"
#include "formats/container/blocks.hpp"
#include "formats/container/opening.hpp"
#include "formats/container/ranges.hpp"

namespace dsverify::arrow {
namespace {

class Table final : public container::Container {
 public:
  explicit Table(Head head) : head_(std::move(head)) {}

  container::Walk walk(const io::Source& file, const container::WalkPlan& plan) const override {
    container::Faults faults;
    const Outline outline = Outline::read(file, head_, faults);
    container::TableWalk walk(file, plan, head_.schema.columns, outline.rows, faults);
    auto batch = outline.batches.begin();
    uint64_t first_row = 0;
    container::read_blocks(walk.pass(), [&]() -> std::optional<container::Block> {
      if (batch == outline.batches.end()) return std::nullopt;
      const BatchPlace& place = *batch++;
      container::RowGroup rows{std::exchange(first_row, first_row + place.rows), place.rows, place.offset,
                               place.end - place.offset};
      if (place.end > file.size())
        return container::Block{place.offset, [&walk, rows] { walk.lose(rows, 0, container::Loss::kCut); }};
      rows.check = [&] { return check_batch(file, place, walk); };
      rows.open = [&] {
        return open_batch(file, head_.schema, Message::read(file, place.offset, head_.modern));
      };
      return container::Block{place.offset, [&walk, rows] { walk.read(rows); }};
    });
    return walk.finish();
  }

  Notes judge_quickly(const io::Source& file) const override {
    container::Faults faults;
    judge_ending(file, head_, faults);
    return faults.notes(file);
  }

  std::vector<sample::Cell> cells_of(Bytes value) const override {
    return container::cells_of_row(value, head_.schema.columns);
  }
  std::vector<std::string> class_names() const override {
    return container::class_names_of(head_.schema.columns);
  }

 private:
  // Arrow has no checksums, so data has only to be readable.
  bool check_batch(const io::Source& file, const BatchPlace& place, const container::TableWalk& walk) const {
    if (walk.wants(place.offset)) {
      const Message message = Message::read(file, place.offset, head_.modern);
      if (place.rows != 0) open_batch(file, head_.schema, message);
      if (check_buffers(file, message)) return true;
    }
    const uint64_t first = place.offset / hash::kExtentSize;
    parallel::for_each_index(hash::extent_count(place.end) - first, [&](size_t i) {
      const uint64_t begin = std::max((first + i) * hash::kExtentSize, place.offset);
      if (walk.wants(begin))
        container::read_range(file, begin, std::min((first + i + 1) * hash::kExtentSize, place.end) - begin);
    });
    return true;
  }

  Head head_;
};

// Four bytes of ones are too few to go by, so its first message has to be a schema.
bool starts_as_arrow(Bytes start, const io::Source& file) {
  if (start.starts_with(Bytes("ARROW1\0\0", 8))) return true;
  if (!start.starts_with(kContinuation) || start.size() < 8 || load<uint32_t>(start, 4) > kMiB) return false;
  try {
    return Head::read(file).has_value();
  } catch (const container::Malformed&) {
    return false;
  }
}

container::Survey survey_arrow(const io::Source& file, const std::optional<container::Listed>& /*listed*/) {
  const std::string start(file.read(0, kFileMagic.size()).bytes());
  const bool marked = start == kFileMagic ||
                      (!start.empty() && kContinuation.starts_with(start.substr(0, kContinuation.size())));
  Finding fault = finding_with(Cause::kContainerCut, "", {Reason::kCutBeforeRecord, "0"});
  try {
    if (std::optional<Head> head = Head::read(file)) {
      if (!head->schema.readable)
        return container::survey_of_fault(finding_with(Cause::kPartlyChecked, "", {Reason::kNewerVersion}));

      return container::survey_of_records(file, std::make_unique<Table>(std::move(*head)));
    }
  } catch (const container::Malformed& malformed) {
    fault = {.cause = Cause::kContainerBroken, .detail = malformed.what()};
  }
  return marked ? container::survey_of_fault(fault)
                : container::survey_of_wrong_format(file, "an Arrow file");
}

}  // namespace

void check_embedded_schema(Bytes base64) {
  constexpr const char* kDamaged = "the Arrow schema in its footer is damaged";
  std::string decoded(base64.size(), '\0');
  const int size =
      EVP_DecodeBlock(reinterpret_cast<unsigned char*>(decoded.data()),
                      reinterpret_cast<const unsigned char*>(base64.data()), static_cast<int>(base64.size()));
  container::require(size >= 8, kDamaged);
  Bytes message = Bytes(decoded).substr(0, static_cast<size_t>(size));
  if (message.starts_with(kContinuation)) message.remove_prefix(kContinuation.size());
  const auto length = load<uint32_t>(message, 0);
  container::require(container::fits(sizeof length, length, message.size()), kDamaged);
  const Verified<ipc::Message> metadata(message.substr(sizeof length, length));
  container::require(metadata->header_as_Schema() != nullptr, kDamaged);
  Schema::read(*metadata->header_as_Schema(), metadata->version());
}

constexpr container::Format kFormat{.name = "arrow",
                                    .identity = container::Identity::kBytes,
                                    .holds = container::Holds::kRows,
                                    .promises =
                                        [](Bytes path) {
                                          return container::name_ends_in(path, {".arrow", ".arrows"});
                                        },
                                    .claims = starts_as_arrow,
                                    .survey = survey_arrow};

}  // namespace dsverify::arrow
