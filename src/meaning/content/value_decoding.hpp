// Loads a database's values as a walk reads them.
//
// A value has no name to say what it should be, so it is judged by its family: the values whose keys
// differ from its own only in their numbers. Among images, one that is none has failed; among raw
// arrays, one that starts like a JPEG has not.
#pragma once

#include "core/findings/file_findings.hpp"
#include "formats/container/walk.hpp"
#include "integrity/verify/subject.hpp"
#include "meaning/content/decoding.hpp"
#include "meaning/content/label_order.hpp"
#include "meaning/conventions/databases/bare_pixels.hpp"

namespace dsverify::content {

class ValueDecoder {
 public:
  ValueDecoder(const Runtime& runtime, Decoding& decoding, const verify::Subject& subject,
               const conventions::MetaInfo& meta_info, const conventions::BarePixels* pixels,
               verify::Loaded& loaded);

  // Thread-safe.
  void visit(std::span<const container::Value> values);
  void conclude(const io::Source& file, const container::Walk& walk, FileFindings& findings);

  // How many values of a family are in each state.
  struct Tally {
    std::array<uint64_t, static_cast<size_t>(sample::Sample::State::kLoaded) + 1> values{};

    uint64_t& operator[](sample::Sample::State state) { return values.at(static_cast<size_t>(state)); }
    uint64_t operator[](sample::Sample::State state) const { return values.at(static_cast<size_t>(state)); }
    void add(const Tally& more);
    uint64_t total() const;
  };

  // A value that may have a finding.
  struct Suspect {
    bool has_images;
    bool is_due;  // the description or its shape says that it has to load
    sample::Sample::State state;
    uint8_t cause;  // its rank
    Reason reason;
  };

 private:
  // Each starts with the family. A suspect has its key and a remark.
  using Tallies = io::Sorter<Bytes, Tally>;
  using Suspects = io::Sorter<std::string, Bytes, Suspect, Bytes>;

  bool is_about_other_values(const container::Value& value) const;
  sample::Sample load(const container::Value& value, Treatment& treatment) const;
  void judge_suspects(const container::Walk& walk, FileFindings& findings);
  void note_raw_shape(const Shape& shape);
  void poll_other_parts(const io::Source& file, const container::Walk& walk);
  void remark_on_loaded(const container::Value& value, sample::Sample& sample,
                        const std::function<void(Cause, const Remark&)>& remark) const;

  const Monitor& monitor_;
  Decoding& decoding_;
  const verify::Subject& subject_;
  const conventions::MetaInfo& meta_info_;
  const conventions::BarePixels* pixels_;  // null unless its values are such
  verify::Loaded& loaded_;
  Tallies tallies_;
  Suspects suspects_;

  std::mutex mutex_;
  LabelOrder order_;
  bool is_type_declared_ = false;
  std::map<std::pair<uint32_t, bool>, Tally> pools_;   // by tree, and by whether keys have numbers
  std::optional<std::pair<Shape, Shape>> raw_shapes_;  // the least and the greatest
};

}  // namespace dsverify::content
