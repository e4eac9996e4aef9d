// Holds a container to the rules of its format, with no manifest to compare it with.
#pragma once

#include "integrity/verify/exam.hpp"

namespace dsverify::verify {

// A walk, and the judge that has been shown its values.
struct Walked {
  container::Walk walk;
  std::unique_ptr<RecordJudge> judge;
  Examined examined;
  bool has_every_key = false;  // so that its layout can be checked
};

// Notes nothing yet.
Walked walk_before_judge(Exam& exam, Judge& judge, container::WalkPlan plan);
// Notes what the walk's rules and its judge have found, and blames the records that are lost.
void apply_own_rules(Exam& exam, Walked& walked);
// Does nothing unless the walk has every key.
void apply_layout(Exam& exam, Walked& walked);

// All three.
Examined check_by_own_rules(Exam& exam, Judge& judge);

// Has a large plain file loaded, if it has a loader, beside the `read` of its bytes. Whichever of the two is
// behind finds them in the page cache.
void load_while_reading(Exam& exam, Judge& judge, std::set<Phase>& phases, const std::function<void()>& read);

}  // namespace dsverify::verify
