#define MSGPACK_NO_BOOST
#include <msgpack.hpp>

#include "formats/media/sample/atoms.hpp"

namespace dsverify::sample {
namespace {

using Kind = Atom::Kind;

class Visitor : public msgpack::null_visitor {
 public:
  Visitor(Scan& scan, const OnAtom& on_atom) : scan_(scan), on_atom_(on_atom) {}

  bool visit_nil() { return push({}); }
  bool visit_boolean(bool) { return push({}); }
  bool visit_float32(float) { return push({}); }
  bool visit_float64(double) { return push({}); }
  bool visit_ext(const char*, uint32_t) { return push({}); }
  bool visit_positive_integer(uint64_t value) { return visit_negative_integer(static_cast<int64_t>(value)); }
  bool visit_negative_integer(int64_t value) { return push({Kind::kInteger, {}, value}); }
  bool visit_str(const char* text, uint32_t size) { return push({Kind::kText, {text, size}}); }
  bool visit_bin(const char* bytes, uint32_t size) { return push({Kind::kBytes, {bytes, size}}); }
  bool start_array(uint32_t) { return enter(scan_.has_list); }
  bool start_map(uint32_t) { return enter(scan_.has_map); }
  bool end_array() { return --depth_, true; }
  bool end_map() { return end_array(); }

 private:
  bool push(const Atom& atom) const { return on_atom_(atom), true; }

  bool enter(bool& seen) {
    seen = true;
    scan_.too_deep = ++depth_ > kMaxNesting;
    return !scan_.too_deep;
  }

  Scan& scan_;
  const OnAtom& on_atom_;
  size_t depth_ = 0;
};

}  // namespace

Scan scan_msgpack(Bytes input, const OnAtom& on_atom) {
  Scan scan;
  Visitor visitor(scan, on_atom);
  size_t used = 0;
  scan.whole = msgpack::parse(input.data(), input.size(), used, visitor) && used == input.size();
  return scan;
}

}  // namespace dsverify::sample
