// The decode phase: what its two halves, for values and for files, share.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "core/findings/findings.hpp"
#include "core/io/helpers.hpp"
#include "formats/media/sample/npy.hpp"
#include "formats/media/sample/sample.hpp"
#include "integrity/verify/covered.hpp"
#include "integrity/verify/judge.hpp"
#include "meaning/profile/observers.hpp"

namespace dsverify::content {

class DescriptionCheck;

// What the description says of a file or a record.
struct Treatment {
  bool is_skipped = false;  // it is no sample, or it is labels, which have been judged
  bool is_image = false;    // whatever its name
  const sample::NpyHeader* raw = nullptr;
  bool is_data = false;  // it lies beside the samples, as a demonstration does beside images
};

// Thread-safe, once its public members are set.
class Decoding : public profile::Observers {
 public:
  explicit Decoding(const Options& options)
      : Observers{.asked = options.decodes()},
        classes(options.classes),
        shape(options.shape),
        no_leaks(options.no_leaks),
        description_file(options.description) {}

  // For each file or record, before it is loaded.
  Treatment take(Bytes path, Bytes tree, std::optional<Bytes> key, Bytes content) const;
  // For a file, a record or a part of one that has loaded: gives `add` its findings, and marks it if it is a
  // partner. `part` is the name of its column, or what a member's name has after its stem.
  void review(const Location& location, Bytes part, sample::Sample& sample,
              const std::function<void(Cause, const Remark&)>& add) const;

  // Counts a sample that loaded, and hands it to `on_sample`. Of others, it notes a missing decoder.
  void accept(Bytes path, Bytes tree, std::optional<Bytes> key, sample::Sample& sample,
              verify::Loaded& loaded);
  // For a part of a record that has failed, and so is in no sample.
  void show_failure(Bytes path, Bytes key, sample::Sample& part) const;
  // The complaint about the first label outside --classes, or nothing.
  Remark complaint_about(const std::vector<int64_t>& labels);
  void note_labels() { saw_labels_ = true; }
  bool saw_labels() const { return saw_labels_; }
  // `covered` is all that the phases covered.
  void conclude(Findings& findings, const verify::Covered& covered) const;

  std::optional<uint64_t> classes;
  std::optional<WantedShape> shape;
  bool no_leaks;
  bool counts_duplicates = false;  // for the profiler
  std::string description_file;
  std::string model;  // the path of a Darknet cfg that the dataset has to suit
  // Whether it is a finding that nothing could be loaded.
  bool must_find_samples = true;
  // Then the description judges nothing, and `on_sample` is also shown what has not loaded.
  bool is_second_look = false;
  std::function<void(const Location&, Bytes)> on_content{};
  DescriptionCheck* described = nullptr;
  io::Helpers helpers;

 private:
  std::atomic<bool> saw_labels_ = false;
  std::mutex mutex_;
  std::string missing_decoder_;
};

}  // namespace dsverify::content
