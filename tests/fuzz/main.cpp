// libFuzzer's entry, for the target that DSVERIFY_FUZZ_TARGET names.
#include <cstdlib>

#include "core/base/parallel.hpp"
#include "fuzz/targets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const char* name = std::getenv("DSVERIFY_FUZZ_TARGET");
  static const auto target = dsverify::test::fuzz_targets().at(name != nullptr ? name : "lmdb");
  dsverify::parallel::with_threads({}, [&] { target({reinterpret_cast<const char*>(data), size}); });
  return 0;
}
