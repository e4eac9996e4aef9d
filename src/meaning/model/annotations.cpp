#include "meaning/model/annotations.hpp"

#include <fmt/format.h>

#include <cmath>
#include <filesystem>

#include "core/base/text.hpp"
#include "core/findings/causes.hpp"
#include "core/findings/findings.hpp"
#include "core/io/path.hpp"
#include "formats/media/sample/impostor.hpp"

namespace dsverify::model {
namespace {

// Tools round, and count from 0 or from 1, so a box may reach a little past its image.
bool overhangs(double begin, double length, double side, double slack) {
  const double allowed = slack + side / 50;
  return begin < -allowed || begin + length > side + allowed;
}

}  // namespace

void Flaws::add(Flaw flaw) {
  const Reason why = flaw.remark.reason;
  if (flaw.image && severity_of(flaw.cause) == Severity::kError && spoils_one_image(why)) {
    unusable_images_.push_back(*flaw.image);
    unlisted_classes_ += why == Reason::kLabelPastClasses || why == Reason::kUnresolvedId ? 1 : 0;
  }
  Group& group = groups_[flaw.cause];
  if (group.count++ < kMaxExamples) group.first.push_back(std::move(flaw));
}

void Flaws::add(const Flaws& more, const std::function<void(Flaw&)>& adapt) {
  for (const auto& [cause, group] : more.groups_) {
    Cause adapted = cause;
    for (Flaw flaw : group.first) {
      if (adapt) adapt(flaw);
      adapted = flaw.cause;
      add(std::move(flaw));
    }
    groups_[adapted].count += group.count - group.first.size();
  }
  if (!adapt)
    unusable_images_.insert(unusable_images_.end(), more.unusable_images_.begin(),
                            more.unusable_images_.end());
}

bool Loader::reads(Bytes image) const {
  return extensions.empty() || extensions.find(" " + io::extension_of(image) + " ") != Bytes::npos;
}

std::string Loader::find_labels(Items& items, const Item& image) const {
  const std::string path = items.path_of(image);
  std::string usual = labels_of(path);
  if (labels_in_forks == nullptr || items.find(usual) != nullptr) return usual;
  std::string in_forks = labels_in_forks(path);
  return items.find(in_forks) != nullptr ? in_forks : usual;
}

Bytes Annotations::keep_name(Bytes name) {
  const std::string path = with_forward_slashes(name);
  const bool normal = path.find("./") == Bytes::npos && path.find("//") == Bytes::npos;
  return names.keep(normal ? path : std::filesystem::path(path).lexically_normal().native());
}

Bytes without_byte_order_mark(Bytes start) { return start.substr(start.starts_with("\xEF\xBB\xBF") ? 3 : 0); }

std::optional<Reason> why_unreadable(Bytes start) {
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) return Reason::kUtf16;
  return trimmed(without_byte_order_mark(start)).empty() ? Reason::kEmpty : sample::impostor(start);
}

Annotations only_flaw(Cause cause, Remark why) {
  Annotations annotations;
  annotations.flaws.add({cause, std::move(why)});
  return annotations;
}

std::string text_of(const Box& box) {
  return fmt::format("{:g}x{:g} at {:g},{:g}", box.width, box.height, box.x, box.y);
}

std::optional<Flaw> flaw_of_box(const Box& box, std::optional<Size> image) {
  const auto flaw = [&](Cause cause, Reason reason) {
    return Flaw{.cause = cause, .remark = Remark::of(reason, {text_of(box)}), .box = box};
  };
  if (!std::isfinite(box.x + box.y + box.width + box.height))
    return Flaw{Cause::kBadAnnotation, Remark::of(Reason::kMalformedBox, {})};
  if (box.width < 0 || box.height < 0) return flaw(Cause::kBadAnnotation, Reason::kInvertedBox);
  if (box.width == 0 || box.height == 0) return flaw(Cause::kOddAnnotation, Reason::kEmptyBox);
  if (box.relative) image = Size{1, 1};
  if (!image || image->width == 0 || image->height == 0) return std::nullopt;
  const double slack = box.relative ? 0 : 1;
  if (overhangs(box.x, box.width, image->width, slack) || overhangs(box.y, box.height, image->height, slack))
    return flaw(Cause::kOddAnnotation, Reason::kOverhangingBox);
  return std::nullopt;
}

}  // namespace dsverify::model
