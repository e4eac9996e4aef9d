// How a subject is to be checked. The choice reads nothing and changes nothing.
#pragma once

#include "integrity/verify/subject.hpp"

namespace dsverify::verify {

enum class Strategy {
  kNothingMore,  // than the survey has done

  // No manifest lists it.
  kReadThrough,
  kOwnRules,

  // It is held to its bytes.
  kBytes,
  kBytesAndDecode,

  // It is a database that a manifest lists.
  kAllLost,
  kPagesOnly,
  kSweepThenWalk,  // the walk is needed only where extents differ
  kWalk,
};

// What the user has asked for beyond a plain check.
struct Demands {
  bool records = false;
  bool decode = false;
};

Strategy choose_strategy(const Subject& subject, const Demands& demands);

}  // namespace dsverify::verify
