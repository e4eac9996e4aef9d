#include "meaning/annotation/read.hpp"

#include "core/io/path.hpp"
#include "formats/media/sample/folders.hpp"
#include "formats/media/sample/layouts.hpp"
#include "meaning/annotation/coco.hpp"
#include "meaning/annotation/lists.hpp"
#include "meaning/annotation/names.hpp"
#include "meaning/annotation/tables.hpp"
#include "meaning/annotation/voc.hpp"

namespace dsverify::annotation {
namespace {

using Reader = std::optional<Annotations> (*)(const Input&);

constexpr auto kReaders = std::to_array<std::pair<Bytes, Reader>>({{"json", read_coco},
                                                                   {"csv", read_csv},
                                                                   {"tsv", read_csv},
                                                                   {"jsonl", read_json_lines},
                                                                   {"txt", read_list}});

Reader reader_for(Bytes name) {
  if (name.starts_with("._") || name == sample::kMetaInfoName) return nullptr;
  const std::string extension = io::extension_of(name);
  for (const auto& [known, reader] : kReaders) {
    if (extension == known) return reader == read_coco || !names_a_report(name) ? reader : nullptr;
  }
  return nullptr;
}

// An image that has no objects has an empty file of boxes, under any name.
bool should_hold_text(Bytes path) {
  const Bytes name = io::name_of(path);
  if (io::extension_of(name) != "txt") return trust_in_name(name) == Trust::kCertain;
  return !sample::split_of(name).empty() && ("/" + std::string(path)).find("/labels/") == Bytes::npos;
}

}  // namespace

bool may_list_images(Bytes name) { return reader_for(name) != nullptr; }

std::optional<Annotations> read_annotations(const Input& input, const io::Listing& listing) {
  const Reader reader = reader_for(io::name_of(input.path));
  std::optional<Annotations> annotations =
      reader == read_list ? read_image_set(input, listing) : std::nullopt;
  if (!annotations) annotations = reader(input);
  if (annotations || !should_hold_text(input.path)) return annotations;
  const std::optional<Reason> why = why_unreadable(input.file.read(0, kStartOfText).bytes());
  if (why) annotations.emplace().flaws.add({Cause::kSkipped, {*why}});
  return annotations;
}

}  // namespace dsverify::annotation
