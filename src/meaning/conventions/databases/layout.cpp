#include "meaning/conventions/databases/layout.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "meaning/conventions/databases/bare_pixels.hpp"
#include "meaning/conventions/databases/census.hpp"
#include "meaning/conventions/databases/index.hpp"
#include "meaning/conventions/databases/promised_keys.hpp"

namespace dsverify::conventions {
namespace {

using Evidence = Layout::Evidence;

// A damaged count can promise any number of keys. Beyond this many, they are counted and not named.
constexpr uint64_t kMostNamedAbsences = 1'000'000;

using Keys = io::Sorter<Bytes>;

class SortedKeys : public Keys {
 public:
  // `for_each` gives the keys to its argument, in any order.
  SortedKeys(const io::Source& file, const std::function<void(const OnKey&)>& for_each)
      : Keys(file.context().tmp_dir) {
    Batch batch;
    for_each([&](Bytes key) {
      batch.add(key);
      add_if_full(batch);
    });
    add(std::move(batch));
  }
};

// The numbers that a family should have, and which of them it does.
struct Roll {
  const Family* family;
  uint64_t first;
  uint64_t due;
  std::vector<bool> present{};
  uint64_t found = 0;

  bool complete() const {
    return family->lowest == first && family->count == due && family->highest == first + due - 1;
  }
};

class LayoutCheck {
 public:
  LayoutCheck(const io::Source& file, const container::Walk& walk, const MetaInfo& meta_info,
              FileFindings& findings)
      : file_(file), walk_(walk), meta_info_(meta_info), findings_(findings), census_(walk) {}

  // Reports against the layout only if it fits.
  bool apply(const Layout& layout) {
    layout_ = &layout;
    index_name_ = layout.index_key;
    switch (layout.index) {
      case Layout::Index::kMetaInfo: return apply_meta_info();
      case Layout::Index::kShapeKeys: return !listed_ && apply_shape_keys();
      case Layout::Index::kKeyList: return apply_key_list();
      case Layout::Index::kCount: return apply_count();
      case Layout::Index::kNone: break;
    }
    return !listed_ && apply_numbering();
  }

  // Whether a list has accounted for every key. A count can still contradict it.
  bool listed() const { return listed_; }

 private:
  std::optional<io::Chunk> read_index() const {
    const auto found = census_.bookkeeping.find(layout_->index_key);
    if (found == census_.bookkeeping.end() || found->second.size > container::kLargestVisitedValue)
      return std::nullopt;
    return file_.read(found->second.offset, found->second.size);
  }

  Finding& note(Cause cause) {
    Finding& finding = findings_.note(cause);
    finding.detail = index_name_;
    return finding;
  }

  bool report_index(Cause cause) {
    note(cause);
    findings_.blame(cause, "", index_name_);
    return true;
  }

  bool convinces(uint64_t found, uint64_t promised) const {
    if (layout_->evidence == Evidence::kWeak) return found > 0 && found >= divide_up(promised, 2);
    return found > 0 || census_.keys == 0;
  }

  bool apply_meta_info() {
    index_name_ = meta_info_.name;
    if (meta_info_.is_damaged) return report_index(Cause::kIndexCorrupt);
    if (meta_info_.keys.empty()) return false;
    const bool has_twins = has_shape_keys(file_, walk_);
    const SortedKeys listed(file_, [&](const OnKey& add) {
      for_each_listed_key(meta_info_, walk_, [&](Bytes key) {
        add(census_.backslashes ? std::string(key) : with_forward_slashes(key));
        if (has_twins && !meta_info_.keys.contains(twin_of_key(key))) add(twin_of_key(key));
      });
    });
    if (hold_to_list(listed, has_twins || meta_info_.shape_of(meta_info_.keys.begin()->first))) return true;
    findings_.note(Cause::kOddLayout, Remark::of(Reason::kNoListedKey, {meta_info_.name}));
    return false;
  }

  // Each value needs its shape, and each shape its value.
  bool apply_shape_keys() {
    if (!has_shape_keys(file_, walk_)) return false;
    index_name_ = "the pairing of keys with .meta keys";
    std::set<std::string> due;
    for_each_key(walk_, [&](Bytes key, const container::RecordCursor&) {
      if (!is_bookkeeping(key)) due.insert({std::string(key), twin_of_key(key)});
    });
    return hold_to_list(SortedKeys(file_, [&](const OnKey& add) { std::ranges::for_each(due, add); }), true);
  }

