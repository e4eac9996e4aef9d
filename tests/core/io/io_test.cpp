#include <gtest/gtest.h>

#include <random>

#include "core/base/parallel.hpp"
#include "core/io/atomic_file.hpp"
#include "core/io/file.hpp"
#include "core/io/path.hpp"
#include "core/io/sorter.hpp"
#include "support/failing_io.hpp"

namespace dsverify::test {
namespace {

using Pairs = io::Sorter<Bytes, Bytes>;

TEST(Sorter, GivesTheSameOrderWhetherOrNotItSpills) {
  const TempDir dir;
  for (const size_t budget : {size_t{1}, size_t{20'000}, io::ByteSorter::kDefaultBudget}) {
    std::mt19937 random(1);
    Pairs sorter(dir.path(), budget);
    std::vector<std::pair<std::string, std::string>> entries;
    for (int batches = 0; batches < 60; ++batches) {
      Pairs::Batch batch;
      for (size_t i = random() % 40; i > 0; --i) {
        const size_t payload_size = random() % 50 == 0 ? 30'000 : random() % 9;
        entries.emplace_back(noise(std::to_string(random()), random() % 3),
                             noise(std::to_string(random()), payload_size));
        batch.add(entries.back().first, entries.back().second);
      }
      sorter.add(std::move(batch));
    }
    std::sort(entries.begin(), entries.end());
    std::vector<std::pair<std::string, std::string>> sorted;
    for (auto cursor = sorter.cursor(); !cursor.done(); cursor.next())
      sorted.emplace_back(std::get<0>(cursor.entry()), std::get<1>(cursor.entry()));
    EXPECT_TRUE(sorted == entries) << budget;
    EXPECT_TRUE(fs::is_empty(dir.path()));

    std::vector<Pairs::Part> parts;
    parallel::with_threads({3, 3}, [&] { parts = sorter.parts(); });
    EXPECT_GT(parts.size(), 2U);
    sorted.clear();
    for (const Pairs::Part& part : parts) {
      for (Pairs::Cursor cursor(sorter, part); !cursor.done(); cursor.next())
        sorted.emplace_back(std::get<0>(cursor.entry()), std::get<1>(cursor.entry()));
    }
    EXPECT_TRUE(sorted == entries) << budget;
  }
}

TEST(Sorter, ManyThreadsSpillAtOnceAndReadAPartEach) {
  using Numbers = io::Sorter<uint32_t, Bytes>;
  constexpr uint32_t kBatches = 64;
  constexpr uint32_t kInBatch = 500;
  const TempDir dir;
  const std::string filler(200, 'x');
  Numbers sorter(dir.path(), 600 * kKiB);
  std::vector<std::vector<uint32_t>> found;
  parallel::with_threads({16, 16}, [&] {
    parallel::for_each_index(kBatches, [&](size_t first) {
      Numbers::Batch batch;
      for (uint32_t i = 0; i < kInBatch; ++i) batch.add(static_cast<uint32_t>(first) + i * kBatches, filler);
      sorter.add(std::move(batch));
    });
    const std::vector<Numbers::Part> parts = sorter.parts();
    found.resize(parts.size());
    parallel::for_each_index(parts.size(), [&](size_t i) {
      for (Numbers::Cursor cursor(sorter, parts[i]); !cursor.done(); cursor.next())
        found[i].push_back(std::get<0>(cursor.entry()));
    });
  });
  EXPECT_GT(found.size(), 4U);
  uint32_t next = 0;
  for (const std::vector<uint32_t>& part : found) {
    for (const uint32_t number : part) ASSERT_EQ(number, next++);
  }
  EXPECT_EQ(next, kBatches * kInBatch);
}

TEST(Sorter, OrdersBatchesThatAbutOrBarelyOverlap) {
  const TempDir dir;
  for (const size_t overlap : {size_t{0}, size_t{1}, size_t{2}}) {
    Pairs sorter(dir.path(), 5000);
    std::vector<std::string> keys;
    for (size_t turn = 0; turn < 50; ++turn) {
      const size_t first = 1000 + (turn ^ 1) * 10;
      Pairs::Batch batch;
      for (size_t i = first; i < first + 10 + overlap; ++i)
        batch.add(keys.emplace_back(std::to_string(i)), "");
      sorter.add(std::move(batch));
    }
    std::sort(keys.begin(), keys.end());
    std::vector<std::string> sorted;
    for (auto cursor = sorter.cursor(); !cursor.done(); cursor.next())
      sorted.emplace_back(std::get<0>(cursor.entry()));
    EXPECT_EQ(sorted, keys) << overlap;
  }
}

TEST(Sorter, OrdersFieldByField) {
  using Entry = std::tuple<std::string, uint32_t, std::string, uint8_t>;
  const TempDir dir;
  const Strings names = {
      "", std::string(1, '\0'), std::string(2, '\0'), std::string("\0\1", 2), "\1", "a", "ab", "\xFF"};
  std::mt19937 random(1);
  io::Sorter<std::string, uint32_t, Bytes, uint8_t> sorter(dir.path(), 1000);
  std::vector<Entry> entries;
  for (int i = 0; i < 500; ++i) {
    const auto& [first, number, second, last] = entries.emplace_back(
        names[random() % names.size()], random() % 3 * 255, names[random() % names.size()], random() % 2);
    sorter.add_one(first, number, second, last);
  }
  std::sort(entries.begin(), entries.end());
  std::vector<Entry> sorted;
  for (auto cursor = sorter.cursor(); !cursor.done(); cursor.next()) sorted.emplace_back(cursor.entry());
  EXPECT_EQ(sorted, entries);
}

TEST(Sorter, ThrowsIfItCannotSpill) {
  Pairs sorter("/no/such/folder", 1);
  EXPECT_THROW(sorter.add_one("key", ""), io::Error);
}

class ReadingAFile : public testing::Test {
 protected:
  ReadingAFile() { write_file(path, content); }

  TempDir dir;
  fs::path path = dir / "file";
  std::string content = noise("file", 100'001);
  Monitor monitor;
  io::Context context{monitor};
};

TEST_F(ReadingAFile, StopsAtItsEndInEitherMode) {
  for (const bool direct : {false, true}) {
    context.direct = direct;
    const io::LocalFile file(path, context);
    EXPECT_EQ(file.read(5, 10).bytes(), content.substr(5, 10));
    EXPECT_EQ(file.read(4095, 1'000'000).bytes(), content.substr(4095));
    EXPECT_EQ(file.read(200'000, 10).bytes(), "");
    EXPECT_FALSE(file.failure());
  }
}

TEST_F(ReadingAFile, CarriesOnAfterShortReads) {
  const FailingIo faults({.file = path, .longest_read = 777});
  EXPECT_EQ(io::LocalFile(path, context).read(0, content.size()).bytes(), content);
}

TEST_F(ReadingAFile, NarrowsAnErrorToItsBlock) {
  const FailingIo faults({.file = path, .bad_begin = 50'000, .bad_end = 50'001});
  const io::LocalFile file(path, context);
  const io::Chunk chunk = file.read(100, 90'000);
  EXPECT_TRUE(chunk.readable(100, 49'052));
  EXPECT_FALSE(chunk.readable(49'152, 1));
  EXPECT_TRUE(chunk.readable(53'248, 1000));
  EXPECT_EQ(chunk.bytes(), content.replace(49'152, 4096, 4096, '\0').substr(100, 90'000));
}

TEST_F(ReadingAFile, NoticesThatItShrank) {
  const io::LocalFile file(path, context);
  fs::resize_file(path, 1000);
  EXPECT_FALSE(file.read(0, 2000).whole());
  EXPECT_TRUE(file.changed());
}

TEST(AtomicFile, AppearsOnlyOnCommit) {
  const TempDir dir;
  write_file(dir / "file", "old");
  io::AtomicFile(dir / "file").append("abandoned");
  io::AtomicFile file(dir / "file");
  file.append("new");
  EXPECT_EQ(read_file(dir / "file"), "old");
  file.commit();
  EXPECT_EQ(read_file(dir / "file"), "new");
  EXPECT_EQ(std::distance(fs::directory_iterator(dir.path()), {}), 1);
}

TEST(Paths, GlobsMatchNamesOrWholePaths) {
  EXPECT_TRUE(io::matches_any({"*.log"}, "a/b/run.log"));
  EXPECT_TRUE(io::matches_any({"cache/"}, "a/cache/x"));
  EXPECT_TRUE(io::matches_any({"train/c*"}, "train/cat/1.jpg"));
  EXPECT_TRUE(io::matches_any({"./val"}, "val/1.jpg"));
  EXPECT_FALSE(io::matches_any({"/val"}, "old/val/1.jpg"));
  EXPECT_FALSE(io::matches_any({"val"}, "validation/1.jpg"));
}

TEST(Paths, CannotLeaveTheDataset) {
  for (const Bytes path : {"", "/etc/passwd", "../x", "a/../../x", "a//b", "a/", "./a"})
    EXPECT_FALSE(io::stays_inside(path)) << path;
  for (const Bytes path : {"a", "a/..b", "...", "a\\b"}) EXPECT_TRUE(io::stays_inside(path)) << path;
}

}  // namespace
}  // namespace dsverify::test
