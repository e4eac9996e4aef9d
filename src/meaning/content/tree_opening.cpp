// The methods of Tree that turn containers into folders.
#include <algorithm>

#include "core/base/parallel.hpp"
#include "core/io/path.hpp"
#include "formats/media/sample/members.hpp"
#include "formats/media/sample/shard_names.hpp"
#include "meaning/content/archive_labels.hpp"
#include "meaning/content/tree.hpp"
#include "meaning/conventions/conventions.hpp"
#include "meaning/conventions/databases/layouts.hpp"
#include "meaning/infer/archives.hpp"
#include "meaning/infer/vocabulary.hpp"

namespace dsverify::content {

using namespace model;

namespace {

// Counts members by their extension, so that the first few of each can be read.
class FirstFew {
 public:
  bool has(Bytes key) {
    constexpr size_t kFew = 16;
    const std::lock_guard lock(mutex_);
    return ++counts_[io::extension_of(key)] <= kFew;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, size_t> counts_;
};

bool may_have_labels(const Convention* convention, Bytes key) {
  return convention->read_labels != nullptr && convention->labels_extension == io::extension_of(key);
}

bool may_be_annotations(Bytes key) {
  const std::string extension = io::extension_of(key);
  return !extension.empty() && std::ranges::any_of(conventions::kAll, [&](const Convention* each) {
    return each->labels_extension == extension ||
           std::ranges::count(each->document_extensions, extension) != 0;
  });
}

std::optional<Item::Kind> kind_of_key(Bytes key) {
  if (conventions::is_bookkeeping(key) || key.ends_with(conventions::kEndOfShapeKey)) return std::nullopt;
  return conventions::is_key_of_text(key) ? Item::Kind::kField : Item::Kind::kImage;
}

}  // namespace

std::vector<Item*> Tree::closed_containers() {
  std::vector<Item*> closed;
  for (const Folder& folder : items.folders()) {
    Item* each = items.container_at(folder);
    if (each != nullptr && !each->is_open && !each->is_other &&
        formats_.at(each->file)->holds != container::Holds::kRows)
      closed.push_back(each);
  }
  return closed;
}

// What cannot be read is reported by the phases that read it.
std::optional<container::Walk> Tree::walk(const Item& container, const container::WalkPlan& plan) {
  const auto [file, error] = run_.dataset.open(file_of(container).path.text(), run_.runtime.io);
  if (!file) return std::nullopt;
  const container::Survey survey = formats_.at(container.file)->survey(*file, std::nullopt);
  return survey.access == container::Access::kRecords ? std::optional(survey.container->walk(*file, plan))
                                                      : std::nullopt;
}

// A tar archive has no directory, so the start of the first speaks for its whole family.
bool Tree::looks_like_export(const Item& first, uint64_t size_of_family, bool is_alone) {
  FirstFew few;
  std::atomic<bool> has_labels = false;
  container::WalkPlan plan = container::WalkPlan::for_keys(run_.runtime.kernel);
  plan.last_offset = std::max(64 * kMiB, size_of_family / 50);
  plan.chosen = [&](Bytes key) { return may_be_annotations(key) && few.has(key); };
  plan.visit = [&](std::span<const container::Value> values) {
    for (const container::Value& value : values) {
      for (const Convention* convention : conventions::kAll) {
        if (may_have_labels(convention, value.key) &&
            convention->read_labels(value.bytes, {}).fit == Labels::Fit::kSound)
          has_labels = true;
      }
    }
  };
  const std::optional<container::Walk> start = walk(first, plan);
  if (!start) return false;
  std::vector<std::string> keys;
  for (container::RecordCursor cursor(*start->records); !cursor.done(); cursor.next())
    keys.emplace_back(cursor.key());
  return has_labels || infer::is_archive_of_files(keys, is_alone);
}

bool Tree::has_its_own_labels(const Item& archive, const container::Walk& keys) {
  if (!keys.sound || formats_.at(archive.file)->holds != container::Holds::kFiles ||
      !has_only_images_beside_such_a_file(keys))
    return false;
  std::atomic<bool> is_stylegans = false;
  container::WalkPlan plan = container::WalkPlan::for_keys(run_.runtime.kernel);
  plan.chosen = [](Bytes key) { return key == kStyleGanLabels; };
  plan.visit = [&](std::span<const container::Value> values) {
    is_stylegans = starts_as_stylegan_labels(values[0].bytes);
  };
  walk(archive, plan);
  return is_stylegans;
}

void Tree::open_exports(const std::vector<Item*>& containers, const std::set<Bytes>& named) {
  std::vector<Item*> exports;
  std::map<std::pair<Bytes, std::string>, std::vector<Item*>> by_name;
  for (Item* each : containers) {
    const Bytes path = items.folder_of(*each).path;
    if (formats_.at(each->file)->holds == container::Holds::kFiles) exports.push_back(each);
    if (formats_.at(each->file)->holds == container::Holds::kShard)
      by_name[{io::folder_of(path), sample::pattern_of_shard(path)}].push_back(each);
  }
  for (const auto& [name, family] : by_name) {
    uint64_t size = 0;
    for (const Item* each : family) size += file_of(*each).stamp.size;
    if (looks_like_export(*family[0], size, family.size() == 1))
      exports.insert(exports.end(), family.begin(), family.end());
  }
  open(exports, &named);
}

void Tree::open_keys(const std::vector<Item*>& containers) { open(containers, nullptr); }

// `named` is null unless they are exports.
void Tree::open(const std::vector<Item*>& containers, const std::set<Bytes>* named) {
  if (containers.empty()) return;
  // Adding records moves the items.
  std::vector<std::tuple<size_t, Item, Bytes>> closed;
  for (const Item* each : std::set(containers.begin(), containers.end()))
    closed.emplace_back(items.place_of(*each), *each, items.folder_of(*each).path);
  parallel::in_order(closed.size(), [&](size_t i) -> parallel::Task {
    container::WalkPlan plan = container::WalkPlan::for_keys(run_.runtime.kernel);
    if (named != nullptr) hold_annotations(std::get<Bytes>(closed[i]), *named, plan);
    const auto keys = std::make_shared<std::optional<container::Walk>>(walk(std::get<Item>(closed[i]), plan));
    if (named != nullptr && *keys && has_its_own_labels(std::get<Item>(closed[i]), **keys)) keys->reset();
    return [&, i, keys] {
      const auto& [place, container, folder] = closed[i];
      if (!*keys || !(*keys)->sound) return;
      if ((records_ += (*keys)->record_count) > kMostRecords)
        return run_.findings.add(
            finding_with(Cause::kSkipped, file_of(container).path.text(), {Reason::kTooManyRecords}));
      items.all()[place].is_open = true;
      if (named != nullptr) exports_.insert(container.file);
      add_records(container, **keys, named != nullptr);
    };
  });
  std::ranges::sort(held_members_, {}, &Held::path_hash);
  take_clips_and_volumes_for_samples();
  items.sort();
}

void Tree::hold_annotations(Bytes folder, const std::set<Bytes>& named, container::WalkPlan& plan) {
  // Of other files, a few are kept so that they can be searched for the names of samples.
  constexpr uint64_t kLargestOther = 64 * kMiB;
  const auto is_due = [folder, &named](Bytes key) {
    return may_be_annotations(key) || named.contains(path_of_record(folder, key));
  };
  plan.chosen = [is_due, few = std::make_shared<FirstFew>()](Bytes key) {
    return infer::kind_of_file(io::name_of(key)).value_or(Item::Kind::kImage) != Item::Kind::kImage &&
           container::sample_ending_of(key).empty() && (is_due(key) || few->has(key));
  };
  plan.visit = [this, folder, is_due](std::span<const container::Value> values) {
    const std::lock_guard lock(mutex_);
    for (const container::Value& value : values) {
      if (value.bytes.size() != value.size || (value.size > kLargestOther && !is_due(value.key))) continue;
      held_members_.push_back(
          {std::hash<std::string>()(path_of_record(folder, value.key)), held_.size(), value.size});
      held_.append(value.bytes);
    }
  };
}

void Tree::add_records(const Item& container, const container::Walk& walk, bool as_export) {
  const bool is_database = container::is_database(formats_.at(container.file));
  const Bytes top = items.folder_of(container).path;
  std::string previous;
  for (container::RecordCursor cursor(*walk.records); cursor.in_tree(0); cursor.next()) {
    const Bytes name = io::name_of(cursor.key());
    const std::optional<Item::Kind> kind =
        is_database ? kind_of_key(cursor.key()) : infer::kind_of_member(cursor.key(), as_export);
    if (!kind || name.empty() || cursor.key().size() > kLongestPath ||
        std::exchange(previous, cursor.key()) == cursor.key())
      continue;
    const Bytes key = items.keep(cursor.key());
    items.add({.name = key.substr(key.size() - name.size()),
               .folder = items.add_folder(io::folder_of(path_of_record(top, key))),
               .file = container.file,
               .before_name = static_cast<uint16_t>(key.size() - name.size()),
               .kind = *kind,
               .is_record = true});
  }
}

}  // namespace dsverify::content
