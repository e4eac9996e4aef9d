// Pairs a dataset's files with the entries of its manifests. It reads nothing and reports nothing.
#pragma once

#include <map>
#include <set>

#include "integrity/verify/inventory.hpp"

namespace dsverify::verify {

class RollCall {
 public:
  RollCall(Run& run, const Manifests& manifests, const Selection& selection);

  bool selects(Bytes path) const;
  // What lies in a folder that could not be listed is unverified, not missing.
  bool is_hidden(Bytes path) const;
  // Whether a readable manifest speaks for the path.
  bool is_governed(Bytes path) const;
  // Whether the source was let off this cause.
  bool excuses(Cause cause, Bytes path) const;

  Run& run;
  const Manifests& manifests;
  const Selection& selection;

  std::vector<Item> items;  // to be checked
  std::map<std::string, Item> missing;
  std::map<std::string, const File*> extras;
  std::vector<const File*> ungoverned;     // among the items
  std::vector<const File*> in_other_form;  // among the items: their names changed Unicode form
  uint64_t hidden = 0;                     // listed files

 private:
  void match_entries();
  std::vector<const manifest::Entry*> match(const Manifest& manifest,
                                            std::span<const manifest::Entry> entries);
  void note_absent(const Item& item);
  bool is_bookkeeping(const std::string& path) const;
  void set_aside_extras();
  void pair_unicode_forms();

  std::set<std::string, std::less<>> unreadable_;
};

struct Move {
  std::string from;
  const File* to;
};

// The missing files whose bytes an extra one has. It reads those that could.
std::vector<Move> trace_moves(const RollCall& roll);

// These report what a roll call shows, in this order. Each takes what it has explained off the lists of
// missing and extra files, and returns how many listed files it has reported as absent.
uint64_t report_moves(RollCall& roll);
void report_oddities(const RollCall& roll);
uint64_t report_stand_ins(RollCall& roll);
uint64_t report_missing_and_extra(RollCall& roll);
void report_folders(const RollCall& roll);
void report_strays(const RollCall& roll);

}  // namespace dsverify::verify
