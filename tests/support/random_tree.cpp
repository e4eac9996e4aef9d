#include "support/random_tree.hpp"

#include "support/archives.hpp"
#include "support/samples.hpp"

namespace dsverify::test {
namespace {

const std::vector<std::string> kFolderNames = {"train", "train", "val", "cat"};
const std::vector<std::string> kFileNames = {"1.jpg", "2.jpg",     "3.jpg",     "a.bin",   "b.bin",
                                             "x.log", "00000.tar", "00001.tar", "data.mdb"};
// With its key it ends each value, so that damage can be aimed at one.
const std::string kEndOfValue = "end of a value";

// Few, so that different files often have the same bytes.
const std::string& picture(size_t number) {
  static const std::vector<std::string> pictures = [] {
    std::vector<std::string> made;
    for (size_t seed = 0; seed < 12; ++seed) made.push_back(jpeg(seed, {3, 8, 8}));
    return made;
  }();
  return pictures[number % pictures.size()];
}

}  // namespace

RandomTree::RandomTree(const fs::path& place, uint64_t seed)
    : root(place / "train"), linked(place / "linked"), random_(seed), scratch_(place / "scratch") {
  fs::create_directories(root);
  fs::create_directories(linked);
  for (size_t files = 2 + below(9); files > 0; --files) add_file();
  if (one_in(3)) add_link();
  if (one_in(6)) fs::create_directories(root / any_new_folder());
  look_again();
}

std::string RandomTree::any_new_folder() {
  fs::path folder;
  for (size_t depth = below(4); depth > 0; --depth) folder /= one_of(kFolderNames);
  return folder;
}

// Now and then it has several extents, for shards to divide.
std::string RandomTree::new_database() {
  const size_t padding = one_in(8) ? 90'000 : below(3) * 2000;
  Records records;
  for (size_t i = 1 + below(15); i > 0; --i)
    records[key(i)] = picture(random_()) + std::string(padding, 'p') + kEndOfValue + key(i);
  fs::remove_all(scratch_);
  return read_file(write_database(scratch_, records, records.size(), MDB_NOSYNC | MDB_NOLOCK) / "data.mdb");
}

std::string RandomTree::new_content(const std::string& name) {
  std::string content;
  if (name.ends_with(".jpg")) {
    content = picture(random_());
  } else if (name.ends_with(".mdb")) {
    content = new_database();
  } else if (name.ends_with(".tar")) {
    const size_t padding = one_in(8) ? 200'000 : 0;
    Members members;
    for (size_t i = 1 + below(6); i > 0; --i)
      members.emplace_back(key(i) + ".jpg", picture(random_()) + std::string(padding, 'p'));
    content = tar_of(members, "gnutar", one_in(4) ? "gzip" : "");
  } else {
    content = noise(std::to_string(below(20)), one_in(300) ? 9 * kMiB : below(4) * 700);
  }
  pristine_.insert(fs::path(name).extension().string() + content);
  return content;
}

void RandomTree::add_file() {
  const std::string name = one_of(kFileNames);
  write_file(root / any_new_folder() / name, new_content(name));
}

void RandomTree::add_link() {
  const std::string name = one_of(kFileNames);
  const fs::path folder = linked / std::to_string(++links_);
  write_file(folder / name, new_content(name));
  const bool to_folder = one_in(2);
  const fs::path link = root / any_new_folder() / (to_folder ? "link" : name);
  fs::create_directories(link.parent_path());
  if (!fs::exists(link)) fs::create_symlink(to_folder ? folder : folder / name, link);
}

bool RandomTree::is_behind_link(const std::string& path) const {
  for (std::string part = path; !part.empty(); part = parent_of(part)) {
    if (fs::is_symlink(root / part)) return true;
  }
  return false;
}

bool RandomTree::is_pristine(const std::string& path) const {
  const auto found = now.files.find(path);
  return found != now.files.end() && pristine_.contains(fs::path(path).extension().string() + found->second);
}

std::string RandomTree::any_folder() {
  std::vector<std::string> folders = {""};
  for (const std::string& folder : now.folders) {
    if (!is_behind_link(folder)) folders.push_back(folder);
  }
  return one_of(folders);
}

std::string RandomTree::any_file() {
  std::vector<std::string> files;
  for (const auto& [path, content] : now.files) {
    if (!is_manifest_path(path) && !path.ends_with(".mdb") && !is_behind_link(path)) files.push_back(path);
  }
  return files.empty() ? "" : one_of(files);
}

// It leaves the time of the last write as it was. A database may differ harmlessly in its unused space, so
// there it hits a value, and any stale copy of that.
void RandomTree::damage(const std::string& path) {
  const std::string& content = now.files.at(path);
  const fs::path file = root / path;
  const auto written = fs::last_write_time(file);

  if (content.empty() || one_in(6)) {
    write_file(file, new_content(path));
  } else if (one_in(4)) {
    fs::resize_file(file, below(content.size()));
  } else if (!path.ends_with(".mdb")) {
    flip(file, below(content.size()), static_cast<unsigned>(below(8)));
  } else {
    const std::string end = kEndOfValue + key(1 + below(8));
    for (size_t at = content.find(end); at != std::string::npos; at = content.find(end, at + 1))
      flip(file, at);
  }
  fs::last_write_time(file, written);
}

void RandomTree::move_or_remove(const std::string& path) {
  if (path.empty() || is_behind_link(parent_of(path))) return;
  const std::string name =
      fs::is_directory(root / path) ? one_of(kFolderNames) : fs::path(path).filename().string();
  const std::string to = fs::path(any_new_folder()) / name;
  if (one_in(2)) {
    fs::remove_all(root / path);
  } else if (!lies_in(to, path) && !fs::exists(root / to) && !is_manifest_path(path)) {
    fs::create_directories((root / to).parent_path());
    fs::rename(root / path, root / to);
  }
}

void RandomTree::change() {
  std::vector<std::string> paths;
  for (const auto& [path, content] : now.files) paths.push_back(path);
  const size_t kind = paths.empty() ? 0 : below(10);
  if (kind < 2) {
    add_file();
  } else if (kind < 3) {
    move_or_remove(any_folder());
  } else if (const std::string path = one_of(paths); kind < 5 || is_manifest_path(path)) {
    move_or_remove(path);
  } else {
    damage(path);
  }
  look_again();
}

}  // namespace dsverify::test
