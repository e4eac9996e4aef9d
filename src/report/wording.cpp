#include "report/wording.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "dsverify/render.hpp"
#include "report/gpu_text.hpp"
#include "report/phrases.hpp"

namespace dsverify::report {
namespace {

using enum Cause;
using fmt::format;

constexpr uint64_t kLargestFat32File = (uint64_t{1} << 32) - 1;
constexpr size_t kLongestShownKey = 120;

Lines operator+(Lines lines, const Lines& more) {
  lines.insert(lines.end(), more.begin(), more.end());
  return lines;
}

// A new manifest of this copy would take for right whatever damage it has, seen or not.
bool may_renew_manifest(const Report& report) {
  return report.own_manifest && report.coverage.complete &&
         std::all_of(report.findings.begin(), report.findings.end(), [](const Finding& finding) {
           return finding.severity >= Severity::kWarning || finding.cause == kFileExtra ||
                  finding.cause == kFileMoved ||
                  (finding.commits && finding.commits->found > finding.commits->manifest);
         });
}

class Wording {
 public:
  Wording(const Finding& finding, const Report& report)
      : f_(finding),
        dataset_(shell_word(report.dataset)),
        repairable_(report.dataset_id && !finding.commits),
        renewable_(may_renew_manifest(report)),
        in_part_(report.coverage.sample || report.shard),
        path_(finding.path.empty() ? "the dataset" : printable(finding.path)),
        detail_(printable(finding.detail)),
        count_(finding.count.value_or(0)),
        expected_(finding.expected.value_or(0)),
        actual_(finding.actual.value_or(0)) {}

  Explanation explain() const {
    if (f_.cause <= kEmptyDatabase) return of_damaged_database();
    if (f_.cause <= kIdMismatch) return of_damaged_files();
    return f_.cause <= kOutOfResources ? of_doubt() : of_oddity();
  }

 private:
  std::string records(std::string_view one, std::string_view many) const {
    const std::string share = f_.total && f_.cause != kRecordExtra
                                  ? format("{} of {}", number(count_), counted(*f_.total, "record"))
                                  : counted(count_, "record");
    return format("{} {}", share, count_ == 1 ? one : many);
  }
  Lines affected(std::string_view state) const {
    if (count_ == 0) return {};
    return Lines{format("{} {}{}", records("is", "are"), state, f_.examples.empty() ? "." : ":")} +
           list_examples(f_);
  }
  std::string copy_again() const {
    if (repairable_) return "Copy only what is wrong: dsverify repair " + dataset_ + " --from SOURCE";
    return "Copy it again from the source, then run: dsverify check --direct " + dataset_;
  }
  std::string renew(std::string_view where = "") const {
    if (!renewable_) return "make the manifest again at the source.";
    return format("run{}: dsverify manifest --overwrite {}", where, dataset_);
  }
  // For a database whose bytes differ.
  Explanation records_match(const std::string& headline, std::string advice) const {
    if (in_part_) return {headline + " every record in the part that was checked matches"};
    return {headline + " every record matches", {}, {std::move(advice)}};
  }

  std::string arrived() const {
    const uint64_t percent = expected_ == 0 ? 0 : static_cast<uint64_t>(100.0L * actual_ / expected_ + 0.5L);
    if (percent == 100 || size(actual_) == size(expected_)) {
      return format("{} is truncated: the last {} of {} did not arrive", path_, size(expected_ - actual_),
                    size(expected_));
    }
    return format("{} is truncated: {} of {} arrived ({}%)", path_, size(actual_), size(expected_), percent);
  }
  Lines fat32() const {
    if (actual_ != kLargestFat32File) return {};
    return {"It ends at 4 GiB less one byte, the most that FAT32 holds: use an exFAT or ext4 drive."};
  }

  Explanation truncated() const {
    Lines details = fat32();
    if (!f_.count) {
      details.emplace_back(
          "A full check names the lost records. Readers die with \"Bus error\" on reaching one.");
    } else if (count_ == 0) {
      details.emplace_back("No record is lost, but writing to it or compacting it can fail.");
    } else {
      details.push_back(records("is", "are") + " lost" +
                        (f_.examples.empty() ? "." : ", from " + name_of(f_.examples[0]) + " on"));
      details.emplace_back("A reader will die with \"Bus error\" when it reaches one of them.");
    }
    return {arrived(), details, {copy_again()}};
  }

