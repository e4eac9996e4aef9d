#include <nlohmann/json.hpp>

#include "core/base/bytes.hpp"
#include "core/findings/causes.hpp"
#include "core/findings/shard_details.hpp"
#include "core/report/changes_text.hpp"
#include "core/report/gpu_text.hpp"
#include "core/report/json_reader.hpp"
#include "core/report/phrases.hpp"
#include "core/report/reasons.hpp"
#include "core/report/wording.hpp"
#include "dsverify/render.hpp"

namespace dsverify {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kSchema = 1;

void set_name(Json& object, const std::string& field, Bytes name) {
  if (is_utf8(name)) {
    object[field] = name;
  } else {
    object[field + "_hex"] = to_hex(name);
  }
}

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

std::string message_of(const Finding& finding, const Report& report) {
  const report::Explanation explanation = report::explain(finding, report);
  std::string message = explanation.headline;
  for (const auto* lines : {&explanation.details, &explanation.advice}) {
    for (const std::string& line : *lines) message += "\n" + line;
  }
  return message;
}

void set_remark(Json& object, Reason reason, Bytes detail) {
  if (reason != Reason::kNone) object["reason"] = report::name_of(reason);
  if (!detail.empty()) set_name(object, "detail", detail);
}

Json json_of(const Example& example) {
  Json object;
  if (!example.database.empty()) set_name(object, "database", example.database);
  set_name(object, "name", example.name);
  set_remark(object, example.reason, example.detail);
  return object;
}

Json json_of(const Finding& finding, const std::string& message = "") {
  Json object = {{"code", code(finding.cause)}, {"severity", report::name_of(finding.severity)}};
  if (!message.empty()) object["message"] = message;
  if (!finding.path.empty()) set_name(object, "path", finding.path);
  for (const auto& [field, member] : report::kNumbersOfFinding) {
    if (const std::optional<uint64_t>& value = finding.*member) object[field] = *value;
  }
  if (!finding.map.empty()) object["map"] = finding.map;
  return object;
}

// What else it takes to read the finding back.
void add_internals(Json& object, const Finding& finding) {
  object["cause"] = name_of(finding.cause);
  set_remark(object, finding.reason, finding.detail);
  if (const auto& commits = finding.commits)
    object["commits"] = {{"manifest", commits->manifest}, {"found", commits->found}};
  for (const Example& example : finding.examples) object["examples"].push_back(json_of(example));
  if (finding.remainder) object["remainder"] = true;
  if (finding.faults) object["faults"] = *finding.faults;
}

Json json_of(const States& states) {
  Json object;
  for (const auto& [name, state] : kStateNames) object[name] = states.*state;
  return object;
}

// Without their messages, which merge() words anew.
Json bare_json_of(const std::vector<Finding>& findings) {
  Json list = Json::array();
  for (const Finding& finding : findings) add_internals(list.emplace_back(json_of(finding)), finding);
  return list;
}

Json json_of(const ShardDetails& details) {
  Json object = {{"common_findings", bare_json_of(details.common_findings)},
                 {"own_findings", bare_json_of(details.own_findings)},
                 {"shared_findings", bare_json_of(details.shared_findings)},
                 {"common_files", json_of(details.common_files)},
                 {"own_files", json_of(details.own_files)},
                 {"shared_files", Json::array()},
                 {"totals", Json::array()},
                 {"strict", details.strict},
                 {"wants_labels", details.wants_labels},
                 {"saw_labels", details.saw_labels}};
  for (const Account& account : details.shared_files) {
    Json& each = object["shared_files"].emplace_back();
    set_name(each, "path", account.path);
    each.update({{"marks", account.marks},
                 {"records", account.records},
                 {"decoded", account.decoded},
                 {"not_decoded", account.not_decoded},
                 {"videos", account.clips},
                 {"samples", or_null(account.samples)}});
  }
  for (const PromisedTotal& total : details.totals) {
    Json& each = object["totals"].emplace_back(Json{{"samples", total.samples}});
    set_name(each, "index", total.index);
    for (const std::string& path : total.containers)
      set_name(each["containers"].emplace_back(), "path", path);
  }
  return object;
}

Json json_of(const Coverage& coverage) {
  Json object = {
      {"manifest", coverage.manifest},     {"complete", coverage.complete},
      {"limited_by", coverage.limited_by}, {"cached", coverage.cached},
      {"phases", coverage.phases},         {"hash", coverage.hash.empty() ? Json() : Json(coverage.hash)},
      {"ignored", coverage.ignored},       {"files", coverage.files},
      {"records", coverage.records},       {"bytes_read", coverage.bytes_read},
      {"decoded", coverage.decoded},       {"not_decoded", coverage.not_decoded},
      {"unopened", coverage.unopened},     {"excluded", coverage.excluded}};
  object["annotations"] = coverage.annotations;
  object["videos"] = coverage.videos;
  object["listed_elsewhere"] = coverage.listed_elsewhere;
  if (coverage.file_states) object["file_states"] = json_of(*coverage.file_states);
  if (coverage.record_states) object["record_states"] = json_of(*coverage.record_states);
  if (coverage.sample)
    object["sample"] = {{"percent", coverage.sample->percent}, {"seed", coverage.sample->seed}};
  return object;
}

Json json_of(const DatabaseSummary& database) {
  Json object;
  set_name(object, "path", database.path);
  object["records"] = or_null(database.records);
  object["page_size"] = or_null(database.page_size);
  object["page_digest"] = or_null(database.page_digest);
  return object;
}

Json json_of(const ContainerSummary& container) {
  Json object;
  set_name(object, "path", container.path);
  object["format"] = container.format;
  object["records"] = or_null(container.records);
  return object;
}

Json json_of(const Location& location) {
  Json object;
  set_name(object, "path", location.path);
  if (!location.database.empty()) set_name(object, "database", location.database);
  if (location.key) set_name(object, "key", *location.key);
  return object;
}

Json json_of(const std::vector<Location>& locations) {
  Json list = Json::array();
  for (const Location& location : locations) list.push_back(json_of(location));
  return list;
}

Json json_of(const Shape& shape) {
  return {{"channels", shape.channels}, {"height", shape.height}, {"width", shape.width}};
}

Json json_of(const Profile::Videos& videos) {
  const auto seconds = [](uint64_t milliseconds) { return static_cast<double>(milliseconds) / 1000; };
  return {{"clips", videos.clips},
          {"frames", videos.frames},
          {"seconds", seconds(videos.milliseconds)},
          {"shortest", seconds(videos.shortest)},
          {"longest", seconds(videos.longest)},
          {"codecs", videos.codecs},
          {"sizes", videos.sizes},
          {"rates", videos.rates}};
}

Json json_of(const Profile& profile) {
  Json object = {{"layouts", profile.layouts}, {"formats", profile.formats}, {"samples", profile.samples}};
  Json& shapes = object["shapes"] = Json::array();
  for (const auto& [shape, count] : profile.shapes) shapes.emplace_back(json_of(shape))["count"] = count;
  // Appended, because each insertion would search all that came before.
  auto& labels = (object["labels"] = Json::object()).get_ref<Json::object_t&>();
  for (const auto& [label, count] : profile.labels)
    labels.emplace_back(is_utf8(label) ? label : printable(label), count);
  Json& largest = object["largest"];
  if (profile.largest) {
    largest = json_of(profile.largest->location);
    largest.update(json_of(profile.largest->shape));
    largest["elements"] = profile.largest->elements;
  }
  object["videos"] = profile.videos.clips != 0 ? json_of(profile.videos) : Json();
  object["duplicates"] = profile.duplicates;
  const auto json_of_copies = [](const Profile::Copies& copies) {
    return Json{{"count", copies.count}, {"examples", json_of(copies.locations)}};
  };
  Json& most_copied = object["most_copied"] = Json::array();
  std::ranges::transform(profile.most_copied, std::back_inserter(most_copied), json_of_copies);
  object["near_duplicates"] = profile.near_duplicates;
  Json& most_near_copied = object["most_near_copied"] = Json::array();
  std::ranges::transform(profile.most_near_copied, std::back_inserter(most_near_copied), json_of_copies);
  Json& kinds = object["kinds"] = Json::object();
  for (const auto& [kind, images] : profile.kinds) kinds[kind] = json_of_copies(images);
  Json& overlaps = object["overlaps"] = Json::array();
  for (const auto& [first, second, count, example, near] : profile.overlaps)
    overlaps.push_back({{"splits", Json::array({first, second})},
                        {"count", count},
                        {"near", near},
                        {"examples", json_of(example)}});
  return object;
}

Json json_of(const std::optional<Resolution>& size) {
  return size ? Json{{"width", size->width}, {"height", size->height}} : Json();
}

Json json_of(const MemoryPlan& plan) {
  const ModelPlan model = plan.model.value_or(ModelPlan{});
  return {{"dtype", report::name_of(plan.dtype)},
          {"batch", plan.batch},
          {"activation_factor", or_null(plan.activation_factor)},
          {"dataset_bytes", plan.dataset_bytes},
          {"input_bytes", plan.input_bytes},
          {"batch_bytes", plan.batch_bytes},
          {"gpu_memory", or_null(plan.gpu_memory)},
          {"fits", or_null(plan.fits)},
          {"largest_batch", or_null(plan.largest_batch)},
          {"subdivisions", or_null(plan.subdivisions)},
          {"resolution", json_of(plan.resolution)},
          {"allocated", or_null(plan.allocated)},
          {"model_bytes", or_null(model.bytes)},
          {"training_size",
           plan.model ? Json::array({model.training_size.width, model.training_size.height}) : Json()},
          {"tight", or_null(model.tight)},
          {"resolution_for_one_image", json_of(model.size_for_one_image)},
          {"no_verdict", model.no_verdict != Reason::kNone
                             ? Json(report::phrase({model.no_verdict, model.no_verdict_detail}))
                             : Json()}};
}

Json json_of(const GpuSummary& gpu) {
  return {{"device", gpu.device},
          {"name", gpu.name},
          {"free_bytes", gpu.free_bytes},
          {"total_bytes", gpu.total_bytes},
          {"uploaded", gpu.uploaded},
          {"nvjpeg_decoded", gpu.nvjpeg_decoded},
          {"hardware_decoded", gpu.hardware_decoded},
          {"batches_retried", gpu.batches_retried},
          {"why_retried", gpu.why_retried.empty() ? Json() : Json(gpu.why_retried)},
          {"why_no_hardware", gpu.why_no_hardware.empty() ? Json() : Json(gpu.why_no_hardware)},
          {"rates", {{"read", gpu.rates.read}, {"decode", gpu.rates.decode}, {"upload", gpu.rates.upload}}},
          {"slowest", gpu.slowest.empty() ? Json() : Json(gpu.slowest)}};
}

Json json_of(const ChangeCounts& counts) {
  return {{"added", counts.added},
          {"removed", counts.removed},
          {"changed", counts.changed},
          {"moved", counts.moved}};
}

void add_changes(Json& object, const Changes& changes) {
  object["changes"] = json_of(changes.counts);
  Json& places = object["changes_by_place"] = Json::array();
  for (const auto& [place, counts] : changes.by_place) {
    set_name(places.emplace_back(), "path", place);
    places.back().update(json_of(counts));
  }
  object["old_dataset_id"] = or_null(changes.old_dataset_id);
}

void add_sync(Json& object, const SyncSummary& sync) {
  set_name(object, "source", sync.source);
  object.update({{"dry_run", sync.dry_run},
                 {"files_written", sync.files_written},
                 {"files_moved", sync.files_moved},
                 {"files_removed", sync.files_removed},
                 {"bytes_fetched", sync.dry_run ? 0 : sync.bytes_fetched},
                 {"bytes_written", sync.dry_run ? 0 : sync.bytes_written}});
  if (sync.dry_run) object["bytes_to_fetch"] = sync.bytes_fetched;
}

void add_undo(Json& object, const UndoSummary& undo) {
  object.update({{"dry_run", undo.dry_run},
                 {"bytes_discarded", undo.bytes_discarded},
                 {"levels_left", undo.levels_left}});
  Json& plan = object["plan"] = Json::array();
  for (const auto& [action, paths] : {std::pair{"restore", &undo.restored}, {"remove", &undo.removed}}) {
    for (const std::string& path : *paths)
      set_name(plan.emplace_back(Json{{"action", action}}), "path", path);
  }
}

void add_cleaning(Json& object, const CleanSummary& clean) {
  object["dry_run"] = clean.dry_run;
  set_name(object, "quarantine", clean.quarantine);
  Json& plan = object["plan"] = Json::array();
  for (const CleanSummary::Step& step : clean.steps) {
    Json& each = plan.emplace_back(Json{{"action", step.rewritten ? "rewrite" : "remove"}});
    set_name(each, "path", step.path);
    if (step.rewritten) each["entries"] = step.entries;
    if (step.renumbered) each["renumbered"] = true;
    if (!step.code.empty()) each["code"] = step.code;
  }
}

Json json_of(const Report& report) {
  Json object = {{"schema", kSchema}, {"verdict", report::name_of(report.verdict)}};
  set_name(object, "dataset", report.dataset);
  object["dataset_id"] = or_null(report.dataset_id);
  if (report.manifest_written) set_name(object, "manifest_written", *report.manifest_written);
  if (report.signed_by) set_name(object, "signed_by", *report.signed_by);
  if (report.salvaged) set_name(object, "salvaged", *report.salvaged);
  if (const auto& repair = report.repair) {
    object.update({{"dry_run", repair->dry_run},
                   {"files_mended", repair->files},
                   {"bytes_written", repair->bytes_written},
                   {"bytes_found", repair->bytes_found}});
  }
  if (report.sync) add_sync(object, *report.sync);
  if (report.undo) add_undo(object, *report.undo);
  if (report.clean) add_cleaning(object, *report.clean);
  if (report.changes) add_changes(object, *report.changes);
  object["coverage"] = json_of(report.coverage);
  Json& databases = object["databases"] = Json::array();
  for (const DatabaseSummary& database : report.databases) databases.push_back(json_of(database));
  Json& containers = object["containers"] = Json::array();
  for (const ContainerSummary& container : report.containers) containers.push_back(json_of(container));
  Json& findings = object["findings"] = Json::array();
  for (const Finding& finding : report.findings)
    findings.push_back(json_of(finding, message_of(finding, report)));
  if (const auto& shard = report.shard) {
    object["shard"] = {{"index", shard->part.index},    {"count", shard->part.count},
                       {"manifests", shard->manifests}, {"options", shard->options},
                       {"copy", shard->copy},           {"decodes", shard->decodes}};
    if (shard->details) object["shard"]["details"] = json_of(*shard->details);
  }
  if (report.profile) object["profile"] = json_of(*report.profile);
  if (report.memory) object["profile"]["memory"] = json_of(*report.memory);
  if (report.gpu) object["gpu"] = json_of(*report.gpu);
  return object;
}

// In ASCII, so that no key can reach a terminal as a control sequence.
std::string dump(const Json& object) { return object.dump(-1, ' ', true, Json::error_handler_t::replace); }

}  // namespace

