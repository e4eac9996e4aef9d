// Digests that other people's indexes ask for by name.
#pragma once

#include <memory>
#include <string>

#include "core/base/bytes.hpp"

namespace dsverify::hash {

class NamedDigest {
 public:
  // By its name in Python's hashlib or xxhash. Null if it is unknown.
  static std::unique_ptr<NamedDigest> create(Bytes name);

  virtual ~NamedDigest() = default;
  virtual void update(Bytes bytes) = 0;
  virtual std::string finish_in_hex() = 0;
};

}  // namespace dsverify::hash
