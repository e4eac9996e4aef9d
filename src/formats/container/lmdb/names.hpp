#pragma once

#include "core/base/bytes.hpp"
#include "core/io/path.hpp"

namespace dsverify::lmdb {

constexpr Bytes kFormatName = "lmdb";

// The two files of a database that is a folder.
constexpr Bytes kDataFileName = "data.mdb";
constexpr Bytes kLockFileName = "lock.mdb";
// Added to the name of a database that is one file.
constexpr Bytes kLockSuffix = "-lock";

inline std::string lock_file_of(const std::string& data_file) {
  return io::name_of(data_file) == kDataFileName ? io::join(io::folder_of(data_file), kLockFileName)
                                                 : data_file + std::string(kLockSuffix);
}

}  // namespace dsverify::lmdb
