// Walks the opcodes that Python's pickletools documents.
#include <optional>
#include <utility>
#include <vector>

#include "core/base/text.hpp"
#include "formats/media/sample/atoms.hpp"

namespace dsverify::sample {
namespace {

using Kind = Atom::Kind;

// UTF-8 back to the bytes that Python 3 wrote as Latin-1 text.
std::string from_latin1_text(Bytes text) {
  std::string bytes;
  bytes.reserve(text.size());
  for (size_t i = 0; i < text.size(); ++i) {
    const auto lead = load<uint8_t>(text, i);
    const bool pair = lead >= 0x80 && ++i < text.size();
    bytes += static_cast<char>(pair ? lead << 6 | (load<uint8_t>(text, i) & 0x3F) : lead);
  }
  return bytes;
}

class PickleScanner {
 public:
  PickleScanner(Bytes input, const OnAtom& on_atom, const std::function<void(char)>& on_step)
      : input_(input), rest_(input), on_atom_(on_atom), on_step_(on_step) {}

  Scan run() {
    while (!broken_ && !rest_.empty()) {
      const char opcode = take(1)[0];
      previous_ = std::exchange(latest_, {});
      if (opcode == '.') {
        scan_.whole = true;
        break;
      }
      broken_ = !(read_value(opcode) || read_memo(opcode) || read_structure(opcode)) || broken_;
    }
    return scan_;
  }

 private:
  // Protocol 2 has no bytes: it calls _codecs.encode(text, "latin1").
  enum class Expect { kAnything, kEncodedBytes, kCodecName };

  // Where a string lies in the input. A pickle refers back to one that it has twice.
  struct Remembered {
    uint32_t offset = 0;
    uint16_t size = 0;
    bool is_text = false;
  };
  // No key of a database is longer, and an image must not be decoded once for each reference to it.
  static constexpr size_t kLongestRemembered = 511;

