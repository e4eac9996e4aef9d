#include "commands/protection.hpp"

#include <filesystem>

#include "commands/frame.hpp"
#include "integrity/dataset/manifests.hpp"

namespace dsverify::commands {
namespace {

namespace fs = std::filesystem;

// `path_of` gives the file's path in the dataset.
bool lists(const std::string& dataset, const std::string& chosen,
           const std::function<std::string(const Dataset&)>& path_of) {
  bool listed = false;
  run_command(dataset, {}, [&](Run& run, Draft&) {
    listed = find_main_manifest(run, chosen).entry_of(path_of(run.dataset)) != nullptr;
  });
  return listed;
}

}  // namespace

bool is_manifest_or_listed(const std::string& file) {
  std::error_code ignored;
  const fs::path real = fs::canonical(file, ignored);
  const auto is_listed = [](const fs::path& name) {
    return lists(name, "", [&](const Dataset&) { return name.filename().native(); });
  };
  return is_manifest(file) || real.filename() == kManifestName || is_listed(file) || is_listed(real);
}

bool is_file_of(const std::string& dataset, const std::string& file) {
  const io::Stamp stamp = io::Stamp::of(file).value_or(io::Stamp{});
  bool found = false;
  run_command(dataset, {}, [&](Run& run, Draft&) {
    run.dataset.list({}, {}, run.runtime.io);
    run.dataset.take_in([](Bytes) { return true; });
    for (const File& each : run.dataset.listing.files) found = found || each.stamp.same_file(stamp);
  });
  return found;
}

bool is_listed_by(const std::string& chosen, const std::string& dataset, const std::string& file) {
  std::error_code ignored;
  // A pipe can be read only once.
  if (!fs::is_regular_file(chosen, ignored)) return false;
  return lists(dataset, chosen,
               [&](const Dataset& located) { return fs::relative(file, located.root, ignored).native(); });
}

}  // namespace dsverify::commands
