#include "meaning/conventions/databases/index_writing.hpp"

#define MSGPACK_NO_BOOST
#include <msgpack/pack.hpp>
#include <msgpack/sbuffer.hpp>
#include <nlohmann/json.hpp>

#include "core/base/text.hpp"
#include "formats/media/sample/atoms.hpp"

namespace dsverify::conventions {
namespace {

enum class IndexCodec { kJson, kPickle, kMsgpack };

struct IndexForm {
  // In the order in which the readers try them.
  static IndexForm of(Bytes value) {
    IndexForm form;
    const auto note = [&](const sample::Atom& atom) { form.kind = atom.kind; };
    if (sample::scan_json(value, note).whole) return form;
    form.codec = sample::scan_pickle(value, note).whole ? IndexCodec::kPickle : IndexCodec::kMsgpack;
    if (form.codec == IndexCodec::kMsgpack) sample::scan_msgpack(value, note);
    // Python 3 needs protocol 3 for bytes, unless it goes through _codecs.
    form.from_python2 =
        (!sample::starts_as_pickle(value) || value[1] == 2) && value.find("_codecs\nencode") == Bytes::npos;
    return form;
  }

  IndexCodec codec = IndexCodec::kJson;
  sample::Atom::Kind kind = sample::Atom::Kind::kInteger;
  bool from_python2 = false;
};

int64_t number_of_item(const std::string& item) { return parse_number<int64_t>(item).value_or(0); }

std::string as_pickle(const IndexForm& form, const std::vector<std::string>& items, bool is_list) {
  const bool needs_protocol3 = form.kind == sample::Atom::Kind::kBytes && !form.from_python2;
  std::string out = needs_protocol3 ? "\x80\x03" : "\x80\x02";
  if (is_list) out += "](";
  for (const std::string& item : items) {
    if (form.kind == sample::Atom::Kind::kInteger) {
      append(out += "\x8A\x08", static_cast<uint64_t>(number_of_item(item)));
    } else {
      out += form.kind == sample::Atom::Kind::kText ? 'X' : needs_protocol3 ? 'B' : 'T';
      append(out, static_cast<uint32_t>(item.size()));
      out += item;
    }
  }
  return out + (is_list ? "e." : ".");
}

std::string as_msgpack(const IndexForm& form, const std::vector<std::string>& items, bool is_list) {
  msgpack::sbuffer buffer;
  msgpack::packer packer(buffer);
  if (is_list) packer.pack_array(static_cast<uint32_t>(items.size()));
  for (const std::string& item : items) {
    const auto size = static_cast<uint32_t>(item.size());
    if (form.kind == sample::Atom::Kind::kInteger) {
      packer.pack_int64(number_of_item(item));
    } else if (form.kind == sample::Atom::Kind::kText) {
      packer.pack_str(size).pack_str_body(item.data(), size);
    } else {
      packer.pack_bin(size).pack_bin_body(item.data(), size);
    }
  }
  return {buffer.data(), buffer.size()};
}

std::string as_json(const IndexForm& form, const std::vector<std::string>& items, bool is_list) {
  nlohmann::json list = nlohmann::json::array();
  for (const std::string& item : items)
    list.push_back(form.kind == sample::Atom::Kind::kInteger ? nlohmann::json(number_of_item(item))
                                                             : nlohmann::json(item));
  return is_list ? list.dump() : list[0].dump();
}

std::string in_form(const IndexForm& form, const std::vector<std::string>& items, bool is_list) {
  switch (form.codec) {
    case IndexCodec::kPickle: return as_pickle(form, items, is_list);
    case IndexCodec::kMsgpack: return as_msgpack(form, items, is_list);
    case IndexCodec::kJson: break;
  }
  return as_json(form, items, is_list);
}

}  // namespace

std::string count_like(Bytes old_value, uint64_t count) {
  if (parse_number<uint64_t>(trimmed(old_value))) return std::to_string(count);
  return in_form(IndexForm::of(old_value), {std::to_string(count)}, false);
}

std::string msgpack_count(uint64_t count) { return as_msgpack({}, {std::to_string(count)}, false); }

std::string key_list_like(Bytes old_value, const std::vector<std::string>& keys) {
  return in_form(IndexForm::of(old_value), keys, true);
}

bool is_msgpack_list(Bytes value) { return IndexForm::of(value).codec == IndexCodec::kMsgpack; }

}  // namespace dsverify::conventions
