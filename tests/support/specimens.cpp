#include "support/specimens.hpp"

namespace dsverify::test {

std::string record_key(size_t number) { return key(number) + ".bin"; }

Records ten_records() {
  Records records;
  for (size_t i = 0; i < 10; ++i) records[record_key(i)] = noise(key(i), 9000);
  return records;
}

}  // namespace dsverify::test
