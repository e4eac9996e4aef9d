// What a dataset lacks of the files that its manifests list.
#pragma once

#include <map>

#include "operations/recover/journal/step.hpp"
#include "operations/recover/journal/targets.hpp"

namespace dsverify::recover {

// One file. Its pieces are either staged, for a journal to put in place, or written there directly.
struct Need {
  enum class State : uint8_t { kWanted, kMoved, kLacking, kFailed };

  bool is_large() const { return target->expected->pages != nullptr; }
  // Whether none of its pieces can be used.
  bool has_failed() const;
  // The step that puts the staged pieces in place, without those that could not be had.
  Step step(const Dataset& dataset) const;
  std::string staged_path(const Dataset& dataset) const;
  // Of a large file, the extents that are staged and those that are not.
  std::span<const uint64_t> staged_extents() const { return std::span(extents).first(staged); }
  std::span<const uint64_t> direct_extents() const { return std::span(extents).subspan(staged); }
  bool has_direct_pieces() const { return is_large() ? staged < extents.size() || !has_step : !has_step; }
  uint64_t size_of(std::span<const uint64_t> some) const;

  const Target* target = nullptr;
  Mark before{};
  std::vector<uint64_t> extents{};  // of a large file: those that are wrong
  std::vector<uint64_t> lacking{};  // those of them that no copy has, in order
  uint64_t staged = 0;              // how many of them
  uint64_t bytes_found = 0;
  bool is_whole = true;  // nothing of the old file stays, so a new one takes its place
  bool has_step = true;
  bool cuts = false;
  bool replaces_link = false;
  State state = State::kWanted;
};

// Reads the targets that are there, and reports those that may not be written. Every piece is to be staged.
// With `changes_version`, even a sound database is to be overwritten, and a link to be replaced.
std::vector<Need> find_needs(Run& run, const Manifests& manifests, const std::vector<Target>& targets,
                             bool changes_version);
// Those that the needs lie in, and the listed ones that are empty. It reports those that may not be made.
std::vector<std::string> find_absent_folders(Run& run, const Manifests& manifests,
                                             const std::vector<Need>& needs);

// Reports a large file that may not be written to or replaced as things are. Says whether it may.
bool require_patchable(Run& run, const Need& need);

// Has those pieces written directly that replace nothing: absent files, and what a cut file lacks.
void write_additions_directly(std::vector<Need>& needs);
// The same for all pieces. It takes no room, and destroys what is there.
void write_all_directly(std::vector<Need>& needs);

// To each path that is needed, from a file that has its bytes and is going.
using Moves = std::map<std::string, std::string>;
// Each is staged as a hard link, or where there are none, as a copy. Throws io::Error.
void stage_moves(const Dataset& dataset, const std::vector<Need>& needs, const Moves& moves);

// The steps of those that have something staged, and the paths of the absent files that have none.
std::vector<Step> steps_of(const Dataset& dataset, const std::vector<Need>& needs);
std::vector<std::string> additions_of(const std::vector<Need>& needs);

}  // namespace dsverify::recover
