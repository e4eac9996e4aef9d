#include "operations/recover/edit/row_doubts.hpp"

#include <algorithm>
#include <unordered_set>

#include "core/base/text.hpp"
#include "formats/container/formats.hpp"

namespace dsverify::recover {

using model::Item;
using model::Reference;
using model::ReferenceSet;
using model::Rows;

namespace {

// The hashes of "a/b/c.jpg", "b/c.jpg" and "c.jpg", in any case of letters.
std::vector<size_t> tails_of(Bytes path) {
  std::vector<size_t> tails;
  for (size_t at = path.find_first_not_of('/'); at != Bytes::npos;
       at = path.find_first_not_of('/', path.find('/', at)))
    tails.push_back(std::hash<std::string>()(ascii_lower(path.substr(at))));
  return tails;
}

// Loaders number the classes that they find, so each later one would get another number.
const Reference* last_of_its_class(const ReferenceSet& images, const Rows& cut) {
  // Labels that have fewer rows each are texts, such as captions, and no classes.
  constexpr size_t kFewestRowsForEachClass = 5;
  std::unordered_set<uint32_t> staying;
  for (const Reference& image : images.references) {
    if (!cut.contains(image.row)) staying.insert(image.label);
  }
  if (staying.size() * kFewestRowsForEachClass > images.references.size()) return nullptr;
  const auto last = std::ranges::find_if(images.references, [&](const Reference& image) {
    return image.label != 0 && !staying.contains(image.label);
  });
  return last != images.references.end() ? &*last : nullptr;
}

std::optional<Finding> change_of_sense(const infer::Document& document, const Rows& cut) {
  const model::Annotations& annotations = document.annotations;
  if (cut.empty()) return std::nullopt;
  if (annotations.by_position)
    return Finding{Cause::kLabelsMayShift, document.path, "the field " + *annotations.by_position};
  for (const Reference& image : annotations.sets[0].references) {
    if (cut.contains(image.row) && annotations.nameless_rows.contains(image.row + 1))
      return Finding{Cause::kUnsureGuess, document.path, "the row after " + std::string(image.name)};
  }
  const Reference* last = last_of_its_class(annotations.sets[0], cut);
  return last != nullptr
             ? std::optional(Finding{Cause::kFolderWouldEmpty, document.path, std::string(last->name)})
             : std::nullopt;
}

// A check takes the likeliest reading of a name. To cut a row, or to leave one, takes the only reading.
class Readings {
 public:
  Readings(content::Tree& tree, const Removal& removal) : tree_(tree) {
    for (const Location& location : removal.locations) {
      const std::string path = tree.path_of(location);
      going_.insert(stem_of(path));
      const std::vector<size_t> tails = tails_of(path);
      going_tails_.insert(tails.begin(), tails.end());
      if (!tails.empty()) going_paths_.insert(tails[0]);
    }
  }

  // Another file or folder that a name may mean.
  std::optional<std::string> rival_in(const infer::Document& document, size_t set) const {
    const std::deque<Reference>& references = document.annotations.sets[set].references;
    const infer::Resolution& resolution = document.resolutions[set];
    const auto may_go = [&](size_t member) { return going_.contains(stem_of(references[member].name)); };
    for (const infer::Resolution::Group& group : resolution.groups) {
      if (!group.root || std::ranges::none_of(group.members, may_go)) continue;
      if (!group.rival.empty()) return group.rival;
      if (!group.lender.empty() && group.basis != model::Basis::kDeclared) return group.root->folder.text();
      if (group.basis == model::Basis::kGuessed && !group.unmet.empty()) return group.unmet[0].path;
      for (const infer::Resolution::Unmet& unmet : group.unmet) {
        const Item* near = tree_.items.find_near(unmet.path);
        if (near != nullptr && may_go(unmet.reference)) return tree_.items.path_of(*near);
      }
      for (const size_t member : group.members) {
        const Item* longer = may_go(member) ? with_longer_name(resolution.targets[member]) : nullptr;
        if (longer != nullptr) return tree_.items.path_of(*longer);
      }
    }
    return std::nullopt;
  }

