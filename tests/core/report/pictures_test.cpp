// The damage map and the HTML report.
#include "support/outcome.hpp"
#include "support/samples.hpp"

namespace dsverify::test {
namespace {

TEST(DamageMap, ACutAHoleAndFlipsLookDifferent) {
  const TempDir dir;
  const fs::path file = write_database(dir / "db", numbered_records(100, 80'000), 100) / "data.mdb";
  make_manifest(dir / "db");
  const Anatomy at(file);
  const auto map = [&] { return check(dir / "db").report.findings.at(0).map; };
  for (const size_t record : {10U, 60U}) flip(file, at.run_of(key(record)) + 100);
  EXPECT_THAT(map(), testing::MatchesRegex(R"(\.+x\.+x\.+)"));
  overwrite(file, 2 * kMiB, std::string(kMiB, '\0'));
  EXPECT_THAT(map(), testing::MatchesRegex(R"(\.+x\.+#{8,10}\.+x\.+)"));
  fs::resize_file(file, at.size() / 8);
  EXPECT_THAT(check_bare(dir / "db").text,
              HasSubstr("[" + std::string(8, '.') + std::string(56, '_') + "]  _ missing"));
}

class Html : public testing::Test {
 protected:
  std::string page(const std::string& verb = "check") const {
    command({verb, data, "--html", dir / "page.html"});
    return read_file(dir / "page.html");
  }

  TempDir dir;
  fs::path data = dir / "<i>data";
};

TEST_F(Html, ShowsDamagedSamplesFirstAndKeepsNamesAsText) {
  write_files(image_folder(data), {{"zebra<script>/\"><img src=x>.jpg", first_half(jpeg(9))}});
  for (const char* verb : {"check", "inspect"}) {
    const std::string html = page(verb);
    const std::string first = html.substr(html.find("<figure"), html.find("</figure") - html.find("<figure"));
    EXPECT_THAT(first, testing::AllOf(HasSubstr("base64,/9j/"), HasSubstr("decode-failed"),
                                      HasSubstr("zebra&#60;script&#62;/&#34;")));
    EXPECT_THAT(html, testing::AllOf(HasSubstr("</i>cat<td>3"), HasSubstr("<td>3x64x96<td>6"),
                                     Not(HasSubstr("zebra<")), Not(HasSubstr("<img src=x")),
                                     Not(HasSubstr("<i>data")), Not(HasSubstr("http:"))));
  }
}

TEST_F(Html, StaysSmallWithManyBadRecords) {
  Records records;
  for (size_t i = 0; i < 20'000; ++i) records[key(i)] = raw_datum({1, 2, 2}, "good", static_cast<int64_t>(i));
  make_manifest(write_database(data, records, 20'000));
  for (auto& [name, value] : records) value.replace(value.find("good"), 4, "evil");
  write_database(data, records, 20'000);
  const std::string html = page();
  EXPECT_THAT(html, HasSubstr("20,000 of 20,000 records differ"));
  EXPECT_THAT(html, AllOf(HasSubstr("the first 5,000 of 20,000"), HasSubstr(key(4'999))));
  EXPECT_LT(html.size(), 500'000U);
}

}  // namespace
}  // namespace dsverify::test
