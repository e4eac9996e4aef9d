#pragma once

#include "base/bytes.hpp"

namespace dsverify::lmdb {

constexpr Bytes kFormatName = "lmdb";

// The two files of a database that is a folder.
constexpr Bytes kDataFileName = "data.mdb";
constexpr Bytes kLockFileName = "lock.mdb";
// Added to the name of a database that is one file.
constexpr Bytes kLockSuffix = "-lock";

}  // namespace dsverify::lmdb
