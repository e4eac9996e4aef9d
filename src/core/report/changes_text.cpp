#include "core/report/changes_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

#include "core/io/path.hpp"
#include "core/report/phrases.hpp"
#include "dsverify/render.hpp"

namespace dsverify::report {
namespace {

using Places = std::map<std::string, ChangeCounts>;

constexpr size_t kMostPlacesShown = 20;
// In the order of Change::Kind.
constexpr auto kKindsOfChange =
    std::to_array<std::pair<std::string_view, uint64_t ChangeCounts::*>>({{"added", &ChangeCounts::added},
                                                                          {"removed", &ChangeCounts::removed},
                                                                          {"changed", &ChangeCounts::changed},
                                                                          {"moved", &ChangeCounts::moved}});

void add_counts(ChangeCounts& sum, const ChangeCounts& more) {
  for (const auto& [name, count] : kKindsOfChange) sum.*count += more.*count;
}

ptrdiff_t depth_of(const std::string& place) { return std::count(place.begin(), place.end(), '/'); }

// Merges the deepest places into their parents, but not into the top folder.
Places rolled_up(Places places) {
  ptrdiff_t depth = 0;
  for (const auto& [place, counts] : places) depth = std::max(depth, depth_of(place));
  for (; depth > 0 && places.size() > kMostPlacesShown; --depth) {
    Places merged;
    for (const auto& [place, counts] : places)
      add_counts(merged[depth_of(place) == depth ? std::string(io::folder_of(place)) : place], counts);
    places = std::move(merged);
  }
  return places;
}

std::string row_of_changes(const ChangeCounts& counts, const std::string& place) {
  std::string row;
  for (const auto& [name, count] : kKindsOfChange)
    row += fmt::format("{:>10} ", counts.*count == 0 ? "-" : number(counts.*count));
  return row + " " + place + "\n";
}

}  // namespace

std::string_view name_of(Change::Kind kind) { return kKindsOfChange.at(static_cast<size_t>(kind)).first; }

std::string summary_of(const ChangeCounts& counts) {
  std::vector<std::string> parts;
  for (const auto& [name, count] : kKindsOfChange) {
    if (counts.*count != 0) parts.push_back(fmt::format("{} {}", number(counts.*count), name));
  }
  return parts.empty() ? "no changes" : fmt::to_string(fmt::join(parts, ", "));
}

std::string changes_table(const Changes& changes) {
  if (changes.by_place.empty()) return "";
  const Places places = rolled_up(changes.by_place);
  std::vector<std::pair<std::string, ChangeCounts>> rows(places.begin(), places.end());
  if (rows.size() > kMostPlacesShown)
    std::stable_sort(rows.begin(), rows.end(),
                     [](const auto& a, const auto& b) { return a.second.total() > b.second.total(); });

  std::string table;
  for (const auto& [name, count] : kKindsOfChange) table += fmt::format("{:>10} ", name);
  table += " in\n";
  ChangeCounts rest;
  for (size_t i = 0; i < rows.size(); ++i) {
    const auto& [place, counts] = rows[i];
    if (i < kMostPlacesShown) {
      table += row_of_changes(counts, place.empty() ? "." : printable(place));
    } else {
      add_counts(rest, counts);
    }
  }
  return rest.total() == 0
             ? table
             : table + row_of_changes(rest, counted(rows.size() - kMostPlacesShown, "more place"));
}

std::string sync_text(const SyncSummary& sync) {
  if (sync.files_written + sync.files_moved + sync.files_removed + sync.bytes_fetched == 0) return "";
  return fmt::format("{} {} from {}: {} {}written, {} moved, {} removed\n",
                     sync.dry_run ? "would fetch" : "fetched", size(sync.bytes_fetched),
                     printable(sync.source), counted(sync.files_written, "file"),
                     sync.dry_run ? "to be " : "", number(sync.files_moved), number(sync.files_removed));
}

}  // namespace dsverify::report
