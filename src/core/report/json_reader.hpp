// The JSON of a check, there and back.
#pragma once

#include <array>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "dsverify/report.hpp"

namespace dsverify::report {

// By their names in JSON.
constexpr auto kNumbersOfFinding = std::to_array<std::pair<const char*, std::optional<uint64_t> Finding::*>>(
    {{"count", &Finding::count},
     {"total", &Finding::total},
     {"expected", &Finding::expected},
     {"actual", &Finding::actual},
     {"page", &Finding::page},

     {"offset", &Finding::offset},
     {"length", &Finding::length}});

// What to_json() gives for a shard: with all that it takes to read each finding back as it was.
std::string to_lossless_json(const Report& report);

class NotAReport : public std::runtime_error {
 public:
  explicit NotAReport(Reason why) : std::runtime_error("not a report"), reason(why) {}

  Reason reason;
};

// One lossless report, or several one after another. Throws NotAReport.
std::vector<Report> read_reports(std::string_view text);

}  // namespace dsverify::report
