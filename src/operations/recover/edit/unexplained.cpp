#include "operations/recover/edit/unexplained.hpp"

#include <algorithm>
#include <filesystem>

#include "core/base/text.hpp"
#include "core/findings/findings.hpp"
#include "core/io/path.hpp"
#include "core/io/whole_files.hpp"
#include "dsverify/dsverify.hpp"
#include "formats/container/lmdb/head.hpp"
#include "formats/media/sample/impostor.hpp"
#include "meaning/conventions/conventions.hpp"
#include "meaning/conventions/databases/name_sizes.hpp"
#include "meaning/infer/sequences.hpp"
#include "meaning/infer/vocabulary.hpp"
#include "meaning/model/yaml.hpp"
#include "operations/recover/edit/outside_index.hpp"

namespace dsverify::recover {
namespace {

namespace fs = std::filesystem;
using infer::are_nearly_equal;
using infer::are_of_two_splits;

constexpr uint64_t kLargestClassTable = 4 * kMiB;
constexpr int kMostSeparatorsInName = 3;
constexpr int kMostFoldersUp = 3;

bool is_named_as_other_side(const fs::path& path) {
  return infer::says(path.filename().native(), infer::sense::kOtherSide);
}

// It has another number of lines than there are samples, and none of them twice.
bool is_table_of_classes(Bytes name, Bytes text, const std::set<uint64_t>& sizes) {
  if (!infer::is_named_as_class_table(name)) return false;
  std::set<Bytes> distinct;
  const std::vector<Line> lines = lines_of(text);
  for (const Line& line : lines) distinct.insert(trimmed(line.text));
  // A single line may be a whole list.
  const auto is_separator = [](char c) { return c == ',' || c == ';' || c == ' ' || c == '\t'; };
  if (lines.size() == 1 && std::count_if(text.begin(), text.end(), is_separator) > kMostSeparatorsInName)
    return false;
  const auto is_one_for_each = [&](uint64_t size) {
    return are_nearly_equal(lines.size(), size) || lines.size() == size + 1;
  };
  return distinct.size() == lines.size() && std::none_of(sizes.begin(), sizes.end(), is_one_for_each);
}

// Its JSON report, or its list of bad items.
bool is_own_report(Bytes text) {
  const Bytes first_line = text.substr(0, text.find('\n'));
  return text.starts_with(R"({"schema":)") ||
         (text.starts_with(R"({"path)") && first_line.find(R"("code":")") != Bytes::npos);
}

std::optional<model::Description> description_in(const fs::path& file) {
  std::error_code error;
  if (file.extension() != ".yaml" || !fs::is_regular_file(file, error) || ::access(file.c_str(), R_OK) != 0)
    return std::nullopt;
  try {
    return model::read_description("", io::read_start(file, model::kMostYamlNeeded), conventions::kAll);
  } catch (const UsageError&) {
    return std::nullopt;
  }
}

// Whether one of its splits has something both in the dataset at `path`, and outside it.
bool ties_to_the_outside(const model::Description& description, Bytes path) {
  return std::ranges::any_of(description.splits, [&](const model::Split& split) {
    std::vector<model::Pattern> patterns = split.samples;
    for (const model::Part& part : split.parts) patterns.push_back(part.path);
    const auto reaches_in = [&](const model::Pattern& each) { return each.reaches(path); };
    const auto stays_in = [&](const model::Pattern& each) {
      return each.start().starts_with(std::string(path) + '/');
    };
    return !split.parts.empty() && (split.samples.empty() || std::ranges::any_of(patterns, reaches_in)) &&
           !std::ranges::all_of(patterns, stays_in);
  });
}

bool is_label_free(const fs::path& file, const std::set<uint64_t>& sizes) {
  const std::string name = file.filename();
  if (infer::is_label_free(name) || name == model::kDescriptionName) return true;
  std::error_code error;
  if (!fs::is_regular_file(file, error) || ::access(file.c_str(), R_OK) != 0) return false;
  const std::string text = io::read_start(file, kLargestClassTable);
  // Darknet's .data file only says where the others are.
  const bool is_darknet_data = io::extension_of(name) == "data" && trimmed(text).starts_with("classes");
  return text.empty() || is_darknet_data || is_own_report(text) || description_in(file) ||
         (text.size() < kLargestClassTable && is_table_of_classes(name, text, sizes));
}

// Whether the description or the command line says what it is. `top` is where the description's paths start.
bool is_accounted_for(const fs::path& path, const fs::path& top, const Surroundings& around) {
  std::error_code error;
  return around.description.is_other(path.lexically_relative(top).native()) ||
         std::ranges::any_of(around.own_files,
                             [&](const std::string& own) { return fs::equivalent(path, own, error); });
}

bool has_file_with_stem_of(const fs::path& file, const fs::path& unless_it_is_like) {
  std::error_code error;
  for (fs::directory_iterator each(file.parent_path(), error), end; each != end; each.increment(error)) {
    if (each->path().stem() == file.stem() && !io::have_same_contents(each->path(), unless_it_is_like))
      return true;
  }
  return false;
}

// Whatever their form, numbered files may go by the numbers of a container's samples.
bool has_a_file_for_each(const fs::path& folder, const std::set<uint64_t>& sizes) {
  uint64_t files = 0;
  std::error_code error;
  for (fs::directory_iterator each(folder, error), end; each != end; each.increment(error)) {
    const std::string name = each->path().filename();
    const bool is_plain = container::promised_format(name) == nullptr || container::is_named_as_sample(name);
    if (is_plain && infer::says(name, infer::sense::kNumber)) ++files;
  }
  return files > 1 &&
         std::ranges::any_of(sizes, [&](uint64_t size) { return are_nearly_equal(files, size); });
}

// Whether it may have an entry or two for each sample, or a few that list them all. A copy of `own` has not.
bool is_database_in_step(const fs::path& file, const fs::path& own, const std::set<uint64_t>& sizes) {
  constexpr uint64_t kMostLists = 4;
  Monitor uncounted;
  io::Context context{uncounted};
  const io::Opened opened = io::try_to_open(file, context);
  if (!opened.file) return opened.error != ENOENT && opened.error != ENOTDIR;
  const uint64_t entries = lmdb::read_head(*opened.file).meta.main.entries;
  const auto fits = [&](uint64_t size) {
    return are_nearly_equal(entries, size) || are_nearly_equal(entries, 2 * size) ||
           are_nearly_equal(2 * entries, size);
  };
  return (entries <= kMostLists || std::any_of(sizes.begin(), sizes.end(), fits)) &&
         !io::have_same_contents(file, own);
}

// The search beside a dataset, along one of the paths that lead to it.
class Neighbours {
 public:
  Neighbours(const fs::path& root, const Surroundings& around)
      : around_(around),
        root_(root.has_filename() ? root : root.parent_path()),
        top_(around.dataset.single_file.empty() ? root_ : root_ / around.dataset.single_file) {}

