#include <atomic>
#include <deque>

#include "core/base/parallel.hpp"
#include "formats/container/parquet/group.hpp"
#include "formats/container/parquet/page.hpp"
#include "formats/container/ranges.hpp"

namespace dsverify::parquet {
namespace {

constexpr uint64_t kBytesPerTask = 2 * kMiB;
constexpr size_t kPagesPerTask = 256;

class PageCheck {
 public:
  PageCheck(const io::Source& file, const Footer& footer, const Group& group,
            const container::TableWalk& walk)
      : file_(file), footer_(footer), group_(group), walk_(walk), tallies_(group.chunks.size()) {}

  bool run() {
    parallel::drain([this]() -> parallel::Task {
      std::vector<Due> pages = gather();
      if (pages.empty()) return {};
      return [this, pages = std::move(pages)] {
        for (const Due& page : pages) check(page);
      };
    });
    for (const Tally& tally : tallies_)
      container::require(tally.partial || tally.rows == group_.rows,
                         "a column does not have as many rows as the footer says");
    return checksums_hold_;
  }

 private:
  struct Due {
    size_t column;
    PageHeader header;
    uint64_t dictionary_size;
  };

  struct Tally {
    std::atomic<uint64_t> rows = 0;
    std::atomic<bool> partial = false;
  };

  std::vector<Due> gather() {
    std::vector<Due> pages;
    for (uint64_t bytes = 0;
         bytes < kBytesPerTask && pages.size() < kPagesPerTask && column_ < group_.chunks.size();) {
      if (!headers_) headers_.emplace(file_, group_.chunks[column_]);
      const std::optional<PageHeader> header = headers_->next();
      if (!header) {
        ++column_;
        headers_.reset();
        dictionary_size_ = 0;
        continue;
      }
      if (header->type == PageHeader::kDictionary) dictionary_size_ = header->values;
      if (!walk_.wants(header->offset)) {
        tallies_[column_].partial = true;
        continue;
      }
      pages.push_back({column_, *header, dictionary_size_});
      bytes += header->memory();
    }
    return pages;
  }

  void check(const Due& due) {
    const parallel::Reservation reserved(parallel::Memory::kBlocks, due.header.memory());
    const Chunk& chunk = group_.chunks[due.column];
    const Leaf& leaf = footer_.leaves[due.column];
    if (due.header.type == PageHeader::kDictionary) {
      if (Dictionary::read(file_, due.header, chunk, leaf).fails_checksum) checksums_hold_ = false;
      return;
    }
    const Dictionary dictionary{.size = due.dictionary_size};
    DataPage page(file_, due.header, chunk, leaf, dictionary);
    if (page.fails_checksum()) checksums_hold_ = false;
    if (!page.has_levels()) tallies_[due.column].partial = true;
    uint64_t rows = 0;
    for (; !page.done(); page.next()) rows += page.next_starts_row() ? 1U : 0U;
    tallies_[due.column].rows += rows;
  }

  const io::Source& file_;
  const Footer& footer_;
  const Group& group_;
  const container::TableWalk& walk_;
  std::deque<Tally> tallies_;
  std::atomic<bool> checksums_hold_ = true;
  // Where the search for pages has come to.
  size_t column_ = 0;
  std::optional<PageHeaders> headers_;
  uint64_t dictionary_size_ = 0;
};

}  // namespace

bool check_pages(const io::Source& file, const Footer& footer, const Group& group,
                 const container::TableWalk& walk) {
  return PageCheck(file, footer, group, walk).run();
}

}  // namespace dsverify::parquet
