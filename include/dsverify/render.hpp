// Reports as text, JSON and HTML. Keys and paths are escaped, so the results are safe to print.
#pragma once

#include <string>
#include <string_view>

#include "dsverify/gallery.hpp"
#include "dsverify/report.hpp"

namespace dsverify {

// The findings, and the verdict on the last line.
std::string to_text(const Report& report, bool colour = false);
// The first line of a finding, as to_text() gives it.
std::string to_headline(const Finding& finding, bool colour = false);

// Each is one line, without its newline.
std::string to_json(const Report& report);
std::string to_json(const BadItem& item);
std::string to_json(const Change& change);

// One page that needs no other file.
std::string to_html(const Report& report, const Gallery& gallery = {});

// Backslashes are doubled; control characters and bytes that are not UTF-8 become \xNN.
std::string printable(std::string_view bytes);

}  // namespace dsverify