  bool apply_key_list() {
    const std::optional<io::Chunk> index = read_index();
    if (!index) return false;
    bool read = false;
    const SortedKeys listed(file_, [&](const OnKey& add) { read = read_key_list(index->bytes(), add); });
    if (read) return hold_to_list(listed, false);
    return layout_->evidence != Evidence::kWeak && is_damaged_index(index->bytes()) &&
           report_index(Cause::kIndexCorrupt);
  }

  // Returns how many keys are in both.
  uint64_t merge(const Keys& listed, const OnKey& on_absent, const OnKey& on_unlisted,
                 const OnKey& on_repeated) const {
    uint64_t found = 0;
    Keys::Cursor next = listed.cursor();
    const auto listed_key = [&] { return std::get<0>(next.entry()); };
    // It says how often the key was listed.
    const auto pass = [&] {
      size_t times = 0;
      for (const std::string key(listed_key()); !next.done() && listed_key() == key; next.next()) ++times;
      return times;
    };
    for_each_key(walk_, [&](Bytes key, const container::RecordCursor&) {
      for (; !next.done() && listed_key() < key; pass()) on_absent(listed_key());
      if (!next.done() && listed_key() == key) {
        ++found;
        if (pass() > 1) on_repeated(key);
      } else if (!is_bookkeeping(key)) {
        on_unlisted(key);
      }
    });
    for (; !next.done(); pass()) on_absent(listed_key());
    return found;
  }

  bool hold_to_list(const Keys& listed, bool certain) {
    uint64_t absent = 0;
    uint64_t unlisted = 0;
    uint64_t repeated = 0;
    const uint64_t found = merge(
        listed, [&](Bytes) { ++absent; }, [&](Bytes) { ++unlisted; }, [&](Bytes) { ++repeated; });
    if (!certain && !convinces(found, found + absent)) return false;
    if (absent != 0) note(Cause::kPromisedKey).total = found + absent;
    if (unlisted != 0) note(Cause::kBeyondIndex);
    listed_ = absent + unlisted == 0;
    // A list that leaves out most keys may be one of labels, which repeat.
    const bool has_repeats = repeated != 0 && unlisted <= found;
    if (has_repeats) note(Cause::kKeyListedTwice);
    if (listed_ && !has_repeats) return true;
    const auto blame = [&](Cause cause) {
      return [this, cause](Bytes key) { findings_.blame(cause, "", key); };
    };
    merge(
        listed, blame(Cause::kPromisedKey), blame(Cause::kBeyondIndex),
        has_repeats ? OnKey(blame(Cause::kKeyListedTwice)) : [](Bytes) {});
    return true;
  }

  std::vector<const Family*> families() const {
    std::vector<const Family*> found;
    for (const auto& [id, family] : census_.families) {
      const bool listed = std::count(layout_->patterns.begin(), layout_->patterns.end(), family.pattern) != 0;
      if (listed && family.regular() && (layout_->digits == 0 || family.fewest_digits == layout_->digits))
        found.push_back(&family);
    }
    return found;
  }

  bool hold_most_keys(const std::vector<const Family*>& families) const {
    uint64_t members = 0;
    for (const Family* family : families) members += family->count;
    return 2 * members > census_.keys;
  }

  void for_each_member(std::vector<Roll>& rolls,
                       const std::function<void(Roll&, uint64_t, Bytes)>& on_member) const {
    for_each_key(walk_, [&](Bytes key, const container::RecordCursor&) {
      const std::optional<NumberedKey> numbered = NumberedKey::parse(key);
      for (Roll& roll : rolls) {
        if (numbered && roll.family->has(*numbered)) on_member(roll, numbered->number - roll.first, key);
      }
    });
  }

  void call(std::vector<Roll>& rolls) const {
    for (Roll& roll : rolls)
      roll.present.resize(std::min(roll.due, roll.family->count + kMostNamedAbsences / rolls.size()));
    for_each_member(rolls, [](Roll& roll, uint64_t place, Bytes) {
      if (place < roll.present.size()) {
        if (roll.present[place]) return;
        roll.present[place] = true;
      }
      roll.found += place < roll.due ? 1 : 0;
    });
  }

