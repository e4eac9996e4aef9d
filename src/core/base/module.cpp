#include "core/base/module.hpp"

#include <dlfcn.h>

#include <cerrno>
#include <filesystem>
#include <vector>

#include "core/base/machine.hpp"

namespace dsverify {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> module_folders() {
  if (const std::string chosen = variable("DSVERIFY_MODULE_DIR"); !chosen.empty()) return {chosen};
  std::error_code ignored;
  fs::path program = fs::read_symlink("/proc/self/exe", ignored);
  // A bare root has no /proc.
  if (program.empty()) program = program_invocation_name;
  const fs::path beside = program.parent_path();
  if (!beside.is_absolute()) return {fs::path(DSVERIFY_PREFIX) / DSVERIFY_MODULE_SUBDIR};
  return {beside, beside / ".." / DSVERIFY_MODULE_SUBDIR, fs::path(DSVERIFY_PREFIX) / DSVERIFY_MODULE_SUBDIR};
}

}  // namespace

ModuleEntry load_module(const std::string& name) {
  const std::string file = "dsverify-" + name + ".so";
  for (const fs::path& folder : module_folders()) {
    std::error_code ignored;
    if (!fs::exists(folder / file, ignored)) continue;
    void* module = ::dlopen((folder / file).c_str(), RTLD_LAZY | RTLD_LOCAL);
    void* address = module != nullptr ? ::dlsym(module, ("dsverify_" + name).c_str()) : nullptr;
    return {address, address != nullptr ? "" : ::dlerror()};
  }
  return {nullptr, file + " is not installed"};
}

}  // namespace dsverify
