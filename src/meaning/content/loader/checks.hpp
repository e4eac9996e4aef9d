// Whether a loader will accept the dataset: all that --decode checks beyond single samples.
#pragma once

#include "meaning/content/loader/box_files.hpp"
#include "meaning/content/loader/references.hpp"
#include "meaning/content/loader/removal.hpp"
#include "meaning/content/loader/voc_files.hpp"
#include "meaning/content/loader/yolo_configs.hpp"

namespace dsverify::content {

class LoaderChecks {
 public:
  LoaderChecks(Run& run, Decoding& decoding, const verify::Inventory& inventory, const Scope& scope)
      : context_{run, decoding, inventory, scope} {}

  // The annotations of single images, which are divided among shards as the images are.
  bool wants(const File& file) const { return boxes_.wants(file) || VocFiles::wants(file); }
  // Reads the annotations of whole splits, so that decoding knows what to note of each sample.
  void prepare();
  // Thread-safe.
  void judge(const File& file, Bytes content);
  // Returns the conventions that were checked.
  std::set<std::string> conclude();

  // After that, for clean.
  Removal trace_removal(const BadItems& bad) {
    return content::trace_removal({context_, references_, boxes_, voc_, pairings_}, bad);
  }

 private:
  void read_again_what_changes_affect(verify::Earlier& earlier);
  void report_leaks();

  LoaderContext context_;
  References references_{context_};
  YoloConfigs configs_{context_};
  BoxFiles boxes_{context_};
  VocFiles voc_{context_};
  std::vector<Pairing> pairings_;
};

}  // namespace dsverify::content
