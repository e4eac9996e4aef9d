#include "operations/recover/edit/reindexing.hpp"

#include "core/base/text.hpp"
#include "meaning/conventions/databases/census.hpp"
#include "meaning/conventions/databases/index.hpp"
#include "meaning/conventions/databases/index_writing.hpp"
#include "meaning/conventions/databases/layout.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::recover {
namespace {

using conventions::Layout;

// A count takes fewer bytes in every codec.
constexpr uint64_t kLongestCount = 32;

// Such as length, num_samples or nSamples.
bool is_named_as_count(Bytes key) {
  const std::string name = ascii_lower(key);
  constexpr auto kParts =
      std::to_array<Bytes>({"len", "size", "samples", "count", "total", "num_im", "num-im", "num_ex"});
  return std::none_of(key.begin(), key.end(), is_digit) &&
         std::any_of(kParts.begin(), kParts.end(),
                     [&](Bytes part) { return name.find(part) != Bytes::npos; });
}

// Pickle, msgpack and JSON all store the name of a field as plain text.
bool has_field_that_numbers_samples(Bytes value) {
  constexpr Bytes kInName = "abcdefghijklmnopqrstuvwxyz_";
  for (size_t begin = 0; (begin = value.find_first_of(kInName, begin)) != Bytes::npos;) {
    const Bytes name = value.substr(begin, value.find_first_not_of(kInName, begin) - begin);
    if (name.find('_') != Bytes::npos && infer::may_number_other_samples(name)) return true;
    begin += name.size();
  }
  return false;
}

}  // namespace

Reindexing::Reindexing(Run& run, const io::Source& file, const container::Walk& walk,
                       const conventions::MetaInfo& meta_info, const KeySet& dropped, Keys keys)
    : file_(file), walk_(walk), dropped_(dropped), renumbering_(walk, dropped) {
  conventions::for_each_key(walk, [&](Bytes key, const container::RecordCursor& cursor) {
    if (conventions::is_bookkeeping(key) || (cursor.state().size <= kLongestCount && is_named_as_count(key)))
      indexes_.emplace(key, cursor.state());
  });
  FileFindings unreported(run.findings, "", run.runtime.io.tmp_dir);
  const Bytes layout = conventions::check_layout(file, walk, meta_info, unreported);
  succeeded_ = !meta_info.is_pickled() && !unreported.has(Cause::kIndexCorrupt) &&
               !indexes_.contains("id_to_idx") && mend(layout, keys);
  if (samples_renumbered() != 0) find_referring_record();
}

// The records of a series have the same fields, so only the first of each is read.
void Reindexing::find_referring_record() {
  constexpr uint64_t kMostBytesRead = 16 * kMiB;
  std::set<std::string> series_seen;
  conventions::for_each_key(walk_, [&](Bytes key, const container::RecordCursor& cursor) {
    if (referring_key_ || !renumbering_.follows(key) || dropped_.contains(key)) return;
    std::string series(key);
    std::erase_if(series, is_digit);
    if (!series_seen.insert(std::move(series)).second) return;
    const io::Chunk value =
        file_.read(cursor.state().offset, std::min<uint64_t>(cursor.state().size, kMostBytesRead));
    if (has_field_that_numbers_samples(value.bytes())) referring_key_ = key;
  });
}

std::optional<std::string> Reindexing::value_of(Bytes key) const {
  const auto found = indexes_.find(key);
  if (found == indexes_.end()) return std::nullopt;
  return std::string(file_.read(found->second.offset, found->second.size).bytes());
}

bool Reindexing::explains(Bytes key) const {
  if (const auto index = indexes_.find(key); index != indexes_.end())
    return index->second.size <= kLongestCount || new_values_.contains(key);
  return closes_gaps() && renumbering_.follows(key) && key != referring_key_;
}