  // The check reads only some columns, and a list of pairs names images in others too.
  std::optional<std::string> other_mention_in(const Item& item, const infer::Document& document,
                                              const Rows& cut) const {
    const std::unordered_set<Bytes> names = names_that_stay(document, cut);
    std::optional<std::string> mention;
    tree_.read(item, [&](const io::Source& file) {
      Splices cuts = cut.empty() ? Splices() : document.annotations.without(file, cut);
      cuts.push_back({file.size(), file.size()});
      const auto next_cut = [&, next = cuts.begin()](uint64_t offset) mutable {
        while (next + 1 != cuts.end() && next->end <= offset) ++next;
        return *next;
      };
      for_each_image_name(file, [&, cut_at = next_cut](uint64_t offset, Bytes word) mutable {
        if (!mention && offset < cut_at(offset).begin && may_name_one_that_goes(word) &&
            !names.contains(with_forward_slashes(word)))
          mention = word;
      });
    });
    return mention;
  }

 private:
  static std::string stem_of(Bytes path) { return ascii_lower(model::image_stem(io::name_of(path))); }

  // A list's name ends at the first space after an extension, and a file's need not.
  const Item* with_longer_name(const Item* item) const {
    if (item == nullptr || item == &tree_.items.all().back()) return nullptr;
    const Item& next = *std::next(item);
    return next.folder == item->folder && next.name.starts_with(std::string(item->name) + ' ') ? &next
                                                                                               : nullptr;
  }

  // They are known to mean other images. A space ends a word.
  std::unordered_set<Bytes> names_that_stay(const infer::Document& document, const Rows& cut) const {
    std::unordered_set<Bytes> names;
    const std::vector<ReferenceSet>& sets = document.annotations.sets;
    for (const ReferenceSet& set : sets) {
      for (const Reference& each : set.references) {
        const uint32_t row = &set == sets.data() ? each.row : sets[0].references[each.partner_of].row;
        const Bytes word = each.name.substr(each.name.rfind(' ') + 1);
        if (!cut.contains(row) && going_.contains(stem_of(word))) names.insert(word);
      }
    }
    return names;
  }

  // Either path may have more folders at its start than the other.
  bool may_name_one_that_goes(Bytes word) const {
    const std::vector<size_t> tails = tails_of(word);
    return going_tails_.contains(tails[0]) ||
           std::ranges::any_of(tails, [&](size_t tail) { return going_paths_.contains(tail); });
  }

  static void for_each_image_name(const io::Source& file, const std::function<void(uint64_t, Bytes)>& visit) {
    const auto is_separator = [](char c) {
      return c <= ' ' ? c >= 0 : c == '"' || c == '\'' || c == ',' || c == ';' || c == '|';
    };
    for (uint64_t offset = 0; offset < file.size(); offset += model::kPieceOfText) {
      // A word that starts in a piece is read to its end, and passed over in the next.
      const io::Chunk piece = file.read(offset, model::kPieceOfText + model::kLongestPath);
      const Bytes text = piece.bytes();
      const auto* at = offset == 0 ? text.begin() : std::find_if(text.begin(), text.end(), is_separator);
      while ((at = std::find_if_not(at, text.end(), is_separator)) != text.end()) {
        const auto begin = static_cast<uint64_t>(at - text.begin());
        if (begin > model::kPieceOfText) break;
        at = std::find_if(at, text.end(), is_separator);
        Bytes word(text.begin() + begin, at);
        while (word.starts_with("./")) word.remove_prefix(2);
        if (container::is_named_as_sample(word)) visit(offset + begin, word);
      }
    }
  }

  content::Tree& tree_;
  std::unordered_set<std::string> going_;  // their stems
  std::unordered_set<size_t> going_paths_;
  std::unordered_set<size_t> going_tails_;
};

}  // namespace

std::vector<Finding> doubts_about_rows(content::Structure& structure, const Removal& removal) {
  const Readings readings(structure.tree, removal);
  const Rows no_rows;
  std::vector<Finding> doubts;
  for (const content::Citation& citation : structure.relations().citations) {
    if (citation.document == nullptr || !citation.document->leads_anywhere() || !removal.refused.empty())
      continue;
    const infer::Document& document = *citation.document;
    const auto found = removal.cuts.find(&document);
    const Rows& cut = found != removal.cuts.end() ? found->second : no_rows;
    std::optional<std::string> other = readings.other_mention_in(*citation.item, document, cut);
    for (size_t set = 0; !other && set < document.resolutions.size(); ++set)
      other = readings.rival_in(document, set);
    if (other) doubts.push_back({Cause::kUnsureGuess, *other, document.path});
    if (std::optional<Finding> change = change_of_sense(document, cut)) doubts.push_back(std::move(*change));
  }
  return doubts;
}

}  // namespace dsverify::recover
