#include "commands/validation.hpp"

#include <unistd.h>

#include <system_error>

#include "core/base/bytes.hpp"
#include "core/findings/causes.hpp"
#include "core/hash/digest.hpp"
#include "integrity/remote/address.hpp"
#include "meaning/conventions/darknet/darknet.hpp"

namespace dsverify::commands {

namespace {

constexpr unsigned kMaxThreads = 1024;

std::string as_digest(const std::string& given, const char* complaint) {
  if (given.empty()) return "";
  const std::string lower = ascii_lower(given);
  const std::string hex = lower.starts_with("sha256:") ? lower.substr(7) : lower;
  if (from_hex(hex).value_or("").size() != sizeof(hash::Sha256)) throw UsageError(complaint);
  return "sha256:" + hex;
}

// `failure` is what the pin reports.
void validate_pin(const CheckOptions& options, const std::string& flag, Cause failure) {
  if (options.no_manifest) throw UsageError(flag + " and --no-manifest exclude each other");
  if (options.hash == Hash::kXxh3)
    throw UsageError(flag + " refuses --hash xxh3, which other data can be made to match");
  if (std::count(options.ignore.begin(), options.ignore.end(), code(failure)) != 0)
    throw UsageError(flag + " and --ignore " + std::string(code(failure)) + " exclude each other");
}

}  // namespace

void validate_common(const Options& options) {
  if (options.threads > kMaxThreads)
    throw UsageError("--threads takes at most " + std::to_string(kMaxThreads));
  require_readable("--description", options.description);
  if (options.classes == 0U) throw UsageError("--classes takes at least 1");
  for (const std::string& code : options.ignore) {
    if (!can_be_ignored(code)) {
      throw UsageError("--ignore takes the code of an error or a warning, and '" + printable(code) +
                       "' is neither");
    }
  }
}

void require_readable(const std::string& flag, const std::string& path) {
  if (!path.empty() && ::access(path.c_str(), R_OK) != 0)
    throw UsageError(flag + " " + printable(remote::without_secrets(path)) + ": " +
                     std::generic_category().message(errno));
}

void require_local(const std::string& command, const std::string& dataset) {
  const std::optional<remote::Address> address = remote::Address::parse(dataset);
  if (address && !address->scheme.empty())
    throw UsageError(command + " takes a dataset on this machine. To fetch " + printable(address->shown()) +
                     ", use `dsverify sync`.");
}

void validate(const MemoryOptions& options) {
  constexpr uint64_t kMost = 1'000'000'000;
  const auto in_range = [&](uint64_t number) { return number >= 1 && number <= kMost; };
  if (!in_range(options.batch.value_or(1))) throw UsageError("--batch takes 1 to 1,000,000,000");
  if (options.resize && !(in_range(options.resize->width) && in_range(options.resize->height)))
    throw UsageError("--resize takes sides of 1 to 1,000,000,000");
  if (const double factor = options.activation_factor.value_or(0); !(factor >= 0 && factor <= kMost))
    throw UsageError("--activation-factor takes 0 to 1,000,000,000");
  if (options.model.empty()) {
    if (options.subdivisions) throw UsageError("--subdivisions needs --model");
    return;
  }
  if (options.activation_factor) throw UsageError("--model and --activation-factor exclude each other");
  if (options.dtype.value_or(Dtype::kFloat32) != Dtype::kFloat32)
    throw UsageError("--model plans for float32, in which Darknet keeps its tensors");
  const conventions::darknet::Network network = conventions::darknet::load_network(options.model);
  const uint64_t batch = options.batch.value_or(network.batch());
  if (options.subdivisions && (*options.subdivisions == 0 || *options.subdivisions > batch))
    throw UsageError("--subdivisions takes 1 to the batch, which is " + std::to_string(batch));
}

std::string expected_id(const CheckOptions& options) {
  return as_digest(options.expect_id,
                   "--expect-id takes sha256: and 64 hex digits, as `dsverify manifest` prints them");
}

std::string expected_manifest(const CheckOptions& options) {
  return as_digest(
      options.expect_manifest,
      "--expect-manifest takes sha256: and the 64 hex digits that `sha256sum` prints for the manifest");
}

void validate(const CheckOptions& options) {
  if (options.no_manifest && !options.manifest.empty())
    throw UsageError("--manifest and --no-manifest exclude each other");
  if (options.quick && options.records) throw UsageError("--quick and --records exclude each other");
  if (options.quick && (options.decodes() || options.gpu))
    throw UsageError("--quick reads no sample, so it cannot decode them");
  if (options.memory.any() && !options.gpu)
    throw UsageError("planning a batch takes --gpu, or `dsverify inspect`");
  if (options.sample && !(*options.sample > 0 && *options.sample <= 100))
    throw UsageError("--sample takes more than 0% and at most 100%");
  if (options.seed && !options.sample) throw UsageError("--seed needs --sample");
  if (options.sample && options.quick) throw UsageError("--quick and --sample exclude each other");
  if (options.shard && (options.shard->index >= options.shard->count || options.shard->count > 1'000'000))
    throw UsageError("--shard takes I/N, with I from 0 to N - 1 and N up to 1,000,000");
  if (options.no_leaks && options.shard)
    throw UsageError("--no-leaks has to see every sample in one run: drop --shard");
  if (options.device < 0) throw UsageError("--device counts from 0");
  validate(options.memory);
  if (!expected_manifest(options).empty()) validate_pin(options, "--expect-manifest", Cause::kOtherManifest);
  if (!options.signers.empty()) validate_pin(options, "--signers", Cause::kBadSignature);
  require_readable("--signers", options.signers);
  if (!expected_id(options).empty() && options.no_manifest &&
      (options.quick || !options.only.empty() || options.sample || options.shard)) {
    throw UsageError(
        "without a manifest, --expect-id has to read everything: drop --quick, --only, --sample and --shard");
  }
}

}  // namespace dsverify::commands
