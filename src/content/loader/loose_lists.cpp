// The text files that no check reads, and that a loader may: lists of ids, and labels that go by position.
#include <algorithm>

#include "annotation/lists.hpp"
#include "base/text.hpp"
#include "content/loader/removal.hpp"
#include "io/path.hpp"
#include "sample/impostor.hpp"

namespace dsverify::content {
namespace {

constexpr auto kLineExtensions = std::to_array<Bytes>({"txt", "lst", "csv", "tsv"});
constexpr auto kJsonExtensions = std::to_array<Bytes>({"json", "jsonl", "odgt"});
// With fewer, equal counts are too often chance.
constexpr size_t kFewestByPosition = 8;
// A shorter stem, such as 17, turns up in any file.
constexpr size_t kShortestTellingStem = 5;

std::vector<Bytes> words_in(Bytes text, Bytes separators = " \t\r\n\"',;|") {
  std::vector<Bytes> words;
  for (size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
    end = std::min(text.find_first_of(separators, begin), text.size());
    if (end > begin) words.push_back(text.substr(begin, end - begin));
  }
  return words;
}

bool ends_with_path(Bytes path, Bytes end) {
  return path == end || (path.ends_with(end) && path[path.size() - end.size() - 1] == '/');
}

// A text file that has a row on each line.
struct LooseList {
  explicit LooseList(Bytes text) : lines(lines_of(text)) {
    for (const Line& line : lines) {
      const std::vector<Bytes> words = words_in(line.text);
      ids.push_back(words.empty() ? "" : words[0]);
    }
  }

  // It may have a header.
  bool has_numbers_for(size_t images) const {
    const auto is_numeric = [](const Line& line) {
      return line.text.find_first_not_of("0123456789.-+eE \t,;") == Bytes::npos;
    };
    return images >= kFewestByPosition && lines.size() - images <= 1 &&
           std::all_of(lines.end() - static_cast<ptrdiff_t>(images), lines.end(), is_numeric) &&
           (lines.size() == images || !is_numeric(lines[0]));
  }

  std::vector<Line> lines;
  std::vector<Bytes> ids;  // the first word of each
};

class LooseLists {
 public:
  LooseLists(const Relations& relations, const std::set<std::string>& stems, Removal& removal)
      : relations_(relations),
        listing_(relations.context.run.dataset.listing),
        stems_(stems),
        removal_(removal) {
    for (const std::string& stem : stems) {
      stems_by_name_.emplace(io::name_of(stem), stem);
      images_by_folder_[std::string(io::folder_of(stem))] = 0;
    }
    for (const File& file : listing_.files) {
      if (!sample::has_image_extension(file.path.name())) continue;
      if (const auto folder = images_by_folder_.find(file.path.folder().text());
          folder != images_by_folder_.end())
        ++folder->second;
      const Bytes name = io::without_extension(file.path.name());
      if (stems_by_name_.contains(name) && !removal_.samples.contains({file.path.text()}))
        names_that_stay_.insert(name);
    }
  }

  void trace() {
    for_each_text([&](const std::string& path, Bytes text) { cut_rows(path, text); });
    for_each_text([&](const std::string& path, Bytes text) {
      if (!removal_.edits.contains(path) && has_lines(path)) compare_with_others(path, LooseList(text));
      if (!removal_.edits.contains(path)) look_for_mentions(path, text);
    });
  }

 private:
  struct EditedList {
    std::string path;
    std::vector<std::string> ids;
  };

  static bool has_lines(Bytes path) {
    return std::count(kLineExtensions.begin(), kLineExtensions.end(), io::extension_of(path)) != 0;
  }

  void for_each_text(const std::function<void(const std::string&, Bytes)>& use) const {
    for (const File& file : listing_.files) {
      const bool is_json =
          std::count(kJsonExtensions.begin(), kJsonExtensions.end(), io::extension_of(file.path.name())) != 0;
      if (removal_.samples.empty() || (!is_json && !has_lines(file.path.name())) ||
          relations_.boxes.wants(file))
        continue;
      const std::string path = file.path.text();
      if (removal_.samples.contains({path}) || is_image(io::without_extension(path))) continue;
      relations_.context.read(
          file, [&](const io::File& opened) { use(path, opened.read(0, annotation::kLargestList).bytes()); });
    }
  }

  // For a path without its extension.
  bool is_image(Bytes stem) const {
    const std::string start = std::string(stem) + ".";
    for (auto file = io::first_from(listing_.files, start, io::kItsPath);
         file != listing_.files.end() && file->path.text().starts_with(start); ++file) {
      if (sample::has_image_extension(file->path.name())) return true;
    }
    return false;
  }

