// Patterns are judged by the regular expressions that say the same.
#include "meaning/model/pattern.hpp"

#include <random>
#include <regex>

#include "support/outcome.hpp"

namespace dsverify::test {
namespace {

using model::Pattern;

TEST(Patterns, TheyMatchAsTheirRegularExpressionsDo) {
  const std::vector<std::pair<std::string, std::string>> pieces = {
      {"a", "a"},       {"b", "b"},          {".", "\\."},  {"/", "/"},
      {"*a", "[^/]*a"}, {"**/", "(?:.*/)?"}, {"\\*", "\\*"}};
  std::mt19937 random(1);
  size_t matches = 0;
  for (unsigned round = 0; round < 300 * rounds(); ++round) {
    std::string text;
    std::string expression;
    for (size_t i = 0, id = random() % 4; i < 4; ++i) {
      const auto& [piece, meaning] =
          i == id ? std::pair<std::string, std::string>("{id}", "(.+)") : pieces[random() % pieces.size()];
      text += piece;
      expression += meaning;
    }
    const Pattern pattern(text);
    const std::regex judge(expression);
    for (int tried = 0; tried < 60; ++tried) {
      std::string path(2 + random() % 6, ' ');
      for (char& character : path) character = "aab/.*"[random() % 6];
      std::smatch due;
      const std::optional<Pattern::Match> match = pattern.match(path);
      ASSERT_EQ(match.has_value(), std::regex_match(path, due, judge)) << text << " " << path;
      if (!match) continue;
      ++matches;
      EXPECT_EQ(match->id, due.str(1)) << text << " " << path;
      EXPECT_TRUE(pattern.reaches(path.substr(0, path.find('/') == Bytes::npos ? 0 : path.rfind('/'))))
          << text << " " << path;
    }
  }
  EXPECT_GT(matches, 300U);
}

TEST(Patterns, AClassIsOneFolder) {
  const Pattern pattern("val/{class}/{id}.jpg");
  const Pattern::Match match = pattern.match("val/cat/old/1.jpg").value_or(Pattern::Match{});
  EXPECT_EQ(match.folder, "cat");
  EXPECT_EQ(match.id, "old/1");
  EXPECT_FALSE(pattern.match("val/1.jpg"));
}

TEST(Patterns, AnEscapedPathMatchesOnlyItself) {
  for (const std::string path :
       {"a*b", "{id}", "back\\slash", "\\x41", "line\nbreak", "\xFF\x1B", "caf\xC3\xA9", "\xC2\x85"}) {
    const Pattern pattern(Pattern::escape(path));
    EXPECT_TRUE(pattern.is_plain()) << path;
    EXPECT_EQ(pattern.start(), path);
  }
}

}  // namespace
}  // namespace dsverify::test
