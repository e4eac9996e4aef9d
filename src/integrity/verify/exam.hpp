// The examination of subjects: each is opened again, read, and seen not to have changed meanwhile.
#pragma once

#include "integrity/verify/judge.hpp"
#include "integrity/verify/sweep.hpp"

namespace dsverify::verify {

// What was done with one subject.
struct Examined {
  std::set<Phase> phases{};
  bool finished = false;    // as far as it is ours
  bool compared = false;    // with a manifest, or hashed for one
  bool keys_known = false;  // by a walk, or from the manifest alone: findings can say "3 of 10 records"
  std::optional<ExtentMap> extents{};
  std::optional<uint64_t> records{};  // if they were counted without a manifest
  std::optional<uint64_t> samples{};
  std::optional<std::string> page_digest{};  // if it was computed
};

// One subject, with its findings held back until conclude().
class Exam {
 public:
  Exam(Run& run, Subject& subject);

  Run& run() const { return run_; }
  const Subject& subject() const { return subject_; }
  FileFindings& findings() { return *findings_; }
  Loaded& loaded() { return loaded_; }

  // False if it cannot be read, or is no longer what was surveyed. Findings then say so.
  bool open();
  // Once open() has succeeded.
  const io::File& file() const { return *file_; }

  // A plan that reads only what is ours.
  container::WalkPlan plan() const;
  // What the manifest's source was let off, its copy is too: all of it, or what has a trait.
  void excuse_as_source(Traits trait = 0);
  // Drops all that was found since the survey.
  void start_over();
  // Starts over, with every extent as ours.
  void take_whole();
  // Under --fail-fast: the rest of it is left unread.
  void stop_early(StopPolicy& stop);

  // Whether the file was written to or replaced while it was read. The answer holds until it is read again.
  bool has_changed();
  Covered conclude(const Examined& examined);

 private:
  void annotate(const Examined& examined, std::optional<uint64_t> records);
  void draw_map(const Examined& examined);
  Marks marks_for(const Examined& examined) const;

  Run& run_;
  Subject& subject_;
  Loaded loaded_;
  std::unique_ptr<FileFindings> findings_;
  std::unique_ptr<io::File> file_;
  bool replaced_ = false;
  bool stopped_early_ = false;
  std::optional<uint64_t> unchanged_after_;  // so many reads
};

// The first half of an examination may run beside those of other subjects. It returns the second, which
// runs in the subjects' order.
using SecondHalf = std::function<Examined()>;
using Examination = std::function<SecondHalf(Exam&)>;

// A subject that `takes_every_thread` is examined alone, so that a disk sees one stream.
Covered examine_all(Run& run, std::span<Subject> subjects,
                    const std::function<bool(const Subject&)>& takes_every_thread,
                    const Examination& examine);

// Whether it has enough extents to keep every thread busy.
bool is_large(const Subject& subject, const Runtime& runtime);

}  // namespace dsverify::verify
