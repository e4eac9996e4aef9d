// Sources as users write them, and the signing of requests.
#include "integrity/remote/address.hpp"

#include "integrity/remote/aws.hpp"
#include "support/outcome.hpp"

namespace dsverify::test {
namespace {

TEST(Addresses, AColonBeforeAnySlashMeansSsh) {
  for (const char* local : {"train", "./a:b", "/a:b", "a/b:c", ":a"})
    EXPECT_FALSE(remote::Address::parse(local)) << local;
  for (const auto& [text, host, path] :
       std::vector<std::array<std::string, 3>>{{"me@box:/data/", "me@box", "/data"},
                                               {"box:", "box", "."},
                                               {"box:/", "box", "/"},
                                               {"[::1]:a:b", "[::1]", "a:b"},
                                               {"ssh://me@box:22/a?b", "me@box:22", "/a?b"}}) {
    const remote::Address address = remote::Address::parse(text).value_or(remote::Address{});
    EXPECT_EQ(std::pair(address.host, address.path), std::pair(host, path));
  }
}

TEST(Addresses, AreShownWithoutSecrets) {
  for (const char* text : {"https://me:secret@box:8/a", "https://secret@box:8/a?sig=secret#secret",
                           "https://me:se/c?r#et@box:8/a", "https://me:s@cret@box:8/a"})
    EXPECT_EQ(remote::without_secrets(text), "https://box:8/a");
  EXPECT_EQ(remote::without_secrets("https://box/a@b"), "https://box/a@b");
}

// The example "GET Bucket Lifecycle" in Amazon S3's reference for Signature Version 4.
TEST(AwsSignature, IsThatOfThePublishedExample) {
  const remote::AwsSettings settings{"AKIAIOSFODNN7EXAMPLE", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", "",
                                     "us-east-1"};
  EXPECT_THAT(
      remote::signing_headers(settings, {"examplebucket.s3.amazonaws.com", "/", "lifecycle="}, 1'369'353'600)
          .back(),
      testing::EndsWith("Signature=fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543"));
}

}  // namespace
}  // namespace dsverify::test
