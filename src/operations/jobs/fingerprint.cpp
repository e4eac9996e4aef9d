#include "operations/jobs/fingerprint.hpp"

#include <fmt/format.h>

#include "dsverify/dsverify.hpp"

namespace dsverify::jobs {
namespace {

class Fingerprint {
 public:
  void add(Bytes part) {
    stream_.update(view(encode(uint64_t{part.size()})));
    stream_.update(part);
  }
  void add_set(const std::vector<std::string>& parts) {
    for (const std::string& part : std::set(parts.begin(), parts.end())) add(part);
    add("");
  }
  std::string finish() { return to_hex(view(stream_.finish())); }

 private:
  hash::Sha256Stream stream_;
};

}  // namespace

std::string fingerprint_options(const CheckOptions& options) {
  Fingerprint print;
  print.add(fmt::format("{} {} {} {} {} {} {} {} {} {} {} {}", version(), options.strict, options.direct,
                        options.decode, options.classes.value_or(0), options.no_manifest, options.quick,
                        options.records, static_cast<int>(options.hash), options.gpu,
                        options.sample.value_or(0), options.seed.value_or(0)));
  if (const std::optional<WantedShape>& shape = options.shape)
    print.add(fmt::format("{}x{}x{}", shape->channels.value_or(0), shape->height.value_or(0),
                          shape->width.value_or(0)));
  if (!options.description.empty()) print.add(io::read_start(options.description, 8 * kMiB));
  if (options.no_leaks) print.add("no leaks, exact or near");
  print.add(options.expect_id);
  print.add(options.expect_manifest);
  if (!options.signers.empty()) print.add("signed");
  print.add_set(options.ignore);
  print.add_set(options.only);
  return print.finish();
}

std::string fingerprint_manifests(const Manifests& manifests) {
  Fingerprint print;
  for (const Manifest& manifest : manifests) {
    print.add(manifest.failure ? "unreadable" : view(manifest.checksum));
    print.add(manifest.scope.path);
    print.add(manifest.prefix);
    if (!manifest.signer.empty()) print.add(manifest.signer + manifest.digest);
  }
  return print.finish();
}

std::string fingerprint_findings(const std::vector<Finding>& findings) {
  Fingerprint print;
  for (const Finding& finding : findings) {
    print.add(fmt::format("{} {}", name_of(finding.cause), finding.count.value_or(0)));
    print.add(finding.path);
    print.add(finding.detail);
  }
  return print.finish();
}

std::string fingerprint_copy(const Dataset& dataset, std::span<const verify::Subject> databases,
                             Across across) {
  Fingerprint print;
  std::string buffer;
  for (const File& file : dataset.listing.files) {
    io::Stamp stamp = file.stamp;
    if (across == Across::kHosts) stamp.device = 0;
    print.add(file.path.write_to(buffer));
    print.add(raw_bytes(stamp));
  }
  for (const io::Path folder : dataset.listing.folders) print.add(folder.write_to(buffer));
  print.add("");
  print.add(std::to_string(dataset.listing.excluded));
  print.add_set(dataset.lock_folders);
  for (const auto& [path, kind, error] : dataset.listing.oddities)
    print.add(fmt::format("{} {} {}", static_cast<int>(kind), error, path));
  for (const verify::Subject& database : databases) print.add(database.survey.version);
  return print.finish();
}

}  // namespace dsverify::jobs
