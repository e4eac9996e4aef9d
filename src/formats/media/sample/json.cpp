#include <nlohmann/json.hpp>

#include "formats/media/sample/atoms.hpp"

namespace dsverify::sample {

Scan scan_json(Bytes input, const OnAtom& on_atom) {
  using Json = nlohmann::json;
  using Event = Json::parse_event_t;
  Scan scan;
  // Nothing but the outermost container is kept.
  const auto on_event = [&](int depth, Event event, const Json& value) {
    scan.has_list = scan.has_list || event == Event::array_start;
    scan.has_map = scan.has_map || event == Event::object_start;
    if (event == Event::value) {
      on_atom(value.is_string()           ? Atom{Atom::Kind::kText, value.get_ref<const std::string&>()}
              : value.is_number_integer() ? Atom{Atom::Kind::kInteger, {}, value.get<int64_t>()}
                                          : Atom{});
    }
    return depth == 0;
  };
  scan.whole = !Json::parse(input, on_event, false).is_discarded();
  return scan;
}

}  // namespace dsverify::sample