  Lines broken_rule() const {
    std::string line = format("Page {} breaks the rule that {}", number(f_.page.value_or(0)), detail_);
    if (f_.actual)
      line += ": found " + number(actual_) + (f_.expected ? ", against " + number(expected_) : "");
    const uint64_t faults = f_.faults.value_or(1);
    return {line + (faults > 1 ? format(" ({} in all).", counted(faults, "fault")) : ".")};
  }

  Lines stale_or_damaged() const {
    if (!f_.commits) return {copy_again()};
    const auto [listed, found] = *f_.commits;
    if (found < listed) {
      return {
          format(
              "It is at commit {} and the manifest at {}: an older state, a compacted copy or another build.",
              found, listed),
          copy_again()};
    }
    return {
        format("The manifest is stale: it was made at commit {}, and the database is at {}.", listed, found),
        "If the change was meant, " + renew(" this where it was made")};
  }

  Explanation of_damaged_database() const {
    const Lines examples = list_examples(f_);
    switch (f_.cause) {
      case kTruncated: return truncated();
      case kNotLmdb:
        return {format("{} is not an LMDB database: {}", path_,
                       detail_.empty() ? "it lacks LMDB's magic number" : "it is " + detail_),
                affected("lost"),
                {"Put the real file in its place, then run: dsverify check " + dataset_}};
      case kReadError:
        return {format("{} cannot be read{}: {}", path_, byte_range(f_), detail_),
                affected("unreadable"),
                {"The drive or the network is failing: see dmesg, and copy the source to another place."}};
      case kCannotRead: return {format("{} could not be read: {}", path_, detail_), affected("unverified")};
      case kZeroedTail:
        return {format("{} ends in {} of zeros, from byte {} on", path_, size(f_.length.value_or(0)),
                       number(f_.offset.value_or(0))),
                count_ == 0 ? Lines{"No record is lost, but writing to it or compacting it can fail."}
                            : affected("lost"),
                {"An interrupted download or copy leaves this: the full length, and part of the data.",
                 copy_again()}};
      case kStructure:
        return {path_ + " has a broken structure",
                broken_rule() + affected("damaged or out of reach"),
                {copy_again()}};
      case kRefusedByLiblmdb:
        return {format("liblmdb refuses to open {}: {}", path_, detail_), {}, {copy_again()}};
      case kTreeFlags:
        return {format("{}: {} has the flags {:#x}, not the manifest's {:#x}", path_,
                       detail_.empty() ? "the main tree" : "the tree " + detail_, actual_, expected_),
                {"Readers would compare its keys differently, and miss them."},
                {copy_again()}};
      case kRecordCorrupt:
        return {format("{}: {} from the manifest", path_, records("differs", "differ")), examples,
                stale_or_damaged()};
      case kRecordMissing:
        return {format("{}: {} missing", path_, records("is", "are")), examples, stale_or_damaged()};
      case kRecordExtra:
        return {format("{}: {} not in the manifest", path_, records("is", "are")), examples,
                stale_or_damaged()};
      case kTreeMissing:
        return {path_ + " lacks an empty named tree that the manifest lists", examples, stale_or_damaged()};
      case kTreeExtra:
        return {path_ + " has an empty named tree that the manifest does not list", examples,
                stale_or_damaged()};
      case kKeyOrder:
        return {path_ + " has keys out of order, so lookups can miss them",
                broken_rule() + affected("out of place"),
                {"If its writer set a custom comparator, which is rare, add --ignore key-order.",
                 "If not: " + copy_again()}};
      case kPagesCorrupt:
        return {format("{} differs from the manifest{}", path_, byte_range(f_)), {}, {copy_again()}};
      default:
        return {path_ + " is a database of no records",
                {},
                {"Its writer stored nothing, or never committed: see its log. Opening a 0-byte file also "
                 "leaves this."}};
    }
  }

