// What `run --watch` does with the datasets of a job that has started.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <set>
#include <thread>

#include "commands/watched.hpp"
#include "operations/jobs/snapshot.hpp"

namespace dsverify::commands {

// One thread makes the full check of each dataset, and one checks again the files that change. Both have idle
// priority. A third looks for changes, and surveys a dataset as soon as it sees one, so that a cut does not
// have to wait for a long check.
class Watch {
 public:
  struct News {
    std::optional<Report> report{};  // that of a full check, or one that is no pass
    std::string failure{};           // why there is none
  };

  // The datasets have to outlast it.
  explicit Watch(std::span<const Watched> datasets);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  // Stops the checks that are still running.
  ~Watch();

  std::vector<News> take_news();
  // Asks for a last look, after which only the checks that are due are finished.
  void finish();
  // "damaged" as soon as that is known. Otherwise null until all is finished.
  std::optional<Verdict> verdict() const;
  // A file that has been written to since the watch began, if there is any.
  std::optional<std::string> a_changed_file() const;

 private:
  struct State {
    const Watched& watched;
    std::optional<jobs::Snapshot> snapshot{};  // only the looking thread uses it
    std::set<std::string> unchecked{};         // written to, and not passed since
    bool is_due = false;                       // `unchecked` is worth checking now
    bool last_survey_passed = true;
    bool last_recheck_passed = true;
  };

  void look_until_finished();
  void look_at(State& state);
  void survey(State& state, const std::vector<std::string>& lost);
  void check_all();
  void check_in_full(State& state);
  void recheck_until_finished();
  void recheck(State& state);

  void tell(Report report);
  std::thread start(void (Watch::*work)());

  Monitor monitor_;
  std::deque<State> states_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<News> news_;
  std::optional<std::string> changed_file_;
  bool has_first_look_ = false;
  bool is_finishing_ = false;
  bool has_last_look_ = false;
  bool has_full_checks_ = false;
  bool has_rechecks_ = false;
  bool is_damaged_ = false;
  bool is_in_doubt_ = false;  // a full check could not tell, or a thread has failed

  std::vector<std::thread> threads_;
};

}  // namespace dsverify::commands
