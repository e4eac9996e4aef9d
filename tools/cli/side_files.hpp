// The files that a command writes beside its report: --list-bad, --resend, --list and --html.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/arguments.hpp"
#include "cli/output_file.hpp"
#include "dsverify/dsverify.hpp"

namespace dsverify::cli {

class SideFiles {
 public:
  // Opens those that were asked for. Throws UsageError.
  explicit SideFiles(const Arguments& arguments);

  bool wants_bad_items() const { return bad_list_ || resend_ || html_; }
  bool wants_changes() const { return change_list_.has_value(); }

  void add(const BadItem& item);
  void add(const Change& change);
  void add(const Report& report, const Options& options);
  // Returns the paths of those that could not be written.
  std::vector<std::string> close();

 private:
  std::optional<OutputFile> bad_list_;
  std::optional<OutputFile> change_list_;
  std::optional<OutputFile> resend_;
  std::optional<OutputFile> html_;
  std::string last_resent_;
  std::vector<Gallery::Bad> bad_for_html_;
  uint64_t bad_items_ = 0;
};

}  // namespace dsverify::cli
