#include "support/model.hpp"

#include <algorithm>

namespace dsverify::test {
namespace {

const std::string kManifest = "dsverify.manifest";
const std::string kSidecar = ".dsverify";

std::string joined(const std::string& folder, const std::string& name) {
  return folder.empty() || name.empty() ? folder + name : folder + "/" + name;
}

std::string below(const std::string& path, const std::string& part) {
  return path.substr(std::min(path.size(), part.empty() ? 0 : part.size() + 1));
}

// A loader's glob takes a shard only beside others.
bool would_be_loaded(const std::string& path, const Records& listed) {
  const auto is_sibling = [&](const auto& other) {
    return other.first.ends_with(".tar") && parent_of(other.first) == parent_of(path);
  };
  return path.ends_with(".jpg") || path.ends_with(".mdb") ||
         (path.ends_with(".tar") && std::any_of(listed.begin(), listed.end(), is_sibling));
}

}  // namespace

Snapshot Snapshot::of(const fs::path& root) {
  Snapshot snapshot;
  for (const auto& entry :
       fs::recursive_directory_iterator(root, fs::directory_options::follow_directory_symlink)) {
    const std::string path = below(entry.path(), root);
    if (entry.is_directory()) {
      snapshot.folders.insert(path);
    } else {
      snapshot.files[path] = read_file(entry);
    }
  }
  return snapshot;
}

bool is_manifest_path(const std::string& path) {
  return path.ends_with(kManifest) || path.ends_with(kSidecar);
}

bool lies_in(const std::string& path, const std::string& part) {
  return part.empty() || path == part || path.starts_with(part + "/");
}

std::string parent_of(const std::string& path) {
  return path.substr(0, path.find('/') == std::string::npos ? 0 : path.rfind('/'));
}

bool matches(const std::string& path, const std::string& glob) {
  if (glob.starts_with('*')) return path.ends_with(glob.substr(1));
  return !glob.empty() && ("/" + path + "/").find("/" + glob + "/") != std::string::npos;
}

void Model::learn(const std::string& manifest, const Snapshot& snapshot, const std::string& target,
                  const std::string& exclude) {
  Promise promise{.exclude = exclude};
  for (const auto& [path, content] : snapshot.files) {
    if (lies_in(path, target) && !is_manifest_path(path) && !matches(below(path, target), exclude))
      promise.files[below(path, target)] = content;
  }
  for (const std::string& folder : snapshot.folders) {
    if (folder != target && lies_in(folder, target)) promise.empty_folders.insert(below(folder, target));
  }
  for (const std::string& folder : PathSet(promise.empty_folders))
    promise.empty_folders.erase(parent_of(folder));
  for (const auto& [path, content] : promise.files) promise.empty_folders.erase(parent_of(path));
  promises_[manifest] = promise;
}

Model::Placed Model::at(const Snapshot& snapshot, const std::string& manifest,
                        const std::string& base) const {
  const auto found = snapshot.files.find(manifest);
  return found == snapshot.files.end() ? Placed{} : Placed{&promises_.at(found->second), base};
}

Model::Placed Model::above(const Snapshot& snapshot, const std::string& target) const {
  for (std::string folder = target; !folder.empty();) {
    folder = parent_of(folder);
    Placed placed = at(snapshot, joined(folder, kManifest), folder);
    const auto is_inside = [&](const auto& file) { return lies_in(joined(folder, file.first), target); };
    if (placed.promise != nullptr &&
        std::any_of(placed.promise->files.begin(), placed.promise->files.end(), is_inside))
      return placed;
  }
  return {};
}

Model::Placed Model::governor(const Snapshot& snapshot, const Question& question,
                              const std::string& path) const {
  if (question.no_manifest) return {};
  if (!question.chosen.empty()) return {&promises_.at(question.chosen), question.chosen_of};
  Placed outermost = at(snapshot, path + kSidecar, path);
  for (std::string folder = path; folder != question.target;) {
    folder = parent_of(folder);
    if (const Placed placed = at(snapshot, joined(folder, kManifest), folder); placed.promise != nullptr)
      outermost = placed;
  }
  return outermost.promise != nullptr ? outermost : above(snapshot, question.target);
}

std::vector<Model::Placed> Model::candidates(const Snapshot& snapshot, const Question& question) const {
  if (!question.chosen.empty()) return {governor(snapshot, question, "")};
  std::vector<Placed> all;
  for (const auto& [path, content] : snapshot.files) {
    if (path.ends_with(kManifest)) all.push_back(at(snapshot, path, parent_of(path)));
    if (path.ends_with(kSidecar))
      all.push_back(at(snapshot, path, path.substr(0, path.size() - kSidecar.size())));
  }
  return all;
}

Expectation Model::gather_promises(const Snapshot& snapshot, const Question& question) const {
  const std::string& target = question.target;
  Expectation expected;
  for (const Placed& placed : candidates(snapshot, question)) {
    for (const auto& [listed, content] : placed.promise->files) {
      const std::string path = joined(placed.base, listed);
      if (lies_in(path, target) && governor(snapshot, question, path) == placed)
        expected.promised[path] = content;
    }
    for (const std::string& listed : placed.promise->empty_folders) {
      const std::string path = joined(placed.base, listed);
      const bool due = question.only.empty() && lies_in(path, target) && path != target;
      if (due && governor(snapshot, question, path) == placed && !snapshot.folders.contains(path))
        expected.bad.insert(path);
    }
  }
  return expected;
}

Expectation Model::expect(const Snapshot& snapshot, const Question& question) const {
  const std::string& target = question.target;
  const auto selects = [&](const std::string& path) {
    return lies_in(path, target) && (question.only.empty() || matches(below(path, target), question.only));
  };
  Expectation expected = gather_promises(snapshot, question);
  for (const auto& [path, content] : expected.promised) {
    if (!selects(path)) continue;
    ++expected.considered;
    const auto found = snapshot.files.find(path);
    if (found == snapshot.files.end()) ++expected.files;
    if (found == snapshot.files.end() || found->second != content) expected.bad.insert(path);
  }
  for (const auto& [path, content] : snapshot.files) {
    if (!lies_in(path, target) || is_manifest_path(path)) continue;
    ++expected.files;
    if (!selects(path) || expected.promised.contains(path)) continue;
    const Placed placed = governor(snapshot, question, path);
    if (placed.promise == nullptr) {
      ++expected.considered;
      expected.ungoverned.insert(path);
    } else if (!matches(below(path, placed.base), placed.promise->exclude) &&
               would_be_loaded(path, expected.promised)) {
      expected.bad.insert(path);
    }
  }
  return expected;
}

}  // namespace dsverify::test
