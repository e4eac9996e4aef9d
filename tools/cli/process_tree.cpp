#include "cli/process_tree.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <sstream>

#include "core/base/text.hpp"

namespace dsverify::cli {
namespace {

struct Entry {
  Descendant descendant;
  pid_t parent = 0;
  bool has_ended = false;
};

// The fields are numbered as in proc(5). The second is a name in brackets, which may hold any character.
std::optional<Entry> read_entry(const std::filesystem::path& folder) {
  const std::optional<pid_t> process = parse_number<pid_t>(folder.filename().native());
  std::string line;
  if (!process || !std::getline(std::ifstream(folder / "stat"), line, '\0')) return std::nullopt;
  std::istringstream rest(line.substr(line.rfind(')') + 1));
  std::vector<std::string> fields(3);
  fields.insert(fields.end(), std::istream_iterator<std::string>(rest), {});
  if (fields.size() <= 34) return std::nullopt;
  return Entry{.descendant = {.process = *process,
                              .group = parse_number<pid_t>(fields[5]).value_or(0),
                              .caught_signals = parse_number<uint64_t>(fields[34]).value_or(0)},
               .parent = parse_number<pid_t>(fields[4]).value_or(0),
               // A process whose first thread has ended looks like a zombie while its others run on.
               .has_ended = fields[3] == "Z" && fields[20] == "1"};
}

}  // namespace

std::vector<Descendant> living_descendants() {
  std::multimap<pid_t, Entry> by_parent;
  std::error_code error;
  for (std::filesystem::directory_iterator folder("/proc", error), end; folder != end;
       folder.increment(error)) {
    if (const std::optional<Entry> entry = read_entry(folder->path()))
      by_parent.emplace(entry->parent, *entry);
  }
  std::vector<Descendant> living;
  for (std::vector<pid_t> parents{::getpid()}; !parents.empty();) {
    const auto child = by_parent.extract(parents.back());
    if (!child) {
      parents.pop_back();
      continue;
    }
    parents.push_back(child.mapped().descendant.process);
    if (!child.mapped().has_ended) living.push_back(child.mapped().descendant);
  }
  return living;
}

}  // namespace dsverify::cli
