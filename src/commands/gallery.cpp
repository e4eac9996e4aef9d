#include "meaning/profile/gallery.hpp"

#include "commands/frame.hpp"
#include "integrity/dataset/manifests.hpp"

namespace dsverify {

Gallery make_gallery(const Report& report, const Options& options) {
  Gallery gallery;
  commands::run_command(
      report.dataset, {.threads = options.threads, .tmp_dir = options.tmp_dir},
      [&](Run& run, commands::Draft&) {
        list_dataset(run, find_main_manifest(run, ""), "");
        gallery = profile::pick_gallery(run, report);
      },
      Dataset::reach);
  return gallery;
}

}  // namespace dsverify
