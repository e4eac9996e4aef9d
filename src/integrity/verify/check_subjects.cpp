#include "integrity/verify/check_subjects.hpp"

#include "formats/container/sequence.hpp"
#include "integrity/verify/by_bytes.hpp"
#include "integrity/verify/by_records.hpp"
#include "integrity/verify/own_rules.hpp"
#include "integrity/verify/portion.hpp"
#include "integrity/verify/strategy.hpp"

namespace dsverify::verify {
namespace {

Examined judge_by_survey(Exam& exam) {
  const Subject& subject = exam.subject();
  const container::Survey& survey = subject.survey;
  if (subject.held_to_bytes()) {
    // The right size rules out a cut. Without one, the format's own rules have to.
    if (!subject.item.lacks_listed_size()) return {};
    exam.findings().add(survey.notes);
  }
  if (survey.access == container::Access::kNone || !exam.open()) return {};
  if (survey.as_listed && exam.file().size() >= subject.item.expected->pages->covered) {
    exam.excuse_as_source();
  } else if (!exam.findings().has_errors()) {
    exam.findings().add(survey.container->judge_quickly(exam.file()));
  }
  return {};
}

Examined follow(Strategy strategy, Exam& exam, Judge& judge, const CheckOptions& options, StopPolicy& stop) {
  switch (strategy) {
    case Strategy::kNothingMore: break;
    case Strategy::kReadThrough: container::read_through(exam.file(), exam.plan()); break;
    case Strategy::kOwnRules: return check_by_own_rules(exam, judge);
    case Strategy::kBytes: return compare_bytes(exam, options, stop);
    case Strategy::kBytesAndDecode: return compare_bytes_and_decode(exam, judge, options, stop);
    case Strategy::kAllLost: return lose_all_records(exam);
    case Strategy::kPagesOnly: return compare_pages(exam, options, stop);
    case Strategy::kSweepThenWalk: return sweep_then_walk(exam, judge, options, stop);
    case Strategy::kWalk: return walk_and_compare(exam, judge, options);
  }
  return {};
}

Examined examine(Strategy strategy, Exam& exam, Judge& judge, const CheckOptions& options, StopPolicy& stop) {
  const Subject& subject = exam.subject();
  if (subject.left_to_others) return options.sample ? judge_by_survey(exam) : Examined{};
  if (!exam.open()) return {};
  Examined examined;
  const auto follow_strategy = [&] {
    load_while_reading(exam, judge, examined.phases,
                       [&] { examined = follow(strategy, exam, judge, options, stop); });
  };
  if (subject.item.expected == nullptr) {
    follow_strategy();
  } else if (consult(exam.run(), subject.item.manifest->path, follow_strategy)) {
    examined.compared = strategy != Strategy::kNothingMore;
  } else if (subject.is_database() && subject.has_records()) {
    // The manifest has failed, and a database can still be held to its own rules.
    examined = check_by_own_rules(exam, judge);
  } else {
    return {};
  }
  examined.finished = true;
  return examined;
}

// Damage in one shard's part can reach records in another's, so only the whole file says what one check
// would.
bool calls_for_the_whole(Exam& exam, const Examined& examined, const CheckOptions& options) {
  if (!exam.subject().divided || !Portion(options).is_shard() || options.fail_fast) return false;
  return has_damage(exam.findings().causes()) || (examined.extents && !examined.extents->all_match());
}

}  // namespace

Covered check_subjects(Run& run, std::span<Subject> subjects, Judge& judge, const CheckOptions& options,
                       StopPolicy& stop) {
  const Demands demands{.records = options.records, .decode = judge.decodes_records()};
  const auto takes_every_thread = [&](const Subject& subject) {
    const bool swept = choose_strategy(subject, demands) == Strategy::kBytes && subject.item.expected->pages;
    return !options.quick && (subject.is_database() || swept) && is_large(subject, run.runtime);
  };
  return examine_all(run, subjects, takes_every_thread, [&](Exam& exam) -> SecondHalf {
    if (options.quick && !exam.subject().must_be_read)
      return [examined = judge_by_survey(exam)] { return examined; };
    const Strategy strategy = choose_strategy(exam.subject(), demands);
    Examined examined = stop.should_stop() ? Examined{} : examine(strategy, exam, judge, options, stop);
    if (calls_for_the_whole(exam, examined, options)) {
      exam.take_whole();
      examined = examine(strategy, exam, judge, options, stop);
    }
    return [&, examined]() mutable {
      if (!stop.should_stop()) return std::move(examined);
      // An earlier subject has an error. How far this one had come by then is left out, as a matter of
      // chance.
      exam.start_over();
      return judge_by_survey(exam);
    };
  });
}

}  // namespace dsverify::verify
