// The files that speak of many samples, and the items that their references mean.
#pragma once

#include <mutex>

#include "meaning/model/description.hpp"

namespace dsverify::infer {

// Of one set of references.
struct Resolution {
  struct Unmet {
    size_t reference;
    std::string path;  // where it should be
  };
  // The references of one split.
  struct Group {
    Bytes split;
    std::vector<size_t> members{};
    std::optional<model::Root> root{};  // null if they lead nowhere
    model::Basis basis = model::Basis::kGuessed;
    std::string evidence{};
    std::vector<Unmet> unmet{};
    Bytes lender{};       // the other split, if they were found only among its images
    std::string rival{};  // another folder that they fit as well
    Remark warning{};

    size_t met() const { return root ? members.size() - unmet.size() : 0; }
  };

  bool leads_anywhere() const;

  std::vector<model::Item*> targets;  // of each reference, or null
  std::vector<Group> groups;
};

struct Document {
  // Whether it names images, and some of them have a place in the dataset.
  bool leads_anywhere() const { return !resolutions.empty() && resolutions[0].leads_anywhere(); }

  std::string path;
  const model::Convention* convention = nullptr;
  model::Annotations annotations;
  std::vector<Resolution> resolutions{};  // of each set
  // Folds, years and tasks each divide the same images in their own way.
  std::string division{};
  std::optional<model::Part> declared{};  // what it was read as
};

// Keeps each document that it has read.
class Documents {
 public:
  Documents(model::Items& items, model::ItemReader& reader, model::Conventions conventions,
            std::optional<uint64_t> classes)
      : items_(items), reader_(reader), conventions_(conventions), classes_(classes) {}

  // Thread-safe. Null if no convention takes it. One that is `declared` is always a document.
  Document* read(const model::Item& item, const model::Part* declared = nullptr);
  // Null unless it has been read as one.
  Document* find(Bytes path);

  // Reads it again.
  void show_labels(const model::Item& item, const Document& document, const model::LabelSink& sink);

  // Each comes with the part that declares it, or null.
  using Declarations = std::vector<std::pair<Document*, const model::Part*>>;
  void resolve(const Declarations& documents);
  // Whether some have most of their references unmet, so that records might meet more.
  bool are_poorly_met() const { return are_poorly_met_; }

  model::Conventions conventions() const { return conventions_; }

 private:
  model::Input input_for(Bytes path, const io::Source& file, Bytes start, const model::Part* declared) const;

  model::Items& items_;
  model::ItemReader& reader_;
  model::Conventions conventions_;
  std::optional<uint64_t> classes_;
  std::mutex mutex_;
  std::map<std::string, Document, std::less<>> by_path_;
  bool are_poorly_met_ = false;
};

// A guess is followed to an error if nine in ten bear it out.
constexpr bool is_nearly_all(size_t some, size_t all) { return 10 * some >= 9 * all; }
// A guess is made if four in five of the smaller side have a match, so that losing files does not undo it.
constexpr bool is_worth_a_guess(size_t matches, size_t one_side, size_t other_side) {
  return matches != 0 && 5 * matches >= 4 * std::min(one_side, other_side);
}

}  // namespace dsverify::infer