  // The folder from which this leads to an image that goes.
  std::optional<std::string> start_of(Bytes id) const {
    for (auto [each, end] = stems_by_name_.equal_range(io::name_of(id)); each != end; ++each) {
      if (ends_with_path(each->second, id))
        return std::string(each->second.substr(0, each->second.size() - id.size()));
    }
    return std::nullopt;
  }

  // Nearly all of them have to lead to an image from there, and each to another.
  bool are_ids(const LooseList& list, const std::string& start) const {
    std::set<Bytes> met;
    for (const Bytes id : list.ids) {
      if (stems_.contains(start + std::string(id)) || is_image(start + std::string(id))) met.insert(id);
    }
    return 10 * (met.size() + 1) >= 9 * list.ids.size() && 2 * met.size() > list.ids.size();
  }

  annotation::Rows rows_by_id(const std::string& path, const LooseList& list) const {
    // VOC's lists for single classes, actions and layouts repeat ids, or have few.
    const bool is_image_set = ("/" + path).find("/ImageSets/") != Bytes::npos;
    annotation::Rows rows;
    std::map<std::string, bool> verdicts;
    for (uint32_t row = 0; row < list.ids.size(); ++row) {
      const std::optional<std::string> start = start_of(list.ids[row]);
      if (!start) continue;
      if (!verdicts.contains(*start))
        verdicts[*start] =
            (is_image_set && !names_that_stay_.contains(list.ids[row])) || are_ids(list, *start);
      if (verdicts[*start]) rows.insert(row);
    }
    return rows;
  }

  // As in a list of pairs, of which the check reads only the first column.
  annotation::Rows rows_by_any_path(const LooseList& list) const {
    annotation::Rows rows;
    for (uint32_t row = 0; row < list.lines.size(); ++row) {
      for (const Bytes word : words_in(list.lines[row].text)) {
        const Bytes id = io::without_extension(word);
        if (sample::has_image_extension(word) && start_of(id) &&
            (!names_that_stay_.contains(io::name_of(id)) || stems_.contains(std::string(id))))
          rows.insert(row);
      }
    }
    return rows;
  }

  void cut_rows(const std::string& path, Bytes text) {
    const bool is_known = relations_.references.has_source(path);
    const bool has_quotes = text.find('"') != Bytes::npos && !path.ends_with(".txt");
    if (!has_lines(path) || has_quotes || (is_known && !path.ends_with(".txt"))) return;
    const LooseList list(text);
    annotation::Rows rows = rows_by_id(path, list);
    if (is_known) rows.merge(rows_by_any_path(list));
    if (!rows.empty()) removal_.edits[path].rows.merge(rows);
    if (removal_.edits.contains(path) && ("/" + path).find("/ImageSets/") == Bytes::npos)
      edited_.push_back({path, {list.ids.begin(), list.ids.end()}});
  }

  void compare_with_others(const std::string& path, const LooseList& list) {
    if (relations_.references.has_source(path) || io::name_of(path).starts_with("classes")) return;
    for (const auto& [other, ids] : edited_) {
      if (io::folder_of(other) != io::folder_of(path)) continue;
      // CUB keeps labels and splits in files that start each line as its list of images does.
      if (std::equal(ids.begin(), ids.end(), list.ids.begin(), list.ids.end())) {
        removal_.edits[path].rows = removal_.edits.at(other).rows;
        removal_.labels_by_position.erase(path);
        removal_.may_be_parallel.erase(path);
        return;
      }
      if (list.has_numbers_for(ids.size())) removal_.labels_by_position.emplace(path, other);
      if (list.ids.size() == ids.size()) removal_.may_be_parallel.emplace(path, other);
    }
    for (const auto& [folder, images] : images_by_folder_) {
      if (list.has_numbers_for(images)) removal_.labels_by_position.emplace(path, folder);
    }
  }

  void look_for_mentions(const std::string& path, Bytes text) {
    for (size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
      end = std::min(text.find_first_of(" \t\r\n\"',;|/\\", begin), text.size());
      const Bytes word = text.substr(begin, end - begin);
      const Bytes name = sample::has_image_extension(word) ? io::without_extension(word) : word;
      if ((name == word && word.size() < kShortestTellingStem) || !stems_by_name_.contains(name) ||
          names_that_stay_.contains(name))
        continue;
      removal_.still_naming.emplace(path, word);
      return;
    }
  }

  const Relations& relations_;
  const io::Listing& listing_;
  const std::set<std::string>& stems_;
  Removal& removal_;
  std::multimap<Bytes, Bytes> stems_by_name_;
  std::set<Bytes> names_that_stay_;  // those of them that another image has too
  std::map<std::string, size_t> images_by_folder_;
  std::vector<EditedList> edited_;
};

}  // namespace

void trace_loose_lists(const Relations& relations, const std::set<std::string>& stems, Removal& removal) {
  if (!stems.empty()) LooseLists(relations, stems, removal).trace();
}

}  // namespace dsverify::content