  Bytes take(uint64_t size) {
    if (size > rest_.size()) broken_ = true;
    const Bytes taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  uint64_t number(uint64_t size) {
    std::array<char, 8> bytes{};
    take(size).copy(bytes.data(), bytes.size());
    return load<uint64_t>(view(bytes), 0);
  }

  Bytes line() {
    const Bytes text = take(rest_.find('\n'));
    take(1);
    return text;
  }

  bool push(const Atom& atom) {
    const Expect expected = std::exchange(expect_, Expect::kAnything);
    if (broken_) return true;
    if (!atom.bytes.empty() && atom.bytes.size() <= kLongestRemembered && input_.size() <= UINT32_MAX)
      latest_ = {static_cast<uint32_t>(atom.bytes.data() - input_.data()),
                 static_cast<uint16_t>(atom.bytes.size()), atom.kind == Kind::kText};
    if (expected == Expect::kCodecName) {
      on_step_(kOpaqueValue);
    } else if (expected == Expect::kEncodedBytes && atom.kind == Kind::kText) {
      on_atom_({Kind::kBytes, from_latin1_text(atom.bytes)});
      expect_ = Expect::kCodecName;
    } else {
      on_atom_(atom);
    }
    return true;
  }

  bool push_integer(std::optional<int64_t> value) {
    return push(value ? Atom{Kind::kInteger, {}, *value} : Atom{});
  }

  bool push_signed(uint64_t size) {
    const uint64_t value = number(size);
    if (size == 0 || size > 8) return push_integer(size == 0 ? std::optional<int64_t>(0) : std::nullopt);
    const uint64_t spare = 64 - 8 * size;
    return push_integer(static_cast<int64_t>(value << spare) >> spare);
  }

  // Protocol 0 writes strings with Python's escapes, and only those without any are read.
  bool push_line(Kind kind, Bytes text) {
    return push(text.find('\\') == Bytes::npos ? Atom{kind, text} : Atom{});
  }

  bool read_value(char opcode) {
    switch (opcode) {
      case 'K': return push_integer(static_cast<int64_t>(number(1)));
      case 'M': return push_integer(static_cast<int64_t>(number(2)));
      case 'J': return push_signed(4);
      case '\x8A': return push_signed(number(1));
      case '\x8B': return push_signed(number(4));
      case 'I':
      case 'L': {
        const Bytes digits = line();
        return push_integer(parse_number<int64_t>(digits.substr(0, digits.find('L'))));
      }
      case 'C':
      case 'U': return push({Kind::kBytes, take(number(1))});
      case 'B':
      case 'T': return push({Kind::kBytes, take(number(4))});
      case '\x8E':
      case '\x96': return push({Kind::kBytes, take(number(8))});
      case '\x8C': return push({Kind::kText, take(number(1))});
      case 'X': return push({Kind::kText, take(number(4))});
      case '\x8D': return push({Kind::kText, take(number(8))});
      case 'V': return push_line(Kind::kText, line());
      case 'S': {
        const Bytes quoted = line();
        return quoted.size() >= 2 && push_line(Kind::kBytes, quoted.substr(1, quoted.size() - 2));
      }
      case 'G': take(8); return push({});
      case 'F':
      case 'P': line(); return push({});
      case 'N':
      case '\x88':
      case '\x89':
      case '\x97': return push({});
      default: return false;
    }
  }

  bool remember(uint64_t slot) {
    if (expect_ == Expect::kEncodedBytes) encode_slot_ = slot;
    // Writers number the slots in order, from 0 or from 1.
    if (slot > memo_.size() + 1) return true;
    memo_.resize(std::max<size_t>(memo_.size(), slot + 1));
    memo_[slot] = previous_;
    return true;
  }

  bool recall(uint64_t slot) {
    if (slot < memo_.size() && memo_[slot].size != 0)
      return push({memo_[slot].is_text ? Kind::kText : Kind::kBytes,
                   input_.substr(memo_[slot].offset, memo_[slot].size)});
    expect_ = slot == encode_slot_ ? Expect::kEncodedBytes : Expect::kAnything;
    on_step_(kOpaqueValue);
    return true;
  }

  bool read_memo(char opcode) {
    switch (opcode) {
      case '\x94': return remember(memo_.size());
      case 'p': return remember(parse_number<uint64_t>(line()).value_or(0));
      case 'q': return remember(number(1));
      case 'r': return remember(number(4));
      case 'g': return recall(parse_number<uint64_t>(line()).value_or(0));
      case 'h': return recall(number(1));
      case 'j': return recall(number(4));
      default: return false;
    }
  }

  bool read_structure(char opcode) {
    constexpr Bytes kLists = "])lt\x85\x86\x87\x8F\x91";
    constexpr Bytes kMaps = "}d";
    constexpr Bytes kObjects = "\x93o\x81\x92Qb";
    constexpr Bytes kPlumbing = "(012aesuR\x90\x98";
    const auto among = [&](Bytes opcodes) { return opcodes.find(opcode) != Bytes::npos; };
    scan_.has_list = scan_.has_list || among(kLists);
    scan_.has_map = scan_.has_map || among(kMaps);
    scan_.has_object = scan_.has_object || among(kObjects);
    switch (opcode) {
      case '\x80': take(1); return true;
      case '\x95':
        take(8);
        latest_ = previous_;
        return true;
      case '\x82': take(1); break;
      case '\x83': take(2); break;
      case '\x84': take(4); break;
      case 'c':
      case 'i': {
        const Bytes module = line();
        const bool encode = line() == "encode" && module == "_codecs";
        if (encode) expect_ = Expect::kEncodedBytes;
        scan_.has_object = scan_.has_object || !encode;
        break;
      }
      default:
        if (!among(kLists) && !among(kMaps) && !among(kObjects) && !among(kPlumbing)) return false;
    }
    on_step_(opcode);
    return true;
  }

  Bytes input_;
  Bytes rest_;
  const OnAtom& on_atom_;
  const std::function<void(char)>& on_step_;
  std::vector<Remembered> memo_;
  Remembered latest_;    // if this opcode pushes a string
  Remembered previous_;  // if the one before did
  Scan scan_;
  bool broken_ = false;
  Expect expect_ = Expect::kAnything;
  std::optional<uint64_t> encode_slot_;
};

}  // namespace

Scan follow_pickle(Bytes input, const OnAtom& on_atom, const std::function<void(char)>& on_step) {
  return PickleScanner(input, on_atom, on_step).run();
}

Scan scan_pickle(Bytes input, const OnAtom& on_atom) {
  return follow_pickle(input, on_atom, [](char) {});
}

bool starts_as_pickle(Bytes input) {
  return input.size() > 2 && input[0] == '\x80' && input[1] >= 2 && input[1] <= 5;
}

}  // namespace dsverify::sample