  Explanation of_damaged_files() const {
    const Lines recopy = {copy_again()};
    switch (f_.cause) {
      case kFileTruncated: return {arrived(), fat32(), recopy};
      case kFileCorrupt:
        if (f_.actual)
          return {
              format("{} has changed: it has {}, not {}", path_, counted(actual_, "byte"), number(expected_)),
              {},
              recopy};
        return {format("{} has changed: its bytes differ from the manifest{}", path_, byte_range(f_)),
                {},
                recopy};
      case kFileMissing:
        return {path_ + " is missing" + (count_ != 0 ? ", with its " + counted(count_, "record") : ""),
                {},
                recopy};
      case kFileMoved:
        return {format("{} has moved to {}", path_, detail_),
                {},
                {"Move it back, or if that was meant, " + renew()}};
      case kDataFileMissing:
        if (detail_.empty()) return {path_ + " is missing, though its lock.mdb is there", {}, recopy};
        return {format("{} is missing, and {} is beside its lock.mdb", path_, detail_),
                {},
                {"Downloads from Google Drive rename large files. Rename it to data.mdb."}};
      case kFolderMissing:
        return {format("the empty folder {} is missing", path_),
                {},
                {"Loaders number classes by folder, so labels can shift. Create it again."}};
      case kBrokenImageLink:
        return {path_ + " is a link that leads nowhere", {}, {"Restore its target, or remove it."}};
      case kFileExtra:
        return {path_ + " is not in the manifest, and a loader would pick it up",
                {},
                {"Remove it, or if it belongs, " + renew()}};
      case kEmptyFolder:
        return {"the dataset has no files", {}, {"Is the path right, and is the drive mounted?"}};
      default:
        return {"this is other data than --expect-id names",
                {"found    " + detail_, "expected " + name_of(f_.examples.at(0))}};
    }
  }

  Explanation no_manifest() const {
    const Lines advice = {"Run `dsverify manifest` where the data was made, and copy its file here too.",
                          "To accept a check without one, add --no-manifest."};
    if (!f_.path.empty()) return {"there is no manifest at " + path_, {}, {advice[0]}};
    const Lines unseen = {"A changed byte inside a value or a file can go unseen."};
    if (!f_.count) return {"there is no manifest, so contents were not compared", unseen, advice};
    return {format("no manifest covers {} of {}", number(count_), counted(f_.total.value_or(0), "file")),
            list_examples(f_) + unseen, advice};
  }

  Explanation of_doubt() const {
    switch (f_.cause) {
      case kNoManifest: return no_manifest();
      case kManifestDamaged:
        return {format("the manifest {} cannot be used: {}", path_, detail_),
                {},
                {"Copy the manifest again from the source."}};
      case kChanged:
        return {path_ + " changed during the check: it is being written right now",
                {},
                {"Wait for the writer or the copy to finish, then check again."}};
      case kOrderUnproven:
        return {
            format("{} differs from the manifest{}, though every record matches", path_, byte_range(f_)),
            {"Its keys are in an order of their own, so it cannot be shown that lookups still find them."},
            {copy_again()}};
      case kNothingSelected:
        return {"--only matches no file", {}, {"Globs are held against paths relative to the dataset."}};
      case kShardsIncomplete:
        return {f_.path.empty() ? detail_ : format("{} does not count as a shard: {}", path_, detail_),
                {},
                {"Run every shard again on one copy, with the same options and --json."}};
      case kCannotWrite:
        return {format("{} could not be written: {}", path_, detail_),
                {},
                {"Nothing was left there. -o FILE chooses another place."}};
      case kCannotSpill:
        return {format("scratch space in {} failed: {}", path_, detail_),
                {},
                {"Large databases are sorted on disk. --tmp-dir DIR chooses another place."}};
      default: return {"the check could not finish: " + detail_, {}, {"Fewer --threads need less memory."}};
    }
  }

