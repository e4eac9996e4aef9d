// One fault at a time in a database that passes, with exactly what is to be reported.
#include "support/databases.hpp"
#include "support/outcome.hpp"

namespace dsverify::test {
namespace {

using A = Anatomy;

// 600 records over several leaves. Every third value is on overflow pages.
Records mixed_records() {
  Records records;
  for (size_t i = 0; i < 600; ++i) records[key(i)] = noise(key(i), i % 3 == 0 ? 9000 : 40);
  return records;
}

const std::string kLong = key(300);
const std::string kShort = key(301);
const Strings kStructure = {"error structure"};
const Strings kKeyless = {"structure data.mdb"};

struct Victim {
  fs::path file;
  Anatomy at;

  void flip(uint64_t offset, unsigned bit = 0) const { test::flip(file, offset, bit); }
  void put(uint64_t offset, Bytes bytes) const { overwrite(file, offset, bytes); }
  template <std::unsigned_integral T>
  void put(uint64_t offset, T value) const {
    put(offset, view(encode(value)));
  }
  uint64_t leaf() const { return at.leaf_of(kLong); }
};

struct Fault {
  std::string name;
  // Does the damage, and returns what --list-bad is to hold.
  std::function<Strings(const Victim&)> apply;
  Strings findings;
  Strings findings_without_manifest;
  std::optional<std::string> words{};
};

Strings operator+(Strings a, const Strings& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

// A bit of the current meta.
Fault meta_flip(const std::string& name, uint64_t field, unsigned bit, const Strings& bare,
                const std::string& words) {
  return {name, [=](const Victim& v) { return v.flip(v.at.meta() + field + bit / 8, bit % 8), kKeyless; },
          kStructure, bare, words};
}

// A bit of a leaf's header that liblmdb does not read.
Fault leaf_flip(const std::string& name, uint64_t field, unsigned bit, const std::string& words) {
  return {name, [=](const Victim& v) { return v.flip(v.leaf() + field + bit / 8, bit % 8), kKeyless; },
          kStructure, kStructure, words};
}

Fault run_flip(const std::string& name, uint64_t field, unsigned bit, const std::string& words) {
  return {name, [=](const Victim& v) { return v.flip(v.at.run_of(kLong) + field, bit), kKeyless; },
          kStructure, kStructure, words};
}

std::vector<Fault> record_faults() {
  return {
      {"BitInLongValue",
       [](const Victim& v) { return v.flip(v.at.run_of(kLong) + 5000), each("record-corrupt", {kLong}); },
       {"error record-corrupt"},
       kNone,
       "1 of 600 records differs"},
      {"BitInShortValue",
       [](const Victim& v) {
         return v.flip(v.at.data_of(v.at.node_of(kShort))), each("record-corrupt", {kShort});
       },
       {"error record-corrupt"},
       kNone,
       kShort},
      {"KeyBitThatBreaksOrder",
       [](const Victim& v) {
         v.flip(v.at.node_of(kShort) + A::kKey, 6);
         return Strings{"record-missing " + kShort, "record-extra p0000301"};
       },
       {"error record-missing", "error record-extra", "error key-order"},
       {"error key-order"},
       "custom comparator"},
      {"KeyBitThatRepeatsANeighbour",
       [](const Victim& v) {
         v.flip(v.at.node_of(kShort) + A::kKey + 7);
         return Strings{"record-extra " + kLong, "record-missing " + kShort};
       },
       {"error record-missing", "error record-extra", "error key-order"},
       {"error key-order"}},
      {"ValueSizeBeyondItsRun",
       [](const Victim& v) { return v.flip(v.at.node_of(kLong) + 2), each("record-corrupt", {kLong}); },
       {"error structure", "error record-corrupt"},
       kStructure,
       "has the pages that its value needs"},
      {"ValueSizeBeyondTheFile",
       [](const Victim& v) { return v.flip(v.at.node_of(kLong) + 3, 6), each("structure", {kLong}); },
       kStructure, kStructure},
      {"NodeOutsideItsPage",
       [](const Victim& v) { return v.flip(v.at.node_of(kShort) + 2), each("structure", {kShort}); },
       kStructure, kStructure, "lies inside its page"},
      {"NodesOverlap",
       [](const Victim& v) { return v.flip(v.at.node_of(kShort), 2), each("record-corrupt", {kShort}); },
       {"error structure", "error record-corrupt"},
       kStructure,
       "do not overlap"},
      {"DuplicatesFlagWithoutDupsort",
       [](const Victim& v) {
         return v.flip(v.at.node_of(kShort) + A::kNodeFlags, 2), each("structure", {kShort});
       },
       kStructure, kStructure, "flags suit its tree"},
      {"TwoRecordsShareARun",
       [](const Victim& v) {
         v.put(v.at.data_of(v.at.node_of(kLong)), v.at.run_of(key(3)) / A::kPage);
         return each("record-corrupt", {kLong});
       },
       {"error structure", "error record-corrupt"},
       kStructure,
       "one owner"},
      run_flip("RunsOwnNumber", 0, 0, "its own number"),
      run_flip("RunsFlags", A::kFlags, 0, "overflow page"),
      run_flip("RunTooShort", A::kRunLength, 0, "has the pages"),
      run_flip("RunTooLong", A::kRunLength, 2, "one owner"),
      {"BitAfterAValue",
       [](const Victim& v) { return v.flip(v.at.run_of(kLong) + 12'000), kNone; },
       {"warning bytes-differ"},
       kNone,
       "unused space"},
  };
}

std::vector<Fault> page_faults() {
  return {
      leaf_flip("LeafsOwnNumber", 0, 20, "its own number"),
      leaf_flip("DirtyFlag", A::kFlags, 4, "a branch or a leaf"),
      leaf_flip("UpperBound", A::kUpper, 15, "lies inside its page"),
      {"ZeroedLeaf",
       [](const Victim& v) {
         return v.put(v.leaf(), std::string(A::kPage, 0)), each("structure", v.at.keys_in(v.leaf()));
       },
       kStructure, kStructure},
      {"LeavesSwapped",
       [](const Victim& v) {
         const uint64_t first = v.at.child(v.at.root(), 0);
         v.put(first, v.at.slice(v.leaf(), A::kPage));
         v.put(v.leaf(), v.at.slice(first, A::kPage));
         return each("structure", v.at.keys_in(first) + v.at.keys_in(v.leaf()));
       },
       kStructure, kStructure},
      {"BranchPointsPastTheLastPage",
       [](const Victim& v) {
         v.flip(v.at.node_at(v.at.root(), 1) + 3);
         return each("structure", v.at.keys_in(v.at.child(v.at.root(), 1)));
       },
       kStructure, kStructure, "last page"},
      {"BranchPointsAtItself",
       [](const Victim& v) {
         v.put(v.at.node_at(v.at.root(), 0), static_cast<uint32_t>(v.at.root() / A::kPage));
         return each("structure", v.at.keys_in(v.at.child(v.at.root(), 0)));
       },
       kStructure, kStructure},
      {"BranchPointsAtAnotherLeaf",
       [](const Victim& v) {
         v.put(v.at.node_at(v.at.root(), 1), static_cast<uint32_t>(v.leaf() / A::kPage));
         return each("record-missing", v.at.keys_in(v.at.child(v.at.root(), 1)));
       },
       {"error structure", "error record-missing", "error key-order"},
       {"error structure", "error key-order"},
       "one owner"},
      {"SeparatorRaisedPastOneKey",
       [](const Victim& v) {
         const Strings keys = v.at.keys_in(v.at.child(v.at.root(), 1));
         v.put(v.at.node_at(v.at.root(), 1) + A::kKey, Bytes(keys[1]));
         return each("key-order", {keys[0]});
       },
       {"error key-order"},
       {"error key-order"},
       "separators"},
      {"FreeListHoldsALeaf",
       [](const Victim& v) {
         const uint64_t list = v.at.data_of(v.at.node_at(v.at.free_root(), 0));
         v.put(list, uint64_t{1});
         v.put(list + 8, v.leaf() / A::kPage);
         return kKeyless;
       },
       kStructure, kStructure, "one owner"},
      {"FreeListOverrunsItsValue",
       [](const Victim& v) { return v.flip(v.at.data_of(v.at.node_at(v.at.free_root(), 0)) + 2), kKeyless; },
       kStructure, kStructure, "free list fits"},
  };
}

std::vector<Fault> meta_faults() {
  return {
      meta_flip("PageSize", A::kPageSize, 12, kStructure, "page size"),
      meta_flip("DataVersion", A::kVersion, 4, kStructure, "data version"),
      meta_flip("MapSizeBeyondAnAddressSpace", A::kMapSize, 60, kStructure, "map size"),
      meta_flip("LastPageBeyondAnAddressSpace", A::kLastPage, 60, kStructure, "last page"),
      meta_flip("LastPageBeyondTheFile", A::kLastPage, 20, {"error truncated"}, "keeps its last page"),
      meta_flip("CommitSkipsAhead", A::kCommit, 20, kStructure, "consecutive"),
      meta_flip("EntryCount", A::kEntries, 0, kStructure, "entries it counts"),
      meta_flip("Depth", A::kDepth, 0, kStructure, "depth"),
      meta_flip("FixedAddress", A::kAddress, 30, kNone, "fixed address"),
      {"MagicOfTheOlderMeta", [](const Victim& v) { return v.flip(v.at.older_meta() + A::kMagic), kKeyless; },
       kStructure, kStructure, "magic number"},
      {"PlausibleMapSize",
       [](const Victim& v) { return v.flip(v.at.meta() + A::kMapSize + 4), kNone; },
       {"warning bytes-differ"},
       kNone},
      {"ReverseKeyFlag",
       [](const Victim& v) { return v.flip(v.at.meta() + A::kMainFlags, 1), kKeyless; },
       kStructure,
       {"error key-order"},
       "flags 0x2"},
      {"CommitZeroed",
       [](const Victim& v) {
         v.put(v.at.meta() + A::kCommit, uint64_t{0});
         Strings last_commit;
         for (size_t i = 550; i < 600; ++i) last_commit.push_back(key(i));
         return each("record-missing", last_commit);
       },
       {"error structure", "error record-missing"},
       kStructure,
       "an older state"},
  };
}

class NamedFault : public testing::TestWithParam<Fault> {};

TEST_P(NamedFault, IsReportedExactly) {
  const Fault& fault = GetParam();
  const TempDir dir;
  const fs::path db = write_database(dir / "db", mixed_records());
  make_manifest(db);
  ASSERT_EQ(check(db).findings, kNone);

  const Strings bad = fault.apply({db / "data.mdb", Anatomy(db / "data.mdb")});
  for (const CheckOptions& options :
       {CheckOptions{}, with(&CheckOptions::records, true, &Options::threads, 5U),
        with(&CheckOptions::hash, Hash::kXxh3)}) {
    const Outcome outcome = check(db, options);
    EXPECT_EQ(outcome.findings, fault.findings) << outcome.text;
    EXPECT_EQ(outcome.bad, bad);
    if (fault.words) {
      EXPECT_THAT(outcome.text, HasSubstr(*fault.words));
    }
  }
  EXPECT_EQ(check(db, with(&CheckOptions::fail_fast, true)).ok(), bad.empty());
  EXPECT_EQ(check_bare(db).findings, fault.findings_without_manifest);
}

std::string name_of(const testing::TestParamInfo<Fault>& info) { return info.param.name; }

INSTANTIATE_TEST_SUITE_P(Record, NamedFault, testing::ValuesIn(record_faults()), name_of);
INSTANTIATE_TEST_SUITE_P(Page, NamedFault, testing::ValuesIn(page_faults()), name_of);
INSTANTIATE_TEST_SUITE_P(Meta, NamedFault, testing::ValuesIn(meta_faults()), name_of);

}  // namespace
}  // namespace dsverify::test
