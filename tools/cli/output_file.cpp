#include "cli/output_file.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "commands/protection.hpp"
#include "dsverify/dsverify.hpp"

namespace dsverify::cli {
namespace {

namespace fs = std::filesystem;

bool is_at_or_below(const fs::path& file, const fs::path& input) {
  std::error_code ignored;
  // An input may stand for its folder, and has its manifest beside it.
  const fs::path whole = input.filename() == "data.mdb" ? fs::absolute(input, ignored).parent_path() : input;
  if (fs::equivalent(file, input.string() + ".dsverify", ignored)) return true;
  for (fs::path above = file; above.has_relative_path(); above = above.parent_path()) {
    if (fs::equivalent(above, whole, ignored)) return true;
  }
  return false;
}

// As it is typed, or where links take it.
bool lies_in(const fs::path& file, const fs::path& input) {
  std::error_code ignored;
  return is_at_or_below(fs::absolute(file, ignored).lexically_normal(), input) ||
         is_at_or_below(fs::canonical(file, ignored), input);
}

bool is_earlier_output(const std::string& path, std::string_view signature) {
  std::string start(signature.size() + 1, '\0');
  std::ifstream file(path);
  file.read(start.data(), static_cast<std::streamsize>(start.size()));
  return file.gcount() == 0 || (!signature.empty() && start.starts_with(signature));
}

bool is_in_use(const std::string& path, const Inputs& inputs, std::string_view signature) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return false;
  if (fs::equivalent(path, inputs.manifest, ignored) || commands::is_manifest_or_listed(path)) return true;
  return std::any_of(inputs.datasets.begin(), inputs.datasets.end(), [&](const std::string& dataset) {
    if (!lies_in(path, dataset))
      return !is_earlier_output(path, signature) && commands::is_file_of(dataset, path);
    return !is_earlier_output(path, signature) || commands::is_listed_by(inputs.manifest, dataset, path);
  });
}

}  // namespace

OutputFile::OutputFile(std::string_view flag, std::string path, const Inputs& inputs,
                       std::string_view signature)
    : path_(std::move(path)) {
  std::error_code ignored;
  if (is_in_use(path_, inputs, signature))
    throw UsageError(std::string(flag) + " would overwrite " + printable(path_) +
                     ", which is data or a manifest");
  const fs::path place =
      fs::exists(path_, ignored) ? fs::path(path_) : fs::absolute(path_, ignored).parent_path();
  const int error = fs::is_directory(path_, ignored)     ? EISDIR
                    : ::access(place.c_str(), W_OK) != 0 ? errno
                                                         : 0;
  if (error != 0) {
    throw UsageError(std::string(flag) + " cannot write " + printable(path_) + ": " +
                     std::generic_category().message(error));
  }
}

std::ofstream& OutputFile::stream() {
  if (!stream_.is_open() && stream_.good()) stream_.open(path_);
  return stream_;
}

bool OutputFile::close() {
  stream().close();
  return stream_.good();
}

}  // namespace dsverify::cli
