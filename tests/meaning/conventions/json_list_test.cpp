#include "meaning/conventions/json_list.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidjson/reader.h>

#include <numeric>

#include "core/io/file.hpp"
#include "support/outcome.hpp"

namespace dsverify::test {
namespace {

constexpr unsigned kListedItems = 700;

struct IdGatherer : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, IdGatherer> {
  bool Uint(unsigned id) {
    ids.push_back(id);
    return true;
  }

  std::vector<unsigned> ids;
};

// Of about 7 MB. `filling` is repeated in each item.
std::string long_list(Bytes filling, Bytes comma = ", ") {
  std::string more;
  while (more.size() < 10'000) more += filling;
  std::string text = R"([{"id": 0})";
  for (unsigned id = 1; id <= kListedItems; ++id)
    text += fmt::format(R"({}{{"id": {}, "more": [{}null]}})", comma, id, more);
  return text + "]";
}

// Returns how many items were read ahead. They must be the next ones, and the stream must be just past them.
size_t count_read_ahead(const std::string& text) {
  const TempDir dir;
  write_file(dir / "list.json", text);
  Monitor monitor;
  io::Context context{monitor};
  const io::LocalFile file(dir / "list.json", context);
  conventions::PieceStream stream(file);
  stream.seek(text.find('}') + 1);
  std::vector<unsigned> ids;
  const auto new_reader = [&]() -> conventions::PartReader {
    const auto part = std::make_shared<IdGatherer>();
    return {[part](conventions::PieceStream& items) {
              return !rapidjson::Reader().Parse<rapidjson::kParseStopWhenDoneFlag>(items, *part).IsError();
            },
            [&ids, part] { ids.insert(ids.end(), part->ids.begin(), part->ids.end()); }};
  };
  parallel::with_threads({4, 4}, [&] { conventions::read_ahead_in_list(file, stream, new_reader); });

  std::vector<unsigned> due(ids.size());
  std::iota(due.begin(), due.end(), 1);
  EXPECT_EQ(ids, due);
  const size_t last = text.find(fmt::format(R"({{"id": {},)", ids.size()));
  EXPECT_EQ(stream.Tell(), ids.empty() ? text.find('}') + 1 : text.find("null]}", last) + 6);
  return ids.size();
}

const std::string kLongText = '"' + std::string(500, 'a') + "\", ";

TEST(JsonList, IsReadToItsEndAndNoFurther) {
  EXPECT_EQ(count_read_ahead(long_list(kLongText, "\r\n  ,\t")), kListedItems);
  EXPECT_EQ(count_read_ahead(long_list(kLongText) + R"(, "other": )" + long_list(kLongText)), kListedItems);
}

TEST(JsonList, IsLeftToItsCallerFromAWrongGuessOn) {
  EXPECT_THAT(count_read_ahead(long_list(R"({"id": )" + kLongText + R"("a": true}, )")),
              testing::AllOf(testing::Gt(0U), testing::Lt(kListedItems)));
}

TEST(JsonList, IsLeftToItsCallerBeforeAFault) {
  std::string text = long_list(kLongText);
  const size_t fault = text.find(R"({"id": 500,)");
  EXPECT_LT(count_read_ahead(text.substr(0, fault + 50)), 500U);
  text[fault] = '?';
  EXPECT_LT(count_read_ahead(text), 500U);
}

}  // namespace
}  // namespace dsverify::test