  std::optional<std::string> first() const {
    using namespace infer::sense;
    for (fs::path below = top_; below.has_relative_path(); below = below.parent_path()) {
      const fs::path file = below.parent_path() / model::kDescriptionName;
      const std::optional<model::Description> above =
          is_accounted_for(file, top_, around_) ? std::nullopt : description_in(file);
      if (above && ties_to_the_outside(*above, top_.lexically_relative(below.parent_path()).native()))
        return file.lexically_relative(top_);
    }
    fs::path own = top_;
    for (int up = 0; up < kMostFoldersUp && own.has_relative_path(); ++up, own = own.parent_path()) {
      for (const fs::path& entry : entries_beside(own)) {
        if (may_belong_with(entry, own)) return entry.lexically_relative(top_);
      }
      const std::string above = own.parent_path().filename();
      if (infer::words_of(above).size() == 1 && infer::says(above, kSplit | kImages | kOtherSide)) continue;
      // Farther from the dataset, a file counts only if its name says that it has labels.
      for (const fs::path& entry : entries_beside(own.parent_path())) {
        if ((is_named_as_other_side(entry) || entry.native().ends_with(conventions::kEndOfNameSizes)) &&
            may_hold_labels(entry))
          return entry.lexically_relative(top_);
      }
      break;
    }
    return std::nullopt;
  }

 private:
  std::set<fs::path> entries_beside(const fs::path& own) const {
    std::error_code error;
    std::set<fs::path> entries;
    for (fs::directory_iterator each(own.parent_path(), error), end; each != end; each.increment(error)) {
      const std::string name = each->path().filename();
      if (!name.starts_with('.') && !is_bookkeeping(name) && !fs::equivalent(*each, own, error) &&
          !is_accounted_for(*each, top_, around_))
        entries.insert(*each);
    }
    return entries;
  }

