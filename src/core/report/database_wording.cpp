// Findings about a database: its structure, and how its records stand to the manifest.
#include <fmt/format.h>

#include "core/report/facts.hpp"
#include "core/report/phrases.hpp"
#include "dsverify/render.hpp"

namespace dsverify::report {
namespace {

using enum Cause;
using fmt::format;

// For a database whose bytes differ.
Explanation records_match(const Facts& f, const std::string& headline, std::string advice) {
  if (f.in_part) return {headline + " every record in the part that was checked matches"};
  return {headline + " every record matches", {}, {std::move(advice)}};
}

Explanation truncated(const Facts& f) {
  Lines details = f.fat32();
  if (!f.finding.count) {
    details.emplace_back(
        "A full check names the lost records. Readers die with \"Bus error\" on reaching one.");
  } else if (f.count == 0) {
    details.emplace_back("No record is lost, but writing to it or compacting it can fail.");
  } else {
    details.push_back(
        f.records("is", "are") + " lost" +
        (f.finding.examples.empty() ? "." : ", from " + name_of(f.finding.examples[0]) + " on"));
    details.emplace_back("A reader will die with \"Bus error\" when it reaches one of them.");
  }
  return {f.arrived(), details, {f.copy_again()}};
}

Lines broken_rule(const Facts& f) {
  std::string line = format("Page {} breaks the rule that {}", number(f.finding.page.value_or(0)), f.detail);
  if (f.finding.actual)
    line += ": found " + number(f.actual) + (f.finding.expected ? ", against " + number(f.expected) : "");
  const uint64_t faults = f.finding.faults.value_or(1);
  return {line + (faults > 1 ? format(" ({} in all).", counted(faults, "fault")) : ".")};
}

Lines stale_or_damaged(const Facts& f) {
  if (!f.finding.commits) return {f.copy_again()};
  const auto [listed, found] = *f.finding.commits;
  if (found < listed) {
    return {
        format(
            "It is at commit {} and the manifest at {}: an older state, a compacted copy or another build.",
            found, listed),
        f.copy_again()};
  }
  return {
      format("The manifest is stale: it was made at commit {}, and the database is at {}.", listed, found),
      "If the change was meant, " + f.renew(" this where it was made")};
}

}  // namespace

std::vector<Wording> database_wordings() {
  return {
      {kTruncated, truncated},
      {kNotLmdb,
       [](const Facts& f) -> Explanation {
         return {format("{} is not an LMDB database: {}", f.path,
                        f.detail.empty() ? "it lacks LMDB's magic number" : f.detail),
                 f.affected("lost"),
                 {"Put the real file in its place, then run: dsverify check " + f.dataset}};
       }},
      {kZeroedTail,
       [](const Facts& f) -> Explanation {
         return {format("{} ends in {} of zeros, from byte {} on", f.path, size(f.finding.length.value_or(0)),
                        number(f.finding.offset.value_or(0))),
                 f.count == 0 ? Lines{"No record is lost, but writing to it or compacting it can fail."}
                              : f.affected("lost"),
                 {"An interrupted download or copy leaves this: the full length, and part of the data.",
                  f.copy_again()}};
       }},
      {kStructure,
       [](const Facts& f) -> Explanation {
         return {f.path + " has a broken structure",
                 broken_rule(f) + f.affected("damaged or out of reach"),
                 {f.copy_again()}};
       }},
      {kRefusedByLiblmdb,
       [](const Facts& f) -> Explanation {
         return {format("liblmdb refuses to open {}: {}", f.path, f.detail), {}, {f.copy_again()}};
       }},
      {kTreeFlags,
       [](const Facts& f) -> Explanation {
         return {format("{}: {} has the flags {:#x}, not the manifest's {:#x}", f.path,
                        f.detail.empty() ? "the main tree" : "the tree " + f.detail, f.actual, f.expected),
                 {"Readers would compare its keys differently, and miss them."},
                 {f.copy_again()}};
       }},
      {kRecordCorrupt,
       [](const Facts& f) -> Explanation {
         return {format("{}: {} from the manifest", f.path, f.records("differs", "differ")),
                 list_examples(f.finding), stale_or_damaged(f)};
       }},
      {kRecordMissing,
       [](const Facts& f) -> Explanation {
         return {format("{}: {} missing", f.path, f.records("is", "are")), list_examples(f.finding),
                 stale_or_damaged(f)};
       }},
      {kRecordExtra,
       [](const Facts& f) -> Explanation {
         return {format("{}: {} not in the manifest", f.path, f.records("is", "are")),
                 list_examples(f.finding), stale_or_damaged(f)};
       }},
      {kTreeMissing,
       [](const Facts& f) -> Explanation {
         return {f.path + " lacks an empty named tree that the manifest lists", list_examples(f.finding),
                 stale_or_damaged(f)};
       }},
      {kTreeExtra,
       [](const Facts& f) -> Explanation {
         return {f.path + " has an empty named tree that the manifest does not list",
                 list_examples(f.finding), stale_or_damaged(f)};
       }},
      {kKeyOrder,
       [](const Facts& f) -> Explanation {
         return {f.path + " has keys out of order, so lookups can miss them",
                 broken_rule(f) + f.affected("out of place"),
                 {"If its writer set a custom comparator, which is rare, add --ignore key-order.",
                  "If not: " + f.copy_again()}};
       }},
      {kPagesCorrupt,
       [](const Facts& f) -> Explanation {
         return {
             format("{} differs from the manifest{}", f.path, byte_range(f.finding)), {}, {f.copy_again()}};
       }},
      {kEmptyDatabase,
       [](const Facts& f) -> Explanation {
         return {f.path + " is a database of no records",
                 {},
                 {"Its writer stored nothing, or never committed: see its log. Opening a 0-byte file also "
                  "leaves this."}};
       }},
      {kOrderUnproven,
       [](const Facts& f) -> Explanation {
         return {
             format("{} differs from the manifest{}, though every record matches", f.path,
                    byte_range(f.finding)),
             {"Its keys are in an order of their own, so it cannot be shown that lookups still find them."},
             {f.copy_again()}};
       }},
      {kCompacted,
       [](const Facts& f) -> Explanation {
         return records_match(f, f.path + " is a compacted copy: other bytes, and",
                              "For faster checks, " + f.renew());
       }},
      {kRewritten,
       [](const Facts& f) -> Explanation {
         return records_match(f, f.path + " has been rewritten: other bytes, and",
                              "For faster checks, " + f.renew());
       }},
      {kUnusedSpaceDiffers,
       [](const Facts& f) -> Explanation {
         return records_match(
             f, format("{} differs from the manifest in unused space{};", f.path, byte_range(f.finding)),
             "Training is safe, but distrust whatever changed it.");
       }},
      {kMetaDiffers,
       [](const Facts& f) -> Explanation {
         return {f.path + " is not the file that the manifest describes: compacted, written to or rebuilt",
                 {},
                 {"A full check tells whether its records are the same: dsverify check " + f.dataset}};
       }},
      {kLeakedPages,
       [](const Facts& f) -> Explanation {
         return {format("{} has {} neither in use nor free", f.path, counted(f.actual, "page")),
                 {},
                 {"This wastes space and harms no reader."}};
       }},
      {kForeignFormat,
       [](const Facts& f) -> Explanation {
         const std::string headline = format("{} was written by {}", f.path, f.detail);
         if (f.finding.reason == Reason::kLmdb10Writer)
           return {headline,
                   {},
                   {"py-lmdb 3 opens it. Readers that are built on LMDB 0.9, such as older py-lmdb, do not.",
                    "For those, convert it with mdb_dump from 1.0 and mdb_load from 0.9."}};
         return {headline,
                 {},
                 {"Readers of another version, word size or byte order call it \"not an LMDB file\".",
                  "mdb_dump there and mdb_load here convert it."}};
       }},
      {kPagesOnly,
       [](const Facts& f) -> Explanation {
         return {format("{} {}: it can be compared by pages alone", f.path, f.detail),
                 {"Its structure and records were not read."}};
       }},
      {kLiblmdbNotAsked,
       [](const Facts& f) -> Explanation {
         return {
             format("liblmdb could not open {} on this machine, for a second opinion: {}", f.path, f.detail)};
       }},
  };
}

}  // namespace dsverify::report
