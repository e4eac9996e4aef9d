#include <nlohmann/json.hpp>

#include "support/annotated.hpp"
#include "support/darknet.hpp"

namespace dsverify::test {
namespace {

using nlohmann::json;

class Plan : public testing::Test {
 protected:
  Plan() { write_files(dir.path(), {{"a.jpg", jpeg(1, {3, 10, 20})}, {"b.jpg", jpeg(2, {1, 30, 30})}}); }
  CommandResult inspect(Strings flags) const {
    flags.insert(flags.begin(), {"inspect", dir.path()});
    return command(flags);
  }
  json memory(Strings flags) const {
    flags.emplace_back("--json");
    return json::parse(inspect(flags).out)["profile"]["memory"];
  }

  TempDir dir;
};

TEST_F(Plan, ABatchIsSizedByTheLargestSample) {
  const json plan = memory({"--batch", "10", "--dtype", "float16", "--gpu-memory", "18kB"});
  EXPECT_EQ(plan["dataset_bytes"], 3000);
  EXPECT_EQ(plan["batch_bytes"], 18'000);
  EXPECT_EQ(plan["fits"], true);
  EXPECT_EQ(memory({"--batch", "10", "--dtype", "uint8", "--activation-factor", "0.1"})["batch_bytes"], 9900);
  EXPECT_TRUE(memory({})["fits"].is_null());
}

TEST_F(Plan, SaysWhatWouldFit) {
  const Strings flags = {"--batch", "64", "--resize", "896x896", "--gpu-memory", "0.5GiB"};
  const json plan = memory(flags);
  EXPECT_EQ(plan["batch_bytes"], 64 * 3 * 896 * 896 * 4);
  EXPECT_EQ(plan["largest_batch"], 55);
  EXPECT_EQ(plan["subdivisions"], 2);
  EXPECT_THAT(inspect(flags).out,
              testing::AllOf(HasSubstr("counting inputs only"), HasSubstr("its inputs do not fit"),
                             HasSubstr("room for those of 55 samples"), HasSubstr("this batch at 832x832")));
  EXPECT_EQ(memory({"--batch", "64", "--resize", "832x832", "--gpu-memory", "512MiB"})["fits"], true);
}

TEST_F(Plan, BadValuesAreUsageErrors) {
  for (const Strings& flags : std::vector<Strings>{{"--batch", "0"},
                                                   {"--batch", "-1"},
                                                   {"--resize", "416"},
                                                   {"--resize", "0x5"},
                                                   {"--gpu-memory", "8 apples"},
                                                   {"--gpu-memory", "-1GB"},
                                                   {"--activation-factor", "nan"}}) {
    const CommandResult result = inspect(flags);
    EXPECT_EQ(result.exit_code, 2) << flags[1];
    EXPECT_THAT(result.err, HasSubstr(flags[0]));
  }
  EXPECT_EQ(command({"check", dir.path(), "--batch", "4"}).exit_code, 2);
}

TEST_F(Plan, WithoutAModelOnlyInputsAreSaidToFit) {
  const std::string text = inspect({"--batch", "1", "--resize", "896x896", "--gpu-memory", "2GB"}).out;
  EXPECT_THAT(text, testing::AllOf(HasSubstr("its inputs fit in 2.0 GB"), Not(HasSubstr("it fits"))));
}

class ModelMemory : public Plan {
 protected:
  Strings for_cfg(const std::string& cfg, Strings flags = {}) const {
    write_file(elsewhere / "net.cfg", cfg);
    flags.insert(flags.end(), {"--model", elsewhere / "net.cfg"});
    return flags;
  }
  static std::string sides(const json& size) { return size["width"].dump() + "x" + size["height"].dump(); }

  TempDir elsewhere;
};

// These figures were worked out from Darknet's source, apart from this code.
TEST_F(ModelMemory, OfYoloV4IsWhatDarknetAllocates) {
  for (const auto& [size, mebibytes] : {std::pair("416x416", 1486), {"608x608", 2616}, {"896x896", 5106}}) {
    const json plan = memory(for_cfg(yolov4_cfg(), {"--resize", size, "--subdivisions", "64"}));
    EXPECT_NEAR(plan["model_bytes"].get<double>() / kMiB, mebibytes, 2) << size;
  }
}

TEST_F(ModelMemory, NotEvenOneImageOfYoloV4At896FitsAGtx1050) {
  const Strings flags = for_cfg(yolov4_cfg() + "random=1\n", {"--gpu-memory", "2GiB"});
  const json plan = memory(flags);
  EXPECT_EQ(plan["training_size"], json::array({896, 896}));
  EXPECT_EQ(plan["fits"], false);
  EXPECT_EQ(plan["largest_batch"], 0);
  EXPECT_TRUE(plan["subdivisions"].is_null());
  EXPECT_THAT(inspect(flags).out,
              testing::AllOf(HasSubstr("it does not fit"), HasSubstr("not even one image")));
}

TEST_F(ModelMemory, EachRemedyFitsAndTheNextOneUpDoesNot) {
  for (const std::string random : {"random=0\n", "random=1\n", "random=1.2\n"}) {
    for (const std::string gpu_memory : {"3GB", "8GB"}) {
      const auto plan_with = [&](Strings flags) {
        flags.insert(flags.end(), {"--gpu-memory", gpu_memory});
        return memory(for_cfg(yolov4_cfg() + random, flags));
      };
      const auto expect_largest = [&](const json& size, const std::string& subdivisions) {
        const uint64_t next = size["width"].get<uint64_t>() + 32;
        EXPECT_EQ(next % 32, 0U);
        EXPECT_EQ(plan_with({"--resize", sides(size), "--subdivisions", subdivisions})["fits"], true);
        EXPECT_EQ(plan_with({"--resize", sides({{"width", next}, {"height", next}}), "--subdivisions",
                             subdivisions})["fits"],
                  false);
      };
      const json plan = plan_with({});
      ASSERT_EQ(plan["fits"], false);
      expect_largest(plan["resolution"], "8");
      if (plan["subdivisions"].is_null()) {
        expect_largest(plan["resolution_for_one_image"], "64");
        continue;
      }
      const int fewest = plan["subdivisions"];
      EXPECT_EQ(plan_with({"--subdivisions", std::to_string(fewest)})["fits"], true);
      EXPECT_EQ(plan_with({"--subdivisions", std::to_string(fewest / 2)})["fits"], false);
    }
  }
}

TEST_F(ModelMemory, IsTightWithUnderOneAndAHalfGigabytesToSpare) {
  const uint64_t bytes = memory(for_cfg(small_darknet_cfg()))["model_bytes"];
  for (const auto& [spare, words] : {std::pair(499'999'999U, "it does not fit"),
                                     {500'000'000U, "it is tight"},
                                     {1'499'999'999U, "it is tight"},
                                     {1'500'000'000U, "it fits"}}) {
    const Strings flags = for_cfg(small_darknet_cfg(), {"--gpu-memory", std::to_string(bytes + spare)});
    EXPECT_THAT(inspect(flags).out, HasSubstr(words));
    EXPECT_EQ(memory(flags)["fits"], spare >= 500'000'000);
    EXPECT_EQ(memory(flags)["tight"], Bytes(words) == "it is tight");
  }
}

TEST_F(ModelMemory, WhatIsNotKnownIsNamedAndGivesNoVerdict) {
  for (const auto& [more, named] : {std::pair("[conv_lstm]\n", "[conv_lstm] on line"),
                                    {"[maxpool]\nantialiasing=1\n", "antialiasing in [maxpool]"}}) {
    const json plan = memory(for_cfg(small_darknet_cfg() + more, {"--gpu-memory", "80GB"}));
    EXPECT_TRUE(plan["fits"].is_null() && plan["tight"].is_null() && plan["model_bytes"].is_null());
    EXPECT_THAT(plan["no_verdict"].get<std::string>(), HasSubstr(named));
  }
}

TEST_F(ModelMemory, IsTheSameHoweverTheCfgWasSaved) {
  const std::string cfg = small_darknet_cfg();
  const json expected = memory(for_cfg(cfg));
  for (const std::string& saved :
       {"\xEF\xBB\xBF" + replaced(cfg, "\n", "\r\n"), replaced(cfg, "=", " =\t"),
        "# mine\n" + replaced(cfg, "=16\n", "=16 # was 8\n;subdivisions=8\nsubdivisions=4\n")})
    EXPECT_EQ(memory(for_cfg(saved)), expected) << saved;
}

TEST_F(ModelMemory, WhatIsNoCfgOrContradictsOneIsAUsageError) {
  const auto expect_refusal = [&](const Strings& flags, const std::string& words) {
    const CommandResult result = inspect(flags);
    EXPECT_EQ(result.exit_code, 2) << words;
    EXPECT_THAT(result.err, HasSubstr(words));
  };
  expect_refusal({"--model", elsewhere / "absent.cfg"}, "No such file");
  expect_refusal({"--subdivisions", "2"}, "needs --model");
  expect_refusal(for_cfg("nc: 80\n", {"--batch", "2"}), "no Darknet cfg");
  expect_refusal(for_cfg(as_utf16(small_darknet_cfg())), "UTF-16");
  expect_refusal(for_cfg(small_darknet_cfg(), {"--subdivisions", "65"}), "1 to the batch");
  expect_refusal(for_cfg(small_darknet_cfg(), {"--dtype", "float16"}), "float32");
  expect_refusal(for_cfg(small_darknet_cfg(), {"--activation-factor", "9"}), "exclude each other");
}

}  // namespace
}  // namespace dsverify::test
