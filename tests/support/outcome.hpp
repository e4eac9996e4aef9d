// Running dsverify, with results in a form that tests can compare whole.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "dsverify/dsverify.hpp"
#include "support/files.hpp"

namespace dsverify::test {

using Strings = std::vector<std::string>;
using ::testing::HasSubstr;
using ::testing::Not;

inline const Strings kNone;

struct Outcome {
  Report report;
  Strings findings;  // "error truncated"
  Strings bad;  // "truncated 00000300" for a record, in "tree/key" form if need be; "file-missing cat/1.jpg"
  std::string text;

  bool ok() const { return report.verdict == Verdict::kOk; }
};

Outcome check(const fs::path& dataset, CheckOptions options = {});
// With --no-manifest.
Outcome check_bare(const fs::path& dataset, CheckOptions options = {});
Outcome try_manifest(const fs::path& dataset, ManifestOptions options = {});
Outcome capture(Options& options, const std::function<Report()>& operation);
// Fails the test unless it is written.
Outcome make_manifest(const fs::path& dataset, const ManifestOptions& options = {});

// Default options, with some changed: with(&CheckOptions::quick, true).
template <class Options = CheckOptions, class Owner, class Field, class... More>
Options with(Field Owner::*field, std::type_identity_t<Field> value, More... more) {
  Options options;
  if constexpr (sizeof...(more) > 0) options = with<Options>(more...);
  options.*field = std::move(value);
  return options;
}

// "code name" for each name.
Strings each(const std::string& code, const Strings& names);

// $DSVERIFY_TEST_ROUNDS, or 1. It multiplies the work of seeded tests.
unsigned rounds();

struct CommandResult {
  int exit_code = 0;
  std::string out;
  std::string err;
};

// In this process.
CommandResult command(const Strings& words);
// The real binary, which the script calls $dsverify; $1 and on are the arguments.
CommandResult shell(const std::string& script, const Strings& arguments = {});

}  // namespace dsverify::test
