#include "core/report/wording.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/findings/causes.hpp"
#include "core/report/facts.hpp"
#include "core/report/phrases.hpp"
#include "dsverify/render.hpp"

namespace dsverify::report {
namespace {

using fmt::format;

constexpr size_t kLongestShownKey = 120;

// Of the flaws in annotations, it mends only those that spoil one image. Keys that were counted from the
// wrong number are no loss.
bool clean_would_mend(const Finding& finding) {
  if (finding.cause == Cause::kBadAnnotation || finding.cause == Cause::kListedLabel)
    return finding.path.ends_with(".xml") || finding.reason == Reason::kColumnCount ||
           (!finding.examples.empty() && spoils_one_image(finding.examples[0].reason));
  return has_trait(finding.cause, trait::kCleanable) &&
         !(finding.cause == Cause::kPromisedKey && finding.actual) && finding.cause != Cause::kIndexAbsent;
}

}  // namespace

std::string byte_range(const Finding& finding) {
  if (!finding.offset || !finding.length) return "";
  return format(" between bytes {} and {}", number(*finding.offset),
                number(*finding.offset + *finding.length));
}

std::string name_of(const Example& example) {
  const std::string_view name = or_empty_quotes(example.name);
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

const std::vector<Wording>& all_wordings() {
  static const std::vector<Wording> all = [] {
    std::vector<Wording> joined;
    for (const std::vector<Wording>& topic :
         {container_wordings(), database_wordings(), file_wordings(), gpu_wordings(), keeping_wordings(),
          loader_wordings(), recovery_wordings(), run_wordings(), sample_wordings()})
      joined.insert(joined.end(), topic.begin(), topic.end());
    return joined;
  }();
  return all;
}

Explanation explain(const Finding& finding, const Report& report) {
  if (finding.remainder) {
    return {format("and {} like these ({})", counted(finding.count.value_or(0), "more file"),
                   code(finding.cause)),
            finding.severity == Severity::kError ? Lines{"--list-bad FILE names them all."} : Lines{}};
  }
  for (const Wording& wording : all_wordings()) {
    if (wording.cause != finding.cause) continue;
    const Facts facts(finding, report);
    Explanation explanation = wording.explain(facts);
    if (clean_would_mend(finding)) explanation.advice = explanation.advice + facts.take_out();
    return explanation;
  }
  throw std::logic_error("a cause has no wording");
}

std::vector<Explanation> explain_all(const Report& report) {
  const std::vector<Finding>& findings = report.findings;
  std::vector<Explanation> explanations;
  explanations.reserve(findings.size());
  for (const Finding& finding : findings) explanations.push_back(explain(finding, report));
  for (size_t i = 0; i < findings.size(); ++i) {
    const bool repeated = i + 1 < findings.size() && explanations[i + 1].advice == explanations[i].advice &&
                          findings[i + 1].severity == findings[i].severity;
    if (repeated || findings[i].severity == Severity::kNote) explanations[i].advice.clear();
  }
  return explanations;
}

}  // namespace dsverify::report