  Explanation of_oddity() const {
    switch (f_.cause) {
      case kCompacted:
        return records_match(path_ + " is a compacted copy: other bytes, and",
                             "For faster checks, " + renew());
      case kRewritten:
        return records_match(path_ + " has been rewritten: other bytes, and",
                             "For faster checks, " + renew());
      case kUnusedSpaceDiffers:
        return records_match(format("{} differs from the manifest in unused space{};", path_, byte_range(f_)),
                             "Training is safe, but distrust whatever changed it.");
      case kMetaDiffers:
        return {path_ + " is not the file that the manifest describes: compacted, written to or rebuilt",
                {},
                {"A full check tells whether its records are the same: dsverify check " + dataset_}};
      case kLeakedPages:
        return {format("{} has {} neither in use nor free", path_, counted(actual_, "page")),
                {},
                {"This wastes space and harms no reader."}};
      case kForeignFormat:
        return {format("{} was written by {}", path_, detail_),
                {},
                {"Readers of another version, word size or byte order call it \"not an LMDB file\".",
                 "mdb_dump there and mdb_load here convert it."}};
      case kPagesOnly:
        return {format("{} {}: it can be compared by pages alone", path_, detail_),
                {"Its structure and records were not read."}};
      case kHarmlessExtra: return {path_ + " is not in the manifest"};
      case kFolderExtra:
        return {format("the empty folder {} is not in the manifest", path_),
                {},
                {"Loaders number classes by folder, so labels can shift."}};
      case kUnicodeForm:
        return {format("{} changed Unicode form, as on macOS", counted(count_, "file name")),
                list_examples(f_),
                {"Their contents were compared. A list that names them will no longer find them."}};
      case kStrayFile: return {path_ + " " + detail_, {}, {"Remove it."}};
      case kSkipped: return {format("{} was skipped: it is {}", path_, detail_)};
      case kCacheNotBypassed:
        return {"this file system cannot bypass its cache, so --direct may have read memory"};
      default:
        return {
            format("liblmdb could not open {} on this machine, for a second opinion: {}", path_, detail_)};
    }
  }

  const Finding& f_;
  std::string dataset_;
  bool repairable_;
  bool renewable_;
  bool in_part_;
  std::string path_;
  std::string detail_;
  uint64_t count_;
  uint64_t expected_;
  uint64_t actual_;
};

// It was escaped when it was written, but comes from a file: all but its backslashes are escaped again.
Explanation as_worded(std::string_view message) {
  Lines lines;
  for (const Line& line : lines_of(message)) {
    std::string& text = lines.emplace_back(printable(line.text));
    for (size_t at = 0; (at = text.find("\\\\", at)) != std::string::npos; ++at) text.erase(at, 1);
  }
  return lines.empty() ? Explanation{} : Explanation{lines[0], {lines.begin() + 1, lines.end()}};
}

}  // namespace

std::string byte_range(const Finding& finding) {
  if (!finding.offset || !finding.length) return "";
  return format(" between bytes {} and {}", number(*finding.offset),
                number(*finding.offset + *finding.length));
}

std::string name_of(const Example& example) {
  const std::string_view name = example.name;
  std::string text =
      printable(name.substr(0, kLongestShownKey)) + (name.size() > kLongestShownKey ? "..." : "");
  return example.database.empty() ? text : printable(example.database) + "/" + text;
}

Lines list_examples(const Finding& finding) {
  if (finding.examples.empty()) return {};
  const bool reasons = !finding.examples[0].detail.empty();
  Lines lines;
  for (const Example& example : finding.examples) {
    lines.push_back(name_of(example) + (example.detail.empty() ? "" : ": " + printable(example.detail)));
  }
  const uint64_t count = finding.count.value_or(0);
  if (count > lines.size()) lines.push_back(format("and {} more", number(count - lines.size())));
  return reasons ? lines : Lines{format("{}", fmt::join(lines, ", "))};
}

Explanation explain(const Finding& finding, const Report& report) {
  if (!finding.message.empty()) return as_worded(finding.message);
  if (!finding.remainder) {
    for (const auto part : {explain_samples, explain_gpu, explain_recovery}) {
      if (std::optional<Explanation> explanation = part(finding)) return std::move(*explanation);
    }
    return Wording(finding, report).explain();
  }
  return {
      format("and {} like these ({})", counted(finding.count.value_or(0), "more file"), code(finding.cause)),
      finding.severity == Severity::kError ? Lines{"--list-bad FILE names them all."} : Lines{}};
}

}  // namespace dsverify::report