  void blame_absent(const Roll& roll, Cause cause) {
    uint64_t unnamed = roll.due - roll.found;
    for (uint64_t place = 0; place < roll.present.size(); ++place) {
      if (roll.present[place]) continue;
      findings_.blame(cause, "", roll.family->key_of(roll.first + place));
      --unnamed;
    }
    Finding& finding = note(cause);
    finding.count = finding.count.value_or(0) + unnamed;
  }

  bool apply_count() {
    std::vector<const Family*> found = families();
    const std::optional<io::Chunk> index = read_index();
    if (!index)
      return !listed_ && layout_->evidence == Evidence::kRequired && hold_most_keys(found) &&
             report_index(Cause::kIndexAbsent);
    const bool weak = layout_->evidence == Evidence::kWeak;
    const std::optional<uint64_t> count = read_count(index->bytes());
    if (!count) {
      const bool corrupt = layout_->evidence == Evidence::kRequired || is_damaged_index(index->bytes());
      return !weak && !found.empty() && corrupt && report_index(Cause::kIndexCorrupt);
    }
    const Bytes pattern = layout_->patterns[0];
    const Family none{.pattern = pattern,
                      .prefix = std::string(pattern.substr(0, pattern.find('#'))),
                      .padded_to = layout_->digits};
    const bool bare_index = census_.keys == 0 && layout_->index_key != "length";
    if (bare_index && count == 0U) {
      findings_.note(Cause::kEmptyDatabase);
      return true;
    }
    if (bare_index) found.push_back(&none);
    // Beside a list, the keys need not be the first numbers. Only a count above theirs says more.
    if (listed_ && *count <= census_.keys) return false;
    return !found.empty() && (!weak || hold_most_keys(found)) &&
           hold_to_count(found, std::min(*count, uint64_t{1} << 48));
  }

  bool hold_to_count(const std::vector<const Family*>& families, uint64_t count) {
    std::vector<Roll> rolls;
    rolls.reserve(families.size());
    for (const Family* family : families) rolls.push_back({family, layout_->first, count});
    if (std::all_of(rolls.begin(), rolls.end(), std::mem_fn(&Roll::complete))) return true;
    const uint64_t other_first = 1 - layout_->first;
    const bool off_by_one = std::all_of(rolls.begin(), rolls.end(), [&](const Roll& roll) {
      return Roll{roll.family, other_first, count}.complete();
    });
    if (off_by_one && layout_->evidence == Evidence::kWeak) return false;

    call(rolls);
    uint64_t found = 0;
    for (const Roll& roll : rolls) found += roll.found;
    if (layout_->evidence != Evidence::kRequired && !convinces(found, count * rolls.size())) return false;
    for (const Roll& roll : rolls) {
      if (roll.found == count) continue;
      blame_absent(roll, Cause::kPromisedKey);
      note(Cause::kPromisedKey).total = count * rolls.size();
    }
    if (off_by_one) {
      note(Cause::kPromisedKey).expected = layout_->first;
      note(Cause::kPromisedKey).actual = other_first;
      return true;
    }
    for_each_member(rolls, [&](Roll&, uint64_t place, Bytes key) {
      if (place < count) return;
      note(Cause::kBeyondIndex);
      findings_.blame(Cause::kBeyondIndex, "", key);
    });
    return true;
  }

  // Sparse numbers are ids, and have no gaps.
  bool apply_numbering() {
    const std::vector<const Family*> found = families();
    if (!hold_most_keys(found)) return false;
    const Family& family = *found[0];
    std::vector<Roll> rolls{{&family, family.lowest, family.highest - family.lowest + 1}};
    if (family.count >= rolls[0].due) return true;
    if (2 * family.count < rolls[0].due) return false;
    call(rolls);
    blame_absent(rolls[0], Cause::kKeyGaps);
    return true;
  }

  const io::Source& file_;
  const container::Walk& walk_;
  const MetaInfo& meta_info_;
  FileFindings& findings_;
  Census census_;
  const Layout* layout_ = nullptr;
  Bytes index_name_;
  bool listed_ = false;
};

}  // namespace

Bytes check_layout(const io::Source& file, const container::Walk& walk, const MetaInfo& meta_info,
                   FileFindings& findings) {
  LayoutCheck check(file, walk, meta_info, findings);
  Bytes name;
  for (const Layout& layout : kLayouts) {
    if (!check.apply(layout)) continue;
    if (name.empty()) name = layout.name;
    if (!check.listed() || layout.index == Layout::Index::kCount) break;
  }
  return name;
}

}  // namespace dsverify::conventions
