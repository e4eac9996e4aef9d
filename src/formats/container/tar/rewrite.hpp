// Copies an archive without some of its samples. Every other member keeps its headers, byte for byte.
#pragma once

#include <set>

#include "core/base/splice.hpp"
#include "core/io/source.hpp"
#include "dsverify/reason.hpp"
#include "formats/container/compress.hpp"

namespace dsverify::tar {

struct Cuts {
  Reason objection = Reason::kNone;  // why it cannot be done
  Splices members{};                 // places in the archive as it is once decompressed
  uint64_t end = 0;                  // of its last entry
  uint64_t samples = 0;
  std::vector<std::string> keys{};  // of all members
  std::set<std::string, std::less<>> keys_cut{};
};

// Just the members that have some keys, or the others of their samples too.
enum class Cut { kMembers, kSamples };

Cuts find_cuts(const io::Source& file, const std::set<std::string>& keys, Cut cut);

// It is compressed as the original is. A failure to read shows in the file's failure().
void write_without(const io::Source& file, const Cuts& cuts, const container::Packer::Sink& sink);

}  // namespace dsverify::tar