std::string report::to_lossless_json(const Report& report) {
  Json object = json_of(report);
  object["own_manifest"] = report.own_manifest;
  object["sample_flags"] = report.sample_flags;
  for (size_t i = 0; i < report.findings.size(); ++i)
    add_internals(object["findings"][i], report.findings[i]);
  return dump(object);
}

// A shard's report is for merge() to read back.
std::string to_json(const Report& report) {
  return report.shard ? report::to_lossless_json(report) : dump(json_of(report));
}

std::string to_json(const Change& change) {
  Json object = {{"change", report::name_of(change.kind)}};
  set_name(object, "path", change.path);
  if (!change.database.empty()) set_name(object, "database", change.database);
  if (change.key) set_name(object, "key", *change.key);
  if (change.kind == Change::Kind::kMoved) set_name(object, "from", change.from);
  return dump(object);
}

std::string to_json(const BadItem& item) {
  Json object;
  set_name(object, "path", item.path);
  object["code"] = code(item.cause);
  if (!item.database.empty()) set_name(object, "database", item.database);
  if (item.key) set_name(object, "key", *item.key);
  if (code(item.cause) == code(Cause::kSplitOverlap)) object["exact"] = item.cause == Cause::kSplitOverlap;
  if (!item.dataset.empty()) set_name(object, "dataset", item.dataset);
  return dump(object);
}

}  // namespace dsverify
