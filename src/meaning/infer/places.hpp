// Which folders of images are laid out alike, so that one pattern speaks for them.
#pragma once

#include "meaning/infer/links.hpp"

namespace dsverify::infer {

// Where the pattern for a folder of images starts.
struct Place {
  // The text of a pattern for `path`, which is the root or its counterpart under one of the links.
  std::string pattern_for(Bytes path, Bytes wildcard) const;

  Bytes root{};
  Bytes member{};  // the folder in the root that is one of many, such as a class; or empty
  bool is_class = false;
  Bytes split{};
  std::vector<const Link*> links{};  // those that hold for it
};

class Places {
 public:
  Places(model::Items& items, const LinkFinder& finder, const std::vector<Link>& links);

  // Null if the folder has no samples.
  std::optional<Place> of(const model::Folder& folder) const;
  // Of a folder or a container. Empty if it is in none.
  Bytes split_at(Bytes path) const;

 private:
  bool holds_partners(Bytes path) const;
  std::vector<const Link*> links_for(Bytes path) const;
  void choose_member(Bytes path, Place& place) const;

  model::Items& items_;
  const LinkFinder& finder_;
  std::set<Bytes> dividing_;
  std::multimap<Bytes, const Link*> by_sample_root_;
  std::set<Bytes> partner_roots_;
  // The folders in which each child has samples and their parts, as each video or patient may.
  std::set<Bytes> parents_of_groups_;
  std::map<Bytes, uint64_t> classes_;
  bool has_required_parts_ = false;
};

}  // namespace dsverify::infer
