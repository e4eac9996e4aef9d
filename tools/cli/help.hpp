// How --help is laid out.
#pragma once

#include <CLI/App.hpp>

namespace dsverify::cli {

// Once every command is defined. It groups commands and flags by purpose, and gives each command an example.
void arrange_help(CLI::App& app);

}  // namespace dsverify::cli
