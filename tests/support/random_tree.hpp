// A random dataset on disk, and random changes to it.
#pragma once

#include <random>

#include "support/model.hpp"

namespace dsverify::test {

class RandomTree {
 public:
  // Files, databases, shards and links, in folders whose names repeat.
  RandomTree(const fs::path& place, uint64_t seed);

  size_t below(size_t bound) { return random_() % bound; }
  bool one_in(size_t times) { return below(times) == 0; }
  std::string one_of(const std::vector<std::string>& choices) { return choices.at(below(choices.size())); }

  void change();
  // Call it after anything else has written to the tree.
  void look_again() { now = Snapshot::of(root); }
  // Neither is a link, or lies behind one. The file is not a database, and is "" if there is none.
  std::string any_folder();
  std::string any_file();
  bool is_behind_link(const std::string& path) const;
  // Whether it is as its writer left it.
  bool is_pristine(const std::string& path) const;

  const fs::path root;
  const fs::path linked;  // where its links lead
  Snapshot now;

 private:
  std::string new_content(const std::string& name);
  std::string new_database();
  void add_file();
  void add_link();
  void damage(const std::string& path);
  void move_or_remove(const std::string& path);
  std::string any_new_folder();

  std::mt19937_64 random_;
  fs::path scratch_;
  std::set<std::string> pristine_;  // each is an extension and a content
  size_t links_ = 0;
};

}  // namespace dsverify::test
