// What has to change in a database that has lost records, or is to lose some, so that its loader runs.
#pragma once

#include "integrity/dataset/run.hpp"
#include "meaning/conventions/databases/index.hpp"
#include "operations/recover/edit/renumbering.hpp"

namespace dsverify::recover {

class Reindexing {
 public:
  // Keys that other files refer to must stay as they are. `dropped` must outlast it.
  enum class Keys { kMayChange, kNamedElsewhere };
  Reindexing(Run& run, const io::Source& file, const container::Walk& walk,
             const conventions::MetaInfo& meta_info, const KeySet& dropped, Keys keys);

  // False if it has an index that would be left wrong.
  bool succeeded() const { return succeeded_; }
  // Null if the record goes.
  std::optional<std::string> new_key(Bytes key) const { return renumbering_.new_key(key); }
  // Zero unless some keys get another number.
  uint64_t samples_renumbered() const {
    return renumbering_.moves_keys() ? renumbering_.samples_before() : 0;
  }
  // Whether its numbered keys are closed up, even if none has to move.
  bool closes_gaps() const { return renumbering_.samples_after() != 0; }
  uint64_t samples_before() const { return renumbering_.samples_before(); }
  // Whether the key holds an index or a count, or is of a series that is closed up and names no other sample
  // by its number.
  bool explains(Bytes key) const;
  // Of the keys that hold the index.
  const std::map<std::string, std::string, std::less<>>& new_values() const { return new_values_; }

 private:
  bool mend(Bytes layout_name, Keys keys);
  bool mend_count(const conventions::Layout& layout);
  bool mend_key_list(const conventions::Layout& layout, Keys keys);
  void mend_unknown_counts(uint64_t before, uint64_t after);
  void find_referring_record();
  std::optional<std::string> value_of(Bytes key) const;

  const io::Source& file_;
  const container::Walk& walk_;
  const KeySet& dropped_;
  Renumbering renumbering_;
  std::map<std::string, container::RecordState, std::less<>> indexes_;
  std::map<std::string, std::string, std::less<>> new_values_;
  std::optional<std::string> referring_key_;
  bool succeeded_ = false;
};

// The rows of a meta_info.txt that name one of these keys.
std::set<uint32_t> rows_of_meta_info(Bytes text, const KeySet& keys);

}  // namespace dsverify::recover
