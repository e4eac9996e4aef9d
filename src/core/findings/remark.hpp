#pragma once

#include "dsverify/finding.hpp"

namespace dsverify {

// A reason, and the values that go into its words. Only core/report has the words.
struct Remark {
  static Remark of(Reason reason, const std::vector<std::string>& values);
  std::vector<std::string_view> values() const;
  explicit operator bool() const { return reason != Reason::kNone || !detail.empty(); }

  Reason reason = Reason::kNone;
  std::string detail{};  // the values, with a NUL between each two
};

Finding finding_with(Cause cause, std::string_view path, Remark remark);

}  // namespace dsverify
