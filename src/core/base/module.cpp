#include "core/base/module.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

#include <filesystem>
#include <vector>

#include "core/base/bytes.hpp"
#include "core/base/machine.hpp"

namespace dsverify {
namespace {

namespace fs = std::filesystem;

// A wheel has no prefix: it is built with a temporary folder, where anyone could later put a module.
constexpr bool kIsOfWheel = Bytes(DSVERIFY_PREFIX).empty();

// The command, or the Python package's native module if that is where this code lies.
fs::path own_file() {
  Dl_info found{};
  link_map* object = nullptr;
  ::dladdr1(reinterpret_cast<void*>(&own_file), &found, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  if (object != nullptr && !Bytes(object->l_name).empty()) return object->l_name;
  std::error_code ignored;
  const fs::path program = fs::read_symlink("/proc/self/exe", ignored);
  // A bare root has no /proc.
  // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the kernel passes it.
  return program.empty() ? reinterpret_cast<const char*>(::getauxval(AT_EXECFN)) : program;
}

// A wheel has its modules in the Python package, and its command in the bin/ of the same prefix.
void add_python_packages(const fs::path& prefix, std::vector<fs::path>& folders) {
  folders.push_back(prefix / "dsverify");  // after `pip install --target`
  for (const char* lib : {"lib", "lib64"}) {
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(prefix / lib, ignored)) {
      const fs::path& python = entry.path();
      if (!python.filename().native().starts_with("python")) continue;
      for (const char* packages : {"site-packages", "dist-packages"})
        folders.push_back(python / packages / "dsverify");
    }
  }
}

std::vector<fs::path> module_folders() {
  if (const std::string chosen = variable("DSVERIFY_MODULE_DIR"); !chosen.empty()) return {chosen};
  std::vector<fs::path> folders;
  if (const fs::path beside = own_file().parent_path(); beside.is_absolute()) {
    folders = {beside, beside / ".." / DSVERIFY_MODULE_SUBDIR};
    if (kIsOfWheel) add_python_packages(beside / "..", folders);
  }
  if (!kIsOfWheel) folders.push_back(fs::path(DSVERIFY_PREFIX) / DSVERIFY_MODULE_SUBDIR);
  return folders;
}

}  // namespace

std::optional<std::string> find_among_modules(const std::string& file) {
  for (const fs::path& folder : module_folders()) {
    std::error_code ignored;
    if (fs::exists(folder / file, ignored)) return folder / file;
  }
  return std::nullopt;
}

ModuleEntry load_module(const std::string& name) {
  const std::string file = "dsverify-" + name + ".so";
  const std::optional<std::string> path = find_among_modules(file);
  if (!path) return {nullptr, file + " is not installed"};
  void* module = ::dlopen(path->c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* address = module != nullptr ? ::dlsym(module, ("dsverify_" + name).c_str()) : nullptr;
  return {address, address != nullptr ? "" : ::dlerror()};
}

}  // namespace dsverify
