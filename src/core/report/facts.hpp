// What the wording of every cause starts from, and the phrases that several causes share.
#pragma once

#include "core/report/wording.hpp"

namespace dsverify::report {

// A finding's fields, escaped and with their defaults, and what its report allows us to advise.
struct Facts {
  Facts(const Finding& given, const Report& report);

  // "3 of 10 records are"
  std::string records(std::string_view one, std::string_view many) const;
  // How many records are in this state, and the first of them.
  Lines affected(std::string_view state) const;
  // The headline of a file that is too short, and a hint if FAT32 is to blame.
  std::string arrived() const;
  Lines fat32() const;
  std::string copy_again() const;
  // The last line of advice on what clean mends. There is none once clean has tried.
  Lines take_out() const;
  // Completes "If that was meant, ...".
  std::string renew(std::string_view where = "") const;

  const Finding& finding;
  const Report& whole;
  std::string dataset;  // as a word for the shell
  std::string path;
  std::string detail;
  uint64_t count;
  uint64_t expected;
  uint64_t actual;
  bool repairable;
  bool renewable;
  bool in_part;  // only a sample or some shards were checked
};

Lines operator+(Lines lines, const Lines& more);

// Says that one file, or some records of a container, do something: in the singular and the plural.
Explanation of_samples(const Finding& finding, std::string_view one, std::string_view many, Lines advice);

struct Wording {
  Cause cause;
  Explanation (*explain)(const Facts&);
};

// One table for each topic. Each cause is in exactly one.
std::vector<Wording> container_wordings();
std::vector<Wording> database_wordings();
std::vector<Wording> file_wordings();
std::vector<Wording> gpu_wordings();
std::vector<Wording> keeping_wordings();
std::vector<Wording> loader_wordings();
std::vector<Wording> recovery_wordings();
std::vector<Wording> run_wordings();
std::vector<Wording> sample_wordings();

const std::vector<Wording>& all_wordings();

}  // namespace dsverify::report
