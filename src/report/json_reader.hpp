// Reads back what to_json() wrote for a check. Findings keep their messages as worded.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "dsverify/report.hpp"

namespace dsverify::report {

// Those of a finding's fields that JSON has, by their names there.
constexpr auto kNumbersOfFinding = std::to_array<std::pair<const char*, std::optional<uint64_t> Finding::*>>(
    {{"count", &Finding::count},
     {"total", &Finding::total},
     {"expected", &Finding::expected},
     {"actual", &Finding::actual},
     {"page", &Finding::page},
     {"offset", &Finding::offset},
     {"length", &Finding::length}});

// One report, or several one after another. Throws std::runtime_error.
std::vector<Report> read_reports(std::string_view text);

}  // namespace dsverify::report
