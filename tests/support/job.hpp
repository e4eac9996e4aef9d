// A database with a manifest and a cache of its own, to be checked whole or in shards.
#pragma once

#include <fmt/format.h>

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "support/outcome.hpp"
#include "support/samples.hpp"

namespace dsverify::test {

class Job : public testing::Test {
 protected:
  Job() { make_manifest(db); }
  void corrupt(size_t record) const { flip(file, Anatomy(file).run_of(key(record)) + 100); }
  nlohmann::json report(Strings flags) const {
    flags.insert(flags.begin(), {"check", db, "--json"});
    return nlohmann::json::parse(command(flags).out);
  }
  bool cached(Strings flags = {}) const {
    flags.emplace_back("--cached");
    return report(flags)["coverage"]["cached"];
  }
  Strings shards(const Strings& flags = {}, size_t count = 4) const {
    Strings paths;
    for (size_t i = 0; i < count; ++i) {
      Strings words = flags;
      words.insert(words.end(), {"--shard", fmt::format("{}/{}", i, count)});
      write_file(paths.emplace_back(dir / fmt::format("{}.json", i)), report(words).dump());
    }
    return paths;
  }
  static CommandResult merge(Strings paths) {
    paths.insert(paths.begin(), "merge");
    return command(paths);
  }

  TempDir dir{"/var/tmp"};  // /tmp may be in memory, where no pass is remembered
  fs::path cache = dir / "cache";
  CacheIn cache_in{cache};
  fs::path db = write_database(dir / "db", numbered_records(200, 40'000));
  fs::path file = db / "data.mdb";
};

}  // namespace dsverify::test
