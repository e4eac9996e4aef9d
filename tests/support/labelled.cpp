#include "support/labelled.hpp"

#include <fmt/format.h>

#include <sstream>

#include "support/archives.hpp"
#include "support/samples.hpp"

namespace dsverify::test {
namespace {

using Samples = std::vector<LabelledSample>;
using Texts = std::vector<std::string>;

std::string name_of(const LabelledSample& sample) {
  const auto letter = static_cast<char>('a' + sample.id);
  return {letter, letter};
}
std::string label_of(const LabelledSample& sample) { return std::to_string(sample.id % 3); }

Texts split(const std::string& text, char separator) {
  Texts parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

std::string text_at(const fs::path& path) { return fs::is_regular_file(path) ? read_file(path) : ""; }

Records files_in(const fs::path& folder) {
  return fs::is_directory(folder) ? files_below(folder) : Records();
}

Records records_in(const fs::path& folder) {
  return fs::exists(folder / "data.mdb") ? read_database(folder) : Records();
}

Records members_in(const fs::path& archive) {
  return fs::exists(archive) ? read_with_libarchive(archive).records : Records();
}

Texts values_of(const Records& records) {
  Texts values;
  for (const auto& [name, value] : records) {
    if (name.find("dsverify") == Bytes::npos) values.push_back(value);
  }
  return values;
}

Labelling zipped(const Texts& images, const Texts& labels) {
  Labelling pairs;
  for (size_t i = 0; i < std::min(images.size(), labels.size()); ++i) pairs.emplace(images[i], labels[i]);
  return pairs;
}

// Each .jpg with the item that has its stem and this ending.
Labelling by_stem(const Records& images, const Records& labels, const std::string& ending) {
  Labelling pairs;
  for (const auto& [name, image] : images) {
    const auto label =
        name.ends_with(".jpg") ? labels.find(name.substr(0, name.size() - 4) + ending) : labels.end();
    if (label != labels.end()) pairs.emplace(image, label->second);
  }
  return pairs;
}

Labelling by_rows(const fs::path& root, const std::string& list, char separator) {
  Labelling pairs;
  for (const std::string& row : split(text_at(root / list), '\n')) {
    const Texts cells = split(row, separator);
    if (cells.size() == 2) pairs.emplace(text_at(root / cells[0]), cells[1]);
  }
  return pairs;
}

// In `path` and `text`, {0} is a sample's name, {1} its label and {2} its position. No text means its image.
Records one_each(const Samples& samples, const std::string& path, const std::string& text = "") {
  Records items;
  for (const LabelledSample& sample : samples) {
    const auto filled = [&](const std::string& form) {
      return fmt::format(fmt::runtime(form), name_of(sample), label_of(sample), items.size() + 1);
    };
    std::string content = text.empty() ? sample.image : filled(text);
    items.emplace(filled(path), std::move(content));
  }
  return items;
}

std::string rows(const Samples& samples, const std::string& row) {
  std::string text;
  for (const std::string& each : values_of(one_each(samples, "{0}", row))) text += each;
  return text;
}

Records joined(Records one, Records other) {
  one.merge(other);
  return one;
}

struct Layout {
  LabelledFiles (*write)(const Samples&);
  Labelling (*load)(const fs::path&);
};

const std::vector<Layout>& layouts_by_name() {
  static const std::vector<Layout> layouts{
      {[](const Samples& s) { return LabelledFiles{one_each(s, "classes/c{1}/{0}.jpg")}; },
       [](const fs::path& root) {
         // A class is known by its place among the folders that have images.
         Labelling pairs;
         std::set<fs::path> classes;
         for (const auto& [path, image] : files_in(root / "classes")) {
           classes.insert(fs::path(path).parent_path());
           pairs.emplace(image, std::to_string(classes.size()));
         }
         return pairs;
       }},
      {[](const Samples& s) {
         return LabelledFiles{
             joined(one_each(s, "listed/{0}.jpg"), {{"train.txt", rows(s, "listed/{0}.jpg {1}\n")}})};
       },
       [](const fs::path& root) { return by_rows(root, "train.txt", ' '); }},
      {[](const Samples& s) {
         return LabelledFiles{joined(one_each(s, "tabled/{0}.jpg"),
                                     {{"train.csv", "image,label\n" + rows(s, "tabled/{0}.jpg,{1}\n")}})};
       },
       [](const fs::path& root) { return by_rows(root, "train.csv", ','); }},
      {[](const Samples& s) {
         return LabelledFiles{joined(one_each(s, "yolo/images/{0}.jpg"),
                                     one_each(s, "yolo/labels/{0}.txt", "{1} .5 .5 .2 .2\n"))};
       },
       [](const fs::path& root) {
         return by_stem(files_in(root / "yolo/images"), files_in(root / "yolo/labels"), ".txt");
       }},
      {[](const Samples& s) {
         return LabelledFiles{{{"shard.tar", tar_of(members_of(joined(one_each(s, "{0}.jpg"),
                                                                      one_each(s, "{0}.cls", "{1}"))))}}};
       },
       [](const fs::path& root) {
         return by_stem(members_in(root / "shard.tar"), members_in(root / "shard.tar"), ".cls");
       }},
      {[](const Samples& s) {
         Records records = joined(one_each(s, "image-{2:09}"), one_each(s, "label-{2:09}", "word{1}"));
         records["num-samples"] = std::to_string(s.size());
         return LabelledFiles{{}, {{"ocr", records}}};
       },
       [](const fs::path& root) {
         Labelling pairs;
         Records records = records_in(root / "ocr");
         for (const auto& [name, image] : Records(records)) {
           if (name.starts_with("image-")) pairs.emplace(image, records["label-" + name.substr(6)]);
         }
         return pairs;
       }},
  };
  return layouts;
}

const std::vector<Layout>& layouts_by_position() {
  static const std::vector<Layout> layouts{
      {[](const Samples& s) {
         return LabelledFiles{joined(one_each(s, "zipped/{0}.jpg"), one_each(s, "zipped/{0}.pts", "{1}"))};
       },
       [](const fs::path& root) {
         Texts images;
         Texts labels;
         for (const auto& [path, content] : files_in(root / "zipped")) {
           if (path.ends_with(".jpg") || path.ends_with(".pts"))
             (path.ends_with(".jpg") ? images : labels).push_back(content);
         }
         return zipped(images, labels);
       }},
      {[](const Samples& s) {
         return LabelledFiles{
             joined(one_each(s, "sorted/{0}.jpg"), {{"classes.txt", rows(s, "{0} c{1}\n")}})};
       },
       [](const fs::path& root) {
         return zipped(values_of(files_in(root / "sorted")), split(text_at(root / "classes.txt"), '\n'));
       }},
      {[](const Samples& s) {
         return LabelledFiles{joined(one_each(s, "inner/{0}.jpg"), {{"../y.json", rows(s, "{1},")}})};
       },
       [](const fs::path& root) {
         return zipped(values_of(files_in(root / "inner")), split(text_at(root / "../y.json"), ','));
       }},
      {[](const Samples& s) {
         LabelledFiles files{one_each(s, "noisy/n{2}.jpg")};
         for (size_t i = 0; i < s.size(); ++i)
           files.files[fmt::format("plain/p{}.jpg", i + 1)] = jpeg(100 + s[i].id, {1, 8, 8});
         return files;
       },
       [](const fs::path& root) {
         return zipped(values_of(files_in(root / "noisy")), values_of(files_in(root / "plain")));
       }},
      {[](const Samples& s) {
         return LabelledFiles{
             {{"y.pkl", rows(s, "{1},")}, {"x.tar", tar_of(members_of(one_each(s, "{0}.jpg")))}}};
       },
       [](const fs::path& root) {
         return zipped(values_of(members_in(root / "x.tar")), split(text_at(root / "y.pkl"), ','));
       }},
      {[](const Samples& s) {
         return LabelledFiles{
             {{"with.tar", tar_of(members_of(joined(one_each(s, "{0}.jpg"), {{"y", rows(s, "{1},")}})))}}};
       },
       [](const fs::path& root) {
         Records members = members_in(root / "with.tar");
         const Texts labels = split(members["y"], ',');
         members.erase("y");
         return zipped(values_of(members), labels);
       }},
      {[](const Samples& s) {
         return LabelledFiles{{}, {{"x", one_each(s, "{2}")}, {"y", one_each(s, "{2}", "{1}")}}};
       },
       [](const fs::path& root) {
         return zipped(values_of(records_in(root / "x")), values_of(records_in(root / "y")));
       }},
      {[](const Samples& s) {
         return LabelledFiles{
             {}, {{"both", joined(one_each(s, "{0}"), {{"__y__", rows(s, "class number {1},")}})}}};
       },
       [](const fs::path& root) {
         Records records = records_in(root / "both");
         const Texts labels = split(records["__y__"], ',');
         records.erase("__y__");
         return zipped(values_of(records), labels);
       }},
      {[](const Samples& s) {
         return LabelledFiles{{{"../z.npy", rows(s, "{1},")}}, {{"numbered", one_each(s, "{2}")}}};
       },
       [](const fs::path& root) {
         return zipped(values_of(records_in(root / "numbered")), split(text_at(root / "../z.npy"), ','));
       }},
  };
  return layouts;
}

const Layout& layout_at(size_t index) {
  const size_t by_name = layouts_by_name().size();
  return index < by_name ? layouts_by_name()[index] : layouts_by_position().at(index - by_name);
}

}  // namespace

size_t count_of_layouts() { return layouts_by_name().size() + layouts_by_position().size(); }

LabelledFiles lay_out(size_t layout, const std::vector<LabelledSample>& samples) {
  return layout_at(layout).write(samples);
}

bool has_labels_out_of_step(const fs::path& root) {
  const Records items = files_in(root / "zipped");
  const size_t pairs = by_stem(items, items, ".pts").size();
  return 2 * pairs != items.size() ||
         split(text_at(root / "classes.txt"), '\n').size() != files_in(root / "sorted").size();
}

Labelling load_labels(const fs::path& root) {
  Labelling all;
  for (size_t layout = 0; layout < count_of_layouts(); ++layout) all.merge(layout_at(layout).load(root));
  return all;
}

}  // namespace dsverify::test
