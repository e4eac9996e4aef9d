// Loads image files. Under --decode it also loads NumPy arrays, and checks the lists and box files of Darknet
// and YOLO.
#pragma once

#include <set>

#include "content/decoding.hpp"
#include "content/scope.hpp"
#include "sample/yolo.hpp"
#include "verify/file_reading.hpp"
#include "verify/inventory.hpp"

namespace dsverify::content {

using verify::Item;
using verify::Verdicts;

// Each class folder with its number of images.
std::map<std::string, uint64_t> class_folders_of(const io::Listing& listing);

class FileDecoder {
 public:
  FileDecoder(Run& run, Decoding& decoding, const verify::Inventory& inventory, const Scope& scope);

  bool wants(const Item& item) const;
  // Thread-safe.
  void decode(const Item& item, Bytes content, Verdicts& findings);
  verify::Covered conclude();

 private:
  void decode_image(const Item& item, Bytes content, Verdicts& findings);
  void read_box_file(const Item& item, Bytes content);
  void read_list(const Item& item, Bytes content, Verdicts& findings);
  void count_vote(const std::string& path, const sample::BoxFile& file);
  void poll_other_parts();
  bool conclude_boxes();
  void conclude_class_folders();

  Run& run_;
  Decoding& decoding_;
  const verify::Inventory& inventory_;
  const Scope& scope_;
  verify::Loaded loaded_;
  std::set<const File*> box_files_;

  // A text file beside an image may be a caption. They are judged once it is known what most are.
  std::mutex mutex_;
  uint64_t boxes_ = 0;
  uint64_t other_texts_ = 0;
  bool sound_boxes_ = false;
  bool under_labels_ = false;
  bool listed_ = false;  // there is a list of images
  Verdicts box_findings_;
  std::map<int64_t, uint64_t> box_classes_;
};

}  // namespace dsverify::content
