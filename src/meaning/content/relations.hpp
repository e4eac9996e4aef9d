// A description applied to the items: what each item is, and which go together.
#pragma once

#include "meaning/infer/documents.hpp"
#include "meaning/infer/ratios.hpp"

namespace dsverify::content {

// The samples of a split, each with its item of one part.
struct Pairing {
  // For findings: the folder of its parts, or the document that lists them.
  std::string place() const;

  const model::Split* split;
  const model::Part* part;
  const infer::Document* source = nullptr;  // if a document pairs them, and not a pattern
  std::vector<infer::Pair> pairs{};
  std::vector<model::Item*> lone_samples{};
  std::vector<model::Item*> lone_parts{};
  bool matches_nothing = false;
};

// A document that a part names.
struct Citation {
  const model::Split* split;
  const model::Part* part;
  const model::Item* item;
  const infer::Document* document;  // null if it only has to be there
};

// What an item is.
struct Claim {
  enum class Role : uint8_t { kNone, kSample, kPart, kDocument };

  const model::Split* split = nullptr;
  const Pairing* pairing = nullptr;  // of a part
  model::Item* owner = nullptr;      // of a part: its sample, if it has one
  uint16_t weight = 0;               // of the pattern that says so
  Role role = Role::kNone;
  bool is_listed = false;  // a document says that its sample needs it
};

class Relations {
 public:
  // The documents that the description names have been read and resolved. Throws UsageError.
  Relations(const model::Description& description, model::Items& items, infer::Documents& documents);

  const Claim& claim_on(const model::Item& item) const { return claims_[items_.place_of(item)]; }
  const infer::Document* document_at(Bytes path) const { return documents_.find(path); }
  // In the order of the items.
  const std::vector<model::Item*>& samples_of(const model::Split& split) const;
  // In the order that the rows of this part have. Null if it gives none, and two would differ.
  std::optional<std::vector<model::Item*>> samples_in_order(const Citation& rows) const;
  // The images that a configuration chooses there.
  std::vector<model::Item*> images_of(const model::Selection& selection) const;
  // Those of a pairing's lone parts that are named after these samples, which are absent.
  std::vector<model::Item*> parts_of_absent(const Pairing& pairing,
                                            const std::vector<std::string>& paths) const;

  std::deque<Pairing> pairings;
  std::vector<Citation> citations;
  std::vector<std::pair<const model::Split*, const model::Pattern*>> unmatched;

 private:
  using Role = Claim::Role;

  Claim& claim_of(const model::Item& item) { return claims_[items_.place_of(item)]; }
  bool claim(const model::Item& item, Role role, const model::Split& split, size_t weight);
  void for_each_match(const model::Split& split, const model::Pattern& pattern,
                      const std::function<void(model::Item&, model::Pattern::Match)>& on_match);
  void claim_samples(const model::Split& split);
  void cite(const model::Split& split, const model::Part& part);
  void follow_references(const Citation& citation);
  void follow_selections(const Citation& citation);
  void settle_samples(const model::Split& split);
  void pair_by_ids(Pairing& pairing);
  void add_pair(Pairing& pairing, model::Item& sample, model::Item& part);

  const model::Description& description_;
  model::Items& items_;
  infer::Documents& documents_;
  std::vector<Claim> claims_;
  std::vector<std::vector<std::pair<model::Item*, uint16_t>>> matches_;  // of each split's patterns
  std::vector<std::vector<model::Item*>> samples_;                       // of each split
  std::deque<model::Part> implied_parts_;                                // those that documents state
};

}  // namespace dsverify::content
