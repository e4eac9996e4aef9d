// Numbers and names as people read them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "dsverify/report.hpp"

namespace dsverify::report {

// 41,203
std::string number(uint64_t value);
// "1 record", "2 records"
std::string counted(uint64_t value, std::string_view noun);
// "15.0 GB", in powers of 1,000
std::string size(uint64_t bytes);
// "3 ms", "4.1 s", "2 min 5 s"
std::string duration(double seconds);

// The name itself, or "" in quotation marks if it is empty, so that it is seen.
std::string_view or_empty_quotes(std::string_view name);

// One word for a POSIX shell that no command will take for an option.
std::string shell_word(std::string_view path);

std::string_view name_of(Severity severity);
std::string_view name_of(Verdict verdict);

}  // namespace dsverify::report
