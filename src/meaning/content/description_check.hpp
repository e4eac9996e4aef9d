// Holds a dataset to its description: all that --decode checks beyond single samples.
#pragma once

#include "meaning/content/checks.hpp"
#include "meaning/content/copy_checks.hpp"
#include "meaning/content/label_files.hpp"
#include "meaning/content/membership.hpp"
#include "meaning/content/odd_samples.hpp"

namespace dsverify::content {

class DescriptionCheck {
 public:
  // It reads the documents, so that decoding knows what each item is. Throws UsageError.
  DescriptionCheck(Run& run, Decoding& decoding, const verify::Inventory& inventory, const Scope& scope,
                   const std::optional<model::Description>& declared);

  // These five are thread-safe.
  // Whether it needs the bytes of a file that is no image.
  bool wants(const File& file);
  // For each file or record that is about to be decoded. It judges those that are labels, if it is given
  // their content.
  Treatment take(Bytes path, Bytes tree, std::optional<Bytes> key, std::optional<Bytes> content);
  // For each that has loaded. Says whether it is only a part of a sample.
  bool note(const Location& location, const sample::Tensor& tensor);
  // For each image that is no part. `column` is as for Decoding::review.
  void note_shape(const Location& location, Bytes column, const Shape& shape);
  // Empty unless an observer needs them.
  copies::Standings standings_of(const Location& location) const {
    return membership_ ? membership_->standings_of(location) : copies::Standings();
  }
  bool has_splits_from_lists() const { return membership_ && membership_->is_settled_by_lists(); }

  // Returns the conventions that were checked, and the first leaks.
  verify::Covered conclude();

  Structure structure;
  LeakedFromTraining leaked;  // under --no-leaks, once it has concluded

 private:
  bool is_picture(const model::Item& item) const;
  void read_again_what_changes_affect(verify::Earlier& earlier);
  void report_unmatched();
  void report_unread();

  Run& run_;
  Reporter reporter_;
  Checking checking_;
  LabelFiles labels_{checking_};
  std::optional<Membership> membership_;
  OddSamples odd_samples_;
  std::mutex mutex_;
  std::bitset<256> values_in_masks_;
};

}  // namespace dsverify::content
