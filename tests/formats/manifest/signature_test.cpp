#include "support/databases.hpp"
#include "support/outcome.hpp"
#include "support/samples.hpp"

namespace dsverify::test {
namespace {

class Signed : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* name : {"team", "other"})
      ASSERT_EQ(shell("ssh-keygen -q -t ed25519 -N '' -f \"$1\"", {dir / name}).exit_code, 0);
    allow("data@example.org");
    sign_with("team");
  }

  void allow(const std::string& start) const {
    write_file(signers, start + " " + read_file(dir / "team.pub"));
  }
  Outcome sign_with(const std::string& key) const {
    return try_manifest(root, with<ManifestOptions>(&ManifestOptions::overwrite, true, &ManifestOptions::sign,
                                                    key.empty() ? "" : dir / key));
  }
  Outcome verify(const fs::path& part = "") const {
    return check(root / part, with(&CheckOptions::signers, signers, &CheckOptions::strict, true));
  }

  TempDir dir;
  fs::path root = image_folder(dir / "data");
  fs::path signers = dir / "signers";
  fs::path signature = root / "dsverify.manifest.sig";
  const Strings refused = {"error bad-signature"};
};

TEST_F(Signed, PassesAndNamesItsSigner) {
  EXPECT_THAT(verify().text, testing::ContainsRegex("^OK .*signed by data@example.org"));
  EXPECT_TRUE(verify("cat").ok());
  allow("*@example.org,bob");
  EXPECT_TRUE(verify().ok());
}

TEST_F(Signed, ASignatureIsNoPartOfTheDataset) {
  const std::string manifest = read_file(root / "dsverify.manifest");
  EXPECT_EQ(sign_with("").findings, kNone);
  EXPECT_EQ(read_file(root / "dsverify.manifest"), manifest);
  EXPECT_EQ(check(root).findings, kNone);
}

TEST_F(Signed, DataAndManifestCannotBothBeChangedUnseen) {
  flip(root / "cat/1.jpg", 900);
  EXPECT_EQ(verify().findings, Strings{"error file-corrupt"});
  EXPECT_EQ(sign_with("").findings, Strings{"note not-signed"});
  EXPECT_EQ(verify().findings, refused);
  sign_with("other");
  EXPECT_EQ(verify().findings, refused);
}

TEST_F(Signed, AVerifiedCopyTakesItAlong) {
  EXPECT_EQ(command({"repair", dir / "copy", "--from", root}).exit_code, 0);
  EXPECT_TRUE(verify("../copy").ok());
}

TEST_F(Signed, AnAbsentOrCutSignatureIsRefused) {
  write_file(signature, first_half(read_file(signature)));
  EXPECT_EQ(verify().findings, refused);
  write_file(signature, "<html>");
  EXPECT_EQ(verify().findings, refused);
  fs::remove(signature);
  EXPECT_EQ(verify().findings, refused);
}

TEST_F(Signed, AKeyThatIsAllowedForSomethingElseIsRefused) {
  allow("data@example.org namespaces=\"git\"");
  EXPECT_EQ(verify().findings, refused);
}

TEST_F(Signed, ACachedPassDoesNotOutliveItsSigner) {
  const std::string twice =
      "$dsverify run \"$1\" --signers \"$2\" -- true && : >\"$2\" && $dsverify run \"$1\" --signers \"$2\" "
      "-- true";
  EXPECT_EQ(shell(twice, {root, signers}).exit_code, 121);
}

TEST_F(Signed, AFailureToSignLeavesTheOldManifest) {
  write_file(root / "cat/new.jpg", jpeg(77));
  EXPECT_EQ(sign_with("signers").findings, Strings{"unverified not-signed"});
  fs::remove(root / "cat/new.jpg");
  EXPECT_TRUE(verify().ok());
}

TEST_F(Signed, WithoutSshKeygenThereIsNoVerdict) {
  EXPECT_EQ(shell("PATH=/nowhere $dsverify check \"$1\" --signers \"$2\"", {root, signers}).exit_code, 3);
}

TEST_F(Signed, AnSshKeygenThatCannotJudgeGivesNoVerdict) {
  // OpenSSH 7.9 and 8.1, a user with no account, and a kill while verifying.
  for (const std::string script : {R"(printf 'unknown option -- Y\nusage: ssh-keygen [-q]\n' >&2; exit 1)",
                                   "echo 'Too few arguments for sign/verify: missing namespace' >&2; exit 1",
                                   "echo 'No user exists for uid 1234' >&2; exit 255",
                                   "[ $2 = verify ] && kill -9 $$; echo data@example.org"}) {
    write_file(dir / "bin/ssh-keygen", "#!/bin/sh\n" + script);
    fs::permissions(dir / "bin/ssh-keygen", fs::perms::owner_all);
    const CommandResult result =
        shell(R"(PATH=$3 $dsverify check "$1" --signers "$2" --json)", {root, signers, dir / "bin"});
    EXPECT_EQ(result.exit_code, 3) << script;
    EXPECT_THAT(result.out, HasSubstr("signature-unchecked")) << script;
  }
}

TEST_F(Signed, WhatWouldWeakenThePinIsRefused) {
  for (const char* flag : {"--hash=xxh3", "--no-manifest", "--ignore=bad-signature"})
    EXPECT_EQ(command({"check", root, "--signers", signers, flag}).exit_code, 2) << flag;
  EXPECT_EQ(command({"check", root, "--signers", dir / "absent"}).exit_code, 2);
  EXPECT_EQ(command({"manifest", root, "--overwrite", "--sign", dir / "absent"}).exit_code, 2);
}

}  // namespace
}  // namespace dsverify::test
