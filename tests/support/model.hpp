// What a check should find, worked out from whole copies of the files. It shares no code with the product.
#pragma once

#include <set>

#include "support/databases.hpp"

namespace dsverify::test {

using PathSet = std::set<std::string>;

// A folder's files with their bytes, and its folders, through every link. Paths are relative to it.
struct Snapshot {
  static Snapshot of(const fs::path& root);
  bool operator==(const Snapshot&) const = default;

  Records files{};
  PathSet folders{};
};

bool is_manifest_path(const std::string& path);
// Whether `path` is `part`, or lies in it. Everything lies in "".
bool lies_in(const std::string& path, const std::string& part);
std::string parent_of(const std::string& path);
// `glob` is a name, or * and an ending. Nothing matches an empty one.
bool matches(const std::string& path, const std::string& glob);

// A check of the file or folder `target`. All paths are relative to the snapshot.
struct Question {
  std::string target{};
  std::string only{};
  bool no_manifest = false;
  std::string chosen{};     // the bytes of the manifest given to --manifest
  std::string chosen_of{};  // the folder that it was made of
};

struct Expectation {
  PathSet bad{};
  PathSet ungoverned{};
  Records promised{};  // what each listed file should hold
  size_t considered = 0;
  size_t files = 0;  // present, or listed and absent
};

class Model {
 public:
  // `manifest` are the bytes that were written for the file or folder `target`.
  void learn(const std::string& manifest, const Snapshot& snapshot, const std::string& target,
             const std::string& exclude);
  bool knows(const std::string& manifest) const { return promises_.contains(manifest); }
  Expectation expect(const Snapshot& snapshot, const Question& question) const;

 private:
  Expectation gather_promises(const Snapshot& snapshot, const Question& question) const;
  struct Promise {
    Records files{};  // the path is empty for a single file
    PathSet empty_folders{};
    std::string exclude{};
  };
  struct Placed {
    const Promise* promise = nullptr;
    std::string base{};
    bool operator==(const Placed&) const = default;
  };

  Placed governor(const Snapshot& snapshot, const Question& question, const std::string& path) const;
  Placed above(const Snapshot& snapshot, const std::string& target) const;
  Placed at(const Snapshot& snapshot, const std::string& manifest, const std::string& base) const;
  std::vector<Placed> candidates(const Snapshot& snapshot, const Question& question) const;

  std::map<std::string, Promise> promises_;
};

}  // namespace dsverify::test
