// How clean rewrites databases and tar shards.
#include <fmt/format.h>

#include "support/archives.hpp"
#include "support/cleaning.hpp"

namespace dsverify::test {
namespace {

class CleanContainers : public Cleaning {
 protected:
  Records cleaned(const Records& records) const {
    fs::remove_all(root);
    fs::remove_all(quarantine);
    write_database(root, records);
    EXPECT_EQ(clean(), Strings{"data.mdb"});
    return read_database(root);
  }

  // Under keys of this form, with {} for a number that counts from 0. A seed of -1 stands for a cut image.
  Records images(const std::string& form, const std::vector<int>& seeds) const {
    Records records;
    for (const int seed : seeds) {
      const std::string name = fmt::format(fmt::runtime(form), records.size());
      records[name] = seed < 0 ? cut : jpeg(static_cast<size_t>(seed), {1, 16, 32});
    }
    return records;
  }

  static Records plus(Records records, Records more) {
    records.merge(more);
    return records;
  }
};

TEST_F(CleanContainers, NumberedKeysAreClosedUpWithTheirLabels) {
  Records records = recognition_records(12);
  Records expected = recognition_records(10);
  records["image-000000001"] = cut;
  records.erase("label-000000012");
  for (size_t i = 1; i <= 10; ++i) {
    for (const char* series : {"image", "label"})
      expected[fmt::format("{}-{:09}", series, i)] = records[fmt::format("{}-{:09}", series, i + 1)];
  }
  EXPECT_TRUE(cleaned(records) == expected);
}

TEST_F(CleanContainers, KeysKeepTheirForm) {
  for (const char* form : {"{}", "{:08}", "{:08}_cat.jpg", "img_{:04}"}) {
    EXPECT_TRUE(cleaned(images(form, {0, 1, -1, 3, 4, 5, 6, 7, 8, 9, 10})) ==
                images(form, {0, 1, 3, 4, 5, 6, 7, 8, 9, 10}))
        << form;
  }
}

TEST_F(CleanContainers, NamesStayAsTheyAre) {
  Records records = images("cat/{}.jpg", {0, -1, 2, 3});
  const Records after = cleaned(records);
  records.erase("cat/1.jpg");
  EXPECT_TRUE(after == records);
}

TEST_F(CleanContainers, IndexesKeepTheirCodec) {
  for (const std::string codec : {"pickle2", "pickle4", "msgpack"}) {
    Records after = cleaned(plus(images("{}", {0, -1, 2}), {{"__keys__", fixture("keys." + codec)},
                                                            {"__len__", fixture("count." + codec)}}));
    if (codec == "msgpack") {
      EXPECT_EQ(nlohmann::json::from_msgpack(after["__keys__"]).size(), 2U);
      EXPECT_EQ(after["__len__"], "\2");
    } else {
      write_files(dir.path(), {{"keys", after["__keys__"]}, {"count", after["__len__"]}});
      const std::string load =
          R"(python3 -c 'import pickle, sys; print(*(pickle.load(open(f, "rb")) for f in sys.argv[1:]))' "$@")";
      EXPECT_EQ(shell(load, {dir / "keys", dir / "count"}).out, "[b'0', b'1'] 2\n");
    }
    EXPECT_TRUE(after["1"] == jpeg(2, {1, 16, 32}));
  }
}

TEST_F(CleanContainers, MetaInfoLosesTheLine) {
  write_database(
      root / "hr.lmdb",
      {{"a", fixture("still.png")}, {"b", first_half(fixture("still.png"))}, {"c", fixture("still.png")}});
  add("hr.lmdb/meta_info.txt", "a.png (16,24,3) 1\nb.png (16,24,3) 1\nc.png (16,24,3) 1\n");
  clean();
  EXPECT_EQ(text_of("hr.lmdb/meta_info.txt"), "a.png (16,24,3) 1\nc.png (16,24,3) 1\n");
}

TEST_F(CleanContainers, DatabasesThatAreReadInStepStayInStep) {
  write_database(root / "train_images", images("{:08}", {0, -1, 2, 3}));
  write_database(root / "train_labels", {{key(0), "a"}, {key(1), "b"}, {key(2), "c"}, {key(3), "d"}});
  write_database(root / "val_images", images("{:08}", {4, 5, 6, 7}));
  EXPECT_EQ(clean(), (Strings{"train_images/data.mdb", "train_labels/data.mdb"}));
  EXPECT_EQ(read_database(root / "train_labels"), (Records{{key(0), "a"}, {key(1), "c"}, {key(2), "d"}}));
}

TEST_F(CleanContainers, AnOpenDatabaseIsLeft) {
  write_database(root, images("{}", {0, -1, 2}));
  const Environment open(root);
  EXPECT_THAT(try_clean().findings, testing::Contains("error clean-refused"));
  EXPECT_FALSE(fs::exists(quarantine));
}

TEST_F(CleanContainers, AShardLosesTheWholeSample) {
  const std::string long_stem(150, 'n');
  for (const auto& [format, filter, name] :
       std::vector<std::array<std::string, 3>>{{"gnutar", "", "0.tar"},
                                               {"pax", "", "1.tar"},
                                               {"pax", "gzip", "2.tar.gz"},
                                               {"gnutar", "zstd", "3.tar.zst"}}) {
    fs::remove_all(quarantine);
    Members members = labelled_images(4);
    members.emplace_back(long_stem + "kept.jpg", jpeg(5));
    members.emplace_back(long_stem + "kept.cls", "1");
    const Records kept(members.begin(), members.end());
    members.insert(members.begin() + 2, {{long_stem + ".cls", "1"}, {long_stem + ".jpg", cut}});
    members.insert(members.end(), {{"last.jpg", cut}, {"last.cls", "2"}});
    add(name, tar_of(members, format, filter));
    EXPECT_EQ(clean(), Strings{name});
    EXPECT_TRUE(read_with_libarchive(root / name).records == kept) << name;
    EXPECT_EQ(text_of(name)[0], read_file(quarantine / name)[0]);
  }
}

TEST_F(CleanContainers, TheSidecarsOfShardsAreCorrected) {
  Members members = labelled_images(4);
  add("00001.tar", tar_of(labelled_images(3, 10)));
  members[2].second = cut;
  add("00000.tar", tar_of(members));
  add("sizes.json", R"({"00000.tar": 4, "00001.tar": 3})");
  add("__len__", "7\n");
  add("00000_stats.json", R"({"count": 9, "successes": 4})");
  add("00001_stats.json", R"({"count": 9, "successes": 3})");
  add("_info.json",
      R"({"splits": {"train": {"filenames": ["00000.tar", "00001.tar"], "shard_lengths": [4, 3], "num_samples": 7}}})");
  EXPECT_EQ(clean(), (Strings{"00000.tar", "00000_stats.json", "__len__", "_info.json", "sizes.json"}));
  EXPECT_EQ(nlohmann::json::parse(text_of("sizes.json")),
            (nlohmann::json{{"00000.tar", 3}, {"00001.tar", 3}}));
  EXPECT_EQ(text_of("__len__"), "6\n");
  EXPECT_EQ(decode().findings, kNone);
}

TEST_F(CleanContainers, AShardIsNotCleanedWithoutItsIndex) {
  Members members = labelled_images(4);
  members[2].second = cut;
  add("00000.tar", tar_of(members));
  add("00001_stats.json", R"({"successes": 3})");
  add("val.json", R"({"shardlist": [{"url": "00001.tar", "nsamples": 3}]})");
  add("export.json/part-0", "a folder, as Spark writes");
  const fs::path folder = std::exchange(root, root / "00000.tar");
  const std::string wids = R"({"shardlist": [{"url": "00000.tar", "nsamples": 4}]})";
  const std::string timm = R"({"splits": {"train": {"filenames": ["00000.tar"], "num_samples": 4}}})";
  const Records indexes{{"00000_stats.json", R"({"successes": 4})"},
                        {"sizes.json", R"({"00000.tar": 4})"},
                        {"__len__", "4"},
                        {"_info.json", timm},
                        {"00000.tar.json", wids},
                        {"dataset_info.json", wids},
                        {"index.json", wids},
                        {"train.json", wids}};
  for (const auto& [name, content] : indexes) {
    write_file(folder / name, content);
    EXPECT_THAT(try_clean().text, HasSubstr(name + " counts the samples of 00000.tar"));
    fs::remove(folder / name);
  }
  EXPECT_TRUE(try_clean().ok());
}

TEST_F(CleanContainers, NorIsAFolderOfShardsWithoutTheIndexAboveIt) {
  Members members = labelled_images(4);
  members[2].second = cut;
  add("shards/train/00000.tar", tar_of(members));
  add("info.json", R"({"splits": {"train": {"filenames": ["shards/train/00000.tar"], "num_samples": 4}}})");
  const fs::path top = root;
  for (const char* part : {"shards", "shards/train/", "shards/train/00000.tar"}) {
    root = top / part;
    EXPECT_THAT(try_clean().text, HasSubstr("info.json counts the samples of")) << part;
  }
  root = top;
  EXPECT_EQ(clean(), (Strings{"info.json", "shards/train/00000.tar"}));
}

TEST_F(CleanContainers, WhatCannotBeRewrittenIsSaidAndTheRestIsDone) {
  add("nested.tar", tar_of({{"inner.tar", tar_of({{"a.jpg", cut}, {"b.jpg", jpeg(2)}})}}));
  add_images("cat/");
  add("cat/9.jpg", cut);
  shell(R"(cd "$1" && python3 -m zipfile -c cat.zip cat/[0-29].jpg)", {root});
  const Outcome outcome = try_clean();
  EXPECT_THAT(outcome.findings, testing::Contains("error clean-refused").Times(2));
  EXPECT_THAT(outcome.text, HasSubstr("--list-bad"));
  EXPECT_TRUE(files_below(quarantine) == (Records{{"cat/9.jpg", cut}}));
}

TEST_F(CleanContainers, LabelsInOtherKeysAndTreesFollow) {
  const Records labels{{"label_0", "a"}, {"label_1", "b"}, {"label_3", "d"}};
  EXPECT_TRUE(cleaned(plus(images("image_{}", {0, -1, 2, 3}), labels)) ==
              plus(images("image_{}", {0, 2, 3}), {{"label_0", "a"}, {"label_2", "d"}}));
  fs::remove_all(root);
  fs::remove_all(quarantine);
  write_database(root, images("{}", {0, -1, 2}));
  Environment(root).commit([](Transaction& txn) {
    for (const char* name : {"0", "1", "2"}) txn.put(txn.tree("labels"), name, std::string("of ") + name);
  });
  expect_unsure("its tree labels");
  clean(overruling());
  EXPECT_EQ(read_database(root, "labels"), (Records{{"0", "of 0"}, {"1", "of 2"}}));
}

TEST_F(CleanContainers, NothingIsRenumberedAwayFromItsLabels) {
  const Records four = images("{:08}", {0, -1, 2, 3});
  const std::vector<std::function<void()>> companions{
      [&] {
        write_database(root / "db", {{"classes", "[7, 8, 9, 7]"}});
      },
      [&] {
        write_database(root / "db", {{"top5_0", "a"}});
      },
      [&] {
        write_database(root / "other", images("{:08}", {4, 5, 6, 7}));
      },
      [&] {
        write_database(root / "labels", {{"0", "a"}, {"1", "b"}, {"2", "c"}, {"3", "d"}});
      },
      [&] {
        write_database(root / "db", {{"__labels__", std::string(40, '7')}});
      },
      [&] { add("val_keys.txt", "00000003\n"); },
      [&] { add("labels.csv", "key,label\n00000000,7\n00000001,8\n00000002,9\n00000003,7\n"); }};
  for (const std::function<void()>& add_companion : companions) {
    fs::remove_all(root);
    write_database(root / "db", four);
    add_companion();
    const Outcome outcome = try_clean();
    EXPECT_THAT(outcome.findings, testing::Contains("error clean-unsure")) << outcome.text;
    EXPECT_FALSE(fs::exists(quarantine));
  }
}

TEST_F(CleanContainers, NorIsASampleThatOthersNameByItsNumber) {
  Records records = recognition_records(6);
  records["image-000000002"] = cut;
  for (size_t i = 1; i <= 6; ++i) records[fmt::format("label-{:09}", i)] = R"({"positive_idx": 5})";
  write_database(root / "db", records);
  EXPECT_THAT(try_clean().text, HasSubstr("its key label-000000001 may follow"));
  EXPECT_TRUE(read_database(root / "db") == records);
}

TEST_F(CleanContainers, NothingInAContainerIsTakenForGranted) {
  const Members images{{"a.jpg", jpeg(0)}, {"b.jpg", cut}, {"c.jpg", jpeg(2)}};
  for (const char* name : {"y.npy", "b.json"}) {
    Members members = images;
    members.emplace_back(name, "[1, 2, 3]");
    add("0.tar", tar_of(members));
    expect_unsure(name);
  }
  add("0.tar", tar_of(images));
  add("0.idx", "0\t0\n");
  expect_unsure("0.idx");
  fs::remove_all(root);
  write_database(root, plus({images.begin(), images.end()}, {{"y", "1 2 3"}}));
  expect_unsure("besides images");
  fs::remove_all(root);
  write_database(root, plus(this->images("cat_{}", {0, -1, 2}), this->images("dog_{}", {3, 4, 5})));
  expect_unsure("one series of its keys");
  fs::remove_all(root);
  write_database(root, plus(this->images("256_{:05}", {0, -1, 2}), {{"length", "3"}}));
  expect_unsure("would leave a gap");
  fs::remove_all(root);
  add("0.tar",
      tar_of({{"shot 10.15.jpg", cut}, {"shot 10.x.jpg", jpeg(1)}, {"a.jpg", jpeg(2)}, {"b.jpg", jpeg(3)}}));
  expect_unsure("its member shot 10.x.jpg");
}

TEST_F(CleanContainers, NamesThatOnlyLookUnrelatedStopItToo) {
  for (const char* name : {"apartment_rgb", "train"}) write_database(root / name, images("{}", {0, -1, 2}));
  write_database(root / "apartment_pose", {{"0", "a"}, {"1", "b"}, {"2", "c"}});
  EXPECT_THAT(try_clean().text, HasSubstr("how apartment_pose/data.mdb goes with apartment_rgb"));
  EXPECT_THAT(
      try_clean(with<CleanOptions>(&Options::ignore, {"clean-unsure"}, &CleanOptions::dry_run, true)).text,
      HasSubstr("would rewrite apartment_pose/data.mdb without 1 entry"));
  fs::rename(root / "apartment_pose", root / "train_labels");
  root /= "train";
  EXPECT_THAT(try_clean().text, HasSubstr("train_labels may belong with this dataset"));
}

TEST_F(CleanContainers, AnArchiveOfFilesLosesOneImageWithItsMask) {
  add("a.tar",
      tar_of({{"cat.0.jpg", jpeg(0)}, {"cat.1.jpg", cut}, {"cat.2.jpg", jpeg(2)}, {"dog.1.jpg", jpeg(3)}}));
  clean();
  using testing::Key;
  EXPECT_THAT(read_with_libarchive(root / "a.tar").records,
              testing::ElementsAre(Key("cat.0.jpg"), Key("cat.2.jpg"), Key("dog.1.jpg")));
  fs::remove_all(root);
  fs::remove_all(quarantine);
  add("b.tar", tar_of({{"images/0.jpg", jpeg(4)},
                       {"images/1.jpg", cut},
                       {"masks/0.png", mask_png(96, 64)},
                       {"masks/1.png", mask_png(96, 64)}}));
  clean();
  EXPECT_THAT(read_with_libarchive(root / "b.tar").records,
              testing::ElementsAre(Key("images/0.jpg"), Key("masks/0.png")));
}

}  // namespace
}  // namespace dsverify::test
