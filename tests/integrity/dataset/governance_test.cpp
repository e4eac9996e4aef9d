// Which manifest holds, and what a pin proves.
#include "core/hash/digest.hpp"
#include "formats/manifest/reader.hpp"
#include "formats/manifest/writer.hpp"
#include "support/outcome.hpp"
#include "support/samples.hpp"

namespace dsverify::test {
namespace {

class Governance : public testing::Test {
 protected:
  std::string pin() const { return hash::labelled(hash::sha256(read_file(root / "dsverify.manifest"))); }

  TempDir dir;
  fs::path root = image_folder(dir / "train");
};

TEST_F(Governance, TheOutermostHoldsAndAnotherThatDisagreesIsNamed) {
  make_manifest(root);
  flip(root / "cat/1.jpg", 700);
  EXPECT_EQ(make_manifest(root / "cat").findings, Strings{"warning manifests-differ"});
  const Outcome whole = check(root);
  EXPECT_EQ(whole.findings, (Strings{"error file-corrupt", "warning manifests-differ"}));
  EXPECT_EQ(whole.bad, Strings{"file-corrupt cat/1.jpg"});
  EXPECT_EQ(check(root / "cat").findings, Strings{"warning manifests-differ"});

  write_file(root / "cat/1.jpg", jpeg(1));
  EXPECT_EQ(try_manifest(root, with<ManifestOptions>(&ManifestOptions::overwrite, true)).findings,
            Strings{"warning manifests-differ"});
}

TEST_F(Governance, OneBesideItsFolderIsNotTakenForTheParents) {
  image_folder(root / "train");
  const std::string beside = dir / "train.manifest";
  make_manifest(root, with<ManifestOptions>(&ManifestOptions::output, beside));
  EXPECT_EQ(check(root, with(&CheckOptions::manifest, beside)).findings, kNone);
  flip(root / "train/cat/1.jpg", 700);
  EXPECT_EQ(check(root, with(&CheckOptions::manifest, beside)).bad, Strings{"file-corrupt train/cat/1.jpg"});
}

TEST_F(Governance, AFolderThatIsNestedTooDeepFailsUnderAChosenManifest) {
  ASSERT_EQ(shell(R"(cd "$1" && sha256sum train/*/* >train.sha256)", {dir.path()}).exit_code, 0);
  make_manifest(dir.path());
  const CheckOptions listed = with(&CheckOptions::manifest, dir / "train.sha256");
  EXPECT_EQ(check(root, listed).findings, kNone);
  fs::remove_all(root);
  image_folder(root / "train");
  EXPECT_FALSE(check(root, listed).ok());
  EXPECT_FALSE(check(root, with(&CheckOptions::manifest, dir / "dsverify.manifest")).ok());
}

TEST_F(Governance, TheVerdictOnAPartCountsTheRest) {
  make_manifest(root);
  EXPECT_THAT(check(root / "cat").text, HasSubstr("; its manifest lists 3 more files outside it"));
  EXPECT_EQ(check(root).report.coverage.listed_elsewhere, 0U);
}

TEST_F(Governance, NoNameHidesAnImage) {
  make_manifest(root);
  write_file(root / "cat/.dsverify-partial-1.jpg", jpeg(9));
  EXPECT_EQ(check(root).findings, Strings{"error file-extra"});
}

TEST_F(Governance, NoManifestIsMadeOfAServersAnswer) {
  for (const char* answer : {R"({"error": "not found"})", "Not Found", "<h1>404</h1>", "<!-- x --><html>"}) {
    write_file(root / "cat/1.jpg", answer);
    EXPECT_EQ(try_manifest(root).findings, Strings{"error decode-failed"}) << answer;
  }
}

TEST_F(Governance, NoOutputReplacesDataBehindALink) {
  fs::create_directory_symlink(image_folder(dir / "elsewhere"), root / "linked");
  EXPECT_THAT(command({"check", root, "--list-bad", dir / "elsewhere/cat/1.jpg"}).err,
              HasSubstr("would overwrite"));
}

TEST_F(Governance, APinnedManifestCoversItsExcludes) {
  const std::string id = make_manifest(root).report.dataset_id.value_or("");
  const CheckOptions pinned = with(&CheckOptions::expect_manifest, pin());
  EXPECT_EQ(check(root, pinned).findings, kNone);
  EXPECT_EQ(check(root / "cat", pinned).findings, kNone);

  write_file(root / "cat/added.jpg", jpeg(99));
  make_manifest(root, with<ManifestOptions>(&ManifestOptions::overwrite, true, &ManifestOptions::exclude,
                                            Strings{"added.jpg"}));
  const Outcome refused = check(root, pinned);
  EXPECT_EQ(refused.findings, Strings{"error id-mismatch"});
  EXPECT_FALSE(refused.report.coverage.complete);
  EXPECT_THAT(check(root, with(&CheckOptions::expect_id, id)).text, HasSubstr("6 files, 1 file excluded"));
  EXPECT_EQ(command({"check", root, "--expect-manifest", pin(), "--hash", "xxh3"}).exit_code, 2);
  EXPECT_EQ(command({"check", root, "--expect-manifest", pin(), "--ignore", "id-mismatch"}).exit_code, 2);
}

TEST_F(Governance, RecordsProveAnIdThatAForgedManifestClaims) {
  const fs::path file = dir / "large";
  write_file(file, noise("good", 9 * kMiB));
  const std::string id = make_manifest(file).report.dataset_id.value_or("");
  const CheckOptions proving = with(&CheckOptions::expect_id, id, &CheckOptions::records, true);
  EXPECT_EQ(check(file, proving).findings, kNone);

  // The digest of the old bytes, with the extents of the new.
  manifest::Contents forged;
  forged.files.push_back({{}, 9 * kMiB, hash::sha256(read_file(file))});
  flip(file, 5);
  std::vector<hash::ExtentDigest> extents(hash::extent_count(9 * kMiB));
  hash::hash_extents(hash::choose_kernel("auto"), hash::Algorithms::kBoth, 0, read_file(file), extents);
  manifest::Writer writer(dir / "large.dsverify");
  forged.files[0].pages = std::make_unique<manifest::Pages>(writer.add_pages(extents, 9 * kMiB));
  forged.dataset_id = manifest::dataset_id(forged.files);
  writer.finish(forged);
  writer.commit();
  ASSERT_EQ(check(file, with(&CheckOptions::expect_id, id)).findings, kNone);
  EXPECT_EQ(check(file, proving).findings, Strings{"error id-mismatch"});
}

TEST_F(Governance, AnIdThatWasSplicedInIsNotBelieved) {
  const std::string id = make_manifest(root).report.dataset_id.value_or("");
  manifest::Contents forged;
  forged.dataset_id = manifest::Reader(root / "dsverify.manifest").contents().dataset_id;
  const fs::path other = write_files(dir / "other", {{"a", "evil"}});
  forged.files.push_back({forged.paths.add("a"), 4, hash::sha256("evil")});
  manifest::Writer writer(other / "dsverify.manifest");
  writer.finish(forged);
  writer.commit();
  EXPECT_FALSE(check(other, with(&CheckOptions::expect_id, id)).ok());
}

TEST_F(Governance, SeveralDatasetsTakeOnePinEach) {
  const fs::path other = image_folder(dir / "other", 4);
  const std::string first = make_manifest(root).report.dataset_id.value_or("");
  const std::string second = make_manifest(other).report.dataset_id.value_or("");
  EXPECT_EQ(command({"check", root, other, "--expect-id", first, "--expect-id", second}).exit_code, 0);
  EXPECT_EQ(command({"check", other, root, "--expect-id", first, "--expect-id", second}).exit_code, 1);
  EXPECT_EQ(command({"check", root, "--expect-id", first, "--expect-id", second}).exit_code, 2);

  flip(root / "cat/1.jpg", 700);
  const CommandResult result = command({"check", root, dir / "absent", other, "--list-bad", dir / "bad"});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.out, testing::EndsWith("DAMAGED  3 datasets\n"));
  EXPECT_THAT(read_file(dir / "bad"), HasSubstr(R"("dataset":")" + root.string()));
}

TEST_F(Governance, AManifestMayComeFromAPipe) {
  make_manifest(root, with<ManifestOptions>(&ManifestOptions::output, dir / "m"));
  EXPECT_EQ(shell(R"("$dsverify" check "$1" --manifest <(cat "$2"))", {root, dir / "m"}).exit_code, 0);
}

TEST_F(Governance, AListOfChecksumsIsSuggestedAndHeldToEveryName) {
  const fs::path data = write_files(dir / "data", {{"a", "a"}});
  const std::string digest = to_hex(view(hash::sha256("a")));
  write_file(data / "SHA256SUMS", digest + "  a\n" + digest + "  block.mdb\n" + digest + "  lock.mdb\n");
  EXPECT_THAT(check(data).text, HasSubstr("--manifest " + (data / "SHA256SUMS").string()));
  EXPECT_EQ(check(data, with(&CheckOptions::manifest, data / "SHA256SUMS")).bad,
            Strings{"file-missing block.mdb"});
}

TEST_F(Governance, NoOutputReplacesAManifestOrWhatOneLists) {
  write_file(root / "dog/empty", "");
  make_manifest(root, with<ManifestOptions>(&ManifestOptions::output, dir / "m"));
  EXPECT_EQ(command({"check", root, "--manifest", dir / "m", "--html", root / "dog/empty"}).exit_code, 2);
  make_manifest(root);
  fs::create_symlink(root / "dog/2.jpg", dir / "link");
  for (const fs::path& output : {root / "dsverify.manifest", root / "dog/empty", dir / "link", dir / "m"})
    EXPECT_THAT(command({"check", root / "cat", "--list-bad", output}).err, HasSubstr("would overwrite"))
        << output;
  EXPECT_EQ(check(root).findings, kNone);
  for (int run = 0; run < 2; ++run)
    EXPECT_EQ(command({"check", root, "--list-bad", root / "bad"}).exit_code, 0);
}

}  // namespace
}  // namespace dsverify::test
