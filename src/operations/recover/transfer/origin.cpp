#include "operations/recover/transfer/origin.hpp"

#include <filesystem>

#include "core/io/path.hpp"
#include "dsverify/dsverify.hpp"
#include "formats/manifest/wire.hpp"
#include "operations/recover/journal/manifests.hpp"
#include "operations/recover/journal/side_files.hpp"

namespace dsverify::recover {
namespace {

constexpr Bytes kOriginMagic = "dsverify origin 1\n";

void lay_out_origin(auto& wire, auto& origin) {
  wire.text(origin.source);
  wire.text(origin.real_source);
  wire.text(origin.version);
  wire.text(origin.real_place);
  wire.number(origin.inode);
}

std::string without_last_slash(std::string name) {
  while (name.size() > 1 && name.ends_with('/')) name.pop_back();
  return name;
}

std::string typed_name_of(const Dataset& dataset) {
  const std::string name = dataset.on_disk(dataset.single_file);
  std::error_code ignored;
  return without_last_slash(
      dataset.remote ? name : std::filesystem::absolute(name, ignored).lexically_normal().string());
}

std::string real_name_of(const Dataset& dataset) {
  if (dataset.remote) return dataset.remote->lasting_address(typed_name_of(dataset));
  std::error_code ignored;
  const std::filesystem::path typed =
      std::filesystem::absolute(dataset.on_disk(dataset.single_file), ignored);
  return without_last_slash(std::filesystem::weakly_canonical(typed, ignored));
}

uint64_t inode_of(const Dataset& dataset) { return io::Stamp::of(dataset.root).value_or(io::Stamp{}).inode; }

// By their sizes alone. A link into the dataset is no second copy.
bool has_its_files(Run& there, const Manifests& manifests, const Dataset& ours) {
  there.dataset = there.dataset.unlisted();
  list_dataset(there, manifests, "");
  const std::vector<Target> targets = targets_of(there.dataset, manifests);
  const auto is_there = [](const Target& target) {
    return target.file != nullptr && target.file->stamp.size >= target.length();
  };
  const std::string own = real_name_of(ours);
  const auto leads_here = [&](io::Path link) {
    std::error_code ignored;
    const std::string real = std::filesystem::canonical(there.dataset.on_disk(link.text()), ignored);
    return real == own || io::relative_to(own, real).has_value();
  };
  const std::vector<io::Path>& links = there.dataset.listing.links;
  return std::all_of(targets.begin(), targets.end(), is_there) &&
         std::none_of(links.begin(), links.end(), leads_here);
}

bool has_what_is_displaced(Run& there, std::vector<Step> steps) {
  if (steps.empty()) return true;
  // A dataset that is one file may have another name at its source.
  if (!there.dataset.single_file.empty()) steps.front().path = there.dataset.single_file;
  return Installed(there).lists_all_displaced_by(steps);
}

}  // namespace

std::optional<Origin> Origin::of(const Dataset& dataset, const Installed& installed) {
  const std::string body =
      read_record(dataset.on_disk(dataset.side_file(side::kOrigin)), kOriginMagic).value_or("");
  Origin origin;
  try {
    manifest::Decoder wire(body);
    lay_out_origin(wire, origin);
  } catch (const manifest::Damaged&) {
    return std::nullopt;
  }
  // A folder that is renamed keeps its inode, and one on FAT keeps only its name. A copy keeps neither.
  const bool is_same_folder = origin.real_place == real_name_of(dataset) || origin.inode == inode_of(dataset);
  const bool is_same_version = installed.manifests().size() == installed.paths().size() &&
                               origin.version == fingerprint_of(installed.manifests());
  return is_same_folder && is_same_version ? std::optional(origin) : std::nullopt;
}

void Origin::write(const Dataset& dataset, const Dataset& source, const Manifests& version,
                   const std::string& path_on_disk) {
  const Origin origin{.source = typed_name_of(source),
                      .real_source = real_name_of(source),
                      .version = fingerprint_of(version),
                      .real_place = real_name_of(dataset),
                      .inode = inode_of(dataset)};
  manifest::Encoder wire;
  lay_out_origin(wire, origin);
  write_record(path_on_disk, kOriginMagic, wire.bytes());
}

bool Origin::is(const Dataset& other) const { return source == typed_name_of(other) || is_at(other); }

bool Origin::is_at(const Dataset& other) const { return real_source == real_name_of(other); }

bool Origin::still_has_version(Run& run, const std::vector<Step>& steps) const {
  // An address that came along with a copied folder is not called.
  if (!real_source.starts_with('/') && inode != inode_of(run.dataset)) return false;
  try {
    Visit visit(run.runtime, Dataset::reach(real_source, run.runtime.io));
    // The dataset may have been moved to where its source was.
    if (real_name_of(visit.run.dataset) == real_name_of(run.dataset)) return false;
    Manifests there = find_main_manifest(visit.run, "");
    if (there.empty() || !there.front().prefix.empty()) there = find_manifests(visit.run, "");
    return visit.findings.clean() && fingerprint_of(there) == version &&
           has_its_files(visit.run, there, run.dataset) && has_what_is_displaced(visit.run, steps);
  } catch (const io::Error&) {
    return false;
  } catch (const io::Unreachable&) {
    return false;
  } catch (const UsageError&) {
    return false;
  }
}

}  // namespace dsverify::recover
