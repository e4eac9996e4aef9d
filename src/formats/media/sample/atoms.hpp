// Pickle, msgpack and JSON, read as a flat stream of their strings and numbers. That is all that
// finding images, labels and lists of keys takes, and it needs no memory and executes nothing.
#pragma once

#include <functional>

#include "core/base/bytes.hpp"
#include "core/base/nesting.hpp"

namespace dsverify::sample {

struct Atom {
  enum class Kind { kBytes, kText, kInteger, kOther };

  Kind kind = Kind::kOther;
  Bytes bytes{};  // valid during the call
  int64_t integer = 0;
};

using OnAtom = std::function<void(const Atom&)>;

struct Scan {
  bool whole = false;  // well-formed to its end
  bool too_deep = false;
  bool has_list = false;  // or a tuple, or a set
  bool has_map = false;
  bool has_object = false;
};

// Each passes on atoms as far as the input is well-formed.
Scan scan_pickle(Bytes input, const OnAtom& on_atom);
Scan scan_msgpack(Bytes input, const OnAtom& on_atom);
Scan scan_json(Bytes input, const OnAtom& on_atom);

// As scan_pickle, and gives `on_step` each opcode that builds a structure.
Scan follow_pickle(Bytes input, const OnAtom& on_atom, const std::function<void(char)>& on_step);
// This step stands for any value that is not passed on as an atom, such as a function.
constexpr char kOpaqueValue = 'c';

// Protocols 2 to 5 announce themselves; 0 and 1 do not.
bool starts_as_pickle(Bytes input);

}  // namespace dsverify::sample
