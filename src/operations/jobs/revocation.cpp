#include "operations/jobs/revocation.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <random>

#include "operations/jobs/cache_folder.hpp"

namespace dsverify::jobs {
namespace {

constexpr size_t kTokenDigits = 16;

// Each place has two tokens: one for its own passes, and one for the passes of all that is inside it.
enum class Reach { kItself, kInside };

// The dataset's real path, and then each folder above it. Empty if it is not on this machine.
std::vector<std::string> place_and_folders_above(const Dataset& dataset) {
  std::error_code ignored;
  std::filesystem::path place =
      dataset.remote ? "" : std::filesystem::canonical(dataset.on_disk(dataset.single_file), ignored);
  if (place.empty()) return {};
  std::vector<std::string> places{place};
  while (place.has_relative_path()) places.push_back(place = place.parent_path());
  return places;
}

std::string path_of_token(const std::filesystem::path& folder, const std::string& place, Reach reach) {
  return entry_path(folder, (reach == Reach::kItself ? "itself " : "inside ") + place, ".token");
}

// Checks that start together must come away with the same one, so it is made under a lock.
std::optional<std::string> read_or_make_token(const std::string& path) {
  const io::Descriptor file(
      ::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW, 0600));
  if (!file) return std::nullopt;
  ::flock(file.get(), LOCK_EX);
  std::string token(kTokenDigits, '\0');
  if (file.read_at(0, token, token.size()).size == token.size()) return token;
  std::random_device random;
  token = fmt::format("{:08x}{:08x}", random(), random());
  return file.write_at(0, token) ? std::optional(token) : std::nullopt;
}

}  // namespace

std::optional<std::string> tokens_of(const Dataset& dataset) {
  const std::vector<std::string> places = place_and_folders_above(dataset);
  if (places.empty()) return std::nullopt;
  const std::filesystem::path folder = cache_folder_for(dataset);
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  std::string tokens;
  for (const std::string& place : places) {
    const Reach reach = place == places.front() ? Reach::kItself : Reach::kInside;
    const std::optional<std::string> token = read_or_make_token(path_of_token(folder, place, reach));
    if (!token) return std::nullopt;
    tokens += *token;
  }
  return tokens;
}

void revoke_passes(const Dataset& dataset) {
  const std::vector<std::string> places = place_and_folders_above(dataset);
  const std::filesystem::path folder = places.empty() ? "" : cache_folder_for(dataset);
  if (folder.empty()) return;
  ::unlink(path_of_token(folder, places.front(), Reach::kInside).c_str());
  for (const std::string& place : places) ::unlink(path_of_token(folder, place, Reach::kItself).c_str());
}

}  // namespace dsverify::jobs
