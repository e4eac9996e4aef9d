// What each part of the gallery is given.
#pragma once

#include "meaning/content/membership.hpp"
#include "meaning/content/second_look.hpp"

namespace dsverify::gallery {

// Its methods are thread-safe.
struct Browsing {
  // A closed container is none, though it holds some.
  bool is_sample(const model::Item& item) const;
  // The first, if it is in several.
  std::string split_of(const Location& location) const;
  std::vector<std::string> splits_of(const model::Item& item) const;
  // Gives the contents of items from many threads, wherever they lie.
  void read(const std::vector<const model::Item*>& items,
            const std::function<void(const model::Item&, Bytes content)>& on_content) const;

  Run& run;
  content::DescriptionCheck& described;
  content::Structure& structure;
  content::Membership membership{structure};
};

}  // namespace dsverify::gallery
