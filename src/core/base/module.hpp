// Code with heavy dependencies lives in modules, so that the command starts without them.
#pragma once

#include <optional>
#include <string>

namespace dsverify {

struct ModuleEntry {
  void* address = nullptr;
  std::string failure;  // why there is none
};

// The path of a module or a helper. It is looked for in $DSVERIFY_MODULE_DIR if that is set; else by the
// running program, and where it was to be installed.
std::optional<std::string> find_among_modules(const std::string& file);

// Loads dsverify-NAME.so for good, and finds its function dsverify_NAME.
ModuleEntry load_module(const std::string& name);

}  // namespace dsverify
