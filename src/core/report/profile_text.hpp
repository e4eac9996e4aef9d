#pragma once

#include <string>
#include <vector>

#include "dsverify/profile.hpp"

namespace dsverify::report {

// What `inspect` found, as a table for people.
std::string profile_table(const Profile& profile);

// Rows of that table, under a title.
std::string section(std::string_view title, const std::vector<std::string>& lines);
// "cat/1.jpg", or "db/data.mdb:key", escaped.
std::string text_of(const Location& location);

using Histogram = std::vector<std::pair<std::string, uint64_t>>;

}  // namespace dsverify::report
