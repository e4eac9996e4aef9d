#include "core/report/profile_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/report/phrases.hpp"
#include "core/report/wording.hpp"
#include "dsverify/render.hpp"

namespace dsverify::report {
namespace {

using fmt::format;

constexpr size_t kMostRows = 12;
constexpr uint64_t kBarWidth = 24;

Histogram commonest_first(Histogram rows) {
  std::stable_sort(rows.begin(), rows.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });
  return rows;
}

Histogram shape_histogram(const Profile& profile) {
  Histogram rows;
  for (const auto& [shape, count] : profile.shapes) rows.emplace_back(shape.text(), count);
  return commonest_first(rows);
}

// Numbers by their value, and then names.
Histogram label_histogram(const Profile& profile) {
  Histogram rows;
  for (const auto& [label, count] : profile.labels) rows.emplace_back(printable(label), count);
  const auto rank = [](const auto& row) { return parse_number<int64_t>(row.first).value_or(INT64_MAX); };
  std::stable_sort(rows.begin(), rows.end(), [&](const auto& a, const auto& b) { return rank(a) < rank(b); });
  return rows;
}

// A long one shows its two ends, where the outliers are.
Lines bars(const Histogram& rows) {
  Histogram shown = rows;
  if (rows.size() > kMostRows) shown.erase(shown.begin() + kMostRows - 4, shown.end() - 3);
  size_t name_width = 0;
  uint64_t most = 1;
  for (const auto& [name, count] : shown) {
    name_width = std::max(name_width, name.size());
    most = std::max(most, count);
  }
  Lines lines;
  for (const auto& [name, count] : shown) {
    lines.push_back(format("{:<{}}  {:>{}}  {}", name, name_width, number(count), number(most).size(),
                           std::string(divide_up(count * kBarWidth, most), '#')));
  }
  if (shown.size() < rows.size())
    lines.insert(lines.end() - 3, format("... {} more", number(rows.size() - shown.size())));
  return lines;
}

Lines label_lines(const Profile& profile) {
  const Histogram rows = label_histogram(profile);
  if (rows.empty()) return {"none found"};
  const Histogram by_count = commonest_first(rows);
  Lines lines = bars(rows);
  if (rows.size() <= kMostRows) return lines;
  lines.insert(lines.begin(),
               format("{} distinct; the rarest has {}, and the commonest {}", number(rows.size()),
                      number(by_count.back().second), number(by_count.front().second)));
  return lines;
}

std::string joined(const std::vector<Location>& locations, const char* between) {
  std::string text;
  for (const Location& location : locations) text += (text.empty() ? "" : between) + text_of(location);
  return text;
}

// What most images are is not rare, but a blank image is always worth a look.
Lines kind_lines(const Profile& profile) {
  Lines lines;
  for (const auto& [kind, images] : profile.kinds) {
    if (2 * images.count <= profile.samples || kind == "blank")
      lines.push_back(format("{} {}: {}{}", number(images.count), kind, joined(images.locations, ", "),
                             images.count > images.locations.size() ? ", ..." : ""));
  }
  return lines;
}

Lines copy_lines(uint64_t copies, Bytes manner, const std::vector<Profile::Copies>& groups,
                 const char* between) {
  if (copies == 0) return {"none"};
  Lines lines{
      format("{} {}{} another", counted(copies, "sample"), manner, copies == 1 ? "repeats" : "repeat")};
  for (const auto& [count, locations] : groups)
    lines.push_back(format("{} times: {}{}", number(count), joined(locations, between),
                           count > locations.size() ? " ..." : ""));
  return lines;
}

std::string videos_table(const Profile::Videos& videos) {
  const auto seconds = [](uint64_t milliseconds) {
    return format("{:.2f} s", static_cast<double>(milliseconds) / 1000);
  };
  const auto bars_of = [](const auto& counts) {
    return bars(commonest_first({counts.begin(), counts.end()}));
  };
  return section("videos",
                 {format("{} with {}, which were not decoded", counted(videos.clips, "clip"),
                         counted(videos.frames, "frame")),
                  format("{} in all; the shortest has {}, and the longest {}", seconds(videos.milliseconds),
                         seconds(videos.shortest), seconds(videos.longest))}) +
         section("codecs", bars_of(videos.codecs)) + section("frame sizes", bars_of(videos.sizes)) +
         section("frame rates", bars_of(videos.rates));
}

}  // namespace

std::string section(std::string_view title, const Lines& lines) {
  std::string text;
  for (const std::string& line : lines) text += format("{:<12}{}\n", text.empty() ? title : "", line);
  return text;
}

std::string text_of(const Location& location) {
  return printable(location.path) +
         (location.key ? ":" + name_of(Example{location.database, *location.key}) : "");
}

std::string profile_table(const Profile& profile) {
  std::string text =
      section("layout", profile.layouts.empty() ? Lines{"none that dsverify knows"}
                                                : Lines(profile.layouts.begin(), profile.layouts.end()));
  text += section("formats", bars(commonest_first({profile.formats.begin(), profile.formats.end()})));
  if (profile.videos.clips != 0) text += videos_table(profile.videos);
  text += section("samples", {profile.largest ? number(profile.samples) + " loaded"
                                              : "none loaded, so there are no shapes and no memory plan"});
  if (!profile.largest && profile.videos.clips == 0) return text;
  Lines shapes = bars(shape_histogram(profile));
  shapes.insert(shapes.begin(), number(profile.shapes.size()) + " distinct, as channels x height x width");
  if (profile.largest) text += section("shapes", shapes);
  text += section("labels", label_lines(profile));
  if (profile.largest)
    text += section("largest",
                    {format("{}: {}, {} as float32", text_of(profile.largest->location),
                            profile.largest->shape.text(), size(sizeof(float) * profile.largest->elements))});
  text += section("rare kinds", kind_lines(profile));
  text += section("duplicates", copy_lines(profile.duplicates, "", profile.most_copied, " = "));
  text +=
      section("near copies", copy_lines(profile.near_duplicates, "nearly ", profile.most_near_copied, " ~ "));
  Lines shared;
  for (const auto& [first, second, count, example, near] : profile.overlaps)
    shared.push_back(format("{} and {} share {}{}, such as {}", printable(first), printable(second),
                            counted(count, "sample"),
                            near == 0 ? "" : format(" ({} as near copies)", number(near)),
                            joined(example, near == 0 ? " = " : " ~ ")));
  return text + section("splits", shared);
}

}  // namespace dsverify::report
