// Sources as users write them, and as servers redirect to them.
#include "integrity/remote/address.hpp"

#include "integrity/remote/http.hpp"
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

TEST(Redirects, TakeALoginOnlyToTheSameSchemeHostAndPort) {
  const remote::HttpRequest request{.url = "https://hub/a?b",
                                    .login = {.token = "secret", .from_netrc = true}};
  EXPECT_EQ(remote::moved_to(request, "https://hub/c").login.token, "secret");
  for (const char* url :
       {"http://hub/a", "https://hub:8/a", "https://hub.cdn/a", "https://hub@cdn/a", "https://cdn/hub/"}) {
    const remote::Login login = remote::moved_to(request, url).login;
    EXPECT_TRUE(login.token.empty() && !login.from_netrc) << url;
  }
}

}  // namespace
}  // namespace dsverify::test
