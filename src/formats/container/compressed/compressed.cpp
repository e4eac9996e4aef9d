#include "formats/container/compressed/compressed.hpp"

#include "formats/container/decompress.hpp"
#include "formats/container/faults.hpp"
#include "formats/container/formats.hpp"
#include "formats/container/opening.hpp"
#include "formats/container/sequence.hpp"

namespace dsverify::compressed {
namespace {

using container::Stream;

class ReadToEnd final : public container::Locator {
 public:
  ReadToEnd(Stream& stored, const io::Source& file) : stored_(stored), file_(file) {}

  std::optional<container::Located> next() override {
    if (const std::unique_ptr<Stream> plain = container::decompressed(stored_)) {
      plain->skip(UINT64_MAX);
      if (plain->ending().kind != container::Ending::Kind::kWhole)
        faults_.add_ending(plain->ending(), {Reason::kNoFooter, "the end of its compressed stream"});
    }
    return std::nullopt;
  }

  void conclude(container::Walk& walk) override { faults_.conclude(file_, walk); }

 private:
  Stream& stored_;
  const io::Source& file_;
  container::Faults faults_;
};

class CompressedFile final : public container::Container {
 public:
  container::Walk walk(const io::Source& file, const container::WalkPlan& plan) const override {
    return container::walk_in_sequence(
        file, plan, [&](Stream& stream) { return std::make_unique<ReadToEnd>(stream, file); });
  }

  // Nothing in it says how long it is.
  Notes judge_quickly(const io::Source& /*file*/) const override { return {}; }
};

container::Survey survey_compressed(const io::Source& file,
                                    const std::optional<container::Listed>& /*listed*/) {
  if (container::starts_as_compressed(file.read(0, container::kLongestMagic).bytes()))
    return container::survey_of_records(file, std::make_unique<CompressedFile>(), false);
  if (container::impostor_in(file) || file.size() < container::kShortestClaimed)
    return container::survey_of_wrong_format(file, "a compressed file");
  // Browsers decompress some downloads and keep the name, and loaders that look at the bytes cope.
  return container::survey_of_fault(
      finding_with(Cause::kUnknownFormat, "", {Reason::kNotOfFormat, "a compressed file"}));
}

}  // namespace

constexpr container::Format kGzip{
    .name = "gzip",
    .identity = container::Identity::kBytes,
    .holds = container::Holds::kStream,
    .promises = [](Bytes path) { return container::name_ends_in(path, {".gz"}); },
    .claims = [](Bytes start, const io::Source&) { return container::starts_as_gzip(start); },
    .survey = survey_compressed};

constexpr container::Format kZstd{
    .name = "zstd",
    .identity = container::Identity::kBytes,
    .holds = container::Holds::kStream,
    .promises =
        [](Bytes path) {
          return container::name_ends_in(path, {".zst", ".zstd"});
        },
    .claims = [](Bytes start, const io::Source&) { return start.starts_with("\x28\xB5\x2F\xFD"); },
    .survey = survey_compressed};

constexpr container::Format kXz{
    .name = "xz",
    .identity = container::Identity::kBytes,
    .holds = container::Holds::kStream,
    .promises = [](Bytes path) { return container::name_ends_in(path, {".xz"}); },
    .claims = [](Bytes start, const io::Source&) { return container::starts_as_xz(start); },
    .survey = survey_compressed};

constexpr container::Format kBzip2{
    .name = "bzip2",
    .identity = container::Identity::kBytes,
    .holds = container::Holds::kStream,
    .promises = [](Bytes path) { return container::name_ends_in(path, {".bz2"}); },
    .claims = [](Bytes start, const io::Source&) { return container::starts_as_bzip2(start); },
    .survey = survey_compressed};

}  // namespace dsverify::compressed