  // Any file may lie beside a dataset, so there only those count that are in a form which labels come in.
  bool may_hold_labels(const fs::path& file) const {
    std::error_code error;
    // An index of shards is held to the change by find_outside_index().
    return (infer::is_form_of_labels(file.filename().native()) || is_named_as_other_side(file)) &&
           !fs::is_directory(file, error) && !is_accounted_for(file, top_, around_) &&
           !is_label_free(file, around_.sizes) && !is_index_of_shards(file);
  }

  // As meta/ and devkit/ do. One that has samples of its own is another dataset, and its labels are for
  // those.
  bool holds_only_labels(const fs::path& folder) const {
    constexpr size_t kMostLookedAt = 1000;
    bool has_labels = false;
    std::error_code error;
    fs::recursive_directory_iterator each(folder, error);
    for (size_t seen = 0; each != fs::end(each) && seen < kMostLookedAt; each.increment(error), ++seen) {
      const std::string name = each->path().filename();
      const container::Format* format = container::promised_format(name);
      if (name == kManifestName || sample::has_image_extension(name) || container::is_database(format) ||
          format == container::format_named("tar"))
        return false;
      has_labels = has_labels || may_hold_labels(*each);
    }
    return has_labels;
  }

  // `own` is the dataset, or the folder above it that lies beside `folder`.
  bool may_be_other_side(const fs::path& folder, const fs::path& own) const {
    if (is_named_as_other_side(folder) || is_named_as_other_side(own) || holds_only_labels(folder))
      return true;
    const auto counterpart_of = [&](const std::string& path) {
      return folder / (root_ / path).lexically_relative(own);
    };
    const std::string& sample = around_.changed_sample;
    if (!sample.empty() && has_file_with_stem_of(counterpart_of(sample), root_ / sample)) return true;
    if (around_.changed_container.empty()) return false;
    if (has_a_file_for_each(folder, around_.sizes)) return true;
    const fs::path container = root_ / around_.changed_container;
    const fs::path counterpart = counterpart_of(around_.changed_container);
    if (is_database_in_step(folder / container::kDataFileName, container, around_.sizes)) return true;
    if (!fs::is_directory(own) || !io::Stamp::of(counterpart)) return false;
    return counterpart.filename() == container::kDataFileName
               ? is_database_in_step(counterpart, container, around_.sizes)
               : !io::have_same_contents(counterpart, container);
  }

  bool may_belong_with(const fs::path& entry, const fs::path& own) const {
    const std::string name = entry.filename();
    const std::string own_name = own.filename();
    if (std::error_code error; fs::is_directory(entry, error)) {
      // Backups and quarantines are named after their dataset.
      const bool is_earlier_form = name.starts_with(own_name + ".") || name.find("quarantine") != Bytes::npos;
      return !is_earlier_form && !are_of_two_splits(name, own_name) && may_be_other_side(entry, own);
    }
    if (!container::is_database(container::promised_format(name))) return may_hold_labels(entry);
    return !are_of_two_splits(name, own_name) &&
           is_database_in_step(entry, root_ / around_.changed_container, around_.sizes);
  }

  const Surroundings& around_;
  fs::path root_;
  fs::path top_;  // where a description's paths start
};

}  // namespace

bool Surroundings::explains(const std::string& path) const {
  const fs::path file = dataset.on_disk(path);
  return is_accounted_for(file, dataset.on_disk(dataset.single_file), *this) || is_label_free(file, sizes);
}

std::optional<std::string> Surroundings::first_unexplained_beside() const {
  std::error_code error;
  // A loader finds its labels from the path that it was given, which may lead through a link.
  const std::optional<std::string> found =
      Neighbours(fs::absolute(dataset.root, error).lexically_normal(), *this).first();
  return found ? found : Neighbours(fs::canonical(dataset.root, error), *this).first();
}

void add_unexplained(Finding& finding, const std::string& path, bool may_be_rows) {
  const model::Part rows{.is = model::Part::Is::kConvention,
                         .convention = &conventions::kRows,
                         .path = model::Pattern(model::Pattern::escape(path))};
  if (finding.detail.empty()) finding.detail = path;
  add_example(finding, path,
              may_be_rows
                  ? Remark::of(Reason::kRowsOrOther, {model::line_of(rows), model::line_for_other(path)})
                  : Remark{Reason::kOnlyOther, model::line_for_other(path)});
}

}  // namespace dsverify::recover
