#include "integrity/dataset/ledger.hpp"

namespace dsverify {

void Ledger::open(const io::Listing& listing) {
  listing_ = &listing;
  marks_ = std::vector<std::atomic<Marks>>(listing.files.size());
  absent_ = {.excluded = listing.excluded};
}

void Ledger::mark(const File& file, Marks marks) {
  if (is_open()) marks_.at(static_cast<size_t>(&file - listing_->files.data())) |= marks;
}

void Ledger::mark(Bytes path, Marks marks) {
  if (const File* file = is_open() && marks != 0 ? listing_->find(path) : nullptr) mark(*file, marks);
}

Marks Ledger::marks_of(Bytes path) const {
  const File* file = is_open() ? listing_->find(path) : nullptr;
  return file != nullptr ? marks_.at(static_cast<size_t>(file - listing_->files.data())).load() : Marks{0};
}

void Ledger::add_absent(Marks marks, uint64_t files) { absent_.*state_of(marks, false) += files; }

void Ledger::settle() {
  for (std::atomic<Marks>& marks : marks_) {
    if (marks != 0) marks |= mark::kSettled;
  }
}

States Ledger::count(bool decodes, const std::function<bool(Marks)>& selects) const {
  States states = selects(mark::kSettled) ? absent_ : States{};
  for (const Marks marks : marks_) {
    if (selects(marks)) ++(states.*state_of(marks, decodes));
  }
  return states;
}

void Ledger::for_each_shared(const std::function<void(const File&, Marks)>& on_file) const {
  for (size_t i = 0; i < marks_.size(); ++i) {
    if ((marks_[i] & mark::kShared) != 0) on_file(listing_->files[i], marks_[i]);
  }
}

void Ledger::note_opened(const File& listed, const io::Stamp& opened) {
  if (opened != listed.stamp) drifted_ = true;
}

}  // namespace dsverify
