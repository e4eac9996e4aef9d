// What dsverify and its helper dsverify-hdf5 say to each other: fields that each end in a NUL.
//
// A request is a path, the number of a part, and how many parts there are. Helpers that are given the parts
// of one file share its chunks. Each answer is a kind, the name of an object, a position, and a text.
#pragma once

namespace dsverify::hdf5 {

enum class Answer : char {
  kBegun = 'B',   // it is about to read this object
  kArray = 'A',   // the text is its sides, between spaces
  kUnread = 'U',  // the text names what libhdf5 lacks for it
  kFault = 'F',   // the text says what is wrong; the position is the same however the file is shared
  kClosed = 'C',  // the file cannot be opened, for a reason that is not its own
  kDone = 'D',
};

// The helper is ended if one step takes this many seconds of CPU, since damage can make libhdf5 loop.
constexpr int kMostSecondsInStep = 60;

}  // namespace dsverify::hdf5
