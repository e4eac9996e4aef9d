#include "core/hash/crc.hpp"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include <algorithm>

#include "core/hash/digest.hpp"

namespace dsverify::hash {

uint32_t crc32(uint32_t sum, Bytes bytes) {
  sum = crc32_gzip_refl(sum, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  clear_upper_registers();
  return sum;
}

uint32_t crc32c(uint32_t sum, Bytes bytes) {
  sum = ~sum;
  // Its length is an int, and it does not write through its pointer.
  for (Bytes piece; !(piece = bytes.substr(0, kGiB)).empty(); bytes.remove_prefix(piece.size()))
    sum = crc32_iscsi(reinterpret_cast<unsigned char*>(const_cast<char*>(piece.data())),
                      static_cast<int>(piece.size()), sum);
  clear_upper_registers();
  return ~sum;
}

uint32_t adler32(uint32_t sum, Bytes bytes) {
  sum = isal_adler32(sum, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  clear_upper_registers();
  return sum;
}

}  // namespace dsverify::hash
