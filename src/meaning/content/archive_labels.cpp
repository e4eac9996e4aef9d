#include "meaning/content/archive_labels.hpp"

#include <nlohmann/json.hpp>

#include "core/base/nesting.hpp"
#include "formats/media/sample/impostor.hpp"
#include "formats/media/sample/members.hpp"
#include "meaning/profile/profiler.hpp"

namespace dsverify::content {
namespace {

using Json = nlohmann::json;

bool is_image_member(Bytes key) {
  return sample::has_image_extension(key) && !sample::is_macos_metadata(key);
}

// By the image's name. A label that is no integer, such as a camera's pose, is kNoLabel.
using SortedLabels = io::Sorter<Bytes, int64_t>;

// Says whether it is StyleGAN's: {"labels": [[name, label], ...]}. Each pair is dropped once it is read.
bool read_labels(Bytes text, SortedLabels& labels) {
  if (json_nests_too_deeply(text)) return false;
  SortedLabels::Batch batch;
  bool in_labels = false;
  bool any = false;
  const auto take_pair = [&](int depth, Json::parse_event_t event, const Json& value) {
    if (depth == 1 && event == Json::parse_event_t::key) return in_labels = value == "labels";
    if (depth != 2 || event != Json::parse_event_t::array_end || !in_labels) return true;
    if (value.size() == 2 && value[0].is_string()) {
      batch.add(value[0].get_ref<const std::string&>(),
                value[1].is_number_integer() ? value[1].get<int64_t>() : sample::kNoLabel);
      labels.add_if_full(batch);
      any = true;
    }
    return false;
  };
  const bool parsed = !Json::parse(text, take_pair, false).is_discarded();
  labels.add(std::move(batch));
  return parsed && any;
}

class LabelCheck {
 public:
  LabelCheck(Decoding& decoding, const container::Walk& walk, FileFindings& findings)
      : decoding_(decoding), walk_(walk), findings_(findings) {}

  void compare_with(const SortedLabels& labels) {
    SortedLabels::Cursor label = labels.cursor();
    const auto name = [&] { return std::get<0>(label.entry()); };
    std::string matched;
    for (container::RecordCursor member(*walk_.records); !member.done(); member.next()) {
      for (; !label.done() && name() <= member.key(); label.next()) {
        if (name() != member.key()) {
          findings_.blame(Cause::kUnlabelled, "", name(), 1, {Reason::kNoSuchMember});
          continue;
        }
        matched = name();
        take_label(matched, std::get<1>(label.entry()));
      }
      if (matched != member.key() && is_image_member(member.key()))
        findings_.blame(Cause::kUnlabelled, "", member.key(), 1, {Reason::kNoLabel});
    }
    for (; !label.done(); label.next())
      findings_.blame(Cause::kUnlabelled, "", name(), 1, {Reason::kNoSuchMember});
    if (profile::Profiler* profiler = decoding_.profiler) profiler->add_layout("StyleGAN");
  }

 private:
  void take_label(Bytes key, int64_t label) {
    if (label == sample::kNoLabel) return;
    if (const Remark complaint = decoding_.complaint_about({label}))
      findings_.blame(Cause::kLabelRange, "", key, 1, complaint);
    if (profile::Profiler* profiler = decoding_.profiler) profiler->add_label(std::to_string(label), 1);
  }

  Decoding& decoding_;
  const container::Walk& walk_;
  FileFindings& findings_;
};

std::optional<container::RecordState> find_member(const container::Walk& walk, Bytes key) {
  for (container::RecordCursor member(*walk.records); !member.done() && member.key() <= key; member.next()) {
    if (member.key() == key) return member.state();
  }
  return std::nullopt;
}

}  // namespace

bool has_only_images_beside_such_a_file(const container::Walk& walk) {
  for (container::RecordCursor member(*walk.records); !member.done(); member.next()) {
    if (member.key() != kStyleGanLabels && !sample::has_image_extension(member.key())) return false;
  }
  return find_member(walk, kStyleGanLabels).has_value();
}

bool starts_as_stylegan_labels(Bytes text) {
  using Event = Json::parse_event_t;
  bool in_labels = false;
  bool has_pairs_or_none = false;
  const auto look_at = [&](int depth, Event event, const Json& value) {
    if (depth == 1 && event == Event::key) in_labels = value == "labels";
    const bool is_none = depth == 1 && event == Event::value && value.is_null();
    if (in_labels && (is_none || (depth == 2 && event == Event::array_start))) has_pairs_or_none = true;
    return true;
  };
  std::ignore = Json::parse(text.substr(0, kKiB), look_at, /*allow_exceptions=*/false);
  return has_pairs_or_none;
}

void check_archive_labels(const Runtime& runtime, Decoding& decoding, const verify::Subject& subject,
                          const io::Source& file, const container::Walk& walk, FileFindings& findings) {
  LabelCheck check(decoding, walk, findings);
  const std::optional<container::RecordState> listing = find_member(walk, kStyleGanLabels);
  // Of several shards, the one that has read it speaks for it.
  if (!listing || listing->kind != container::RecordState::Kind::kRead) return;

  SortedLabels labels(runtime.io.tmp_dir);
  std::atomic<bool> has_labels = false;
  container::WalkPlan plan = container::WalkPlan::for_keys(runtime.kernel);
  plan.chosen = [](Bytes key) { return key == kStyleGanLabels; };
  plan.visit = [&](std::span<const container::Value> values) {
    has_labels = read_labels(values[0].bytes, labels);
  };
  subject.survey.container->walk(file, plan);
  if (has_labels) check.compare_with(labels);
}

}  // namespace dsverify::content
