#include <rapidjson/reader.h>

#include <unordered_set>

#include "meaning/conventions/coco/document.hpp"
#include "meaning/conventions/piece_stream.hpp"

namespace dsverify::conventions::coco {

using namespace model;

namespace {

// For each item of the two lists, in order, whether it goes.
struct Going {
  std::vector<bool> images;
  std::vector<bool> annotations;
};

Going items_that_go(const io::Source& file, const Rows& rows) {
  Annotations names;
  const Document document = Document::read(file, names);
  Going going;
  std::unordered_set<Id> ids;
  for (const Image& image : document.images) {
    going.images.push_back(rows.contains(static_cast<uint32_t>(going.images.size())));
    if (going.images.back()) ids.insert(image.id);
  }
  for (const Object& object : document.objects) {
    if (object.kind != Object::Kind::kSegment) going.annotations.push_back(ids.contains(object.image));
  }
  return going;
}

// An item goes with the comma before it, or if no item before it stays, with the one after it.
class ItemCutter : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, ItemCutter> {
 public:
  ItemCutter(const PieceStream& stream, const Going& going)
      : stream_(stream), images_{&going.images}, annotations_{&going.annotations} {}

  bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    const Bytes key(text, size);
    if (depth_ == 1) named_ = key == "images" ? &images_ : key == "annotations" ? &annotations_ : nullptr;
    return true;
  }
  bool StartArray() {
    if (++depth_ != kListDepth) return true;
    list_ = named_;
    any_stays_ = false;
    previous_end_ = 0;
    return true;
  }
  bool EndArray(rapidjson::SizeType /*size*/) {
    if (depth_-- == kListDepth) list_ = nullptr;
    return true;
  }
  bool StartObject() {
    if (depth_++ != kListDepth || list_ == nullptr) return true;
    begin_ = stream_.Tell() - 1;
    if (!any_stays_ && previous_end_ != 0) splices.back().end = begin_;
    return true;
  }
  bool EndObject(rapidjson::SizeType /*members*/) {
    if (--depth_ != kListDepth || list_ == nullptr) return true;
    const size_t item = list_->next++;
    if (item < list_->goes->size() && (*list_->goes)[item]) {
      splices.push_back({any_stays_ ? previous_end_ : begin_, stream_.Tell()});
    } else {
      any_stays_ = true;
    }
    previous_end_ = stream_.Tell();
    return true;
  }

  Splices splices;

 private:
  static constexpr size_t kListDepth = 2;

  struct Items {
    const std::vector<bool>* goes;
    size_t next = 0;
  };

  const PieceStream& stream_;
  Items images_;
  Items annotations_;
  Items* named_ = nullptr;
  Items* list_ = nullptr;
  size_t depth_ = 0;
  bool any_stays_ = false;
  uint64_t begin_ = 0;
  uint64_t previous_end_ = 0;
};

}  // namespace

Splices without(const io::Source& file, const Rows& rows) {
  const Going going = items_that_go(file, rows);
  PieceStream stream(file);
  ItemCutter cutter(stream, going);
  rapidjson::Reader().Parse<rapidjson::kParseNanAndInfFlag>(stream, cutter);
  return std::move(cutter.splices);
}

}  // namespace dsverify::conventions::coco
