#include "operations/recover/edit/unexplained.hpp"

#include <algorithm>
#include <filesystem>

#include "core/base/text.hpp"
#include "core/io/path.hpp"
#include "core/io/whole_files.hpp"
#include "formats/container/lmdb/head.hpp"
#include "formats/media/sample/folders.hpp"
#include "formats/media/sample/impostor.hpp"
#include "formats/media/sample/members.hpp"
#include "operations/recover/edit/items.hpp"
#include "operations/recover/edit/outside_index.hpp"

namespace dsverify::recover {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kLargestClassTable = 4 * kMiB;
constexpr int kMostSeparatorsInName = 3;
constexpr int kMostFoldersUp = 3;

bool is_among(const auto& words, Bytes word) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

bool is_table_of_classes(Bytes name, Bytes text, const std::set<uint64_t>& sizes) {
  if (io::extension_of(name) != "names" && ascii_lower(name) != "classes.txt") return false;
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

// Any file may lie beside a dataset, so there only those count that are in a form which labels come in.
bool may_hold_labels(const fs::path& file, const std::set<uint64_t>& sizes) {
  constexpr auto kForms = std::to_array<Bytes>(
      {"arff",        "data",    "idx1-ubyte", "joblib", "yaml", "yml",     "arrow",  "bin",  "csv", "dat",
       "db",          "feather", "h5",         "hdf5",   "json", "jsonl",   "labels", "list", "lst", "mat",
       "msgpack",     "ndjson",  "npy",        "npz",    "p",    "parquet", "pickle", "pkl",  "pt",  "pth",
       "safetensors", "sqlite",  "t7",         "tsv",    "txt",  "xls",     "xlsx",   "xml"});
  const std::string name = file.filename();
  const Bytes plain = name.ends_with(".gz") ? io::without_extension(name) : Bytes(name);
  const bool is_named_so =
      is_among(kForms, io::extension_of(plain)) || sample::side_named(name) == sample::Side::kTargets;
  // An index of shards is held to the change by find_outside_index().
  return is_named_so && !is_label_free(file, sizes) && !is_index_of_shards(file);
}

// As meta/ and devkit/ do. One that has samples of its own is another dataset, and its labels are for those.
bool holds_only_labels(const fs::path& folder, const std::set<uint64_t>& sizes) {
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
    has_labels = has_labels || (each->is_regular_file(error) && may_hold_labels(each->path(), sizes));
  }
  return has_labels;
}

bool has_file_with_stem_of(const fs::path& file, const fs::path& unless_it_is_like) {
  std::error_code error;
  for (fs::directory_iterator each(file.parent_path(), error), end; each != end; each.increment(error)) {
    if (each->path().stem() == file.stem() && !io::have_same_contents(each->path(), unless_it_is_like))
      return true;
  }
  return false;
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

// `own` is the dataset, or the folder above it that lies beside `folder`.
bool may_be_other_side(const fs::path& folder, const fs::path& own, const fs::path& root,
                       const Surroundings& around) {
  if (sample::side_named(folder.filename().native()) == sample::Side::kTargets ||
      sample::side_named(own.filename().native()) == sample::Side::kTargets)
    return true;
  if (holds_only_labels(folder, around.sizes)) return true;
  const auto counterpart_of = [&](const std::string& path) {
    return folder / (root / path).lexically_relative(own);
  };
  if (!around.changed_sample.empty() &&
      has_file_with_stem_of(counterpart_of(around.changed_sample), root / around.changed_sample))
    return true;
  if (around.changed_container.empty()) return false;
  const fs::path container = root / around.changed_container;
  const fs::path counterpart = counterpart_of(around.changed_container);
  if (is_database_in_step(folder / container::kDataFileName, container, around.sizes)) return true;
  if (!fs::is_directory(own) || !io::Stamp::of(counterpart)) return false;
  return counterpart.filename() == container::kDataFileName
             ? is_database_in_step(counterpart, container, around.sizes)
             : !io::have_same_contents(counterpart, container);
}

std::optional<std::string> first_beside(const fs::path& own, const fs::path& root,
                                        const Surroundings& around) {
  std::error_code error;
  std::set<fs::path> entries;
  for (fs::directory_iterator each(own.parent_path(), error), end; each != end; each.increment(error))
    entries.insert(each->path());
  const std::string own_name = own.filename();
  for (const fs::path& entry : entries) {
    const std::string name = entry.filename();
    if (name.starts_with('.') || is_bookkeeping(name) || fs::equivalent(entry, own, error)) continue;
    if (!fs::is_directory(entry, error)) {
      const bool is_database = container::is_database(container::promised_format(name));
      if (is_database ? !are_of_two_splits(name, own_name) &&
                            is_database_in_step(entry, root / around.changed_container, around.sizes)
                      : may_hold_labels(entry, around.sizes))
        return entry;
      continue;
    }
    // Backups and quarantines are named after their dataset.
    const bool is_earlier_form = name.starts_with(own_name + ".") || name.find("quarantine") != Bytes::npos ||
                                 fs::equivalent(entry, around.own_output, error);
    if (!is_earlier_form && !are_of_two_splits(name, own_name) && may_be_other_side(entry, own, root, around))
      return entry;
  }
  return std::nullopt;
}

// Farther from the dataset, a file counts only if its name says that it has labels.
std::optional<std::string> labels_named_beside(const fs::path& folder, const std::set<uint64_t>& sizes) {
  std::error_code error;
  for (fs::directory_iterator each(folder.parent_path(), error), end; each != end; each.increment(error)) {
    if (sample::side_named(each->path().filename().native()) == sample::Side::kTargets &&
        each->is_regular_file(error) && may_hold_labels(each->path(), sizes))
      return each->path();
  }
  return std::nullopt;
}

}  // namespace

bool is_label_free(Bytes path) {
  constexpr auto kDocuments =
      std::to_array<Bytes>({"readme", "license", "licence", "copying", "citation", "changelog"});
  constexpr auto kLeftBehind = std::to_array<Bytes>(
      {".gitkeep", ".gitignore", ".gitattributes", "sha256sums", "md5sums", "requirements.txt"});
  constexpr auto kProse =
      std::to_array<Bytes>({"md", "rst", "pdf", "html", "py", "sh", "ipynb", "cfg", "sha256", "md5"});
  const std::string name = ascii_lower(io::name_of(path));
  if (sample::is_left_by_file_manager(path) || is_among(kLeftBehind, name) ||
      is_among(kDocuments, name.substr(0, name.find('.'))))
    return true;
  // A labels.py may be nothing but a list.
  return is_among(kProse, io::extension_of(name)) && sample::side_named(name) != sample::Side::kTargets;
}

bool is_label_free(const std::string& path_on_disk, const std::set<uint64_t>& sizes) {
  const Bytes name = io::name_of(path_on_disk);
  if (is_label_free(name)) return true;
  std::error_code error;
  if (!fs::is_regular_file(path_on_disk, error) || ::access(path_on_disk.c_str(), R_OK) != 0) return false;
  const std::string text = io::read_start(path_on_disk, kLargestClassTable);
  // Darknet's .data file only says where the others are.
  const bool is_darknet_data = io::extension_of(name) == "data" && trimmed(text).starts_with("classes");
  return text.empty() || is_darknet_data || is_own_report(text) ||
         (text.size() < kLargestClassTable && is_table_of_classes(name, text, sizes));
}

std::optional<std::string> first_unexplained_beside(const Dataset& dataset,
                                                    const Surroundings& surroundings) {
  std::error_code error;
  // A loader finds its labels from the path that it was given, which may lead through a link.
  for (const fs::path& root :
       {fs::absolute(dataset.root, error).lexically_normal(), fs::canonical(dataset.root, error)}) {
    const fs::path folder = root.has_filename() ? root : root.parent_path();
    fs::path own = dataset.single_file.empty() ? folder : folder / dataset.single_file;
    for (int up = 0; up < kMostFoldersUp && own.has_relative_path(); ++up, own = own.parent_path()) {
      if (std::optional<std::string> found = first_beside(own, folder, surroundings)) return found;
      const auto is_part = [](const std::string& name) {
        return !sample::split_of(name).empty() || sample::side_named(name) != sample::Side::kNone;
      };
      const std::string above = own.parent_path().filename();
      if (sample::words_of(above).size() == 1 && is_part(above)) continue;
      if (std::optional<std::string> found = labels_named_beside(own.parent_path(), surroundings.sizes))
        return found;
      break;
    }
  }
  return std::nullopt;
}

}  // namespace dsverify::recover