bool Reindexing::mend(Bytes layout_name, Keys keys) {
  const auto* layout = std::find_if(conventions::kLayouts.begin(), conventions::kLayouts.end(),
                                    [&](const Layout& each) { return each.name == layout_name; });
  const Layout::Index index = layout != conventions::kLayouts.end() ? layout->index : Layout::Index::kNone;
  if (index == Layout::Index::kShapeKeys) return false;
  if (index == Layout::Index::kKeyList) return mend_key_list(*layout, keys);
  // It is in a codec that we lack, or lists other keys.
  if (indexes_.contains("__keys__")) return false;
  if (index == Layout::Index::kCount) return keys == Keys::kMayChange && mend_count(*layout);

  // A loader counts up to a key that is named as a count, so the keys may not be left with a gap.
  if (Renumbering closed(walk_, dropped_);
      keys == Keys::kNamedElsewhere && !indexes_.empty() && closed.close_unbroken() && closed.moves_keys())
    return false;
  if (index == Layout::Index::kNone && keys == Keys::kMayChange && renumbering_.close_unbroken()) {
    mend_unknown_counts(renumbering_.samples_before(), renumbering_.samples_after());
  } else {
    const uint64_t records = conventions::Census(walk_).keys;
    mend_unknown_counts(records, records - std::min<uint64_t>(records, dropped_.size()));
  }
  return true;
}

bool Reindexing::mend_count(const Layout& layout) {
  const std::optional<std::string> value = value_of(layout.index_key);
  const std::optional<uint64_t> count = value ? conventions::read_count(*value) : std::nullopt;
  if (!renumbering_.close_promised(layout, count)) return false;
  new_values_.emplace(layout.index_key,
                      conventions::count_like(value.value_or("0"), renumbering_.samples_after()));
  return true;
}

bool Reindexing::mend_key_list(const Layout& layout, Keys keys) {
  const std::string list = value_of(layout.index_key).value_or("");
  std::vector<std::string> listed;
  conventions::read_key_list(list, [&](Bytes key) { listed.emplace_back(key); });
  if (keys == Keys::kMayChange) renumbering_.close_listed(listed);

  std::set<Bytes> absent(listed.begin(), listed.end());
  conventions::for_each_key(walk_, [&](Bytes key, const container::RecordCursor&) { absent.erase(key); });
  std::vector<std::string> remaining;
  for (const std::string& key : listed) {
    if (std::optional<std::string> renamed = absent.contains(key) ? std::nullopt : new_key(key))
      remaining.push_back(std::move(*renamed));
  }
  new_values_.emplace(layout.index_key, conventions::key_list_like(list, remaining));

  mend_unknown_counts(listed.size(), remaining.size());
  // From 48 to 57, msgpack's one byte reads as a digit.
  if (conventions::is_msgpack_list(list) && value_of("__len__") == conventions::msgpack_count(listed.size()))
    new_values_["__len__"] = conventions::msgpack_count(remaining.size());
  return true;
}

// A key that is named as a count, and has the number of samples, is taken for it.
void Reindexing::mend_unknown_counts(uint64_t before, uint64_t after) {
  for (const auto& [key, record] : indexes_) {
    const std::string value = is_named_as_count(key) ? value_of(key).value_or("") : "";
    if (before != after && conventions::read_count(value) == before)
      new_values_.emplace(key, conventions::count_like(value, after));
  }
}

std::set<uint32_t> rows_of_meta_info(Bytes text, const KeySet& keys) {
  std::set<uint32_t> rows;
  const std::vector<Line> lines = lines_of(text);
  for (uint32_t row = 0; row < lines.size(); ++row) {
    size_t bad_line = 0;
    for (const auto& [key, shape] : conventions::MetaInfo::of_text(lines[row].text, bad_line).keys) {
      if (keys.contains(key) || keys.contains(with_forward_slashes(key))) rows.insert(row);
    }
  }
  return rows;
}

}  // namespace dsverify::recover
