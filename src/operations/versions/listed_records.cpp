#include "operations/versions/listed_records.hpp"

#include <algorithm>

namespace dsverify::versions {

bool lists_records(const manifest::Reader& reader, const manifest::Entry& file) {
  if (!file.container || file.container->opaque) return false;
  const std::vector<manifest::Tree> trees = reader.trees(*file.container);
  return std::any_of(trees.begin(), trees.end(),
                     [](const manifest::Tree& tree) { return !tree.blocks.empty(); });
}

ListedRecords::ListedRecords(const manifest::Reader& reader, const manifest::Container& container)
    : reader_(reader), trees_(reader.trees(container)) {
  skip_empty_trees();
}

void ListedRecords::next() {
  records_->next();
  skip_empty_trees();
}

void ListedRecords::skip_empty_trees() {
  while (done() && next_tree_ < trees_.size())
    records_ = std::make_unique<manifest::RecordReader>(reader_, trees_[next_tree_++]);
}

KeyDifference pass_next_key(ListedRecords& before, ListedRecords& after) {
  const auto place_of = [](const ListedRecords& records) { return std::pair(records.tree(), records.key()); };
  const ListedRecords& first =
      after.done() || (!before.done() && place_of(before) < place_of(after)) ? before : after;
  KeyDifference difference{std::string(first.tree()), std::string(first.key())};
  const auto has_more = [&](const ListedRecords& records) {
    return !records.done() && records.key() == difference.key && records.tree() == difference.tree;
  };
  while (has_more(before) || has_more(after)) {
    const int order = !has_more(after)    ? -1
                      : !has_more(before) ? 1
                                          : view(before.digest()).compare(view(after.digest()));
    if (order < 0) difference.only_before.push_back(before.digest());
    if (order > 0) difference.only_after.push_back(after.digest());
    if (order <= 0) before.next();
    if (order >= 0) after.next();
  }
  return difference;
}

}  // namespace dsverify::versions
