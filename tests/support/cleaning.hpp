// A dataset that is to be cleaned.
#pragma once

#include "support/annotated.hpp"

namespace dsverify::test {

class Cleaning : public Annotated {
 protected:
  Outcome try_clean(CleanOptions options = {}) const {
    options.quarantine = quarantine;
    return capture(options, [&] { return dsverify::clean(root, options); });
  }

  // Requires that the dataset then passes, and that the quarantine has just the originals of what has
  // changed. Returns their paths.
  Strings clean(const CleanOptions& options = {}) const {
    Records originals = files_below(root);
    const Outcome outcome = try_clean(options);
    EXPECT_TRUE(outcome.ok()) << outcome.text;
    EXPECT_TRUE(decode(CheckOptions{Options(options)}).ok());
    for (const auto& [path, content] : files_below(root)) {
      EXPECT_TRUE(originals.contains(path)) << path;
      if (originals[path] == content) originals.erase(path);
    }
    EXPECT_TRUE(files_below(quarantine) == originals);
    Strings paths;
    for (const auto& [path, content] : originals) paths.push_back(path);
    return paths;
  }

  // Requires that it changes nothing, and says why in these words.
  void expect_unsure(const std::string& words, const CleanOptions& options = {}) const {
    const Records before = files_below(root);
    const Outcome outcome = try_clean(options);
    EXPECT_THAT(outcome.findings, testing::Contains("error clean-unsure")) << outcome.text;
    EXPECT_THAT(outcome.text, HasSubstr(words));
    EXPECT_TRUE(files_below(root) == before);
    EXPECT_FALSE(fs::exists(quarantine));
  }

  static CleanOptions overruling() { return with<CleanOptions>(&Options::ignore, {"clean-unsure"}); }

  std::string text_of(const std::string& path) const { return read_file(root / path); }

  const std::string cut = first_half(jpeg(1000));
  fs::path quarantine = dir / "out";
};

}  // namespace dsverify::test
