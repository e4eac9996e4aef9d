#include "cli/side_files.hpp"

#include <filesystem>

namespace dsverify::cli {
namespace {

Inputs inputs_of(const Arguments& arguments) {
  Inputs inputs{arguments.datasets, ""};
  for (const std::string& chosen : {arguments.check.manifest, arguments.repair.manifest,
                                    arguments.salvage.manifest, arguments.sync.manifest}) {
    if (!chosen.empty()) inputs.manifest = chosen;
  }
  for (const std::vector<std::string>* more : {&arguments.repair.from, &arguments.sources})
    inputs.datasets.insert(inputs.datasets.end(), more->begin(), more->end());
  return inputs;
}

// From the datasets that the command is going to write, which may not exist yet.
void require_list_apart(const Arguments& arguments) {
  std::vector<std::string> written =
      arguments.sources.empty() ? std::vector<std::string>() : arguments.datasets;
  if (!arguments.salvage.output.empty()) written.push_back(arguments.salvage.output);
  const auto normal = [](const std::string& path) {
    return (std::filesystem::absolute(path) / "").lexically_normal().native();
  };
  for (const std::string& dataset : written) {
    if (!arguments.list_bad.empty() && normal(arguments.list_bad).starts_with(normal(dataset)))
      throw UsageError("--list-bad would write into " + printable(dataset));
  }
}

// A page of more would be slow to open.
constexpr size_t kMostBadItemsInHtml = 5'000;

}  // namespace

SideFiles::SideFiles(const Arguments& arguments) {
  const Inputs inputs = inputs_of(arguments);
  require_list_apart(arguments);
  if (!arguments.list_bad.empty()) bad_list_.emplace("--list-bad", arguments.list_bad, inputs, "{\"path");
  if (!arguments.resend.empty()) resend_.emplace("--resend", arguments.resend, inputs, "");
  if (!arguments.html.empty())
    html_.emplace("--html", arguments.html, inputs, "<!doctype html>\n<html lang=en><meta");
  if (!arguments.list_changes.empty())
    change_list_.emplace("--list", arguments.list_changes, inputs, "{\"change");
}

void SideFiles::add(const BadItem& item) {
  if (html_ && ++bad_items_ <= kMostBadItemsInHtml) {
    const std::optional<std::string> key = item.key ? std::optional<std::string>(*item.key) : std::nullopt;
    bad_for_html_.push_back({{std::string(item.path), std::string(item.database), key}, item.cause});
  }
  if (bad_list_) bad_list_->stream() << to_json(item) << '\n';
  // The source has no copy of a file that does not belong.
  if (resend_ && item.cause != Cause::kFileExtra && item.path != last_resent_)
    resend_->stream() << (last_resent_ = item.path) << '\0';
}

void SideFiles::add(const Change& change) {
  if (change_list_) change_list_->stream() << to_json(change) << '\n';
}

void SideFiles::add(const Report& report, const Options& options) {
  if (!html_) return;
  Gallery gallery = make_gallery(report, options);
  gallery.bad_items = std::move(bad_for_html_);
  gallery.bad_items_in_all = bad_items_;
  html_->stream() << to_html(report, gallery);
}

std::vector<std::string> SideFiles::close() {
  std::vector<std::string> lost;
  for (std::optional<OutputFile>* output : {&bad_list_, &change_list_, &resend_, &html_}) {
    if (*output && !(*output)->close()) lost.push_back((*output)->path());
  }
  return lost;
}

}  // namespace dsverify::cli
