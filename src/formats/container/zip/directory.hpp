// Finds a zip archive's members: by the directory at its end, or else by their own headers.
#pragma once

#include "core/io/source.hpp"
#include "formats/container/zip/entry.hpp"

namespace dsverify::zip {

// What the archive's last records say.
struct End {
  // Null if the file does not end with them.
  static std::optional<End> find(const io::Source& file);

  uint64_t directory = 0;  // where it is
  uint64_t directory_size = 0;
  uint64_t entries = 0;
  uint64_t prefix = 0;   // bytes before the archive, which its offsets do not count
  bool wrapped = false;  // it is past 4 GiB without zip64, as macOS wrote them
  bool split = false;    // it is the last of several files
  // False if it is damaged, or belongs to an archive inside this one, which is what a cut can lay bare.
  bool fits = false;
};

// Throws container::Malformed.
void read_directory(const io::Source& file, const End& end, Entries& entries);

// How far the members follow each other from the start of the file.
struct Survivors {
  enum class Stop { kAtDirectory, kAtEndOfFile, kAtOtherBytes };

  Stop stop = Stop::kAtEndOfFile;
  uint64_t end = 0;         // of the last whole member
  std::string last_name{};  // whole or not
  bool last_is_cut = false;
};

Survivors find_survivors(const io::Source& file, Entries& entries);

}  // namespace dsverify::zip
