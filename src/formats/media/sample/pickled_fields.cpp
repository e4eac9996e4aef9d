#include "formats/media/sample/pickled_fields.hpp"

#include <algorithm>

#include "formats/media/sample/atoms.hpp"

namespace dsverify::sample {
namespace {

// Pickle's stack machine, in which a value is no more than the strings in it.
class FieldReader {
 public:
  void push(const Atom& atom) {
    starts_.push_back(strings_.size());
    if (atom.kind == Atom::Kind::kOther) return;
    strings_.push_back(atom.kind == Atom::Kind::kInteger ? std::to_string(atom.integer)
                                                         : std::string(atom.bytes));
  }

  void step(char opcode) {
    const size_t size = starts_.size();
    switch (opcode) {
      case '(': return marks_.push_back(size);
      case ']':
      case ')':
      case '}':
      case '\x8F':
      case kOpaqueValue: return push({});
      case '\x85': return;
      case 'a':
      case 'R':
      case '\x86': return merge_down_to(size - 1);
      case '\x87': return merge_down_to(size - 2);
      case 'e':
      case '\x90': return merge_down_to(take_mark());
      case 'l':
      case 't':
      case '\x91': push({}); return merge_down_to(take_mark() + 1);
      case 's': return take_pairs(size - 2);
      case 'u': return take_pairs(take_mark());
      case 'd': take_pairs(take_mark()); return push({});
      default: is_plain_ = false;
    }
  }

  std::optional<PickledFields> finish() {
    if (!is_plain_ || starts_.size() != 1) return std::nullopt;
    if (fields_.empty()) fields_[""] = std::move(strings_);
    return std::move(fields_);
  }

 private:
  size_t take_mark() {
    const size_t mark = marks_.empty() ? starts_.size() + 1 : marks_.back();
    if (!marks_.empty()) marks_.pop_back();
    return mark;
  }

  // The values above become a part of the last that stays.
  void merge_down_to(size_t size) {
    is_plain_ = is_plain_ && size <= starts_.size();
    if (is_plain_) starts_.resize(size);
  }

  void take_pairs(size_t first) {
    is_plain_ = is_plain_ && first <= starts_.size() && (starts_.size() - first) % 2 == 0;
    if (!is_plain_) return;
    starts_.push_back(strings_.size());
    const auto start_of = [&](size_t value) {
      return strings_.begin() + static_cast<ptrdiff_t>(starts_[value]);
    };
    for (size_t key = first; key + 1 < starts_.size(); key += 2) {
      if (start_of(key) != start_of(key + 1))
        fields_[*start_of(key)].assign(std::make_move_iterator(start_of(key + 1)),
                                       std::make_move_iterator(start_of(key + 2)));
    }
    strings_.resize(starts_[first]);
    starts_.resize(first);
  }

  std::vector<std::string> strings_;
  std::vector<size_t> starts_;  // of each value on the stack, in `strings_`
  std::vector<size_t> marks_;
  PickledFields fields_;
  bool is_plain_ = true;
};

}  // namespace

std::optional<PickledFields> read_pickled_fields(Bytes pickle) {
  FieldReader reader;
  const Scan scan = follow_pickle(pickle, std::bind_front(&FieldReader::push, &reader),
                                  std::bind_front(&FieldReader::step, &reader));
  return scan.whole ? reader.finish() : std::nullopt;
}

}  // namespace dsverify::sample
