#include "meaning/gallery/gallery.hpp"

#include "commands/frame.hpp"
#include "integrity/dataset/manifests.hpp"
#include "meaning/content/contents.hpp"

namespace dsverify {

Gallery make_gallery(const Report& report, const Options& options) {
  Gallery gallery;
  const auto look = [&](Run& run, commands::Draft&) {
    list_dataset(run, find_main_manifest(run, ""), "");
    const verify::Inventory inventory = verify::take_inventory(run, {}, {});
    content::Decoding decoding({.decode = true, .description = options.description});
    content::Contents contents(run, decoding, inventory, {});
    contents.prepare();
    gallery = gallery::make({run, *decoding.described, contents.structure()}, report);
  };
  try {
    commands::run_command(report.dataset, {.threads = options.threads, .tmp_dir = options.tmp_dir}, look,
                          Dataset::reach);
  } catch (const UsageError& error) {
    // A copy that matches its manifest passes, whatever its description says.
    gallery.description = std::string("# No samples are shown, since it cannot be used: ") + error.what();
  }
  return gallery;
}

}  // namespace dsverify
