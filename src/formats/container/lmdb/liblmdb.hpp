// liblmdb's own opinion of a database that the walk has proved sound.
#pragma once

#include <string>

#include "formats/container/lmdb/head.hpp"

namespace dsverify::lmdb {

// Whether the liblmdb that we link reads this format.
bool is_native(const Format& format);

struct Opinion {
  std::string refusal;            // liblmdb's words, if it would not open the file
  bool out_of_resources = false;  // the refusal is this machine's doing, not the file's
  Faults disagreements;
};

// Takes no lock and creates no file. liblmdb maps the file, so it is asked only what the meta
// pages answer: those have just been read.
Opinion ask_liblmdb(const std::string& path, const Head& head);

}  // namespace dsverify::lmdb
