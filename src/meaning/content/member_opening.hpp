// Judges the members of an archive that are files of a format themselves: clips, volumes, arrays, and further
// archives. Their members get keys such as inner.zip/a.jpg.
#pragma once

#include "formats/container/stores.hpp"
#include "integrity/verify/judge.hpp"
#include "meaning/content/decoding.hpp"

namespace dsverify::content {

// Thread-safe.
class MemberOpener {
 public:
  // What it needs of the judge of the outermost archive.
  struct Outer {
    const verify::Subject& subject;
    verify::Loaded& loaded;
    std::function<void(Bytes key, Cause, const Remark&)> blame;
    std::function<void(container::Holds, std::span<const container::Value>)> visit;
  };

  MemberOpener(Decoding& decoding, const Outer& outer, container::Holds holds, std::string prefix = "",
               int depth = 1)
      : decoding_(decoding), outer_(outer), holds_(holds), prefix_(std::move(prefix)), depth_(depth) {}

  // Whether it accounts for a member of this name, so that the visitor need not.
  static bool answers_for(Bytes key);

  // Takes part in a walk of the archive, which it has to outlive.
  void join(container::WalkPlan& plan, const io::Source& archive, const container::Container& container);
  // After a walk that has met every member.
  Notes conclude() const;

 private:
  bool opens(Bytes key) const;
  void open(Bytes key, const io::Source& member);
  void open_container(const container::Format& format, const std::string& key, const io::Source& member);
  void find_stores(const io::Source& archive, const container::Container& container);
  void visit(std::span<const container::Value> values) const;
  // A sample that is damaged does not load, and `clean` can take it out. Any other file is truncated or
  // broken.
  void blame(Bytes key, const Notes& notes, bool is_sample) const;

  Decoding& decoding_;
  const Outer& outer_;
  container::Holds holds_;
  std::string prefix_;
  int depth_;
  container::Stores stores_;
  bool has_found_stores_ = false;
  std::function<bool(Bytes key)> chosen_;  // by the outermost plan, which has whole keys
};

}  // namespace dsverify::content
